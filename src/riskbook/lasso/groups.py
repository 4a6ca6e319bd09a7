"""The groups of the hierarchical group lasso, and the score of every one of them at once.

Each column has a group, and so has each pair. A group's score is the length of ``G' r``. Every
entry of that is a sum of residuals times two columns, so one table ``X' diag(r) X`` holds all that
is needed, and the design matrix of all pairs is never built.

The groups here are ``sqrt(n)`` times those of Lim and Hastie, so that their entries do not shrink
with the number of rows ``n``.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from riskbook.lasso.matrix import Floats, Integers, Matrix, Vector
from riskbook.lasso.products import Basis, Factor, Product

Group = tuple[int, int]
"""Two variables in rising order, or one variable twice for its own group."""


class Groups:
    """All single and pair groups of some variables.

    Parameters
    ----------
    basis
        The encoded columns.
    columns
        For each variable, its positions in the basis: one for a measurement or a yes/no column,
        and one indicator for each level otherwise. None may be constant.
    continuous
        Which variables are measurements.
    """

    def __init__(
        self, basis: Basis, columns: Sequence[Sequence[int]], continuous: Sequence[bool]
    ) -> None:
        self.basis, self.continuous = basis, np.array(continuous, dtype=bool)
        self._matrix = Matrix.of([basis.ones, *basis.vectors])
        self._levels: list[list[Factor]] = []
        for own, measured in zip(columns, continuous, strict=True):
            if measured:
                self._levels.append([self._standard_score(own[0])])
            else:
                absent = [Factor(own[0], 1.0, -1.0)] if len(own) == 1 else []
                self._levels.append(absent + [Factor(j) for j in own])
        flat = np.array([f for level in self._levels for f in level], dtype=float).reshape(-1, 3)
        self._place, self._slope = flat[:, 0].astype(np.int64) + 1, flat[:, 2].copy()
        self._offset = flat[:, 1] + self._slope * basis.shifts[self._place - 1]
        self._starts = np.cumsum([0, *map(len, self._levels)])
        self._rank = np.where(self.continuous, np.cumsum(self.continuous) - 1, -1)
        self._product_scale = self._product_scales()
        self._occupied: dict[Group, Integers] = {}

    def width(self, group: Group) -> int:
        """Return how many of a group's columns are not empty, and so need a coefficient."""
        return len(self._cells(group)) if self._is_table(group) else self.full_width(group)

    def full_width(self, group: Group) -> int:
        """Return how many columns a group has."""
        a, b = (len(self._levels[v]) for v in group)
        if group[0] == group[1]:
            return a
        return 3 if a == b == 1 else a * b * (2 if 1 in (a, b) else 1)

    def products(self, group: Group) -> list[Product]:
        """Return a group's columns, leaving out a constant that the intercept absorbs."""
        first, second = sorted(group, key=lambda v: self.continuous[v])
        a, b = self._levels[first], self._levels[second]
        if first == second:
            return [(level,) for level in a]
        if self._is_table(group):
            return [(a[cell % len(a)], b[cell // len(a)]) for cell in self._cells(group)]
        if not self.continuous[second]:
            return [(left, right) for right in b for left in a]
        if not self.continuous[first]:
            halves = [_scaled(level, 2**-0.5) for level in a]
            return [(level,) for level in halves] + [(level, b[0]) for level in halves]
        z1, z2 = _scaled(a[0], 3**-0.5), _scaled(b[0], 3**-0.5)
        scale = self._product_scale[self._rank[first], self._rank[second]]
        return [(z1,), (z2,), (z1, _scaled(b[0], scale))]

    def scores(self, residuals: Floats) -> Floats:
        """Return ``|G' r| / n``: single groups on the diagonal, pairs above it, zeros below."""
        moments = self._matrix.gram((residuals - residuals.mean()) / len(residuals))
        factors = self._place, self._offset, self._slope
        return _scores(moments, *factors, self._starts, self._rank, self._product_scale)

    def _is_table(self, group: Group) -> bool:
        return group[0] != group[1] and all(len(self._levels[v]) > 2 for v in group)

    def _cells(self, group: Group) -> Integers:
        """Return the level combinations of two categories that occur; in real data, a minority."""
        if group not in self._occupied:
            codes = np.zeros(self.basis.size, dtype=np.int64)
            for variable, stride in zip(group, (1, len(self._levels[group[0]])), strict=True):
                for code, level in enumerate(self._levels[variable]):
                    vector = self.basis.vectors[level.column]
                    codes[vector.values != 0 if vector.rows is None else vector.rows] += (
                        code * stride
                    )
            self._occupied[group] = np.flatnonzero(np.bincount(codes))
        return self._occupied[group]

    def _standard_score(self, column: int) -> Factor:
        values = self.basis.vectors[column].whole()
        mean, deviation = values.mean() + self.basis.shifts[column], values.std()
        return Factor(column, -mean / deviation, 1 / deviation)

    def _product_scales(self) -> Floats:
        """Return ``1 / sd(z1 z2)`` for each two measurements, or 0 if the product is constant."""
        at = self._starts[:-1][self.continuous]
        if len(at) < 2:
            return np.zeros((len(at), len(at)))
        offsets, size = self._offset[at], self.basis.size
        vectors = [self.basis.vectors[j - 1] for j in self._place[at]]
        scaled = [v.values * slope for v, slope in zip(vectors, self._slope[at], strict=True)]
        # z = a + u and z**2 = a**2 + u (u + 2a), where u is as sparse as the column.
        squares = [u * (u + 2 * a) for u, a in zip(scaled, offsets, strict=True)]

        def mean_products(constants: Floats, parts: list[Floats]) -> Floats:
            own = [Vector(size, part, v.rows) for part, v in zip(parts, vectors, strict=True)]
            table = Matrix.of([self.basis.ones, *own]).gram(np.full(size, 1 / size))
            cross = np.outer(constants, table[0, 1:])
            return table[1:, 1:] + cross + cross.T + np.outer(constants, constants)

        variance = mean_products(offsets**2, squares) - mean_products(offsets, scaled) ** 2
        return 1 / np.sqrt(np.where(variance > 1e-10, variance, np.inf))


def _scaled(factor: Factor, by: float) -> Factor:
    return Factor(factor.column, factor.offset * by, factor.slope * by)


@njit(cache=True, fastmath=True)
def _scores(
    moments: Floats,
    place: Integers,
    offset: Floats,
    slope: Floats,
    starts: Integers,
    rank: Integers,
    product_scale: Floats,
) -> Floats:
    count = len(rank)
    alone, single = np.empty(len(place)), np.zeros(count)
    for a in range(count):
        for f in range(starts[a], starts[a + 1]):
            alone[f] = slope[f] * moments[0, place[f]]  # The residuals sum to zero.
            single[a] += alone[f] ** 2
    scores = np.zeros((count, count))
    for a in range(count):
        scores[a, a] = np.sqrt(single[a])
        for b in range(a + 1, count):
            total = 0.0
            for f in range(starts[a], starts[a + 1]):
                for g in range(starts[b], starts[b + 1]):
                    both = slope[f] * slope[g] * moments[place[f], place[g]]
                    total += (both + offset[f] * alone[g] + offset[g] * alone[f]) ** 2
            if rank[a] >= 0 and rank[b] >= 0:
                total = (single[a] + single[b] + total * product_scale[rank[a], rank[b]] ** 2) / 3
            elif rank[a] >= 0 or rank[b] >= 0:
                total = (total + single[b if rank[a] >= 0 else a]) / 2
            scores[a, b] = np.sqrt(total)
    return scores
