"""From a cohort's columns and diagnoses to the table that the models read."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from riskbook.tabular.codes import is_code, label
from riskbook.tabular.values import as_text, level_key, quoted

RARE = "Other (rare)"
FEWEST_PATIENTS = 20
"""A level or a code needs this many training patients to be named in a model."""
MOST_LEVELS = 100


@dataclass(frozen=True)
class Features:
    """The predictors, as chosen from the training rows.

    Attributes
    ----------
    levels
        For each column, the levels that keep their name, or None if it holds numbers.
    codes
        For each diagnosis code that has an indicator, that indicator's name.
    """

    levels: dict[str, tuple[str, ...] | None]
    codes: dict[str, str]

    @classmethod
    def learn(
        cls,
        table: pd.DataFrame,
        diagnoses: pd.DataFrame,
        patient: NDArray[np.intp],
        train: NDArray[np.bool_],
        min_prevalence: float,
        max_codes: int,
    ) -> "Features":
        """Choose levels and codes. ``diagnoses`` has a ``row`` of ``table`` and a ``code``."""
        levels: dict[str, tuple[str, ...] | None] = {}
        for name in table.columns:
            column = table[name][train]
            if types.is_numeric_dtype(column):
                if column.nunique(dropna=False) > 1:
                    levels[name] = None
                continue
            common = _common(column, patient[train]).index[:MOST_LEVELS].tolist()
            others = ~column.isin(common).to_numpy()
            if len(common) + (len(np.unique(patient[train][others])) >= FEWEST_PATIENTS) > 1:
                levels[name] = tuple(sorted(common))
        seen = diagnoses[train[diagnoses["row"]]]
        prevalence = seen["code"].value_counts() / train.sum()
        chosen = [
            code
            for code in _common(seen["code"], patient[seen["row"]]).index
            if is_code(code) and min_prevalence <= prevalence[code] < 1
        ]
        return cls(levels, {code: label(code) for code in sorted(chosen[:max_codes])})

    @property
    def width(self) -> int:
        """About how many inputs a model has, once each level has an indicator."""
        return len(self.codes) + sum(
            len(levels) if levels else 1 for levels in self.levels.values()
        )

    def transform(self, table: pd.DataFrame, diagnoses: pd.DataFrame) -> pd.DataFrame:
        """Pool rare and unseen levels, and give each chosen code a column of 0 and 1."""
        columns = {
            name: _numbers(table[name]) if levels is None else _pooled(table[name], levels)
            for name, levels in self.levels.items()
        }
        present = np.zeros((len(table), len(self.codes)), dtype=np.int8, order="F")
        place = pd.Index(list(self.codes), dtype="str").get_indexer(diagnoses["code"])
        present[diagnoses["row"].to_numpy()[place >= 0], place[place >= 0]] = 1
        indicators = pd.DataFrame(present, columns=list(self.codes.values()), copy=False)
        return pd.concat([pd.DataFrame(columns, index=indicators.index), indicators], axis=1)


def diagnoses_in(table: pd.DataFrame, columns: Collection[str]) -> pd.DataFrame:
    """List the distinct codes of each row of a table with several columns of them."""
    parts = [pd.DataFrame({"row": np.arange(0), "code": pd.Series([], dtype="str")})]
    for name in columns:
        rows = np.flatnonzero(table[name].notna())
        parts.append(pd.DataFrame({"row": rows, "code": table[name].array[rows]}))
    return pd.concat(parts, ignore_index=True).drop_duplicates(ignore_index=True)


def as_levels(column: pd.Series) -> pd.Series:
    """Return a column as text, whether it holds text or numbers."""
    positions, found = pd.factorize(column)
    texts = pd.array([as_text(value) for value in found], dtype="str")
    return pd.Series(texts.take(positions, allow_fill=True), column.index, name=column.name)


def _common(values: pd.Series, patient: NDArray[np.intp]) -> pd.Series:
    """Count the patients with each value that enough have, commonest first."""
    pairs = pd.DataFrame({"value": values.array, "patient": patient}).drop_duplicates()
    counts = pairs["value"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return counts[counts >= FEWEST_PATIENTS]


def _pooled(column: pd.Series, levels: tuple[str, ...]) -> pd.Categorical:
    levels = tuple(level for level in levels if level != RARE)
    positions, found = pd.factorize(column)
    known = {level_key(level): place for place, level in enumerate(levels)}
    places = [known.get(level_key(value), len(levels)) for value in found]
    return pd.Categorical.from_codes(np.array([*places, -1])[positions], pd.Index([*levels, RARE]))


def _numbers(column: pd.Series) -> NDArray[np.float64]:
    if not types.is_numeric_dtype(column):
        if not column.dropna().isin(["Yes", "No"]).all():
            raise ValueError(
                f"Column {column.name!r} held numbers when the model was fitted, but here it "
                f"holds {quoted(column.dropna().unique(), 3)}. Give it the same kind of values."
            )
        column = column.map({"Yes": 1, "No": 0})
    return column.to_numpy(dtype=float, na_value=np.nan)
