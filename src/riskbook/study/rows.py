"""Which rows a study uses, which had the event, and which are held out."""

import datetime
import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from riskbook.study.options import Filter, Split, Study
from riskbook.tabular.schema import find_column
from riskbook.tabular.values import as_text, level_key, quoted

Mask = NDArray[np.bool_]

_UNKNOWN = re.compile(
    r"unk|(.*\W)?(unknown|missing|refused|declined|pending|undetermined|unspecified)(\W.*)?|-+"
    r"|(not|un) ?(stated|known|recorded|reported|available|applicable|specified|documented)"
    r"|lost( to follow.?up)?|no (data|answer|information)|don.?t know"
)


def outcome_of(study: Study, names: Collection[str]) -> tuple[str, tuple[Any, ...]]:
    """Split ``COLUMN=VALUE``; the name and the value may hold an equals sign themselves."""
    text = study.outcome
    if text in names or "=" not in text:
        return find_column(text, names), study.event
    cuts = [mark.start() for mark in re.finditer("=", text)]
    cut = next((cut for cut in cuts if text[:cut].strip() in names), cuts[0])
    if study.event:
        raise ValueError("The event is given twice: after = in outcome, and in event. Keep one.")
    return find_column(text[:cut].strip(), names), (text[cut + 1 :],)


def has_value(column: pd.Series, wanted: Iterable[Any], option: str) -> Mask:
    """Mark the rows that hold one of the values. Text that occurs nowhere is taken for a slip."""
    positions, levels = pd.factorize(column)
    keys = [level_key(level) for level in levels]
    chosen = {level_key(value): value for value in wanted}
    absent = [value for key, value in chosen.items() if key not in keys]
    if absent and (len(absent) == len(chosen) or any(isinstance(v, str) for v in absent)):
        raise ValueError(
            f"Column {column.name!r} never holds {quoted(absent)}, given for {option}. Its values "
            f"are {quoted(column.value_counts().index, 12)}."
        )
    return np.array([*(key in chosen for key in keys), False])[positions]


def read_events(
    column: pd.Series, event: tuple[Any, ...], non_event: tuple[Any, ...]
) -> tuple[Mask, Mask]:
    """Return which rows had the event, and in which the outcome is known.

    Words such as "unknown" and "not stated" are a missing outcome unless an option lists them.
    """
    name, levels = column.name, column.value_counts().index.tolist()
    listed = {level_key(value) for value in (*event, *non_event)}
    unknown = [
        level
        for level in levels
        if _UNKNOWN.fullmatch(as_text(level).casefold().replace("_", " "))
        and level_key(level) not in listed
    ]
    known = (column.notna() & ~column.isin(unknown)).to_numpy()
    keys = {level_key(level) for level in levels if level not in unknown}
    if not 2 <= len(keys) <= 30:
        raise ValueError(
            f"The outcome {name!r} has {len(keys):,} different values: {quoted(levels)}. A risk "
            "model needs a column that says whether the event happened or not."
        )
    if not event:
        if keys not in ({"0", "1"}, {"Yes", "No"}):
            raise ValueError(
                f"Which value of {name!r} is the event? It holds {quoted(levels, 30)}. Say so with "
                f"--outcome '{name}=VALUE'."
            )
        event = ("1",) if "1" in keys else ("Yes",)
    happened = has_value(column, event, "the event")
    others = keys - {level_key(value) for value in event}
    if non_event:
        if (happened & has_value(column, non_event, "non_event")).any():
            raise ValueError(f"A value of {name!r} is listed in both event and non_event.")
        unsure = others - listed
    else:
        unsure = {key for key in others if len(others) > 1 and re.fullmatch(r"-\d+|9+[78]?", key)}
        if keys - others == {"Yes"} and "No" in others:
            unsure = others - {"No"}
        elif keys - others == {"1"}:
            unsure |= others & {"Yes"}
    if unsure:
        raise ValueError(
            f"The outcome {name!r} also holds {quoted(sorted(unsure))}. In a study file, list that "
            "under [missing] if it means unknown, or list every other value in non_event."
        )
    return happened, known


_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d%b%Y", "%b %d, %Y"),
    *(mark.join(order) for mark in "/.-" for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"))),
)


def as_dates(column: pd.Series, date_format: str | None) -> pd.Series:
    """Return a column as dates, by its format or else by the only reading that fits every row."""
    if types.is_datetime64_any_dtype(column):
        return column.dt.tz_localize(None)
    texts = column.map(as_text, na_action="ignore").astype("str")
    distinct = pd.Index(texts.dropna().unique())
    forms = [date_format] if date_format else _DATE_FORMATS
    readings = {form: pd.to_datetime(distinct, format=form, errors="coerce") for form in forms}
    best = min(readings, key=lambda form: readings[form].isna().sum())
    if readings[best].hasnans:
        raise ValueError(
            f"Column {column.name!r} holds {quoted(distinct[readings[best].isna()], 3)}, which is "
            f"not a date of the form {best}. Correct it, or set date_format, as in '%d/%m/%Y'."
        )
    for form, other in readings.items():
        if not other.hasnans and not other.equals(readings[best]):
            raise ValueError(
                f"Column {column.name!r} holds {quoted(distinct[other != readings[best]], 3)}, "
                f"where the day or month may come first. Set date_format to {best!r} or {form!r}."
            )
    return pd.to_datetime(texts, format=best)


def _comparable(column: pd.Series, bound: Any, date_format: str | None) -> tuple[pd.Series, Any]:
    if isinstance(bound, datetime.date):
        return as_dates(column, date_format).dt.normalize(), pd.Timestamp(bound)
    if not types.is_numeric_dtype(column):
        raise ValueError(
            f"Column {column.name!r} holds {quoted(column.dropna().unique(), 3)}, which cannot be "
            f"compared with {bound}. List the values instead, or give a date as 2024-01-31."
        )
    return column, bound


def passes(column: pd.Series, rule: Filter, date_format: str | None) -> Mask:
    """Mark the rows that a filter lets through."""
    passed = np.ones(len(column), dtype=bool)
    if rule.keep:
        passed &= has_value(column, rule.keep, "a filter")
    if rule.drop:
        passed &= ~has_value(column, rule.drop, "a filter")
    for bound, holds in ((rule.min, np.greater_equal), (rule.max, np.less_equal)):
        if bound is not None:
            passed &= holds(*_comparable(column, bound, date_format)).to_numpy()
    return passed


def reason(rule: Filter, *, private: bool) -> str:
    """Word a filter for the cohort flow, without its values if the column's are ``private``."""
    if rule.reason or private:
        return rule.reason or f"Filter on {rule.column}"
    parts = {
        "is not": " or ".join(map(as_text, rule.keep)),
        "is": " or ".join(map(as_text, rule.drop)),
        "is not at least": "" if rule.min is None else as_text(rule.min),
        "is not at most": "" if rule.max is None else as_text(rule.max),
    }
    return f"{rule.column} " + ", or ".join(f"{how} {what}" for how, what in parts.items() if what)


def held_out_by_column(column: pd.Series, split: Split, date_format: str | None) -> Mask:
    """Mark the rows of the held-out sites, or those from the held-out time onwards."""
    if split.test:
        return has_value(column, split.test, "split.test")
    values, bound = _comparable(column, split.test_from, date_format)
    return (values >= bound).to_numpy()
