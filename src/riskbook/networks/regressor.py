"""INNER for measurements and counts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from riskbook.networks.exposures import InnerEstimator
from riskbook.networks.families import FAMILIES, Family
from riskbook.networks.network import Array
from riskbook.networks.recipe import Recipe
from riskbook.resampling.seeds import as_seed
from riskbook.tabular.outcome import read_outcome


class InnerRegressor(RegressorMixin, InnerEstimator):
    r"""A generalised linear model in the exposures, with coefficients for each patient.

    .. math:: g(E[y]) = a(z) + \sum_k b_k(z)\,x_k + \text{offset},

    where :math:`g` is the identity for the Gaussian family and the logarithm for the Poisson.

    Parameters
    ----------
    family : {"gaussian", "poisson"}
    exposure, baseline, hidden, penalty, recipe, random_state
        As in :class:`~riskbook.InnerClassifier`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"old": rng.integers(0, 2, 400), "dose": rng.uniform(0, 10, 400)})
    >>> y = 120 - (1 + X["old"]) * X["dose"] + rng.normal(0, 0.5, 400)
    >>> model = InnerRegressor(exposure="dose").fit(X, y)
    >>> model.tendencies(pd.DataFrame({"old": [0, 1]}))["slope"].round(1).tolist()
    [-1.0, -2.0]
    """

    def __init__(
        self,
        exposure: Any = None,
        *,
        family: str = "gaussian",
        baseline: Any = None,
        hidden: Sequence[int] = (64, 32),
        penalty: float = 1.0,
        recipe: Recipe | None = None,
        random_state: Any = 0,
    ) -> None:
        self.exposure = exposure
        self.family = family
        self.baseline = baseline
        self.hidden = hidden
        self.penalty = penalty
        self.recipe = recipe
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, offset: Any = None
    ) -> InnerRegressor:
        """Learn the encoding and the weights.

        ``offset`` is added to each row's linear predictor: for counts, the log of the time at risk.
        The other arguments are as in :meth:`riskbook.InnerClassifier.fit`.
        """
        self.__dict__.pop("network_", None)
        frame = self._learn_table(X)
        outcome, known = self._outcome(y, len(frame)), _offset(offset, len(frame))
        # The fit sees an outcome of a standard size, so that its units do not matter.
        if self.family == "gaussian":
            centre, scale = np.mean(outcome - known), np.std(outcome - known) or 1.0
            outcome, known = (outcome - known - centre) / scale, np.zeros(len(frame))
        else:
            centre, scale = np.log(outcome.sum() / np.exp(known).sum()), 1.0
            outcome, known = outcome / outcome.mean(), known + centre - np.log(outcome.mean())
        sample = self._learn_sample(frame, outcome, sample_weight, groups, known)
        fit = self._fit(sample, as_seed(self.random_state))
        self._keep(replace(fit, network=fit.network.scaled(scale).shifted(centre), stages={}))
        return self

    def linear_predictor(self, X: Any, offset: Any = None) -> Array:
        """Return each row's mean on the scale of the link."""
        matrix = self._encode(X)
        return self.network_.predictor(matrix) + _offset(offset, len(matrix))

    def predict(self, X: Any, offset: Any = None) -> Array:
        """Return each row's mean outcome. Without an offset, a count is per unit of time."""
        return self._family.mean(self.linear_predictor(X, offset))

    def tendencies(self, X: Any) -> pd.DataFrame:
        """Return each patient's ``intercept`` at ``baseline_`` and ``slope``, on the link's scale.

        With several exposures there is a ``slope_<name>`` for each.
        """
        return self._tendencies(X, "intercept", "slope")

    @property
    def _family(self) -> Family:
        if self.family not in ("gaussian", "poisson"):
            raise ValueError(f"family must be 'gaussian' or 'poisson', not {self.family!r}.")
        return FAMILIES[self.family]

    def _outcome(self, y: Any, n_rows: int) -> Array:
        values = read_outcome(y, n_rows)
        if n_rows == 1:
            raise ValueError("A slope cannot be estimated from one sample.")
        if values.dtype.kind not in "biuf":
            raise ValueError(f"The outcome must be numbers, not values such as {values[0]!r}.")
        if self._family is FAMILIES["poisson"] and (values.min() < 0 or not values.any()):
            raise ValueError("A Poisson outcome must be zero or more, and not always zero.")
        return values.astype(np.float64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family == "poisson"
        return tags


def _offset(offset: Any, n_rows: int) -> Array:
    values = np.zeros(n_rows) if offset is None else np.asarray(offset, dtype=np.float64)
    if values.shape != (n_rows,) or not np.isfinite(values).all():
        raise ValueError(f"offset must be one finite number for each of the {n_rows:,} rows.")
    return values
