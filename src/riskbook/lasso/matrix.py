"""A design matrix whose common columns are dense and whose rare columns are sparse.

Discharge records have a few measurements that everyone has and hundreds of codes that almost nobody
has. Both solvers need only three products of such a matrix: ``X b``, ``X' r`` and ``X' diag(w) X``.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Rows = NDArray[np.uint32]

DENSE_SHARE = 0.2
"""A column with more non-zero values than this share is quicker to keep whole."""


@dataclass(frozen=True, eq=False)
class Vector:
    """One column of length ``size``: all its values, or the non-zero ones with their rows."""

    size: int
    values: Floats
    rows: Rows | None = None

    @classmethod
    def of(cls, values: NDArray, rows: NDArray | None = None, size: int | None = None) -> Self:
        """Store values, given whole or with their sorted rows, in the quicker form."""
        size = len(values) if size is None else size
        present = values != 0
        if np.count_nonzero(present) > DENSE_SHARE * size:
            return cls(size, cls(size, values.astype(np.float64), rows).whole())
        kept = np.flatnonzero(present)
        where = kept if rows is None else rows[kept]
        return cls(size, values[kept].astype(np.float64), where.astype(np.uint32))

    def whole(self) -> Floats:
        """Return every value, zeros included."""
        if self.rows is None:
            return self.values
        values = np.zeros(self.size)
        values[self.rows] = self.values
        return values

    def times(self, other: "Vector") -> "Vector":
        """Return the row-by-row product."""
        short, long = sorted((self, other), key=lambda vector: len(vector.values))
        factor = long.whole() if short.rows is None else long.whole()[short.rows]
        return Vector.of(short.values * factor, short.rows, self.size)


class Matrix:
    """Columns side by side, with the products that the solvers need.

    Examples
    --------
    >>> matrix = Matrix.of([Vector.of(np.ones(6)), Vector.of(np.eye(6)[2])])
    >>> matrix.gram(np.ones(6))
    array([[6., 1.],
           [1., 1.]])
    """

    def __init__(self, dense: Floats, rare: sparse.csc_array, is_dense: NDArray[np.bool_]) -> None:
        self._dense, self._rare, self._is_dense = dense, rare, is_dense
        self._at_dense, self._at_rare = np.flatnonzero(is_dense), np.flatnonzero(~is_dense)
        self._by_column = _unsigned(rare)
        self.shape = (dense.shape[1], len(is_dense))

    @classmethod
    def of(cls, vectors: Sequence[Vector]) -> Self:
        """Put vectors of one length side by side."""
        size = vectors[0].size
        dense = [vector.values for vector in vectors if vector.rows is None]
        values = [vector.values for vector in vectors if vector.rows is not None]
        rows = [vector.rows.view(np.int32) for vector in vectors if vector.rows is not None]
        rare = sparse.csc_array(
            (
                np.concatenate([np.empty(0), *values]),
                np.concatenate([np.empty(0, np.int32), *rows]),
                np.cumsum([0, *map(len, values)], dtype=np.int32),
            ),
            shape=(size, len(values)),
        )
        is_dense = np.array([vector.rows is None for vector in vectors])
        return cls(np.array(dense).reshape(len(dense), size), rare, is_dense)

    def take(self, rows: Integers) -> "Matrix":
        """Return the matrix of some rows."""
        return Matrix(self._dense.take(rows, axis=1), self._csr[rows].tocsc(), self._is_dense)

    def dot(self, coefficients: Floats) -> Floats:
        """Return ``X b``."""
        result = coefficients[self._at_dense] @ self._dense
        _add_columns(*self._by_column, coefficients[self._at_rare], result)
        return result

    def dot_each(self, coefficients: Floats) -> Floats:
        """Return ``X b`` for every row ``b`` of a table, one result a row."""
        results = coefficients[:, self._at_dense] @ self._dense
        for row, result in zip(coefficients, results, strict=True):
            _add_columns(*self._by_column, row[self._at_rare], result)
        return results

    def correlate(self, residuals: Floats) -> Floats:
        """Return ``X' r``."""
        result = np.empty(self.shape[1])
        result[self._at_dense] = self._dense @ residuals
        result[self._at_rare] = _column_sums(*self._by_column, residuals)
        return result

    def gram(self, weights: Floats) -> Floats:
        """Return ``X' diag(w) X``, touching only the pairs of values that are both non-zero."""
        result = np.zeros((self.shape[1], self.shape[1]))
        square = np.zeros((len(self._at_dense), len(self._at_dense)))
        mixed = np.zeros((len(self._at_rare), len(self._at_dense)))
        pointers, columns, values = _unsigned(self._csr)
        block = max(512, 32_768 // max(1, len(self._at_dense)))  # Rows that stay in the cache.
        for start in range(0, self.shape[0], block):
            dense, w = self._dense[:, start : start + block], weights[start : start + block]
            weighted = dense * w
            square += weighted @ dense.T
            rows = pointers[start : start + block + 1]
            _add_row_products(rows, columns, values, w, weighted, self._at_rare, result, mixed)
        _mirror(result)
        result[np.ix_(self._at_dense, self._at_dense)] = square
        result[np.ix_(self._at_rare, self._at_dense)] = mixed
        result[np.ix_(self._at_dense, self._at_rare)] = mixed.T
        return result

    @cached_property
    def _csr(self) -> sparse.csr_array:
        return self._rare.tocsr()


def _unsigned(matrix: sparse.csc_array | sparse.csr_array) -> tuple[Rows, Rows, Floats]:
    """Unsigned positions spare the compiled loops a test for negative indices."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data


@njit(cache=True, fastmath=True)
def _add_columns(pointers: Rows, rows: Rows, values: Floats, b: Floats, out: Floats) -> None:
    for j in range(len(b)):
        coefficient = b[j]
        if coefficient != 0:
            for k in range(pointers[j], pointers[j + 1]):
                out[rows[k]] += coefficient * values[k]


@njit(cache=True, fastmath=True)
def _column_sums(pointers: Rows, rows: Rows, values: Floats, r: Floats) -> Floats:
    out = np.empty(len(pointers) - 1)
    for j in range(len(out)):
        total = 0.0
        for k in range(pointers[j], pointers[j + 1]):
            total += r[rows[k]] * values[k]
        out[j] = total
    return out


@njit(cache=True, fastmath=True)
def _add_row_products(
    pointers: Rows,
    columns: Rows,
    values: Floats,
    weights: Floats,
    weighted: Floats,
    position: Integers,
    upper: Floats,
    mixed: Floats,
) -> None:
    row = np.empty(len(weighted))
    for i in range(len(weights)):
        stop = pointers[i + 1]
        if pointers[i] == stop:
            continue
        for d in range(len(row)):
            row[d] = weighted[d, i]
        for k in range(pointers[i], stop):
            j, value = columns[k], values[k]
            for d in range(len(row)):
                mixed[j, d] += value * row[d]
            first, value = np.uint64(position[j]), value * weights[i]
            for other in range(k, stop):
                upper[first, np.uint64(position[columns[other]])] += value * values[other]


@njit(cache=True)
def _mirror(upper: Floats) -> None:
    for start in range(0, len(upper), 32):
        for j in range(start, len(upper)):
            for i in range(start, min(start + 32, j)):
                upper[j, i] = upper[i, j]
