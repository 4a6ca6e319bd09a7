"""Scoring patients with one or two of their variables reset to the reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from scipy import sparse

from riskbook.explain.log_odds import LogOdds
from riskbook.explain.variables import Variable

# Cells in one batch of altered patients. A table's batch is large, to spread the model's cost per
# call; a matrix's is small, to stay in the CPU's cache.
_TABLE_CELLS, _MATRIX_CELLS, _LAYER_CELLS = 2**22, 2**20, 2**16

# Takes the patient of each altered row and a sparse pattern of the columns that are reset in it.
Alter = Callable[[np.ndarray, sparse.csr_array], np.ndarray]


@dataclass(frozen=True)
class Block:
    """Some patients, ready to be scored with variables reset.

    Attributes
    ----------
    log_odds
        The log odds of the patients as they are.
    """

    log_odds: np.ndarray
    _alter: Alter
    _columns: sparse.csr_array
    _batch: int

    def reset(self, rows: np.ndarray, *variables: np.ndarray) -> np.ndarray:
        """The log odds of patient ``rows[i]``, with each ``variables[k][i]`` at its reference."""
        result = np.empty((len(rows), self.log_odds.shape[1]))
        together = np.column_stack(variables)
        for start in range(0, len(rows), self._batch):
            batch = slice(start, start + self._batch)
            apart = self._columns[together[batch].ravel()]
            pattern = sparse.csr_array(
                (apart.data, apart.indices, apart.indptr[:: len(variables)]),
                shape=(len(rows[batch]), apart.shape[1]),
            )
            result[batch] = self._alter(rows[batch], pattern)
        return result


class Resetter:
    """Prepares blocks of patients for one model and one set of references."""

    def __init__(self, model: LogOdds, X: pd.DataFrame, variables: Sequence[Variable]) -> None:
        self._model = model
        self._values = np.zeros(X.shape[1], dtype=object)
        variable_of = np.full(X.shape[1], -1)
        for k, variable in enumerate(variables):
            for column, value in zip(variable.columns, variable.values, strict=True):
                self._values[column], variable_of[column] = value, k
        if model.encode is not None:
            everything = sparse.csr_array((variable_of >= 0)[None, :])
            patient = _Table(X.iloc[:1], self._values).altered(np.zeros(1, int), everything)
            self._encoded = model.encode(patient)[0]
            variable_of = variable_of[model.owners]
        moved = np.flatnonzero(variable_of >= 0)
        self._columns = sparse.csr_array(
            (np.ones(len(moved)), (variable_of[moved], moved)),
            shape=(len(variables), len(variable_of)),
        )

    def block(self, patients: pd.DataFrame) -> Block:
        """Score these patients, and keep what is needed to score them altered."""
        model, width = self._model, self._columns.shape[1]
        if model.encode is None:
            table = _Table(patients, self._values)

            def in_table(rows: np.ndarray, pattern: sparse.csr_array) -> np.ndarray:
                return model.finish(table.altered(rows, pattern))

            base = model.finish(patients.copy())
            return Block(base, in_table, self._columns, min(_TABLE_CELLS // width + 1, 2**16))
        matrix, reference = np.ascontiguousarray(model.encode(patients)), self._encoded
        if model.weights is None:

            def in_matrix(rows: np.ndarray, pattern: sparse.csr_array) -> np.ndarray:
                altered = matrix[rows]
                altered[_rows_of(pattern), pattern.indices] = reference[pattern.indices]
                return model.finish(altered)

            batch = min(_MATRIX_CELLS // width + 1, 2**12)
            return Block(model.finish(matrix), in_matrix, self._columns, batch)
        first = matrix @ model.weights

        def in_layer(rows: np.ndarray, pattern: sparse.csr_array) -> np.ndarray:
            columns = pattern.indices
            pattern.data = reference[columns] - matrix[rows[_rows_of(pattern)], columns]
            altered = pattern @ model.weights
            altered += first[rows]
            return model.finish(altered)

        batch = max(_LAYER_CELLS // first.shape[1], 512)
        return Block(model.finish(first.copy()), in_layer, self._columns, batch)


class _Table:
    """A table held as runs of columns of one type, from which altered rows are quickly drawn."""

    def __init__(self, patients: pd.DataFrame, values: np.ndarray) -> None:
        self._names, self._values = patients.columns, values
        self._runs: list[tuple[slice, np.ndarray | pd.api.extensions.ExtensionArray]] = []
        types = [
            dtype if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else j
            for j, dtype in enumerate(patients.dtypes)
        ]
        start = 0
        for key, run in groupby(types, key=lambda t: (isinstance(t, int), t)):
            span = slice(start, start + len(list(run)))
            data = patients.iloc[:, start].array if key[0] else patients.iloc[:, span].to_numpy()
            self._runs.append((span, data if key[0] else np.ascontiguousarray(data)))
            start = span.stop

    def altered(self, rows: np.ndarray, pattern: sparse.csr_array) -> pd.DataFrame:
        by_column = pattern.tocsc()
        parts = []
        for span, data in self._runs:
            bounds = by_column.indptr[span.start : span.stop + 1]
            hit = by_column.indices[bounds[0] : bounds[-1]]
            drawn = data[rows]
            if isinstance(drawn, np.ndarray):
                columns = np.repeat(np.arange(drawn.shape[1]), np.diff(bounds))
                drawn[hit, columns] = self._values[span].astype(drawn.dtype)[columns]
                parts.append(pd.DataFrame(drawn, copy=False))
            else:
                if len(hit):
                    value = self._values[span.start]
                    mask = np.zeros(len(rows), dtype=bool)
                    mask[hit] = True
                    drawn[mask] = bool(value) if drawn.dtype.kind == "b" else value
                plain = isinstance(drawn, pd.arrays.NumpyExtensionArray) and drawn.dtype.kind == "O"
                kept = object if plain and not isinstance(drawn.dtype, pd.StringDtype) else None
                parts.append(pd.Series(drawn, dtype=kept, copy=False))
        frame = pd.concat(parts, axis=1)
        frame.columns = self._names
        return frame


def _rows_of(pattern: sparse.csr_array) -> np.ndarray:
    return np.repeat(np.arange(pattern.shape[0]), np.diff(pattern.indptr))
