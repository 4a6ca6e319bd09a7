"""The cells of a table in which a patient differs from the reference.

Every other cell has an impact of exactly zero, so only these are ever scored. In a table of
diagnoses they are a few in a hundred.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from riskbook.explain.variables import Variable, as_floats


@dataclass(frozen=True)
class Departures:
    """One entry for each cell that is not at its reference, ordered by patient.

    Attributes
    ----------
    row, variable
        The cell's position.
    term
        Its row of the summary: a number has one, and a category has one for each level.
    step
        Value minus reference; 1 for a level; NaN where the value is missing.
    """

    row: np.ndarray
    variable: np.ndarray
    term: np.ndarray
    step: np.ndarray


@dataclass(frozen=True)
class Layout:
    """The variables being explained, and the terms under which they are summarised."""

    variables: Sequence[Variable]

    @cached_property
    def names(self) -> list[Any]:
        """The variables' names."""
        return [variable.name for variable in self.variables]

    @cached_property
    def scales(self) -> np.ndarray:
        """The variables' scales."""
        return np.array([variable.scale for variable in self.variables])

    @cached_property
    def owner(self) -> np.ndarray:
        """For each term, the position of its variable."""
        sizes = [len(variable.levels or [None]) for variable in self.variables]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def terms(self) -> pd.DataFrame:
        """Each term's ``column``, ``level`` and ``reference``, indexed by its label."""
        rows = [
            (v.name if level is None else f"{v.name}={level}", v.name, level, v.reference)
            for v in self.variables
            for level in v.levels or [None]
        ]
        columns = ["variable", "column", "level", "reference"]
        return pd.DataFrame(rows, columns=columns, dtype=object).set_index("variable")

    @cached_property
    def _numbers(self) -> tuple[np.ndarray, list[int], np.ndarray]:
        which = [k for k, variable in enumerate(self.variables) if variable.levels is None]
        columns = [self.variables[k].columns[0] for k in which]
        references = np.array([self.variables[k].reference for k in which], dtype=float)
        return np.array(which, dtype=int), columns, references

    def departures(self, patients: pd.DataFrame) -> Departures:
        """Find the cells in which these patients differ from the references."""
        first_term = np.searchsorted(self.owner, np.arange(len(self.variables)))
        which, columns, references = self._numbers
        values = as_floats(patients.iloc[:, columns])
        row, place = np.divmod(np.flatnonzero(values != references), max(len(columns), 1))
        step = values[row, place] - references[place]
        step[np.isinf(step)] = np.nan
        parts = [(row, which[place], first_term[which[place]], step)]
        for k, variable in enumerate(self.variables):
            if variable.levels is not None:
                code = _level_codes(variable, patients)
                row = np.flatnonzero(code != 0)
                term = first_term[k] + np.maximum(code[row] - 1, 0)
                step = np.where(code[row] > 0, 1.0, np.nan)
                parts.append((row, np.full(len(row), k), term, step))
        row, owner, term, step = (np.concatenate(part) for part in zip(*parts, strict=True))
        order = np.argsort(row * len(self.variables) + owner, kind="stable")
        return Departures(row[order], owner[order], term[order], step[order])


def values_of(variable: Variable, patients: pd.DataFrame) -> pd.Series:
    """Each patient's value of a variable; for a one-hot set, the level."""
    if not variable.one_hot:
        return patients.iloc[:, variable.columns[0]]
    block = patients.iloc[:, list(variable.columns)]
    flags = as_floats(block)
    levels = np.array(["none", *block.columns, None], dtype=object)
    code = np.where(np.isnan(flags).any(axis=1), -1, 0)
    code = np.where((flags == 1).any(axis=1), (flags == 1).argmax(axis=1) + 1, code)
    return pd.Series(levels[code], index=patients.index, name=variable.name)


def _level_codes(variable: Variable, patients: pd.DataFrame) -> np.ndarray:
    """0 at the reference, 1 and up for the other levels, and -1 where missing."""
    levels = pd.Index([variable.reference, *(variable.levels or ())], dtype=object)
    return levels.get_indexer(values_of(variable, patients).astype(object))
