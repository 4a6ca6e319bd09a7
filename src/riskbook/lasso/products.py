"""Features that are products of at most two simple factors, without storing each of them.

"A without B" is ``A (1 - B) = A - AB``, and every column of a hierarchical group is a like product.
A pair's five logic features therefore need three stored columns, two of which other pairs share.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from riskbook.lasso.matrix import Floats, Matrix, Vector

Monomial = tuple[int, ...]
"""The product of the columns at these positions; the empty product is the constant 1."""


class Factor(NamedTuple):
    """The values ``offset + slope * x`` of the column ``x`` at position ``column``."""

    column: int
    offset: float = 0.0
    slope: float = 1.0


Product = tuple[Factor, ...]


def expand(products: Sequence[Product]) -> tuple[list[Monomial], Floats]:
    """Multiply products out.

    Returns
    -------
    monomials, transform
        The constant comes first. Product ``j`` is the sum of ``transform[i, j] * monomials[i]``.

    Examples
    --------
    >>> expand([(Factor(0), Factor(1, offset=1, slope=-1))])
    ([(), (0,), (0, 1)], array([[ 0.],
           [ 1.],
           [-1.]]))
    """
    places: dict[Monomial, int] = {(): 0}
    entries = []
    for j, product in enumerate(products):
        parts: list[tuple[Monomial, float]] = [((), 1.0)]
        for column, offset, slope in product:
            constant = [(monomial, weight * offset) for monomial, weight in parts if offset]
            parts = constant + [((*monomial, column), weight * slope) for monomial, weight in parts]
        entries += [(places.setdefault(tuple(sorted(m)), len(places)), j, w) for m, w in parts]
    transform = np.zeros((len(places), len(products)))
    for i, j, weight in entries:
        transform[i, j] += weight
    return list(places), transform


class Basis:
    """The encoded columns of a table, from which products are built on demand.

    Dense measurements are stored about their mean, ``shifts``: the product of two raw columns such
    as calendar years would lose its digits to cancellation.
    """

    def __init__(self, vectors: Sequence[Vector], size: int) -> None:
        self.size = size
        self.shifts = np.array([_shift(vector) for vector in vectors])
        self.vectors = [
            Vector(size, vector.values - shift) if shift else vector
            for vector, shift in zip(vectors, self.shifts, strict=True)
        ]
        self.ones = Vector(size, np.ones(size))
        self._recent: dict[Monomial, Vector] = {}

    def design(self, products: Sequence[Product]) -> tuple[Matrix, Floats]:
        """Return ``M`` and ``T`` such that ``M T`` holds the products; ``M`` starts with ones."""
        shifted = [
            tuple(Factor(j, offset + slope * self.shifts[j], slope) for j, offset, slope in product)
            for product in products
        ]
        monomials, transform = expand(shifted)
        self._recent = {m: self._recent.get(m) or self._multiply(m) for m in monomials}
        return Matrix.of(list(self._recent.values())), transform

    def _multiply(self, monomial: Monomial) -> Vector:
        vectors = [self.vectors[j] for j in monomial] or [self.ones]
        return vectors[0] if len(vectors) == 1 else vectors[0].times(vectors[1])


def _shift(vector: Vector) -> float:
    if vector.rows is not None or np.all((vector.values == 0) | (vector.values == 1)):
        return 0.0
    return float(vector.values.mean())
