"""A column held as its distinct values, so that each is tidied and interpreted only once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from riskbook.tabular.values import as_text, is_missing, level_key


@dataclass(frozen=True)
class Distinct:
    """The distinct ``cells`` that are not missing, and each row's place among them, or -1.

    ``blank`` marks the rows in which nothing at all was written.
    """

    positions: np.ndarray
    cells: pd.Series
    blank: np.ndarray

    @classmethod
    def of(
        cls, column: pd.Series, missing: set[str], replace: dict[str, Any], labels: dict[Any, str]
    ) -> "Distinct":
        """Tidy a column; ``missing`` and ``replace`` are keyed by :func:`level_key`."""
        positions, uniques = pd.factorize(column)
        cells = pd.Series(uniques.tolist() if column.dtype == "category" else uniques)
        if isinstance(cells.dtype, pd.StringDtype):
            # Most distinct values are numbers.
            untidy = np.flatnonzero(~cells.str.fullmatch(r"-?[0-9][0-9.,]*").to_numpy(bool))
        else:
            untidy = np.flatnonzero(cells.map(_is_text) if cells.dtype == object else [])
        found = cells.array.take(untidy).tolist()
        if (tidy := [as_text(cell) for cell in found]) != found:
            cells.iloc[untidy] = tidy
        absent, empty = np.zeros((2, len(cells)), dtype=bool)
        empty[untidy], absent[untidy] = [not text for text in tidy], list(map(is_missing, tidy))
        if replace or missing:
            keys = cells.map(level_key)
            absent |= keys.isin(missing).to_numpy()
            absent |= cells.isin([c for c in labels if level_key(labels[c]) in missing]).to_numpy()
            if (swapped := keys.isin(list(replace)).to_numpy()).any():
                cells = cells.astype(object)
                cells[swapped] = [as_text(replace[key]) for key in keys[swapped]]
                absent[swapped] = cells[swapped].map(is_missing)
        renumbered = np.append(np.where(absent, -1, np.cumsum(~absent) - 1), -1).astype(np.int32)
        blank = np.append(empty, True)[positions]
        return cls(renumbered[positions], pd.Series(cells.array[~absent], dtype=cells.dtype), blank)

    @cached_property
    def texts(self) -> pd.Series:
        """The cells as text."""
        is_text = isinstance(self.cells.dtype, pd.StringDtype)
        return (self.cells if is_text else self.cells.map(as_text)).astype("str")

    @cached_property
    def written(self) -> pd.Series:
        """Those cells that the file holds as text."""
        if self.cells.dtype == object:
            return self.texts[self.cells.map(_is_text).astype(bool)]
        is_text = isinstance(self.cells.dtype, pd.StringDtype)
        return self.texts if is_text else pd.Series([], dtype="str")

    def counts(self) -> np.ndarray:
        """Count the rows that hold each cell."""
        return np.bincount(self.positions + 1, minlength=len(self.cells) + 1)[1:]

    def expand(self, distinct: pd.Series) -> pd.Series:
        """Give each row what its cell was read as."""
        return pd.Series(distinct.array.take(self.positions, allow_fill=True))


def _is_text(cell: Any) -> bool:
    return isinstance(cell, str)
