"""Logistic regression with a group penalty, by a proximal Newton method.

The lasso is the case in which every group has one coefficient, so one solver serves both steps.
"""

import warnings

import numpy as np
from numba import njit
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from riskbook.lasso.matrix import Floats, Integers, Matrix
from riskbook.lasso.quadratic import group_norms, minimise, violation

MAX_COEFFICIENTS = 5_000
"""The solver keeps a square table of this side, and factors the part that is non-zero."""


class Solver:
    """Minimise ``mean(log(1 + exp(eta)) - y eta) + penalty * sum_g |beta_g|``.

    Here ``eta = matrix @ transform @ beta``. Each call of :meth:`solve` starts from the last
    answer. The Hessian is the costly part, so it is carried along the path by secant (BFGS)
    updates, and computed afresh only when progress slows.

    Parameters
    ----------
    matrix, transform
        The stored columns, and how the features are made of them. Feature 0 is the constant.
    starts
        Where each group begins, and where the last ends. Group 0, the intercept, is not penalised.
    y
        The outcome, 0.0 or 1.0.
    beta
        The starting point.
    """

    def __init__(
        self, matrix: Matrix, transform: Floats, starts: Integers, y: Floats, beta: Floats
    ) -> None:
        self._matrix, self._starts, self._y = matrix, starts, y
        # The transform is nearly empty, but a small one is still quicker whole.
        self._transform = sparse.csr_array(transform) if transform.size > 40_000 else transform
        self._back = self._transform.T
        self.residuals = np.empty(len(y))
        self._work = np.empty(len(y))
        self.converged = True
        self._evaluate(beta)
        self._refresh()

    def objective(self, penalty: float) -> float:
        """Return the penalised loss at the current coefficients."""
        return self.loss + penalty * self._size

    def solve(self, penalty: float, tol: float, max_iter: int) -> None:
        """Move ``beta`` until no group is further than ``tol`` from its optimality condition."""
        distance = violation(self.beta, self._gradient, self._starts, penalty)
        slow = False
        for _ in range(max_iter):
            if distance <= tol:
                break
            if slow:
                self._refresh()
            self._step(penalty, max(tol / 10, distance / 1000))
            before, distance = distance, violation(self.beta, self._gradient, self._starts, penalty)
            slow = distance > before / 5
        self.converged &= bool(distance <= tol)

    def _step(self, penalty: float, tol: float) -> None:
        beta, gradient, objective = self.beta, self._gradient, self.objective(penalty)
        target = minimise(self._hessian, gradient, beta, self._starts, penalty, tol)
        for _ in range(40):
            self._evaluate(target)
            if self.objective(penalty) <= objective + 1e-13:
                break
            target = (beta + target) / 2
        _secant_update(self._hessian, self.beta - beta, self._gradient - gradient)

    def _evaluate(self, beta: Floats) -> None:
        eta = self._matrix.dot(self._transform @ beta)
        # NumPy's exponential is vectorised and Numba's is not.
        odds = np.exp(np.copysign(eta, -1.0, out=self._work), out=self._work)
        self.loss = _loss_and_residuals(eta, odds, self._y, self.residuals)
        self._gradient = self._back @ self._matrix.correlate(self.residuals) / -len(eta)
        self.beta, self._size = beta, group_norms(beta, self._starts).sum()

    def _refresh(self) -> None:
        error = np.abs(self.residuals)
        gram = self._matrix.gram(np.maximum(error * (1 - error), 1e-10) / len(error))
        self._hessian = np.ascontiguousarray(self._back @ (self._back @ gram).T)


def warn_unconverged(step: str, max_iter: int) -> None:
    """Say that a path holds a model that missed its tolerance."""
    warnings.warn(
        f"The {step} did not converge within max_iter={max_iter} Newton steps at some penalty, so "
        "its terms may be wrong. Raise max_iter or tol.",
        ConvergenceWarning,
        stacklevel=3,
    )


@njit(cache=True, fastmath=True, error_model="numpy")
def _loss_and_residuals(eta: Floats, odds: Floats, y: Floats, residuals: Floats) -> float:
    """Given ``odds = exp(-|eta|)``, fill in ``y - p`` and return the mean loss."""
    total = 0.0
    for start in range(0, len(eta), 512):
        stop = start + 512
        e, o, outcome, out = eta[start:stop], odds[start:stop], y[start:stop], residuals[start:stop]
        product, linear = 1.0, 0.0  # Each factor is at most 2, so one logarithm serves the block.
        for i in range(len(e)):
            product *= 1 + o[i]
            linear += max(e[i], 0.0) - outcome[i] * e[i]
            out[i] = outcome[i] - (1.0 if e[i] > 0 else o[i]) / (1 + o[i])
        total += linear + np.log(product)
    return total / len(eta)


@njit(cache=True)
def _secant_update(hessian: Floats, step: Floats, change: Floats) -> None:
    expected = np.zeros(len(step))
    modelled = seen = scale = 0.0
    for i in range(len(step)):
        if step[i] != 0:
            for j in range(len(step)):
                expected[j] += hessian[i, j] * step[i]
    for i in range(len(step)):
        modelled += step[i] * expected[i]
        seen += step[i] * change[i]
        scale += hessian[i, i] * step[i] ** 2
    # A step that changes no prediction, or none beyond rounding, says nothing about curvature.
    if min(modelled, seen) > max(1e-4 * scale, 1e-16):
        for i in range(len(step)):
            gain, loss = change[i] / seen, expected[i] / modelled
            for j in range(len(step)):
                hessian[i, j] += gain * change[j] - loss * expected[j]
