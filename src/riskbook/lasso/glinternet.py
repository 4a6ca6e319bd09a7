"""Logistic regression with pairwise interactions, found by the hierarchical group lasso."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from riskbook.lasso.base import TermClassifier
from riskbook.lasso.group_path import Step, group_path
from riskbook.lasso.matrix import Floats
from riskbook.lasso.products import expand
from riskbook.lasso.selection import Curve, Folds, deviance
from riskbook.lasso.solver import warn_unconverged
from riskbook.lasso.terms import Equation, reader
from riskbook.lasso.variables import Variables


@dataclass(frozen=True, eq=False)
class GroupModel:
    """The model at one step of the path.

    Attributes
    ----------
    penalty, objective
        Lambda, and the minimum reached.
    pairs
        The interactions, each in the order of its names.
    main_groups
        The variables whose own group is not zero.
    n_stored
        The summed widths of the non-zero groups: four for a pair of diagnoses.
    n_free
        The parameters that an ordinary regression on the same terms would have: one for each
        diagnosis or measurement, and one more for a pair of them.
    """

    penalty: float
    objective: float
    pairs: tuple[tuple[str, str], ...]
    main_groups: tuple[str, ...]
    n_stored: int
    n_free: int
    equation: Equation

    @property
    def main_effects(self) -> tuple[str, ...]:
        """The variables in the model, alone or in a pair."""
        return tuple(sorted(set(self.main_groups).union(*self.pairs)))


class GlinternetClassifier(TermClassifier):
    r"""The hierarchical group lasso of Lim and Hastie, over all pairs of columns.

    Every column and every pair of columns has a group of features :math:`G_g`. The fit minimises

    .. math:: \frac1n \sum_i \left[\log(1 + e^{\eta_i}) - y_i \eta_i\right]
              + \lambda \sum_g \lVert \beta_g \rVert_2, \qquad \eta = b_0 + \sum_g G_g \beta_g

    for falling :math:`\lambda`. A pair's group spans both of its main effects, so an interaction
    never enters without them.

    Parameters
    ----------
    n_interactions : int or None
        Stop at the first penalty with at least this many pairs. None follows the whole path.
    cv : int, optional
        Choose among the penalties visited by the held-out deviance of this many folds. By default
        the last is taken.
    rule : {"opt", "1se"}
        With ``cv``, the best penalty, or the largest within one standard error of it.
    screen : int, optional
        At each step, consider only pairs around this many top-scoring columns and the columns
        already in a pair, as R's ``screenLimit`` does. It can miss pairs, and saves no time here.
    n_lambdas, lambda_min_ratio
        The penalties fall geometrically from the smallest that keeps nothing to this share of it.
    tol, max_iter
        The largest violation of an optimality condition, as a share of the penalty, and the Newton
        steps allowed for reaching it. A miss raises a ``ConvergenceWarning``.
    labels : mapping, optional
        Readable names for columns, used in ``terms_``.
    pos_label : optional
        The event; by default the second class.
    random_state : int, optional
        Decides the folds.

    Attributes
    ----------
    pairs_ : list of (str, str)
        The interactions of the chosen model.
    terms_, intercept_
        Its coefficients, in the columns' own units.
    lambdas_, lambda_
        The penalties visited, and the one chosen.
    path_, chosen_
        The :class:`GroupModel` at every penalty, and at the chosen one.
    cv_results_ : DataFrame or None
        The mean held-out ``deviance`` and its standard ``error`` at each ``lambda``.
    dropped_ : dict
        The constant and repeated columns that were left out, with the reason.
    converged_ : bool

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.random((500, 4)) < 0.4, columns=list("abcd"))
    >>> GlinternetClassifier(n_interactions=1).fit(X, X["a"] ^ X["c"]).pairs_
    [('a', 'c')]
    """

    def __init__(
        self,
        n_interactions: int | None = 20,
        *,
        cv: int | None = None,
        rule: str = "opt",
        screen: int | None = None,
        n_lambdas: int = 50,
        lambda_min_ratio: float = 0.01,
        tol: float = 1e-6,
        max_iter: int = 100,
        labels: Mapping[str, str] | None = None,
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_interactions = n_interactions
        self.cv = cv
        self.rule = rule
        self.screen = screen
        self.n_lambdas = n_lambdas
        self.lambda_min_ratio = lambda_min_ratio
        self.tol = tol
        self.max_iter = max_iter
        self.labels = labels
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Follow the path. ``groups`` keeps each patient's rows in one fold."""
        self._fit(X, y, groups)
        return self

    @property
    def pairs_(self) -> list[tuple[str, str]]:
        """The interactions of the chosen model."""
        return list(self.chosen_.pairs)

    @property
    def lambdas_(self) -> Floats:
        """The penalties visited."""
        return np.array([model.penalty for model in self.path_])

    @property
    def lambda_(self) -> float:
        """The penalty of the chosen model."""
        return self.chosen_.penalty

    def stopped_at(self, n_interactions: int) -> Self:
        """Return, without refitting, the model that a smaller ``n_interactions`` would give."""
        check_is_fitted(self)
        if not 1 <= n_interactions <= (self.n_interactions or np.inf):
            raise ValueError(
                f"n_interactions is {n_interactions}, but this path was fitted with "
                f"{self.n_interactions}. Give a number from 1 to that, or fit again."
            )
        enough = [k for k, model in enumerate(self.path_) if len(model.pairs) >= n_interactions]
        steps = enough[0] + 1 if enough else len(self.path_)
        shorter = copy(self)
        shorter.n_interactions, shorter.path_ = n_interactions, self.path_[:steps]
        if self.cv_results_ is not None:
            shorter.cv_results_ = self.cv_results_.iloc[:steps]
        shorter._choose()
        return shorter

    def _fit(self, X: Any, y: Any, groups: Any) -> tuple[Variables, pd.DataFrame, Floats]:
        optional = {"n_interactions": 1, "cv": 2, "screen": 1}
        given = {name: least for name, least in optional.items() if getattr(self, name) is not None}
        self._check_settings(n_lambdas=2, max_iter=1, **given)
        if not 0 < self.lambda_min_ratio < 1:
            raise ValueError(f"lambda_min_ratio is {self.lambda_min_ratio}. Give 0.01, say.")
        frame = self._learn_table(X)
        events = self._learn_outcome(y, len(frame))
        folds = None if self.cv is None else self._folds(events, self.cv, groups)
        variables = Variables(self.schema_, frame, self.labels or {})
        self.dropped_, self.converged_, self.n_iter_ = variables.dropped, True, 0

        fractions, path = np.geomspace(1, self.lambda_min_ratio, self.n_lambdas), []
        for model in self._follow(variables, events, fractions):
            path.append(model)
            if self.n_interactions is not None and len(model.pairs) >= self.n_interactions:
                break
        self.path_: tuple[GroupModel, ...] = tuple(path)
        self.cv_results_: pd.DataFrame | None = None
        if folds is not None:
            self.cv_results_ = self._cross_validate(frame, events, folds, fractions[: len(path)])
        if not self.converged_:
            warn_unconverged("group lasso", self.max_iter)
        self._choose()
        return variables, frame, events

    def _follow(
        self, variables: Variables, y: Floats, fractions: Floats, largest: float | None = None
    ) -> Iterator[GroupModel]:
        for step in group_path(
            variables.groups,
            variables.names,
            y,
            fractions,
            largest=largest,
            screen=self.screen,
            tol=self.tol,
            max_iter=self.max_iter,
        ):
            self.converged_ &= step.converged
            self.n_iter_ += 1
            yield _describe(step, variables)

    def _cross_validate(
        self, frame: pd.DataFrame, y: Floats, folds: Folds, fractions: Floats
    ) -> pd.DataFrame:
        # The groups shrink as 1 / sqrt(n), so the same shrinkage is lambda * sqrt(n) in any fold.
        largest, scores = self.path_[0].penalty * np.sqrt(len(y)), []
        for train, test in folds:
            variables = Variables(self.schema_, frame.iloc[train], {})
            values, signs = reader(frame.iloc[test]), 2 * y[test] - 1
            models = self._follow(variables, y[train], fractions, largest)
            etas = (model.equation.log_odds(values, len(test)) for model in models)
            scores.append(np.array([deviance(signs * eta) for eta in etas]))
        curve = Curve.of(scores, [len(test) for _, test in folds])
        return pd.DataFrame({"lambda": self.lambdas_, "deviance": curve.mean, "error": curve.error})

    def _choose(self) -> None:
        step = -1
        if (results := self.cv_results_) is not None:
            curve = Curve(-results["deviance"].to_numpy(), results["error"].to_numpy())
            step = curve.choose(self.rule)
        self.chosen_ = self.path_[step]
        self.equation_ = self.chosen_.equation


def _describe(step: Step, variables: Variables) -> GroupModel:
    """Put a solution into the columns' own names and units."""
    products, beta = step.model(variables.groups)
    monomials, transform = expand(products)
    intercept, *coefficients = transform @ beta
    order = sorted(range(len(coefficients)), key=lambda j: (len(m := monomials[j + 1]), m))
    terms = tuple(tuple(variables.conditions[i] for i in monomials[j + 1]) for j in order)
    names = variables.names
    freedom = {v: max(1, len(variables.positions[v]) - 1) for group in step.betas for v in group}
    return GroupModel(
        penalty=float(step.penalty / np.sqrt(variables.basis.size)),
        objective=float(step.objective),
        pairs=tuple((names[a], names[b]) for a, b in sorted(step.pairs)),
        main_groups=tuple(names[a] for a, b in sorted(step.betas) if a == b),
        n_stored=sum(map(variables.groups.full_width, step.betas)),
        n_free=sum(freedom.values()) + sum(freedom[a] * freedom[b] for a, b in step.pairs),
        equation=Equation(float(intercept), terms, np.array(coefficients)[order]).pruned(),
    )
