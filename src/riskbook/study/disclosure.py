"""The one filter between patients' rows and anything that a report shows.

No count from 1 to 10 may be shown or follow from a total, and no figure may describe 10 patients
or fewer. :func:`safe_groups` decides how finely rows may be grouped, and every table, with or
without a chart drawn from it, then passes :func:`release`.
"""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

SMALLEST = 11
"""The smallest count, other than zero, that may be shown."""

ROUNDING = 20
"""Counts of groups that overlap are rounded to this, so that their differences say nothing."""

_COUNTS = re.compile(r"(^|_)(rows|patients|events)$")


def is_small(count: Any) -> Any:
    """Tell whether a count, or each of several, is from 1 to 10."""
    return (count > 0) & (count < SMALLEST)


def safe_groups(
    group: ArrayLike, patient: ArrayLike, *by: ArrayLike, ordered: bool = False
) -> NDArray[np.intp]:
    """Merge groups of rows until none has from 1 to 10 patients in any cell.

    Merging, unlike blanking, leaves nothing to work out from the totals.

    Parameters
    ----------
    group, patient
        Each row's group and patient, numbered from zero.
    by
        Further labels of each row, such as its outcome, that cut each group into cells.
    ordered
        The groups are bins, each merged with a neighbour if a cell is small or empty. Otherwise
        all small groups become one, which takes in the smallest of the others if it must.

    Returns
    -------
    ndarray
        For each row, the lowest number among the groups merged with its own. If even the whole
        is too small, there is one group, which :func:`release` will withhold.

    Examples
    --------
    >>> group = np.repeat([0, 1, 2], [50, 30, 4])
    >>> np.bincount(safe_groups(group, np.arange(84))).tolist()
    [50, 34]
    """
    rows = pd.DataFrame({"group": group, "patient": patient, "cell": 0})
    for labels in by:
        rows["cell"] = rows["cell"] * len(rows) + pd.factorize(np.asarray(labels))[0]
    distinct = rows.drop_duplicates()
    target = np.arange(rows["group"].max() + 1)
    while True:
        merged = distinct.assign(group=target[distinct["group"]]).drop_duplicates()
        cells = merged.groupby(["group", "cell"]).size().unstack(fill_value=0)
        sizes = cells.sum(axis=1)
        small = cells.index[(cells < SMALLEST if ordered else is_small(cells)).any(axis=1)]
        if small.empty or len(sizes) == 1:
            return target[rows["group"]]
        if ordered:
            at = sizes.index.get_loc(small[-1])
            beside = sizes.iloc[max(at - 1, 0) : at + 2].drop(small[-1])
            joined = [small[-1], beside.idxmin()]
        else:
            joined = list(small) if len(small) > 1 else [small[0], sizes.drop(small).idxmin()]
        target[np.isin(target, joined)] = min(joined)


def release(table: pd.DataFrame, *, overlapping: bool = False) -> pd.DataFrame:
    """Return a table as it may be shown.

    Columns whose names end in ``rows``, ``patients`` or ``events`` are counts. A row loses all of
    its numbers if one count, or the difference of ``rows`` and ``events``, is from 1 to 10.

    Parameters
    ----------
    overlapping
        The rows describe groups that overlap each other or those of another table, as the
        patients with each of several diagnoses do. Their counts are rounded.

    Examples
    --------
    >>> table = pd.DataFrame({"rows": [90, 40], "events": [30, 35], "risk": [0.333, 0.875]})
    >>> release(table)["risk"].tolist()
    [0.333, nan]
    """
    counts = [name for name in table.columns if _COUNTS.search(name)]
    numbers = table.select_dtypes("number").columns
    shown = table.astype(dict.fromkeys(numbers, float))
    unsafe = is_small(shown[counts]).any(axis=1)
    if {"rows", "events"} <= set(counts):
        unsafe |= is_small(shown["rows"] - shown["events"])
    shown.loc[unsafe, numbers] = np.nan
    if overlapping:
        shown[counts] = (shown[counts] / ROUNDING).round() * ROUNDING
    return shown.astype(dict.fromkeys(counts, "Int64"))


def merge_exclusions(steps: Sequence[tuple[str, int]]) -> list[tuple[str, int]]:
    """Join each exclusion of 1 to 10 rows with a neighbour.

    Examples
    --------
    >>> merge_exclusions([("Under 18", 40), ("No outcome", 3), ("No dose", 0)])
    [('Under 18; No outcome', 43), ('No dose', 0)]
    """
    counts = np.array([count for _, count in steps], dtype=int)
    if not counts.any():
        return list(steps)
    step = np.repeat(np.arange(len(steps)), counts)
    target = np.arange(len(steps))
    target[step] = safe_groups(step, np.arange(len(step)), ordered=True)
    return [
        (
            "; ".join(steps[i][0] for i in np.flatnonzero(target == t).tolist()),
            int(counts[target == t].sum()),
        )
        for t in np.unique(target)
    ]


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which a spreadsheet finds no formula: such text gets an apostrophe."""

    def as_text(cell: Any) -> Any:
        risky = isinstance(cell, str) and re.match(r"\s*[=+\-@＝＋－＠]|[\t\r]", cell)
        return f"'{cell}" if risky else cell

    safe = table.copy()
    for name in safe.select_dtypes(exclude=["number", "datetime"]):
        safe[name] = safe[name].astype(object).map(as_text)
    # Quoted, so that a spreadsheet that splits at semicolons does not start a cell inside text.
    safe.rename(columns=as_text).to_csv(
        path, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC
    )
