"""The cohort flow and Table 1."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from riskbook.study.cohort import Cohort
from riskbook.study.disclosure import SMALLEST, is_small, merge_exclusions, safe_groups
from riskbook.study.features import as_levels

MISSING, OTHER, MEDIAN = "Missing", "Other", "Median [quartiles]"
PARTS = ("all", "event", "no_event")
_MOST_LEVELS = 12


def flow(cohort: Cohort) -> pd.DataFrame:
    """Account for every row of the file."""
    steps = merge_exclusions(cohort.exclusions)
    lost, used = sum(count for _, count in steps), len(cohort.event)
    # With a total on both sides, a small exclusion would be their difference.
    total = np.nan if is_small(lost) or is_small(used) else lost + used
    lines = [("In the file", total), *((f"Excluded: {why}", count) for why, count in steps)]
    return pd.DataFrame([*lines, ("Analysed", used)], columns=["step", "rows"])


def split(cohort: Cohort) -> pd.DataFrame:
    """Count the rows, patients and events of the whole cohort and of each side of the split."""
    sides = {"All": cohort.test | True, "Training": ~cohort.test, "Held out": cohort.test}
    table = pd.DataFrame(
        [
            (name, rows.sum(), len(np.unique(cohort.patient[rows])), cohort.event[rows].sum())
            for name, rows in sides.items()
        ],
        columns=["part", "rows", "patients", "events"],
    ).astype(dict.fromkeys(["rows", "patients", "events"], float))
    few = pd.Series([cohort.fewest(rows) < SMALLEST for rows in sides.values()])
    unsafe = {
        "events": few,
        "patients": is_small(table["rows"] - table["patients"]),
        "rows": is_small(table["patients"]),
    }
    for name, small in unsafe.items():
        hidden = [small[0], small.any(), small.any()]  # One side is the whole less the other.
        table.loc[hidden, ["rows", "patients"] if name == "rows" else [name]] = np.nan
    return table


def table_one(cohort: Cohort, codes: int = 15) -> pd.DataFrame:
    """Describe each column and the commonest codes, in all rows and by outcome.

    A number has a row with its quartiles, in which ``rows`` counts the recorded values, and a row
    for missing values. A category has a row for each level. Percentages are of all rows.
    """
    lines = []
    for name, column in cohort.table.items():
        if types.is_numeric_dtype(column) and column.nunique() > 2:
            lines += list(_number(str(name), column, cohort))
        else:
            lines += list(_category(str(name), *groups_of(column, cohort.patient), cohort))
    shown = cohort.X[list(cohort.features.codes.values())].sum().nlargest(codes).index
    for name in shown:
        found = _category("Diagnosis", cohort.X[name].to_numpy(np.intp), ["", name], cohort)
        lines += [line for line in found if line["level"]]
    measures = ("rows", "percent", "median", "q1", "q3")
    columns = [f"{part}_{measure}" for part in PARTS for measure in measures]
    return pd.DataFrame(lines, columns=["variable", "level", *columns])


def groups_of(column: pd.Series, patient: NDArray[np.intp]) -> tuple[NDArray[np.intp], list[str]]:
    """Number and name a column's levels in natural order, with rare ones merged and not named."""
    text = as_levels(column)
    pairs = pd.DataFrame({"level": text.array, "patient": patient}).drop_duplicates()
    counts = pairs["level"].value_counts()
    common = counts[counts >= SMALLEST].index
    named = sorted(
        common[:_MOST_LEVELS] if len(common) > _MOST_LEVELS + 1 else common, key=_natural
    )
    group = pd.Index(named, dtype="str").get_indexer(text)
    group = np.where(text.isna(), len(named) + 1, np.where(group < 0, len(named), group))
    rest = f"{OTHER} levels" if OTHER.casefold() in map(str.casefold, named) else OTHER
    return merged(group, [*named, rest, MISSING], patient)


def merged(
    group: NDArray[np.intp], names: list[str], patient: NDArray[np.intp], *by: Any
) -> tuple[NDArray[np.intp], list[str]]:
    """Merge groups until they are safe, and name each after all that it holds."""
    target, safe = np.unique(safe_groups(group, patient, *by), return_inverse=True)
    members = [np.unique(group[safe == i]) for i in range(len(target))]
    return safe, [" or ".join(names[member] for member in some) for some in members]


def _natural(text: str) -> list[tuple[float, str]]:
    parts = re.findall(r"(\d+(?:\.\d+)?)|(\D+)", text.casefold())
    return [(float(number or "inf"), word) for number, word in parts]


def _category(
    name: str, group: NDArray[np.intp], levels: list[str], cohort: Cohort
) -> Iterator[dict[str, Any]]:
    whole = safe_groups(group, cohort.patient)
    by_outcome = safe_groups(group, cohort.patient, cohort.event)
    for i, level in enumerate(levels):
        inside = group == i
        line: dict[str, Any] = {"variable": name, "level": level}
        for part, rows in zip(PARTS, (inside | True, cohort.event, ~cohort.event), strict=True):
            safe = whole if part == "all" else by_outcome
            alone = not inside.any() or (safe == safe[inside][0]).sum() == inside.sum()
            if alone and (part == "all" or cohort.fewest(inside | True) >= SMALLEST):
                count = (inside & rows).sum()
                line |= {f"{part}_rows": count, f"{part}_percent": 100 * count / rows.sum()}
        yield line


def _number(name: str, column: pd.Series, cohort: Cohort) -> Iterator[dict[str, Any]]:
    absent = column.isna().to_numpy()
    recorded, missing = _category(name, absent.astype(np.intp), [MEDIAN, MISSING], cohort)
    for part, rows in zip(PARTS, (absent | True, cohort.event, ~cohort.event), strict=True):
        # Each quarter then holds enough patients for its limit not to be one patient's extreme.
        enough = len(np.unique(cohort.patient[rows & ~absent])) >= 4 * SMALLEST
        if enough and (part == "all" or cohort.fewest(~absent) >= SMALLEST):
            quartiles = column[rows].quantile([0.5, 0.25, 0.75])
            for measure, value in zip(("median", "q1", "q3"), quartiles, strict=True):
                recorded[f"{part}_{measure}"] = float(f"{value:.4g}")
    yield recorded
    if absent.any():
        yield missing
