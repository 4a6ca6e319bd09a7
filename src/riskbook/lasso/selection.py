"""Choosing a penalty by cross-validation: the best (OPT), or a simpler one close to it (1SE)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from riskbook.lasso.lasso_path import LassoPath, lasso_path
from riskbook.lasso.matrix import Floats, Integers, Matrix

Folds = Sequence[tuple[Integers, Integers]]
RULES = ("opt", "1se")
_COSTLY_TERMS, _FALLS = 300, 8


@dataclass(frozen=True, eq=False)
class Curve:
    """A cross-validated score at each penalty, higher being better, with its standard error."""

    mean: Floats
    error: Floats

    @classmethod
    def of(cls, scores: Sequence[Floats], sizes: Sequence[int]) -> Self:
        """Average the folds' scores, weighting each by its rows."""
        mean = np.average(scores, axis=0, weights=sizes)
        spread = np.average((np.array(scores) - mean) ** 2, axis=0, weights=sizes)
        return cls(mean, np.sqrt(spread / (len(sizes) - 1)))

    def choose(self, rule: str) -> int:
        """Return the step of the largest penalty that is best, or within one standard error.

        Examples
        --------
        >>> curve = Curve(np.array([0.5, 0.74, 0.75]), np.full(3, 0.02))
        >>> curve.choose("opt"), curve.choose("1se")
        (2, 1)
        """
        if rule not in RULES:
            raise ValueError(f"rule is {rule!r}. Give 'opt' or '1se'.")
        best = int(np.argmax(self.mean))
        slack = self.error[best] if rule == "1se" else 0.0
        return int(np.argmax(self.mean >= self.mean[best] - slack))


def deviance(margins: Floats) -> Floats:
    """Return the mean deviance along the last axis, from the log odds of what was observed."""
    return 2 * (np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)).mean(axis=-1)


def usable(folds: Folds, y: Floats) -> Folds:
    """Keep the folds that have both outcomes on both sides; the others have no fit or no AUC."""
    kept = [fold for fold in folds if all(0 < y[rows].sum() < len(rows) for rows in fold)]
    if len(kept) < 2:
        raise ValueError(
            f"Only {len(kept)} of {len(folds)} cross-validation folds hold both classes, and "
            f"choosing the penalty needs 2. The rarer class has {min(y.sum(), (1 - y).sum()):.0f} "
            "rows. Give more patients with that outcome, or lower cv."
        )
    return kept


def cross_validate_lasso(
    matrix: Matrix,
    transform: Floats,
    y: Floats,
    folds: Folds,
    lambdas: Floats | None = None,
    tol: float = 1e-6,
    max_iter: int = 100,
    scoring: str = "auc",
) -> tuple[LassoPath, Curve, bool]:
    """Return the path on all rows, its held-out score, and whether every fit converged.

    The score is the AUC, or minus the mean deviance.
    As in R's ``cv.glmnet``, each fold standardises its own rows and, unless ``lambdas`` is given,
    follows its own grid, from which its coefficients are interpolated.

    The end of a wide path takes nearly all the time and only overfits. So a fold stops once its
    model has over 300 terms and its score has fallen at 8 penalties in a row, and the path on all
    rows goes as far as every fold went.
    """
    folds = usable(folds, y)
    parts, floor = [], 0.0
    for train, test in folds:
        held = _HeldOut(matrix, transform, y, test, scoring)
        parts.append(
            lasso_path(
                matrix.take(train), transform, y[train], lambdas, tol, max_iter, held.is_past
            )
        )
        floor = max(floor, held.stopped_at)
    path = lasso_path(matrix, transform, y, lambdas, tol, max_iter, lambda at, _: at <= floor)
    path = path.down_to(floor)
    scores = [
        _HeldOut(matrix, transform, y, test, scoring).scores(part.at(path.lambdas))
        for part, (_, test) in zip(parts, folds, strict=True)
    ]
    converged = all(each.converged for each in [path, *parts])
    return path, Curve.of(scores, [len(test) for _, test in folds]), converged


class _HeldOut:
    """The test rows of one fold, which score its models and say when they have overfitted."""

    def __init__(
        self, matrix: Matrix, transform: Floats, y: Floats, rows: Integers, scoring: str
    ) -> None:
        self._matrix, self._transform, self._scoring = matrix, transform, scoring
        self._rows = [rows[y[rows] == outcome] for outcome in (1, 0)]
        self._seen: list[float] = []
        self.stopped_at = 0.0

    @cached_property
    def _sides(self) -> list[Matrix]:
        return [self._matrix.take(rows) for rows in self._rows]

    def scores(self, coefficients: Floats) -> Floats:
        """Return the score of each row of coefficients."""
        weights = coefficients[:, 1:] @ self._transform.T
        weights[:, 0] += coefficients[:, 0]
        events, others = (side.dot_each(weights) for side in self._sides)
        if self._scoring == "auc":
            return _concordance(np.sort(events), np.sort(others))
        return -deviance(np.hstack([events, -others]))

    def is_past(self, penalty: float, coefficients: Floats) -> bool:
        """Tell whether the path is costly by now, and its score has kept falling."""
        if np.count_nonzero(coefficients) > _COSTLY_TERMS:
            self._seen.append(self.scores(coefficients[None])[0])
        falls = np.diff(self._seen[-_FALLS - 1 :]) < 0
        if falls.sum() == _FALLS:
            self.stopped_at = penalty
        return self.stopped_at > 0


@njit(cache=True)
def _concordance(events: Floats, others: Floats) -> Floats:
    """Return the AUC of each row of sorted log odds; those equal but for rounding are ties."""
    result = np.empty(len(events))
    count = others.shape[1]
    for k in range(len(events)):
        below = not_above = total = 0
        for value in events[k]:
            while below < count and others[k, below] < value - 1e-11:
                below += 1
            not_above = max(not_above, below)
            while not_above < count and others[k, not_above] <= value + 1e-11:
                not_above += 1
            total += below + not_above
        result[k] = total / (2 * count * events.shape[1])
    return result
