"""Networks that read all columns at once, or in named branches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from riskbook.networks.estimator import NetworkClassifier, check_widths
from riskbook.networks.network import Branch, Tower
from riskbook.networks.recipe import Recipe
from riskbook.tabular.schema import find_column


class DenseClassifier(NetworkClassifier):
    r"""A fully connected network for the risk of an event.

    .. math:: \operatorname{logit} P(y = 1) = f(z)

    The default fit solves a direct path from the columns to the log odds exactly, and adds as much
    of the hidden layers as held-out patients support. A recipe trains the layers alone.

    Parameters
    ----------
    hidden : tuple of int
        The widths of the hidden layers.
    penalty, balanced, recipe, pos_label, random_state
        As in :class:`~riskbook.InnerClassifier`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> model = DenseClassifier().fit(X, X[:, 0] * X[:, 1] > 0)
    >>> model.predict([[1, 1], [1, -1]]).tolist()
    [True, False]
    """

    def __init__(
        self,
        hidden: Sequence[int] = (64, 32),
        *,
        penalty: float = 1.0,
        balanced: bool = False,
        recipe: Recipe | None = None,
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.penalty = penalty
        self.balanced = balanced
        self.recipe = recipe
        self.pos_label = pos_label
        self.random_state = random_state

    def _towers(self, exposures: tuple[int, ...], recipe: Recipe) -> list[Tower]:
        columns = tuple(range(len(self.encoder_.names)))
        branch = Branch("characteristics", columns, tuple(self.hidden), recipe.dropout)
        return [Tower("dense", 0, (branch,), (), recipe.activation)]


class MultiInputClassifier(NetworkClassifier):
    r"""A network in which groups of columns have hidden layers of their own before they meet.

    .. math:: \operatorname{logit} P(y = 1) = f\big(h_1(z_1), \dots, h_B(z_B)\big)

    Parameters
    ----------
    branches : dict
        For each branch's name, its columns by name or position. Every column of ``X`` must be in
        a branch. By default there is one branch of all columns.
    hidden : tuple of int
        The widths of each branch's layers.
    merged : tuple of int
        The widths of the layers after the branches join.
    penalty, balanced, recipe, pos_label, random_state
        As in :class:`~riskbook.InnerClassifier`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=["a", "b", "c"])
    >>> model = MultiInputClassifier({"fixed": ["a"], "modifiable": ["b", "c"]})
    >>> model.fit(X, X["a"] > X["c"]).predict(pd.DataFrame({"a": [1], "b": 0, "c": -1})).tolist()
    [True]
    """

    def __init__(
        self,
        branches: Mapping[str, Sequence[str | int]] | None = None,
        *,
        hidden: Sequence[int] = (32, 16),
        merged: Sequence[int] = (15,),
        penalty: float = 1.0,
        balanced: bool = False,
        recipe: Recipe | None = None,
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.branches = branches
        self.hidden = hidden
        self.merged = merged
        self.penalty = penalty
        self.balanced = balanced
        self.recipe = recipe
        self.pos_label = pos_label
        self.random_state = random_state

    def _towers(self, exposures: tuple[int, ...], recipe: Recipe) -> list[Tower]:
        check_widths("merged", self.merged)
        names, blocks = self.schema_.names, self.encoder_.blocks
        branches, unused = [], dict.fromkeys(names)
        for label, keys in (self.branches or {"characteristics": names}).items():
            members = [
                find_column(key, names) for key in ([keys] if isinstance(keys, str) else keys)
            ]
            if not members:
                raise ValueError(f"The branch {label!r} has no columns.")
            columns = [j for name in members for j in range(blocks[name].start, blocks[name].stop)]
            branches.append(Branch(str(label), tuple(columns), tuple(self.hidden), recipe.dropout))
            for name in members:
                unused.pop(name, None)
        if unused:
            raise ValueError(f"The columns {list(unused)} are in no branch. Add or drop them.")
        return [Tower("dense", 0, tuple(branches), tuple(self.merged), recipe.activation)]
