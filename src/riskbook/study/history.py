"""The diagnoses in a long, dated table that fall in each row's look-back window."""

import numpy as np
import pandas as pd

from riskbook.study.features import as_levels
from riskbook.study.options import Diagnoses
from riskbook.study.rows import as_dates
from riskbook.study.source import patient_keys
from riskbook.tabular.events import indicators
from riskbook.tabular.files import read_cells
from riskbook.tabular.reading import interpret_cells
from riskbook.tabular.schema import find_column

_CELLS_AT_ONCE = 50_000_000


def recent_diagnoses(
    table: pd.DataFrame, patient: str | None, spec: Diagnoses, date_format: str | None
) -> pd.DataFrame:
    """List the ``row`` and ``code`` of each diagnosis in the days before that row's index date."""
    if patient is None:
        raise ValueError("A table of diagnoses is joined by patient. Name the column in patient.")
    for name in (patient, spec.index_date):
        if table[find_column(name, table.columns)].hasnans:
            raise ValueError(f"Column {name!r} is empty in some rows, so they have no history.")
    try:
        events = _read(spec, spec.patient or patient, date_format)
    except ValueError as error:
        raise ValueError(f"In {spec.file.name}: {error}") from None
    keys = patient_keys(as_levels(table[patient]))
    if len(table) > 10 and not keys.isin(events["patient"].unique()).any():
        raise ValueError(
            f"No patient of column {patient!r} is in {spec.file.name}. Write the identifiers alike."
        )
    index = as_dates(table[spec.index_date], date_format).set_axis(keys)
    events = events[events["patient"].isin(keys.unique())]

    # A few codes at a time, since thousands of rare ones would make a vast table of zeros.
    number = pd.factorize(events["code"])[0]
    parts = [pd.DataFrame({"row": np.arange(0), "code": pd.Series([], dtype="str")})]
    for _, some in events.groupby(number // max(1, _CELLS_AT_ONCE // len(table))):
        flags = indicators(some, index, lookback_days=spec.lookback_days)
        row, column = np.nonzero(flags.to_numpy())
        parts.append(pd.DataFrame({"row": row, "code": flags.columns[column]}))
    return pd.concat(parts, ignore_index=True)


def _read(spec: Diagnoses, patient: str, date_format: str | None) -> pd.DataFrame:
    cells = read_cells(spec.file, spec.encoding, spec.sheet)
    cells = cells.spelled_as([patient, spec.code, spec.date, spec.icd_version])
    names = list(cells.frame.columns)
    patient, code, date = (find_column(name, names) for name in (patient, spec.code, spec.date))
    others = [name for name in names if name not in (code, date)]
    table = interpret_cells(cells, [code], spec.icd_version, text=others).dropna(subset=code)
    for name in (patient, date):
        if table[name].hasnans:
            raise ValueError(
                f"Column {name!r} is empty beside some codes. Fill or drop those rows."
            )
    dates = as_dates(table[date], date_format)
    return pd.DataFrame(
        {"patient": patient_keys(table[patient]), "code": table[code], "date": dates}
    )
