"""From long tables of dated events to one row for each patient.

A health record is a set of long tables, with a row for each test, stay, diagnosis or
prescription. A model needs a wide one, and must see only what was known at each patient's
*index date*, the moment of prediction.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from riskbook.tabular.schema import find_column

MAX_CELLS = 2_000_000_000
"""The largest table of indicators that is built, in patients times codes (a byte each)."""


def index_dates(
    events: pd.DataFrame,
    stays: pd.DataFrame,
    *,
    grace_hours: float = 24,
    patient: str = "patient",
    date: str = "date",
    admitted: str = "admitted",
    discharged: str = "discharged",
) -> pd.DataFrame:
    """Date each patient by their first event, or by the admission during which it happened.

    Parameters
    ----------
    events
        The qualifying events, such as positive tests.
    stays
        Hospital stays. One without a discharge date is still going on. A discharge without a
        time of day counts to the end of that day.
    grace_hours
        A patient who had been in hospital for longer than this at the event is not eligible.
    patient, date, admitted, discharged
        Column names.

    Returns
    -------
    DataFrame
        A row for each patient: ``first_event``, ``index_date``, ``inpatient`` and ``eligible``.

    Examples
    --------
    >>> tests = pd.DataFrame({"patient": [1, 2], "date": ["2020-04-02 09:00", "2020-04-02 09:00"]})
    >>> stays = pd.DataFrame(
    ...     {"patient": [1, 2], "admitted": ["2020-04-01 20:00", "2020-03-01"], "discharged": None}
    ... )
    >>> index_dates(tests, stays)["eligible"].tolist()
    [True, False]
    """
    first = _dates(events, date).groupby(_patients(events, patient).to_numpy()).min()
    row, stay = _join(first.index, _patients(stays, patient))
    when = first.iloc[row].array
    start = _dates(stays, admitted, like=first).iloc[stay].array
    end = _dates(stays, discharged, like=first, open_ended=True)
    if (end.isna() | (end == end.dt.normalize())).all():
        end = end + pd.Timedelta(days=1) - pd.Timedelta(seconds=1)
    during = (start <= when) & ~(end.iloc[stay].array < when)
    since = pd.Series(start[during]).groupby(row[during]).min().reindex(range(len(first)))
    since.index = first.index
    table = pd.DataFrame(
        {
            "first_event": first,
            "index_date": since.fillna(first),
            "inpatient": since.notna(),
            "eligible": ~(first - since > pd.Timedelta(hours=grace_hours)),
        }
    )
    return table.rename_axis(patient)


def indicators(
    events: pd.DataFrame,
    index: pd.Series,
    *,
    lookback_days: int | None,
    code: str = "code",
    patient: str = "patient",
    date: str = "date",
    until: str | None = None,
    include_index_day: bool = False,
    label: Callable[[str], str] | None = None,
    min_prevalence: float = 0.0,
    columns: Iterable[str] | None = None,
) -> pd.DataFrame:
    """Flag the codes that each patient had in the days before their index date.

    Days are calendar days. The index day itself is left out by default: a diagnosis dated that
    day may have been made after the moment of prediction, and would leak the outcome.

    Parameters
    ----------
    events
        A row for each patient, code and date. Codes that differ only in letter case or
        surrounding spaces are one code. Rows without a code, and other patients' rows, are
        ignored.
    index
        Index dates, indexed by patient. A patient may have several.
    lookback_days
        How many days before the index day count; None for all.
    code, patient, date
        Column names.
    until
        A column with the last day of an event that lasts, such as a prescription. The event
        counts if it overlaps the window; one without a last day is still going on.
    label
        Turns a code into its column's name. Codes with the same name are merged, so
        ``lambda code: code[:3]`` groups ICD codes into their categories.
    min_prevalence
        Keep the codes that at least this share of the rows has. To keep test patients out of
        that choice, apply :func:`prevalent` to the training rows instead.
    columns
        Return exactly these columns, as when preparing new patients for a fitted model.

    Returns
    -------
    DataFrame
        0 or 1, with the rows of ``index`` and a column for each code, in sorted order.

    Examples
    --------
    >>> diagnoses = pd.DataFrame(
    ...     {
    ...         "patient": ["a", "a", "b"],
    ...         "code": ["I10", "J12.89", "I10"],
    ...         "date": ["2019-12-24", "2020-04-01", "2018-06-01"],
    ...     }
    ... )
    >>> index = pd.Series({"a": "2020-04-01", "b": "2020-04-03"})
    >>> indicators(diagnoses, index, lookback_days=365)
       I10
    a    1
    b    0
    """
    if lookback_days is not None and not lookback_days >= 0:
        raise ValueError(f"lookback_days is {lookback_days}. Give a number of days, 0 or more.")
    events = events[events[find_column(code, events.columns)].notna()]
    anchor = _read_dates(index, "index")
    row, event = _join(index.index, _patients(events, patient))
    today = _days(anchor)[row]
    start = _days(_dates(events, date, like=anchor))[event]
    inside = start < today + include_index_day
    if lookback_days is not None:
        last = start
        if until is not None:
            last = _days(_dates(events, until, like=anchor, open_ended=True))[event]
        inside &= ~(last < today - lookback_days)
    which, names = _name_codes(events[code].iloc[event[inside]], label, columns)
    row, which = row[inside][which >= 0], which[which >= 0]
    if columns is None:
        counts = np.bincount(np.unique(row * len(names) + which) % max(len(names), 1))
        kept = _reaches(counts, len(index), min_prevalence)
        row, which, names = row[kept[which]], (kept.cumsum() - 1)[which[kept[which]]], names[kept]
    if len(index) * len(names) > MAX_CELLS:
        raise ValueError(
            f"{len(index):,} rows by {len(names):,} codes is more than {MAX_CELLS:,} cells. "
            "Raise min_prevalence, or group the codes with label."
        )
    flags = np.zeros((len(index), len(names)), dtype=np.int8)
    flags[row, which] = 1
    return pd.DataFrame(flags, index=index.index, columns=names, copy=False)


def prevalent(flags: pd.DataFrame, min_prevalence: float = 0.01) -> list[str]:
    """The columns of indicators that at least this share of the rows has.

    Examples
    --------
    >>> prevalent(pd.DataFrame({"common": [1, 1, 0, 0], "rare": [1, 0, 0, 0]}), 0.5)
    ['common']
    """
    return flags.columns[_reaches(flags.sum().to_numpy(), len(flags), min_prevalence)].tolist()


def followed_by(
    events: pd.DataFrame,
    index: pd.Series,
    *,
    end: Any = None,
    within_days: int | None = None,
    patient: str = "patient",
    date: str = "date",
) -> pd.Series:
    """Whether each patient had an event from the index date to the end of follow-up.

    Parameters
    ----------
    events
        The outcomes, such as admissions or deaths. An event at the index date itself counts. If
        none has a time of day, any on the index day does.
    index
        Index dates, indexed by patient.
    end, within_days
        The last day of follow-up: a date, a number of days after the index day, or both.

    Examples
    --------
    >>> deaths = pd.DataFrame({"patient": [1, 2], "date": ["2020-05-15", "2020-05-16"]})
    >>> followed_by(deaths, pd.Series("2020-04-01", index=[1, 2, 3]), end="2020-05-15").tolist()
    [True, False, False]
    """
    anchor = _read_dates(index, "index")
    when = _dates(events, date, like=anchor)
    row, event = _join(index.index, _patients(events, patient))
    day, today = _days(when)[event], _days(anchor)[row]
    timed = (when != when.dt.normalize()).any()
    inside = when.array[event] >= anchor.array[row] if timed else day >= today
    if end is not None:
        inside &= day <= _days(_read_dates(pd.Series([end]), "end"))[0]
    if within_days is not None:
        inside &= day <= today + within_days
    return pd.Series(np.bincount(row[inside], minlength=len(index)) > 0, index=index.index)


def _reaches(counts: np.ndarray, rows: int, share: float) -> np.ndarray:
    if not 0 <= share <= 1:
        raise ValueError(f"min_prevalence is {share}. Give a share, such as 0.01 for 1%.")
    return counts / max(rows, 1) >= share


def _name_codes(
    codes: pd.Series, label: Callable[[str], str] | None, columns: Iterable[str] | None
) -> tuple[np.ndarray, pd.Index]:
    """Each event's column, or -1 for none, and the columns' names."""
    which, distinct = pd.factorize(codes)
    # A numeric column with gaps is read as floats, and code 250 must not become "250.0".
    texts = [str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in distinct]
    texts = [text.strip() for text in texts]
    texts = [label(text) if label and text else text for text in texts]
    if columns is None:
        spelling = {text.casefold(): text for text in sorted(texts) if text}
        columns = sorted(spelling.values())
    names = pd.Index(list(columns), dtype=str)
    position = {name.casefold(): j for j, name in enumerate(names)}
    return np.array([position.get(text.casefold(), -1) for text in texts], dtype=int)[which], names


def _patients(table: pd.DataFrame, column: str) -> pd.Series:
    patients = table[find_column(column, table.columns)]
    if patients.isna().any():
        raise ValueError(
            f"Column {column!r} is empty in {patients.isna().sum():,} rows. Fill or drop them."
        )
    return patients


def _join(patients: pd.Index, of_events: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The positions of every row of the cohort and every event that share a patient."""
    ours, known = pd.factorize(patients)
    theirs = pd.Index(known).get_indexer(of_events)
    if len(patients) and len(of_events):
        texts = [isinstance(value, str) for value in (patients[0], of_events.iloc[0])]
        if texts[0] != texts[1]:
            raise ValueError(
                f"Column {of_events.name!r} names patients as {of_events.iloc[:1].tolist()[0]!r}, "
                f"but the cohort as {patients[:1].tolist()[0]!r}. Read both as text, and index "
                "the index dates by patient."
            )
        if (theirs < 0).all() and len(of_events) >= 100:
            raise ValueError(
                f"No patient in column {of_events.name!r} is in the cohort. Check that both "
                "write identifiers alike, and that the index dates are indexed by patient."
            )
    pairs = pd.DataFrame({"key": theirs, "event": np.arange(len(theirs))})[theirs >= 0].merge(
        pd.DataFrame({"key": ours, "row": np.arange(len(ours))})
    )
    return pairs["row"].to_numpy(), pairs["event"].to_numpy()


def _dates(
    table: pd.DataFrame, column: str, like: pd.Series | None = None, open_ended: bool = False
) -> pd.Series:
    dates = _read_dates(table[find_column(column, table.columns)], column, open_ended)
    if like is None or dates.dt.tz == like.dt.tz:
        return dates
    if dates.isna().all():
        return pd.Series(pd.NaT, index=dates.index, dtype=like.dtype)
    if dates.dt.tz is None or like.dt.tz is None:
        raise ValueError(
            f"Only one of column {column!r} and the index dates has a time zone. Give both one, "
            "with .dt.tz_localize."
        )
    return dates.dt.tz_convert(like.dt.tz)


def _read_dates(values: pd.Series, name: str, open_ended: bool = False) -> pd.Series:
    if types.is_numeric_dtype(values) and values.notna().any():
        raise ValueError(
            f"Column {name!r} holds numbers such as {values.dropna().iloc[0]}, not dates. Convert "
            "it with pandas.to_datetime, giving its format, or its unit and origin."
        )
    dates = values
    if values.dtype.kind != "M":
        dates = pd.to_datetime(values.astype(object), format="ISO8601", errors="coerce")
        unread = values[dates.isna() & values.notna()].astype(str).str.strip()
        if (unread != "").any():
            raise ValueError(
                f"Column {name!r} holds {unread[unread != ''].iloc[0]!r}, which is not a date "
                "written year-month-day. Convert it with pandas.to_datetime, giving its format."
            )
    if not open_ended and dates.isna().any():
        raise ValueError(
            f"Column {name!r} has no date in {dates.isna().sum():,} rows. Date or drop them."
        )
    return dates.dt.as_unit("us")


def _days(dates: pd.Series) -> np.ndarray:
    """Calendar days since 1970 on the local clock; NaN where there is no date."""
    local = dates.dt.tz_localize(None).to_numpy().astype("datetime64[D]")
    return np.where(np.isnat(local), np.nan, local.astype(float))
