"""The path of the hierarchical group lasso: solve on a few groups, then check all the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from riskbook.lasso.groups import Group, Groups
from riskbook.lasso.matrix import Floats
from riskbook.lasso.products import Product
from riskbook.lasso.solver import MAX_COEFFICIENTS, Solver


@dataclass(frozen=True, eq=False)
class Step:
    """The solution at one penalty. ``betas`` holds the non-zero groups alone."""

    penalty: float
    objective: float
    intercept: float
    betas: dict[Group, Floats]
    converged: bool = True

    @property
    def pairs(self) -> list[Group]:
        """The pairs in the model."""
        return [group for group in self.betas if group[0] != group[1]]

    def model(self, groups: Groups) -> tuple[list[Product], Floats]:
        """Return the model's columns, the constant first, and their coefficients."""
        return _columns(groups, self.betas), np.hstack([self.intercept, *self.betas.values()])


def group_path(
    groups: Groups,
    names: Sequence[object],
    y: Floats,
    fractions: Floats,
    *,
    largest: float | None = None,
    screen: int | None = None,
    tol: float = 1e-6,
    max_iter: int = 100,
) -> Iterator[Step]:
    """Yield the solution at each penalty in turn; the caller stops when it has enough pairs.

    Parameters
    ----------
    names
        The variables' names, for errors.
    fractions, largest
        The penalties are ``fractions * largest``. By default ``largest`` is the smallest penalty at
        which every group is zero.
    screen
        Search only pairs around this many top-scoring variables and those already in a pair.
    tol
        The largest violation of an optimality condition, as a share of the penalty.
    """
    rate = y.mean()
    null_loss = -(rate * np.log(rate) + (1 - rate) * np.log1p(-rate))
    step = Step(np.inf, null_loss, logit(rate), {})
    scores = groups.scores(y - rate)
    if largest is None:
        largest = max((scores * _allowed(groups, scores, step, screen)).max(initial=0), 1e-10)
    for penalty in largest * fractions:
        allowed = _allowed(groups, scores, step, screen)
        working, intercept, objective, converged = dict(step.betas), step.intercept, null_loss, True
        stale = bool(working)
        while (new := _violators(scores, allowed, penalty * (1 + tol), working)) or stale:
            _check_width(groups, [*working, *new], names)
            working |= {group: np.zeros(groups.width(group)) for group in new}
            starts = np.cumsum([0, 1, *map(len, working.values())])
            beta = np.hstack([intercept, *working.values()])
            solver = Solver(*groups.basis.design(_columns(groups, working)), starts, y, beta)
            solver.solve(penalty, tol * penalty, max_iter)
            working = dict(zip(working, np.split(solver.beta, starts[1:-1])[1:], strict=True))
            intercept, objective = solver.beta[0], solver.objective(penalty)
            scores, stale, converged = groups.scores(solver.residuals), False, solver.converged
        betas = {group: beta for group, beta in working.items() if beta.any()}
        step = Step(penalty, objective, intercept, betas, converged)
        yield step


def _columns(groups: Groups, chosen: dict[Group, Floats]) -> list[Product]:
    return [(), *(product for group in chosen for product in groups.products(group))]


def _violators(
    scores: Floats, allowed: NDArray[np.bool_], threshold: float, working: dict[Group, Floats]
) -> list[Group]:
    """Return the outside groups that score highest above the threshold.

    Hundreds of pairs score almost as high as a strong column that they contain, and drop with it,
    so taking all of them would swell the working set for nothing.
    """
    above = scores > threshold
    if allowed.ndim:
        above &= allowed
    for group in working:
        above[group] = False
    found = np.flatnonzero(above)
    best = found[np.argsort(-scores.flat[found], kind="stable")[: max(10, len(working) // 2)]]
    return [divmod(int(place), len(scores)) for place in best]


def _allowed(groups: Groups, scores: Floats, step: Step, screen: int | None) -> NDArray[np.bool_]:
    if screen is None:
        return np.array(True)
    # Non-zero single groups all score exactly the penalty; the larger coefficients go first.
    strength = np.diag(scores).copy()
    for (a, b), beta in step.betas.items():
        if a == b:
            strength[a] = 2 * step.penalty + np.linalg.norm(beta)
    anchors = np.zeros(len(scores), dtype=bool)
    anchors[np.argsort(-strength, kind="stable")[:screen]] = True
    anchors[[variable for pair in step.pairs for variable in pair]] = True
    alike = np.equal.outer(groups.continuous, groups.continuous)
    one, both = np.logical_or.outer(anchors, anchors), np.outer(anchors, anchors)
    return both | (one & alike) | np.eye(len(scores), dtype=bool)


def _check_width(groups: Groups, chosen: list[Group], names: Sequence[object]) -> None:
    if (total := sum(map(groups.width, chosen))) > MAX_COEFFICIENTS:
        widest = max(chosen, key=groups.width)
        raise ValueError(
            f"The group lasso would need {total:,} coefficients at once, and its limit is "
            f"{MAX_COEFFICIENTS:,}. The widest group, of {names[widest[0]]!r} and "
            f"{names[widest[1]]!r}, has {groups.width(widest):,}. Merge rare levels, turn codes "
            "into yes/no columns, or lower n_interactions."
        )
