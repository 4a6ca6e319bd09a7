"""Reading a logic model: the patients behind each term, the odds in each pair, and a printout."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskbook.lasso.matrix import Floats, Integers
from riskbook.lasso.terms import Condition, Equation, Term

CELLS = ("neither", "first only", "second only", "both")
_COUNTS = ["patients", "rows", "events"]


class Census:
    """Counts the training patients, rows and events for which a term's yes/no conditions hold."""

    def __init__(self, values: Callable[[Condition], Floats], y: Floats, patient: Integers) -> None:
        self._values, self._event, self._patient = values, y == 1, patient
        self._known: dict[Term, tuple[int, int, int]] = {}

    def __call__(self, term: Term) -> tuple[int, int, int]:
        questions = tuple(condition for condition in term if not condition.is_measurement)
        if questions not in self._known:
            holds = np.ones(len(self._event), dtype=bool)
            for condition in questions:
                holds &= self._values(condition) == 1
            seen = np.zeros(len(holds), dtype=bool)
            seen[self._patient[holds]] = True
            patients, rows, events = map(np.count_nonzero, (seen, holds, holds & self._event))
            self._known[questions] = int(patients), int(rows), int(events)
        return self._known[questions]


def term_counts(equation: Equation, census: Census) -> pd.DataFrame:
    """Return each term's coefficient, with the patients, rows and events behind it."""
    table = equation.series().to_frame()
    table[_COUNTS] = np.array([census(term) for term in equation.terms], int).reshape(-1, 3)
    return table


def cell_odds_ratios(
    equation: Equation, pairs: Sequence[tuple[Condition, Condition]], census: Census
) -> pd.DataFrame:
    """Return the model's odds in each cell of each yes/no pair, against having neither.

    Other yes/no conditions are held absent, and other columns at their median or most common
    level. That matters only where one of the two is also in another pair.
    """
    records: list[tuple[Any, ...]] = []
    for a, b in pairs:
        has = {a: np.array([0.0, 1, 0, 1]), b: np.array([0.0, 0, 1, 1])}
        log_odds = equation.log_odds(_reference_patients(has), 4)
        ratios = np.exp(log_odds - log_odds[0])
        joint = any({_present(c) for c in term} == {a, b} for term in equation.terms)
        cells = [(first, second) for second in (b.negated(), b) for first in (a.negated(), a)]
        for name, cell, ratio in zip(CELLS, cells, ratios, strict=True):
            counts = census(cell)
            records.append((a.name, b.name, name, ratio if counts[0] else np.nan, *counts, joint))
    columns = ["first", "second", "cell", "odds_ratio", *_COUNTS, "interacts"]
    return pd.DataFrame(records, columns=columns).astype({"interacts": bool})


def printout(title: str, intercept: float, counts: pd.DataFrame, odds_ratios: pd.DataFrame) -> str:
    """Lay a model out as text, with the names last so that long ones keep the numbers aligned."""
    lines = [title, "", "coefficient  patients  term", f"{intercept:+11.3g}  {'':8}  (intercept)"]
    for row in counts.sort_values("coefficient", ascending=False, kind="stable").itertuples():
        lines.append(f"{row.coefficient:+#11.3g}  {row.patients:8,}  {row.Index}")
    cells = odds_ratios[odds_ratios["interacts"] & (odds_ratios["cell"] != CELLS[0])]
    if len(cells):
        lines += [
            "",
            "Terms overlap, so one coefficient is not a log odds ratio. These (penalised) odds",
            "ratios are against having neither, in a patient with no other condition:",
        ]
    for row in cells.itertuples():
        name = {
            "first only": f"{row.first} without {row.second}",
            "second only": f"{row.second} without {row.first}",
            "both": "both",
        }[row.cell]
        if row.cell == "first only":
            lines.append("")
        ratio = f"{row.odds_ratio:.2f}" if row.patients else "not seen"
        lines.append(f"{ratio:>11}  {row.patients:8,}  {name}")
    return "\n".join(lines)


def _present(condition: Condition) -> Condition:
    return condition.negated() if condition.absent else condition


def _reference_patients(has: dict[Condition, Floats]) -> Callable[[Condition], Floats]:
    def values(condition: Condition) -> Floats:
        if (given := has.get(_present(condition))) is not None:
            return 1 - given if condition.absent else given
        column = condition.column
        return condition.values(np.array([0.0 if column.kind == "binary" else column.fill_code]))

    return values
