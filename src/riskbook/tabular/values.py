"""What the cells of one column mean: numbers, dates or levels, and which are missing.

Every function works on a column's distinct values, so its cost hardly grows with the rows.
"""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from riskbook.tabular.codes import is_code

_MISSING = re.compile(r"|\?|\.|\.[a-z_]|n/?a|#n/a|nan|null|#null!|<na>|\\n", re.IGNORECASE)
_NUMBER = {
    ".": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?",
    ",": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d+)?",
}
_DIGIT = re.compile(r"\d")
_CENSORED = r"(?:[<>≤≥]=? ?-?[\d.,]+|[\d.,]+ ?\+)"
_WITH_UNIT = r"[<>≤≥~(]?=?[-+]?[$€£]? ?[-+]?\d[\d.,' ]*(?:[%$€£+)-]|[a-zA-Zµ°/]+[2²]?)?"
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
DATE = (
    r"(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- ]?[A-Za-z]{3,9}[- ]?\d{2,4}"
    r"|[A-Za-z]{3,9} \d{1,2},? \d{4})(?:[ T:]\d.*)?"
)
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---")
_ANSWERS = {"yes": "Yes", "y": "Yes", "true": "Yes", "no": "No", "n": "No", "false": "No"}


def as_text(value: Any) -> str:
    """Write a cell as tidy text; whole numbers lose their ``.0``."""
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFC", value).replace("\u200b", "").split())
    if isinstance(value, bool | np.bool_):
        return "Yes" if value else "No"
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def level_key(value: Any) -> str:
    """Return what all spellings of one value share, to match an option against a column.

    Examples
    --------
    >>> level_key(" Y") == level_key("yes"), level_key("2.0") == level_key(2)
    (True, True)
    """
    text = as_text(value)
    if re.fullmatch(r"-?\d+[.,]\d+", text):
        return text.replace(",", ".").rstrip("0").rstrip(".")
    return _ANSWERS.get(key := _fold(text), key)


def _fold(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).removesuffix(".")
    is_genotype = len(text) == 2 and text.isalpha() and text[0].lower() == text[1].lower()
    return text if is_genotype else text.casefold()


def is_missing(text: str) -> bool:
    """Tell whether tidy text is a usual mark for a missing value. ``None`` is not."""
    return bool(_MISSING.fullmatch(text))


def quoted(values: Iterable[Any], limit: int = 6) -> str:
    """List the first few values for a message."""
    texts = [repr(as_text(value)[:40]) for value in values]
    return ", ".join(texts[:limit]) + (", ..." if len(texts) > limit else "")


def decimal_marks(texts: pd.Series) -> set[str]:
    """Return the decimal marks that a column of numbers proves: 1,5 does and 1,500 does not."""
    if not _may_be_numbers(texts):
        return set()
    point, comma = (texts.str.fullmatch(_NUMBER[mark]) for mark in ".,")
    if not (point | comma).all():
        return set()
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _may_be_numbers(texts: pd.Series) -> bool:
    """Tell whether any value has a digit, as every number and date does."""
    return any(_DIGIT.search(text) for text in texts.array)


def interpret(name: str, texts: pd.Series, counts: np.ndarray, decimal: str | None) -> pd.Series:
    """Turn a column's distinct values, none of them missing, into numbers, dates or levels.

    ``decimal`` is the decimal mark, or None if the file leaves it open.
    """
    if len(texts) and not _may_be_numbers(texts):
        return levels(texts, counts)
    numbers = texts.str.replace("−", "-")
    numeric = numbers.str.fullmatch(f"(?:{_NUMBER['.']})|(?:{_NUMBER[',']})")
    if numeric.all():
        if texts.str.fullmatch(r"0\d{3,}|\d{16,}").any():  # Postcodes and record numbers.
            return texts
        return _numbers(name, numbers, decimal)
    if texts.str.fullmatch(_ISO_DATE).all():
        dates = pd.to_datetime(texts, format="ISO8601", errors="coerce")
        return texts if dates.isna().any() else dates
    if texts.str.fullmatch(DATE).all():  # 01/02/2024 has two readings, so it stays text.
        return texts
    others = texts[~numeric]
    if numeric.any() and all(map(is_code, others)) and _mostly_icd9(texts[numeric]):
        return texts
    mixed = numeric.any() and (
        counts[numeric].sum() >= counts.sum() / 2
        or numeric.sum() >= max(3, len(texts) / 2)
        or others.str.fullmatch(_CENSORED).any()
        or others.str.casefold().isin(_ANSWERS).all()
    )
    if mixed or (len(texts) > 20 and texts.str.fullmatch(_WITH_UNIT).mean() > 0.8):
        raise ValueError(
            f"Column {name!r} holds numbers, but also {quoted(others)}. Replace these with plain "
            "numbers in the file, or with the option replace; list them in the option missing; "
            "name the column in categories; or drop it."
        )
    return levels(texts, counts)


def _mostly_icd9(texts: pd.Series) -> bool:
    """Tell codes from measurements with a slip among them: few codes are under three digits."""
    return bool(texts.str.fullmatch(r"\d{3}(?:\.?\d{1,2})?").mean() > 0.7)


def levels(texts: pd.Series, counts: np.ndarray) -> pd.Series:
    """Give every spelling of a level its commonest one; answers become Yes and No."""
    spellings = texts.tolist()
    keys = [_fold(text) for text in spellings]
    commonest: dict[str, str] = {}
    for _, text, key in sorted(zip((-counts).tolist(), spellings, keys, strict=True)):
        commonest.setdefault(key, text)
    if commonest.keys() <= _ANSWERS.keys() or commonest.keys() & {"yes", "no"}:
        commonest |= _ANSWERS
    return pd.Series([commonest[key] for key in keys], texts.index, dtype="str")


def _numbers(name: str, texts: pd.Series, decimal: str | None) -> pd.Series:
    mark = decimal or "."
    if decimal is None and len(marked := texts[texts.str.contains("[.,]")]):
        raise ValueError(
            f"In column {name!r}, the mark in {quoted(marked, 3)} may stand for decimals or for "
            "thousands. Set the option decimal to '.' or ','."
        )
    if len(wrong := texts[~texts.str.fullmatch(_NUMBER[mark])]):
        raise ValueError(
            f"Column {name!r} has {mark!r} for its decimal mark, but also holds {quoted(wrong)}. "
            "Write all its numbers in one way."
        )
    plain = texts.str.replace("[, '’]" if mark == "." else "[. '’]", "", regex=True)
    return plain.str.replace(",", ".").str.lstrip("+").astype("float64[pyarrow]").astype(float)
