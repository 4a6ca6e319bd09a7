"""The four measures, computed a block of patients at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from riskbook.explain.departures import Departures, Layout
from riskbook.explain.log_odds import LogOdds
from riskbook.explain.resets import Block, Resetter
from riskbook.explain.variables import Variable, row_blocks

# A score divides by the distance from the reference. Nearer than these shares of a standard
# deviation, it would magnify rounding error, or one jump of a tree, without limit.
SMOOTH_HAIR, COARSE_HAIR = 1e-7, 1e-2
_PAIRS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Impacts:
    """The impacts of one block of patients: an entry for each cell in ``cells``.

    ``log_odds`` (by patient) and ``impact`` (by cell) have a column for each output of the model.
    ``step`` is NaN where a score is undefined whatever the model says.
    """

    rows: slice
    cells: Departures
    log_odds: np.ndarray
    impact: np.ndarray
    step: np.ndarray
    block: Block
    place: np.ndarray


@dataclass(frozen=True)
class Interactions:
    """Interactions of pairs of cells, and the products of their steps."""

    row: np.ndarray
    first: np.ndarray
    second: np.ndarray
    interaction: np.ndarray
    step: np.ndarray


@dataclass(frozen=True)
class Measurer:
    """A model, its patients and their references.

    Attributes
    ----------
    complete_only
        Whether the model refuses missing values, so that patients with any go unscored.
    """

    model: LogOdds
    X: pd.DataFrame
    layout: Layout
    complete_only: bool

    @cached_property
    def hairs(self) -> np.ndarray:
        """For each variable, the share of its scale within which a value counts as at reference."""
        return np.array([self._hair(variable) for variable in self.layout.variables])

    def only(self, positions: list[int]) -> "Measurer":
        """The same, for some of the variables."""
        layout = Layout([self.layout.variables[k] for k in positions])
        return Measurer(self.model, self.X, layout, self.complete_only)

    def impacts(self) -> Iterator[Impacts]:
        """Compute f(x) - f(x with one variable reset) for every cell off its reference."""
        resetter = Resetter(self.model, self.X, self.layout.variables)
        nearest = self.hairs * self.layout.scales
        for rows in row_blocks(self.X):
            patients = self.X.iloc[rows]
            cells = self.layout.departures(patients)
            scored = self._scorable(patients)
            # A model cannot be asked about nobody, so such a block borrows a complete patient.
            asked = patients if scored.all() else patients[scored] if scored.any() else self._sample
            block = resetter.block(asked)
            if len(block.log_odds) != len(asked):
                raise ValueError(
                    f"The model returned {len(block.log_odds)} values for {len(asked)} patients. "
                    "It must return one risk for each row that it is given."
                )
            place = np.cumsum(scored) - 1
            log_odds = np.where(scored[:, None], block.log_odds[place], np.nan)
            impact = log_odds[cells.row]
            kept = scored[cells.row]
            impact[kept] -= block.reset(place[cells.row[kept]], cells.variable[kept])
            step = np.where(np.abs(cells.step) > nearest[cells.variable], cells.step, np.nan)
            yield Impacts(rows, cells, log_odds, impact, step, block, place)

    def interactions(self, single: Impacts, wanted: np.ndarray) -> Iterator[Interactions]:
        """Compute f(x) - f(reset i) - f(reset j) + f(reset both) within a block of patients.

        Parameters
        ----------
        wanted
            A symmetric matrix of flags, terms by terms: the pairs to compute.
        """
        cells = single.cells
        scored = ~np.isnan(single.log_odds[cells.row]).all(axis=1)
        usable = np.flatnonzero(np.asarray(wanted.any(axis=1))[cells.term] & scored)
        relative = np.abs(single.step) / self.layout.scales[cells.variable]
        hair = self.hairs[cells.variable]
        for i, j in _pairs_within(cells.row[usable]):
            i, j = usable[i], usable[j]
            keep = wanted[cells.term[i], cells.term[j]]
            i, j = i[keep], j[keep]
            row = cells.row[i]
            both = single.block.reset(single.place[row], cells.variable[i], cells.variable[j])
            interaction = single.impact[i] + single.impact[j] - (single.log_odds[row] - both)
            clear = relative[i] * relative[j] > np.maximum(hair[i], hair[j])
            step = np.where(clear, single.step[i] * single.step[j], np.nan)
            yield Interactions(row, cells.term[i], cells.term[j], interaction, step)

    def _scorable(self, patients: pd.DataFrame) -> np.ndarray:
        if not self.complete_only:
            return np.ones(len(patients), dtype=bool)
        return patients.notna().all(axis=1).to_numpy()

    @cached_property
    def _sample(self) -> pd.DataFrame:
        return some_patients(self.X, 32)

    def _hair(self, variable: Variable) -> float:
        """Tell a smooth model in double precision by its answer to a tiny nudge."""
        if not variable.continuous or self.model.weights is not None:
            return SMOOTH_HAIR
        column = self.X.iloc[:, variable.columns[0]]
        distance = (column.astype(float) - variable.reference).abs() / variable.scale
        if column.dtype.kind != "f" or not ((distance > 0) & (distance <= COARSE_HAIR)).any():
            return SMOOTH_HAIR
        nudged = self._sample.copy()
        nudged[variable.name] += 1e-9 * variable.scale
        change = np.abs(self.model(nudged) - self.model(self._sample.copy()))
        smooth = ((change > 0) & (change < 1e-7)).any(axis=1).mean() >= 0.25
        return SMOOTH_HAIR if smooth else COARSE_HAIR


def some_patients(X: pd.DataFrame, n: int) -> pd.DataFrame:
    """Up to ``n`` patients to try a model on: complete ones, if there are any."""
    for rows in row_blocks(X):
        complete = X.iloc[rows].dropna()
        if len(complete):
            return complete.iloc[:n]
    return X.iloc[:n]


def _pairs_within(row: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every i < j with ``row[i] == row[j]``, in batches; ``row`` is sorted."""
    later = np.searchsorted(row, row, side="right") - np.arange(len(row)) - 1
    before = np.r_[0, later.cumsum()]
    cuts = np.searchsorted(before, np.arange(0, before[-1], _PAIRS_AT_ONCE))
    for start, stop in zip(cuts, [*cuts[1:], len(row)], strict=False):
        i = np.repeat(np.arange(start, stop), later[start:stop])
        yield i, i + 1 + np.arange(before[start], before[stop]) - before[i]
