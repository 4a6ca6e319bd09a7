"""From a file of any supported format to named columns of cells, not yet interpreted."""

import csv
import lzma
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet
import pyreadstat
from pandas.io.common import get_handle
from python_calamine import CalamineError, CalamineWorkbook

from riskbook.tabular.limits import check_size

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_STATISTICAL = {
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
}
_DAMAGE = (
    *(OSError, EOFError, csv.Error, zlib.error, lzma.LZMAError, zipfile.BadZipFile),
    *(pa.ArrowException, CalamineError, pyreadstat.ReadstatError, pyreadstat.PyreadstatError),
)
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Cells:
    """A table as its file holds it, with the value labels of Stata and SPSS."""

    frame: pd.DataFrame
    delimiter: str | None = None
    labels: dict[str, dict[Any, str]] = field(default_factory=dict)

    def spelled_as(self, wanted: Iterable[object]) -> "Cells":
        """Give a wanted name to the one column that differs from it in letter case alone."""
        names = list(self.frame.columns)
        count = Counter(name.casefold() for name in names)
        spelling = {name.casefold(): name for name in wanted if isinstance(name, str)}
        new = {n: spelling.get(n.casefold(), n) if count[n.casefold()] == 1 else n for n in names}
        labels = {new.get(name, name): levels for name, levels in self.labels.items()}
        return Cells(self.frame.rename(columns=new), self.delimiter, labels)


def read_cells(
    path: Path, encoding: str | None = None, sheet: str | None = None, header_row: int | None = None
) -> Cells:
    """Read a file by the library for its suffix; an unknown suffix is delimited text."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    try:
        if suffix in _WORKBOOKS:
            return _workbook(path, sheet, header_row)
        if suffix in _STATISTICAL:
            return _statistical(path, encoding)
        if suffix in (".parquet", ".pq"):
            return _parquet(path)
        return _delimited(path, encoding or "utf-8-sig", header_row)
    except (UnicodeError, LookupError, *_DAMAGE) as error:
        if isinstance(error, UnicodeError) or any(w in str(error) for w in ("UTF8", "encoding")):
            raise ValueError(
                f"{path.name} cannot be read as {encoding or 'UTF-8'} text. Set the option "
                "encoding (--encoding): Excel on Windows writes cp1252, or utf-16 for Unicode text."
            ) from None
        raise ValueError(
            f"{path.name} is damaged, or is not what its suffix says: {error}"
        ) from None


def _parquet(path: Path) -> Cells:
    metadata = pyarrow.parquet.read_metadata(path)
    check_size(metadata.num_rows, metadata.num_columns)
    table = pyarrow.parquet.read_table(path)
    if nested := [column.name for column in table.schema if pa.types.is_nested(column.type)]:
        raise ValueError(f"Column {nested[0]!r} holds lists or records. Save one value a cell.")
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    frame = frame.drop(columns="__index_level_0__", errors="ignore")
    return Cells(frame.set_axis(_names(list(frame.columns)), axis=1))


def _statistical(path: Path, encoding: str | None) -> Cells:
    reader: Any = _STATISTICAL[path.suffix.lower()]
    _, metadata = reader(str(path), metadataonly=True, encoding=encoding)
    check_size(metadata.number_rows or 0, metadata.number_columns)
    frame, metadata = reader(str(path), encoding=encoding)
    check_size(*frame.shape)
    return Cells(frame, labels=metadata.variable_value_labels)


def _workbook(path: Path, sheet: str | None, header_row: int | None) -> Cells:
    with CalamineWorkbook.from_path(str(path)) as book:
        pages = {n: book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names}
        filled = [name for name, page in pages.items() if page.height]
        if sheet is None:  # A sheet of one column is a note, if there is a wider one.
            filled = [name for name in filled if pages[name].width > 1] or filled
        if sheet not in filled and (sheet is not None or len(filled) != 1):
            raise ValueError(
                f"{path.name} has data in the sheets {filled}. Name one with the option sheet."
            )
        page = pages[sheet or filled[0]]
        check_size(page.height, page.width)
        rows = page.to_python(skip_empty_area=False)
    top, names = _header(rows[:_SAMPLE_ROWS], len(rows[0]), header_row)
    return Cells(pd.DataFrame(rows[top + 1 :], columns=names, dtype=object))


def _delimited(path: Path, encoding: str, header_row: int | None) -> Cells:
    with get_handle(path, "r", encoding=encoding, compression="infer") as opened:
        lines = list(islice(iter(lambda: opened.handle.readline(2**22), ""), _SAMPLE_ROWS))
    if any("\0" in line for line in lines):
        raise UnicodeError
    delimiter, width = _delimiter(lines)
    check_size(0, width)
    reader = csv.reader(lines, delimiter=delimiter)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    top, names = _header(rows, width, header_row)
    ragged: list[pyarrow.csv.InvalidRow] = []

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    batches, count = [], 0
    with get_handle(path, "rb", compression="infer", is_text=False) as opened:
        try:
            for batch in pyarrow.csv.open_csv(
                opened.handle,
                pyarrow.csv.ReadOptions(
                    column_names=names,
                    skip_rows=ends[top],
                    encoding="utf8" if encoding == "utf-8-sig" else encoding,
                    use_threads=False,
                    block_size=2**23,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter, newlines_in_values=True, invalid_row_handler=skip_if_blank
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                batches.append(batch)
                check_size(count := count + batch.num_rows, width)
        except pa.ArrowInvalid:
            if not ragged:
                raise
            raise ValueError(
                f"{path.name} has a row of {ragged[0].actual_columns} cells near line "
                f"{ragged[0].number}, where the others have {width}. Remove notes from among and "
                f"below the rows, and put quotes around text that holds {delimiter!r}."
            ) from None
    table = pa.Table.from_batches(batches, pa.schema(dict.fromkeys(names, pa.string())))
    _check_quotes(table, delimiter)
    return Cells(table.to_pandas(), delimiter)


def _check_quotes(table: pa.Table, delimiter: str) -> None:
    """Refuse a cell that has swallowed whole rows after a quotation mark that was not closed."""
    width = table.num_columns
    for name, column in zip(table.column_names, table.columns, strict=True):
        for text in column.filter(pyarrow.compute.match_substring(column, "\n")).to_pylist():
            if any(line.count(delimiter) == width - 1 > 1 for line in text.split("\n")[1:]):
                raise ValueError(
                    f"A cell of column {name!r} opens a quotation mark and runs on over other "
                    f"rows: {text[:20]!r}... Close or remove the mark."
                )


def _delimiter(lines: list[str]) -> tuple[str, int]:
    """Return the delimiter that cuts the most lines into equally many cells, and that number."""
    if not any(line.strip() for line in lines):
        raise ValueError("The file is empty.")
    scores = []
    for delimiter in ",;\t|":
        rows = [row for row in csv.reader(lines, delimiter=delimiter) if "".join(row).strip()]
        for width, count in Counter(map(len, rows)).most_common(1):
            scores.append((width > 1, count, width, delimiter))
    several, _, width, delimiter = max(scores)
    return (delimiter, width) if several else ("\t", 1)


def _header(
    rows: Sequence[Sequence[Any]], width: int, header_row: int | None
) -> tuple[int, list[str]]:
    """Return the position of the header, below any title, and the names in it."""
    filled = [{i for i, cell in enumerate(row) if str(cell).strip()} for row in rows]
    used = {i for cells in filled for i in cells if i < width}
    if header_row is None:
        top = next((i for i, cells in enumerate(filled) if len(cells) > len(used) / 2), 0)
        unnamed = used - filled[top] - {0}  # R and pandas leave the row numbers unnamed.
        if unnamed:
            raise ValueError(
                f"Row {top + 1} looks like the header, but gives column {min(unnamed) + 1} no "
                "name. Name every column in one row, or set the option header_row."
            )
    elif 1 <= header_row <= len(rows):
        top = header_row - 1
    else:
        raise ValueError(f"header_row is {header_row}. Give a row from 1 to {len(rows)}.")
    if max(filled[top], default=0) >= width:
        raise ValueError(
            f"The header in row {top + 1} has {len(rows[top])} cells but most rows have {width}. "
            "Give every row a cell for every column, or set the option header_row."
        )
    return top, _names([*rows[top], *[""] * width][:width])


def _names(cells: list[Any]) -> list[str]:
    texts = [f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in cells]
    names = [
        " ".join(text.replace("\ufeff", "").split()) or f"unnamed {position}"
        for position, text in enumerate(texts, 1)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"More than one column is called {repeated[0]!r}. Give each its own name in a header."
        )
    return names
