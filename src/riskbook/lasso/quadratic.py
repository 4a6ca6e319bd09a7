"""The group lasso for a quadratic loss: the inner step of both solvers.

The problem is ``min g'(b - b0) + (b - b0)' H (b - b0) / 2 + penalty * sum_g |b_g|``. Group ``g``
holds positions ``starts[g]`` to ``starts[g + 1]``. Group 0 is the intercept and has no penalty.

Coordinate descent alone crawls here, because logic features and overlapping groups make ``H``
singular. So one sweep only decides which groups are zero, and Newton steps solve for the others.
"""

import numpy as np
from numba import njit

from riskbook.lasso.matrix import Floats, Integers

_RIDGE = 1e-11
_ROUNDS = 200


@njit(cache=True)
def _norm(values: Floats, start: int, stop: int) -> float:
    total = 0.0
    for j in range(start, stop):
        total += values[j] ** 2
    return np.sqrt(total)


@njit(cache=True)
def group_norms(beta: Floats, starts: Integers) -> Floats:
    """Return the Euclidean length of each group, with 0 for the intercept."""
    norms = np.zeros(len(starts) - 1)
    for g in range(1, len(norms)):
        norms[g] = _norm(beta, starts[g], starts[g + 1])
    return norms


@njit(cache=True)
def violation(beta: Floats, gradient: Floats, starts: Integers, penalty: float) -> float:
    """Return the largest distance of any group from its optimality condition."""
    worst = abs(gradient[0])
    for g in range(1, len(starts) - 1):
        start, stop = starts[g], starts[g + 1]
        length = _norm(beta, start, stop)
        if length == 0:
            worst = max(worst, _norm(gradient, start, stop) - penalty)
        else:
            total = 0.0
            for j in range(start, stop):
                total += (gradient[j] + penalty * beta[j] / length) ** 2
            worst = max(worst, np.sqrt(total))
    return worst


@njit(cache=True)
def minimise(
    hessian: Floats, gradient: Floats, beta: Floats, starts: Integers, penalty: float, tol: float
) -> Floats:
    """Return the minimiser, given the gradient at the starting point ``beta``."""
    beta, gradient = beta.copy(), gradient.copy()
    for _ in range(_ROUNDS):
        while _newton_step(hessian, gradient, beta, starts, penalty):
            pass
        if violation(beta, gradient, starts, penalty) <= tol:
            break
        _sweep(hessian, gradient, beta, starts, penalty, tol)
    return beta


@njit(cache=True)
def _move(hessian: Floats, gradient: Floats, beta: Floats, j: int, value: float) -> None:
    change = value - beta[j]
    if change != 0:
        beta[j] = value
        for i in range(len(beta)):
            gradient[i] += change * hessian[j, i]


@njit(cache=True)
def _sweep(
    hessian: Floats, gradient: Floats, beta: Floats, starts: Integers, penalty: float, tol: float
) -> None:
    """Set each group to zero if that is best given the others, or else improve it."""
    pull = np.empty(len(beta))
    for g in range(1, len(starts) - 1):
        start, stop = starts[g], starts[g + 1]
        idle = _norm(beta, start, stop) == 0
        for i in range(start, stop):
            pull[i] = -gradient[i]
            for j in range(start, stop):
                pull[i] += hessian[i, j] * beta[j]
        length = _norm(pull, start, stop)
        if length <= penalty + (tol / 2 if idle else 0.0):
            shrink = 0.0
        else:
            curvature = 1e-300
            if idle:  # The exact minimum along the gradient.
                for i in range(start, stop):
                    for j in range(start, stop):
                        curvature += pull[i] * hessian[i, j] * pull[j] / length**2
            else:  # A proximal step; the trace bounds the largest eigenvalue.
                for i in range(start, stop):
                    curvature += hessian[i, i]
                for i in range(start, stop):
                    pull[i] = curvature * beta[i] - gradient[i]
                length = _norm(pull, start, stop)
            shrink = (1 - penalty / length) / curvature if length > penalty else 0.0
        for i in range(start, stop):
            _move(hessian, gradient, beta, i, shrink * pull[i])


@njit(cache=True)
def _newton_step(
    hessian: Floats, gradient: Floats, beta: Floats, starts: Integers, penalty: float
) -> bool:
    """Take a Newton step in the non-zero groups; tell whether it ended with one of them at zero."""
    norms = group_norms(beta, starts)
    free, owner = np.zeros(len(beta), np.int64), np.zeros(len(beta), np.int64)
    size = 1
    for g in range(1, len(norms)):
        if norms[g] > 0:
            for j in range(starts[g], starts[g + 1]):
                free[size], owner[size] = j, g
                size += 1

    system, descent = np.empty((size, size)), np.empty(size)
    for a in range(size):
        i, g = free[a], owner[a]
        for b in range(size):
            system[a, b] = hessian[i, free[b]]
        descent[a] = -gradient[i]
        if g > 0:
            unit, bend = beta[i] / norms[g], penalty / norms[g]
            descent[a] -= penalty * unit
            for j in range(starts[g], starts[g + 1]):
                system[a, a + j - i] += bend * ((i == j) - unit * beta[j] / norms[g])
    direction = _solve(system, descent)

    # Stop where the first group would pass through zero.
    radial = np.zeros(len(norms))
    for a in range(1, size):
        radial[owner[a]] += beta[free[a]] * direction[a]
    step, leaving = 1.0, -1
    for g in range(1, len(norms)):
        if step * radial[g] < -(norms[g] ** 2):
            step, leaving = -(norms[g] ** 2) / radial[g], g

    for _ in range(20):
        trial, slope = beta.copy(), gradient.copy()
        for a in range(size):
            value = 0.0 if owner[a] == leaving else beta[free[a]] + step * direction[a]
            _move(hessian, slope, trial, free[a], value)
        change = 0.0
        for j in range(len(beta)):
            change += (trial[j] - beta[j]) * (gradient[j] + slope[j]) / 2
        noise = 0.0
        for g in range(1, len(norms)):
            change += penalty * (_norm(trial, starts[g], starts[g + 1]) - norms[g])
            noise += 1e-15 * penalty * norms[g]
        if change <= noise:
            for j in range(len(beta)):
                beta[j], gradient[j] = trial[j], slope[j]
            return leaving > 0
        step, leaving = step / 2, -1
    return False


@njit(cache=True)
def _solve(system: Floats, right: Floats) -> Floats:
    """Solve by Cholesky's method, with a larger ridge if rounding has made it indefinite."""
    size, ridge, lower = len(right), _RIDGE, system
    while True:
        for i in range(size):
            system[i, i] += ridge * (abs(system[i, i]) + 1e-3)
        try:
            lower = np.linalg.cholesky(system)  # type: ignore[assignment]
            break
        except Exception:  # Numba cannot catch anything narrower.
            ridge *= 100
        if ridge > 1:
            return np.zeros(size)
    for i in range(size):
        for k in range(i):
            right[i] -= lower[i, k] * right[k]
        right[i] /= lower[i, i]
    for i in range(size - 1, -1, -1):
        right[i] /= lower[i, i]
        for k in range(i):
            right[k] -= lower[i, k] * right[i]
    return right
