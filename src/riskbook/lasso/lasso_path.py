"""The logistic lasso along a path of penalties, with the conventions of R's glmnet."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import logit

from riskbook.lasso.matrix import Floats, Matrix
from riskbook.lasso.solver import Solver


@dataclass(frozen=True, eq=False)
class LassoPath:
    """One model for each penalty, from the largest penalty down.

    Attributes
    ----------
    lambdas, objectives
        The penalties, and the minimum reached at each.
    coefficients
        A row for each penalty, on the features' own scale. Column 0 is the intercept.
    scales
        The standard deviation of each feature, which weights its penalty; 0 for a constant.
    """

    lambdas: Floats
    objectives: Floats
    coefficients: Floats
    scales: Floats
    converged: bool

    def at(self, lambdas: Floats) -> Floats:
        """Interpolate the coefficients linearly, holding them constant past either end."""
        place = np.interp(-lambdas, -self.lambdas, np.arange(len(self.lambdas)))
        below, share = place.astype(int), (place % 1)[:, None]
        above = np.minimum(below + 1, len(self.lambdas) - 1)
        return (1 - share) * self.coefficients[below] + share * self.coefficients[above]

    def down_to(self, floor: float) -> "LassoPath":
        """Return the path without the penalties below ``floor``."""
        kept = self.lambdas >= floor
        return replace(
            self,
            lambdas=self.lambdas[kept],
            objectives=self.objectives[kept],
            coefficients=self.coefficients[kept],
        )


def standardise(matrix: Matrix, transform: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the transform to features of mean 0 and variance 1, their means and their scales.

    A constant feature gets scale 0 and becomes a column of zeros.
    """
    rows = matrix.shape[0]
    moments = matrix.gram(np.ones(rows)) / rows
    means = moments[0] @ transform
    centred = transform.copy()
    centred[0] = -moments[0, 1:] @ transform[1:]
    variances = np.einsum("ij,ji->j", centred, sparse.csr_array(centred.T) @ moments)
    rounding = 1e-12 * (np.diag(moments) @ centred**2)
    scales = np.sqrt(np.where(variances > rounding, variances, 0))
    return centred / np.where(scales > 0, scales, np.inf), means, scales


def lasso_path(
    matrix: Matrix,
    transform: Floats,
    y: Floats,
    lambdas: Floats | None = None,
    tol: float = 1e-6,
    max_iter: int = 100,
    until: Callable[[float, Floats], bool] | None = None,
) -> LassoPath:
    """Minimise ``mean(log(1 + exp(eta)) - y eta) + lambda * sum_j s_j |beta_j|`` for each lambda.

    Parameters
    ----------
    matrix, transform
        The features are ``matrix @ transform``, as :meth:`Basis.design` returns them. ``s_j`` is
        the standard deviation of feature ``j``.
    lambdas
        Falling penalties. By default there are up to 100, from the smallest that keeps no feature
        down to 1e-4 of it (0.01 with fewer rows than features). That path ends once a step explains
        less than 1e-5 more of the deviance, or 99.9% is explained.
    tol
        The largest violation of an optimality condition, on the standardised scale.
    until
        Is given each penalty and its coefficients, and ends the path there by returning True.
    """
    rows, width = len(y), transform.shape[1]
    standard, means, scales = standardise(matrix, transform)
    start = np.r_[logit(y.mean()), np.zeros(width)]
    with_intercept = np.column_stack([np.eye(len(standard), 1), standard])
    solver = Solver(matrix, with_intercept, np.arange(width + 2), y, start)
    null_loss, grid = solver.loss, lambdas
    if grid is None:
        largest = np.abs(matrix.correlate(solver.residuals) @ standard).max(initial=0) / rows
        grid = np.geomspace(1, 0.01 if rows < width else 1e-4, 100) * max(largest, 1e-10)

    divisors = np.r_[1, np.where(scales > 0, scales, np.inf)]
    models, objectives, explained = [], [], 0.0
    for step, penalty in enumerate(grid):
        solver.solve(penalty, min(tol, penalty / 100), max_iter)
        coefficients = solver.beta / divisors
        coefficients[0] -= coefficients[1:] @ means
        models.append(coefficients)
        objectives.append(solver.objective(penalty))
        before, explained = explained, 1 - solver.loss / null_loss
        if lambdas is None and step >= 4 and (explained - before < 1e-5 or explained > 0.999):
            break
        if until and until(penalty, coefficients):
            break
    return LassoPath(
        grid[: len(models)], np.array(objectives), np.array(models), scales, solver.converged
    )
