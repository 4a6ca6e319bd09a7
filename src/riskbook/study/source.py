"""Read a study's file, and find the columns that its options name."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from riskbook.study import columns, rows
from riskbook.study.options import Study
from riskbook.tabular.codes import is_code, normalise_code
from riskbook.tabular.files import read_cells
from riskbook.tabular.reading import interpret_cells, match_columns, selected
from riskbook.tabular.schema import find_column


@dataclass(frozen=True)
class Source:
    """The whole file, with patterns resolved to columns.

    Attributes
    ----------
    reserved
        The columns that an option puts to another use than predicting, with that use.
    kept, dropped
        Columns, and diagnosis codes in their normal form.
    """

    table: pd.DataFrame
    outcome: str
    event: tuple[Any, ...]
    codes: list[str]
    reserved: dict[str, str]
    kept: set[str]
    dropped: set[str]
    labels: dict[str, dict[Any, str]]


def read_source(study: Study) -> Source:
    """Read the file. A column that is dropped is left as text, so it cannot be an error."""
    cells = read_cells(study.file, study.encoding, study.sheet, study.header_row)
    cells = cells.spelled_as(_named_columns(study))
    names = list(cells.frame.columns)
    outcome, event = rows.outcome_of(study, names)
    kept, dropped = _chosen(study.keep, names, "keep"), _chosen(study.drop, names, "drop")
    if both := kept & dropped:
        raise ValueError(f"{min(both)!r} is in both keep and drop. Remove it from one.")
    version = study.icd_version if isinstance(study.icd_version, str) else None
    index_date = study.diagnoses.index_date if study.diagnoses else None
    uses = {"outcome": outcome, "exposure": study.exposure, "patient": study.patient}
    uses |= {"split": study.split.column, "ICD version": version}
    reserved: dict[str, str] = {}
    for use, name in uses.items():
        if name is not None and reserved.setdefault(find_column(name, names), use) != use:
            raise ValueError(f"Column {name!r} cannot be both the {reserved[name]} and the {use}.")
    if index_date:
        reserved.setdefault(find_column(index_date, names), "index date")

    codes = [
        n for n in match_columns(study.codes, names, "codes") if n not in {*reserved, *dropped}
    ]
    if study.predictors:
        wanted = {*match_columns(study.predictors, names, "predictors"), *codes, *reserved, *kept}
        dropped |= set(names) - wanted
    needed = {*(find_column(rule.column, names) for rule in study.filter), *reserved, *codes}
    needed |= set(match_columns(study.subgroups or (), names, "subgroups"))
    private = {name for name in names if columns.names_private(name)} - kept
    text = [n for n in names if n == study.patient or (n in dropped | private and n not in needed)]
    categories = match_columns(study.categories, names, "categories")
    categories += [
        outcome,
        *([study.split.column] if study.split.column and study.split.test else []),
    ]
    table = interpret_cells(
        cells,
        codes,
        study.icd_version,
        categories,
        text,
        study.missing,
        study.replace,
        study.decimal,
    )
    codes = [name for name in codes if name in table]
    return Source(table, outcome, event, codes, reserved, kept, dropped, cells.labels)


def patient_keys(column: pd.Series) -> pd.Series:
    """Give ``007``, ``7`` and ``7.0`` one spelling, as a spreadsheet may have changed some."""
    return column.str.casefold().str.replace(r"^0*(\d+?)(?:\.0+)?$", r"\1", regex=True)


def checksum(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _named_columns(study: Study) -> list[object]:
    """The columns that the options name outright, and not by a pattern."""
    return [
        *(study.outcome, study.outcome.partition("=")[0].strip(), study.exposure, study.patient),
        *(study.split.column, study.icd_version, study.diagnoses and study.diagnoses.index_date),
        *(rule.column for rule in study.filter),
        *study.reference,
    ]


def _chosen(patterns: tuple[str, ...], names: list[str], option: str) -> set[str]:
    codes = {pattern for pattern in patterns if is_code(pattern) and not selected(pattern, names)}
    found = match_columns([pattern for pattern in patterns if pattern not in codes], names, option)
    return {*found, *map(normalise_code, codes)}
