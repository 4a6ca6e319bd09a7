"""A fitted model as plain data: named terms, their coefficients, and their values on a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from riskbook.lasso.matrix import Floats
from riskbook.tabular.schema import Column


@dataclass(frozen=True)
class Condition:
    """One thing known about a patient: a measurement, or the answer to a yes/no question.

    Attributes
    ----------
    column, label
        The column of the table, and how to print it.
    level
        For a categorical column, the position of the level asked about.
    missing
        Whether the question is "was this column missing?".
    absent
        Whether the answer wanted is no.
    """

    column: Column
    label: str
    level: int | None = None
    missing: bool = False
    absent: bool = False

    @property
    def is_measurement(self) -> bool:
        """Whether this is a number, as opposed to a yes or no."""
        return self.column.kind == "continuous" and not self.missing

    @property
    def name(self) -> str:
        """Such as "age", "ward = ICU" or "bmi missing". Only a label can say "absent"."""
        if self.missing:
            return f"{self.label} missing"
        if self.column.numeric:
            return self.label
        level = int(not self.absent) if self.level is None else self.level
        return f"{self.label} = {self.column.levels[level]}"

    def negated(self) -> "Condition":
        """Return the opposite answer."""
        return replace(self, absent=not self.absent)

    def values(self, read: Floats) -> Floats:
        """Return the condition in each row, from what :meth:`Column.read` gave."""
        unknown = np.isnan(read)
        if self.missing:
            values = unknown.astype(np.float64)
        else:
            values = np.where(unknown, self.column.fill_code, read) if unknown.any() else read
        if self.level is not None:
            values = (values == self.level).astype(np.float64)
        return 1 - values if self.absent else values


Term = tuple[Condition, ...]
"""The product of one or two conditions. An absent one comes last."""


def term_name(term: Term) -> str:
    """Return "A", "A and B", "A without B" or, with a measurement, "A × B"."""
    last = term[-1]
    if last.absent and (last.missing or last.column.numeric):
        return f"{term[0].name} without {last.name}"
    word = " × " if any(condition.is_measurement for condition in term) else " and "
    return word.join(condition.name for condition in term)


def reader(frame: pd.DataFrame) -> Callable[[Condition], Floats]:
    """Return a function that gives the values of a condition, reading only the columns needed."""

    @lru_cache(maxsize=64)
    def values(condition: Condition) -> Floats:
        column = condition.column
        if column.name not in frame.columns:
            raise ValueError(f"The model needs column {column.name!r}, which is not in X.")
        return condition.values(column.read(frame[column.name]))

    return values


@dataclass(frozen=True, eq=False)
class Equation:
    """``log odds = intercept + sum_j coefficients[j] * terms[j]``, in the columns' own units."""

    intercept: float
    terms: tuple[Term, ...]
    coefficients: Floats

    def pruned(self) -> "Equation":
        """Return the same model without the terms whose coefficient is zero."""
        kept = np.flatnonzero(self.coefficients)
        return Equation(self.intercept, tuple(self.terms[j] for j in kept), self.coefficients[kept])

    def series(self) -> pd.Series:
        """Return the coefficients under the terms' readable names."""
        names = pd.Index([term_name(term) for term in self.terms], name="term", dtype="str")
        return pd.Series(self.coefficients, index=names, name="coefficient")

    def features(self, values: Callable[[Condition], Floats]) -> Iterator[Floats]:
        """Yield each term's value in every row."""
        for first, *rest in self.terms:
            yield values(first) * values(rest[0]) if rest else values(first)

    def log_odds(self, values: Callable[[Condition], Floats], rows: int) -> Floats:
        """Return the log odds of every row."""
        total = np.full(rows, self.intercept)
        for coefficient, feature in zip(self.coefficients, self.features(values), strict=True):
            total += coefficient * feature
        return total
