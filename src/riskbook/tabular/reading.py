"""Read a table of patients as people really save it."""

import difflib
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskbook.tabular import values
from riskbook.tabular.codes import normalise_codes
from riskbook.tabular.distinct import Distinct
from riskbook.tabular.files import Cells, read_cells


def read_table(
    path: str | os.PathLike[str],
    codes: str | Sequence[str] = (),
    *,
    icd_version: int | str | None = None,
    categories: str | Sequence[str] = (),
    text: str | Sequence[str] = (),
    missing: Mapping[str, Sequence[Any]] | None = None,
    replace: Mapping[str, Mapping[str, Any]] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> pd.DataFrame:
    """Read CSV or TSV (compressed too), Excel, Parquet, Stata, SAS or SPSS.

    The delimiter, the decimal mark and the header below a title are found; blank rows and stray
    spaces go; Yes, yes and Y are one level. Blanks, ``?``, ``.``, ``NA`` and special missing
    values are missing, but ``None`` is a level. What could be read in two ways is an error.

    Parameters
    ----------
    path
        The file, which is only read.
    codes
        Columns of ICD codes, by name or by a pattern such as ``"dx*"``, as in all options below.
        They stay text, in the normal form of :mod:`riskbook.tabular.codes`.
    icd_version
        9, 10 or the column that gives each row's version. Needed only if the codes leave it open.
    categories
        Columns to read as levels even if they hold numbers.
    text
        Columns to leave as they are written, such as identifiers.
    missing
        Further values that mean missing, by column: ``{"smoker": [97, 98, 99]}``.
    replace
        Values to read as others, by column: ``{"age": {">89": 90}}``.
    decimal
        ``"."`` or ``","``. Needed only if the file leaves it open, as in ``1,234``.
    encoding
        Of a text file; UTF-8 unless given.
    sheet
        Of a workbook with several.
    header_row
        The row that names the columns, counted from 1.

    Returns
    -------
    pandas.DataFrame
        Columns of numbers, dates or text, with rows in the file's order.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "stays.csv")
    ...     _ = file.write_text("Ward 3\\n\\nbmi;smoker;dx\\n21,5;Y;28800\\n?;no; v58.11\\n")
    ...     read_table(file, codes="dx")
        bmi smoker      dx
    0  21.5    Yes  288.00
    1   NaN     No  V58.11
    """
    cells = read_cells(Path(path), encoding, sheet, header_row)
    return interpret_cells(cells, codes, icd_version, categories, text, missing, replace, decimal)


def selected(pattern: str, names: Collection[str]) -> list[str]:
    """Return the column of this name, or else those that fit it as a pattern, in any case."""
    if pattern in names:
        return [pattern]
    return [name for name in names if fnmatchcase(name.casefold(), pattern.casefold())]


def match_columns(patterns: str | Iterable[str], names: Collection[str], option: str) -> list[str]:
    """Return the columns that names or patterns select. One that selects none is an error."""
    chosen = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        if not (found := selected(pattern, names)):
            folded = {name.casefold(): name for name in names}
            near = difflib.get_close_matches(pattern.casefold(), folded, 1)
            hint = f"Did you mean {folded[near[0]]!r}?" if near else ""
            raise ValueError(
                f"No column matches {pattern!r}, given for {option}. "
                + (hint or f"The columns are {values.quoted(names, 30)}.")
            )
        chosen.update(found)
    return [name for name in names if name in chosen]


def interpret_cells(
    cells: Cells,
    codes: str | Sequence[str] = (),
    icd_version: int | str | None = None,
    categories: str | Sequence[str] = (),
    text: str | Sequence[str] = (),
    missing: Mapping[str, Sequence[Any]] | None = None,
    replace: Mapping[str, Mapping[str, Any]] | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Give each column its type; the options are those of :func:`read_table`."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal is {decimal!r}. Give '.' or ','.")
    names = list(cells.frame.columns)
    coded = match_columns(codes, names, "codes")
    if isinstance(icd_version, str):
        icd_version = match_columns(icd_version, names, "icd_version")[0]
        coded = [name for name in coded if name != icd_version]
    verbatim = match_columns(text, names, "text") + [n for n in names if n == icd_version]
    categorical = match_columns(categories, names, "categories")
    columns = _distinct_columns(cells, missing or {}, replace or {})
    categorical += [name for name in names if cells.frame[name].dtype == "category"]
    free = [name for name in names if name not in {*coded, *verbatim, *categorical}]
    proven = {name: values.decimal_marks(columns[name].written) for name in free}
    marks = set().union(*proven.values())

    typed = {}
    for name, column in columns.items():
        labels = cells.labels.get(name, {})
        if name in coded:
            distinct = column.cells.astype(object)
        elif name in verbatim:
            distinct = column.texts
        elif labels and (name in categorical or all(cell in labels for cell in column.cells)):
            named = [values.as_text(labels.get(cell, cell)) for cell in column.cells]
            distinct = pd.Series(named, dtype="str")
        elif name in categorical:
            whole = column.texts.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
            distinct = values.levels(whole, column.counts())
        elif column.cells.dtype.kind in "if" and (column.cells.abs() < 2**53).all():
            distinct = column.cells.astype(float)
        else:
            # A workbook can hold true fractions beside text, and those are written with a point.
            stored = column.texts.drop(column.written.index).str.contains(".", regex=False).any()
            mark = "." if stored else decimal or _mark(column.texts, proven[name], marks, cells)
            distinct = values.interpret(name, column.texts, column.counts(), mark)
        typed[name] = column.expand(distinct)

    blank = np.logical_and.reduce([column.blank for column in columns.values()])
    unused = [n for n in names if n.startswith("unnamed ") and columns[n].blank.all()]
    frame = pd.DataFrame(typed).loc[~blank].drop(columns=unused).reset_index(drop=True)
    if frame.empty:
        raise ValueError("The table has a header but no rows.")
    if coded := [name for name in coded if name in frame]:
        version = frame[icd_version] if isinstance(icd_version, str) else icd_version
        frame[coded] = normalise_codes(frame[coded], version)
    for name, column_values in frame.select_dtypes(float).items():
        if ((column_values % 1 == 0) & (column_values.abs() < 2**53)).all():
            frame[name] = column_values.astype(np.int64)
    return frame


def _distinct_columns(
    cells: Cells, missing: Mapping[str, Sequence[Any]], replace: Mapping[str, Mapping[str, Any]]
) -> dict[str, Distinct]:
    names = list(cells.frame.columns)
    absent: dict[str, set[str]] = {name: set() for name in names}
    swaps: dict[str, dict[str, Any]] = {name: {} for name in names}
    for pattern, marks in missing.items():
        for name in match_columns(pattern, names, "missing"):
            listed = [marks] if isinstance(marks, str | int | float) else marks
            absent[name].update(map(values.level_key, listed))
    for pattern, pairs in replace.items():
        for name in match_columns(pattern, names, "replace"):
            swaps[name].update({values.level_key(old): new for old, new in pairs.items()})
    columns = {
        name: Distinct.of(cells.frame[name], absent[name], swaps[name], cells.labels.get(name, {}))
        for name in names
    }
    _check_only_patients(cells.frame, columns)
    return columns


def _check_only_patients(frame: pd.DataFrame, columns: dict[str, Distinct]) -> None:
    """Refuse a repeated header, or totals or a note below the table: each would be a patient."""
    if len(columns) > 1 and all((c.written == name).any() for name, c in columns.items()):
        raise ValueError("The header is repeated among the rows. Remove the repeats.")
    filled = np.sum([~column.blank for column in columns.values()], axis=0)
    if not filled.any():
        return
    last = [values.as_text(c) for c in frame.iloc[np.flatnonzero(filled)[-1]].dropna()]
    first = next(text for text in last if text)
    lone = len(columns) > 2 and sum(map(bool, last)) == 1 and " " in first
    if lone or first.casefold().rstrip(":") in ("total", "totals", "grand total", "sum"):
        raise ValueError(f"The last row, {first[:40]!r}, is a total or a note. Remove it.")


def _mark(texts: pd.Series, own: set[str], in_file: set[str], cells: Cells) -> str | None:
    """Return a column's decimal mark, from what it or the file proves; None if that is open."""
    if own:
        return min(own)
    if cells.delimiter != ";" and "," not in in_file and not texts.str.contains(",").any():
        return "."
    return min(in_file) if len(in_file) == 1 else None
