"""Which columns may be predictors: not identifiers, free text or dates, nor the outcome's twin."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from scipy.stats import rankdata

from riskbook.tabular.codes import is_code
from riskbook.tabular.schema import MAX_LEVELS
from riskbook.tabular.values import DATE, as_text, quoted

NUMBER, CATEGORY = "number", "category"
IDENTIFIER, FREE_TEXT, DATES = "identifier", "free text", "date"

_SERIAL = r"(id|ids|identifier|nbr|nr|no|num|number|key|code)"
_PATIENT = re.compile(
    rf"((.* )?(patient|pat|pt|subject|subj|person|participant|member|child|study) ?{_SERIAL}"
    r"|(.* )?(mrn|ssn|nhs (no|number)|medical record( \w+)?)"
    r"|patient|subject|participant|person|id|pid|eid|seqn|usubjid)"
)
_PERSONAL = re.compile(
    r"((full|patient|pt|doctor|physician|provider|surgeon|nurse|mother|father|kin) ?)?name"
    r"|(.* )?((first|last|given|family|middle|maiden|sur|fore|user) ?name|initials|e ?mail"
    r"|(tele)?phone|fax|address|street|zip|post(al)?(?= ?code)|dob|birth ?date|date of birth"
    r"|passport|uuid|guid|npi|curp|account|accession|doctor|physician|surgeon|attending"
    rf"|clinician|nombre|apellidos?)( ?({_SERIAL}|name))?( ?\d)?"
)
_NOTES = re.compile(r"(.* )?(notes?|comments?|remarks?|narrative|free ?text)( ?\d)?")
_DATED = re.compile(r"date\b|\b(dt|admitted|discharged|born|timestamp)\b")
_NUMBERED = re.compile(rf"(.* )?{_SERIAL}|id .*")
_CODED = re.compile(r".* (id|code|cd|type)|id .*")
_DIAGNOSIS = re.compile(r"(.* )?(dx|diag|diagnosis|icd) ?\d*( code)?")
_UNKNOWN_CODES = {97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999, -1, -7, -8, -9, -99, -999}


@dataclass(frozen=True)
class Role:
    """What a column is used as, and why if that is not plain. Neither quotes any of its values."""

    kind: str
    why: str = ""

    @property
    def is_predictor(self) -> bool:
        """Whether the column enters the models as it is."""
        return self.kind in (NUMBER, CATEGORY)


def words(name: str) -> str:
    """Return a column's name as lower-case words: ``PatientID`` gives ``patient id``."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def names_patient(name: str) -> bool:
    """Tell whether a column's name says that it identifies patients."""
    return bool(_PATIENT.fullmatch(words(name)))


def is_key(name: str) -> bool:
    """Tell whether a column's name is that of a record number, by which results can be joined."""
    return names_patient(name) or bool(_NUMBERED.fullmatch(words(name)))


def names_private(name: str) -> bool:
    """Tell whether a column's name says that it holds identifiers or free text."""
    return any(pattern.fullmatch(words(name)) for pattern in (_PATIENT, _PERSONAL, _NOTES))


def judge(name: str, column: pd.Series, patient: NDArray[np.intp], *, kept: bool) -> Role:
    """Decide a column's role from its name and values. ``kept`` overrules all that it can."""
    counts = column.value_counts()
    if types.is_datetime64_any_dtype(column):
        return Role(DATES, "dates are not predictors")
    if counts.empty or (len(counts) == 1 and not column.hasnans):
        return Role("constant", "the same in every row used")
    if not kept and (doubt := _doubt(name, column, counts, patient)):
        return doubt
    if types.is_numeric_dtype(column):
        return _numeric_role(name, counts, kept)
    if len(counts) > MAX_LEVELS:
        raise ValueError(
            f"Column {name!r} has {len(counts):,} levels; the limit is {MAX_LEVELS:,}. Group its "
            "levels, or drop it."
        )
    return Role(CATEGORY)


def _doubt(
    name: str, column: pd.Series, counts: pd.Series, patient: NDArray[np.intp]
) -> Role | None:
    """Return the role of a column that should not be a predictor."""
    distinct, share = len(counts), len(counts) / counts.sum()
    if set(counts.index) <= {0, 1, "0", "1", "Yes", "No"}:
        return None
    if names_private(name):
        return Role(FREE_TEXT if _NOTES.fullmatch(words(name)) else IDENTIFIER, "by its name")
    coded = np.mean([is_code(as_text(value)) for value in counts.index[:200]]) > 0.9
    if coded and distinct > 20 and _DIAGNOSIS.fullmatch(words(name)):
        return Role("left out", "looks like diagnosis codes: name it in codes to use it")
    if _NUMBERED.fullmatch(words(name)) and (distinct > 50 or (share > 0.5 and distinct > 10)):
        return Role(IDENTIFIER, "by its name and its many values")
    if types.is_numeric_dtype(column):
        numbers = counts.index.to_numpy(dtype=float)
        if distinct <= 20 or (numbers % 1).any():
            return None
        if _DATED.search(words(name)) and numbers.min() > 3650:  # A spreadsheet's day numbers.
            return Role(DATES, "dates are not predictors")
        if ((numbers > 1900_00_00) & (numbers < 2100_00_00) & (numbers % 10_000 <= 1231)).all():
            return Role(DATES, "dates are not predictors")
        is_long = np.median(numbers) >= 1e5 and (share > 0.3 or numbers.min() >= 1e6)
        is_run = np.ptp(numbers) < 1.5 * distinct
        one_each = distinct == counts.sum() or distinct == len(np.unique(patient))
        if is_long or (one_each and (is_run or distinct > 500)):
            return Role(IDENTIFIER, "whole numbers that look like serial numbers")
        return None
    texts = pd.Series(counts.index[:2000], dtype="str")
    if texts.str.fullmatch(DATE).mean() > 0.5:
        return Role(DATES, "dates are not predictors")
    if (texts.str.len() > 100).any() or (distinct > 10 and texts.str.count(" ").mean() >= 5):
        return Role(FREE_TEXT, "long text")
    if texts.str.contains(r"\w@\w|\d{5}|\d{3}[- ]\d{4}").mean() > 0.5 and distinct > 2:
        return Role(IDENTIFIER, "looks like record numbers or contact details")
    if distinct > 200 or (distinct > 10 and counts[counts < 11].sum() > counts.sum() / 2):
        return Role(IDENTIFIER, "text with very many values")
    return None


def _numeric_role(name: str, counts: pd.Series, kept: bool) -> Role:
    numbers = np.sort(counts.index.to_numpy(dtype=float))
    if set(numbers) <= {0, 1}:
        return Role(NUMBER)
    if len(numbers) <= 2:
        return Role(CATEGORY)
    if kept:
        return Role(NUMBER)
    if _CODED.fullmatch(words(name)) and not (numbers % 1).any():
        return Role(CATEGORY, "numbers read as levels, by its name")
    usual = numbers[~np.isin(numbers, list(_UNKNOWN_CODES))]
    if len(usual) in (0, len(numbers)):
        return Role(NUMBER)
    low, high = usual.min(), usual.max()
    far = numbers[(numbers > high + 2 * max(high - low, 5)) | ((numbers < 0) & (low >= 0))]
    if len(usual) <= 5 and len(far):
        return Role(CATEGORY, "numbers read as levels, as some seem to stand for unknown")
    if len(far) and counts[far].sum() > 1:
        raise ValueError(
            f"Column {name!r} holds {quoted(far)}, far from its other values. If that means "
            f"unknown, list it under [missing] in a study file; if not, give --keep {name!r}."
        )
    return Role(NUMBER)


def gives_away(column: pd.Series, event: NDArray[np.bool_]) -> str | None:
    """Say how a column all but gives away the outcome, or return None.

    It does if it alone reaches an AUC of 0.95, or if some of its values, missing included, mark
    half of all events and next to no other rows. Levels are scored on rows that were not used to
    rank them, so that a column is not blamed for having many.
    """
    if min(event.sum(), (~event).sum()) < 5:
        return None
    level = pd.factorize(column)[0] + 1
    scores = []
    if types.is_numeric_dtype(column) and level.max() > 2:
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        scores.append(np.nan_to_num(numbers, nan=np.nanmedian(numbers)))
        if level.max() > 30:
            edges = np.unique(np.nanquantile(numbers, np.linspace(0, 1, 31)))
            level = np.searchsorted(edges, numbers)  # Missing values sort last, by themselves.
    rows, events = np.bincount(level), np.bincount(level, event)
    half = np.where(event, np.cumsum(event), np.cumsum(~event)) % 2
    cell, size = 2 * level + half, 2 * len(rows)
    rate = (np.bincount(cell, event, size) + event.mean()) / (np.bincount(cell, None, size) + 1)
    scores.append(rate[cell ^ 1])
    for score in scores:
        area = (rankdata(score)[event].mean() - (event.sum() + 1) / 2) / (~event).sum()
        if max(area, 1 - area) >= 0.95:
            return f"alone, it has an AUC of {max(area, 1 - area):.2f}"
    certain = (rows >= 5) & (events >= 0.98 * rows)
    if event.mean() < 0.7 and events[certain].sum() >= event.sum() / 2:
        return f"some of its values mark {events[certain].sum() / event.sum():.0%} of the events"
    return None
