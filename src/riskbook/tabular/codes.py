"""Diagnosis codes: one spelling for each ICD-9-CM and ICD-10-CM code, and its description.

The normal form is upper case and dotted, with every zero kept: ``008.45``, ``288.00``, ``V58.11``,
``E880.1``, ``E88.01``, ``I10``. It tells the two versions apart. Only short V codes are spelled
alike in both, so those of ICD-10 carry a mark: ``V10.0`` is ICD-9, ``V10.0 (ICD-10)`` is not.
"""

import re
from collections.abc import Iterable

import pandas as pd

from riskbook.tabular.code_labels import icd9_is_complete, icd9_title, icd10_title

ICD10_MARK = " (ICD-10)"

_NUMERIC = re.compile(r"\d{1,3}\.\d{1,2}|\d{1,5}")
_LETTERED = re.compile(r"[A-Z]\d[0-9A-Z](\.?[0-9A-Z]{1,4})?|E\d{3}\.\d")
_ICD9_V = re.compile(r"V\d\d(\.?\d{1,2})?")
_ICD9_E = re.compile(r"E\d{3}(\.?\d)?")
_REMEDY = "Export the column again from its source as text, with every zero."


def normalise_code(code: str, version: int | None = None) -> str:
    """Return the normal form of one code.

    Parameters
    ----------
    code
        With or without its dot, in any case. Text that is not shaped like a code is kept.
    version
        9 or 10. It decides only for V and E codes that have a shape of both versions; without
        it, they are read as ICD-9.

    Examples
    --------
    >>> [normalise_code(code) for code in ["28800", " v58.11 ", "I10.", "8.45"]]
    ['288.00', 'V58.11', 'I10', '008.45']
    >>> normalise_code("E8801", 9), normalise_code("E8801", 10)
    ('E880.1', 'E88.01')
    """
    text = _tidy(code)
    if _NUMERIC.fullmatch(text):
        category, dot, detail = text.partition(".")
        return _dotted(category.zfill(3) + detail if dot else text.zfill(3), 3)
    if not _LETTERED.fullmatch(text):
        return text
    plain = text.replace(".", "")
    if _ICD9_E.fullmatch(text) and (version != 10 or "." in text):
        return _dotted(plain, 4)
    return _dotted(plain, 3) + (ICD10_MARK if version == 10 and _ICD9_V.fullmatch(text) else "")


def describe(code: str, version: int | None = None) -> str | None:
    """Return a code's own official title, or None: never that of a parent or a child.

    Examples
    --------
    >>> describe("428"), describe("I10"), describe("428.7")
    ('Heart failure', 'Essential (primary) hypertension', None)
    """
    normal = normalise_code(code, version)
    plain = normal.removesuffix(ICD10_MARK).replace(".", "")
    if _NUMERIC.fullmatch(normal) or _ICD9_V.fullmatch(normal) or _ICD9_E.fullmatch(normal):
        return icd9_title(plain)
    return icd10_title(plain) if _LETTERED.fullmatch(plain) else None


def label(code: str, version: int | None = None) -> str:
    """Return ``"Title (code)"``, or the code alone when it has no title.

    Examples
    --------
    >>> label("28800"), label("428.7")
    ('Neutropenia, unspecified (288.00)', '428.7')
    """
    normal, title = normalise_code(code, version), describe(code, version)
    return f"{title} ({normal.replace(ICD10_MARK, ', ICD-10')})" if title else normal


def is_code(text: str) -> bool:
    """Tell whether text has the shape of a diagnosis code, whether or not that code exists."""
    text = _tidy(text).removesuffix(ICD10_MARK)
    return bool(_NUMERIC.fullmatch(text) or _LETTERED.fullmatch(text))


def normalise_codes(codes: pd.DataFrame, version: int | pd.Series | None = None) -> pd.DataFrame:
    """Normalise columns of codes, refusing those that cannot be read with certainty.

    Parameters
    ----------
    codes
        Columns of text, one code a cell.
    version
        9, 10, a column that gives the version of each row, or None to take it from the codes.

    Raises
    ------
    ValueError
        If zeros may have been lost, or the version of a code cannot be known.

    Examples
    --------
    >>> normalise_codes(pd.DataFrame({"dx": ["38", "8.45", "v5811"]}))["dx"].tolist()
    ['038', '008.45', 'V58.11']
    """
    spellings = {name: _spellings(codes[name]) for name in codes.columns}
    everything = {text for column in spellings.values() for text in column.values()}
    for name, column in spellings.items():
        _check_shapes(str(name), set(column.values()))
    _check_zeros({str(name): set(column.values()) for name, column in spellings.items()})

    def convert(name: str, known: dict[str, int | None]) -> pd.Series:
        normal = {raw: normalise_code(text, known[text]) for raw, text in spellings[name].items()}
        return codes[name].map(normal).astype("str")

    if isinstance(version, pd.Series):
        tenth = _row_versions(version, codes.notna().any(axis=1)) == 10
        nine: dict[str, int | None] = dict.fromkeys(everything, 9)
        ten: dict[str, int | None] = dict.fromkeys(everything, 10)
        columns = {name: convert(name, nine).mask(tenth, convert(name, ten)) for name in spellings}
    elif version in (9, 10, None):
        known = dict.fromkeys(everything, version) if version else _infer_versions(everything)
        columns = {name: convert(name, known) for name in spellings}
    else:
        raise ValueError(f"icd_version is {version!r}. Give 9, 10 or the name of a column.")
    return pd.DataFrame(columns, index=codes.index)


def _tidy(code: str) -> str:
    text = code.strip().upper().rstrip(".-")  # Fixed-width files pad short codes with dashes.
    return text.replace(",", ".") if re.fullmatch(r"\d{1,3},\d{1,2}", text) else text


def _dotted(plain: str, position: int) -> str:
    return f"{plain[:position]}.{plain[position:]}".rstrip(".")


def _some(values: Iterable[str]) -> str:
    return ", ".join(repr(value) for value in sorted(values)[:5])


def _spellings(column: pd.Series) -> dict[str, str]:
    """Map each distinct value of a column to its tidied text."""
    values = column.dropna().unique().tolist()
    if numbers := [value for value in values if not isinstance(value, str)]:
        raise ValueError(
            f"Code column {column.name!r} is stored as numbers ({_some(map(str, numbers))}), so "
            f"zeros may be lost for good: 288.0 and 288.00 are different codes. {_REMEDY}"
        )
    return {value: _tidy(value) for value in values if _tidy(value)}


def _check_shapes(name: str, texts: set[str]) -> None:
    odd = {text for text in texts if not is_code(text)}
    if floats := {text for text in odd if re.fullmatch(r"\d{4,5}[.,]0+|\d+[.,]\d{3,}", text)}:
        raise ValueError(
            f"Code column {name!r} was stored as numbers ({_some(floats)}), so zeros may be lost "
            f"for good. {_REMEDY}"
        )
    if lists := {text for text in odd if sum(map(is_code, re.split(r"[\s,;|/]+", text))) > 1}:
        raise ValueError(
            f"Code column {name!r} has cells that are not one code: {_some(lists)}. Give each "
            "code its own column or row, or narrow the pattern in codes to leave this column out."
        )
    if len(odd) > len(texts) / 2:
        raise ValueError(
            f"Column {name!r} does not hold ICD codes: {_some(odd)}. Narrow the pattern in codes."
        )


def _check_zeros(columns: dict[str, set[str]]) -> None:
    """Refuse ICD-9 columns that show signs of a trip through a number type.

    With dots, leading zeros can be put back (38 is 038). Without them they cannot: 389 is
    038.9 or 389.
    """
    numeric = {
        name: {text for text in texts if _NUMERIC.fullmatch(text)}
        for name, texts in columns.items()
    }
    everything = set().union(*numeric.values())
    for name, texts in numeric.items():
        evidence = texts if any(len(text) > 3 for text in texts) else everything
        dotted = any("." in text for text in evidence)
        undotted = any(len(text) > 3 and "." not in text for text in evidence)
        suspect = {text for text in texts if len(text) < 3} if undotted or not dotted else set()
        if undotted and not any(text.startswith("0") for text in everything):
            suspect |= texts & _shifted({text for text in everything if "." not in text})
        if texts and all(text == str(float(text)) for text in texts):
            suspect |= {t for t in texts if t.endswith(".0") and icd9_is_complete(t[:-2].zfill(3))}
        if suspect:
            raise ValueError(
                f"Code column {name!r} seems to have been stored as numbers ({_some(suspect)}), "
                f"so zeros may be lost for good. {_REMEDY}"
            )


def _shifted(texts: set[str]) -> set[str]:
    """Return the undotted codes that make better sense with zeros in front."""
    incomplete = {text for text in texts if not icd9_is_complete(text)}
    shifted = {t for t in incomplete if icd9_is_complete("0" + t) or icd9_is_complete("00" + t)}
    if shifted == incomplete and len(texts) >= 20:  # Parents are out of place among full codes.
        return shifted
    return {text for text in shifted if icd9_title(text) is None}


def _possible_versions(text: str) -> set[int]:
    """Return the versions that a code speaks for; none when it is no evidence."""
    if _NUMERIC.fullmatch(text):
        return {9}
    if not _LETTERED.fullmatch(text):
        return set()
    if not (_ICD9_V.fullmatch(text) or _ICD9_E.fullmatch(text)):
        return {10}
    if text.startswith("E") and "." in text:
        return {9}
    found = {version for version in (9, 10) if describe(text, version)}
    # Retired ICD-9 V codes are often spelled like ICD-10 headings, which records seldom hold.
    return set() if found == {10} and text.startswith("V") else found


def _infer_versions(texts: set[str]) -> dict[str, int | None]:
    possible = {text: _possible_versions(text) for text in texts}
    certain = {min(versions) for versions in possible.values() if len(versions) == 1}
    if len(certain) == 1:
        return dict.fromkeys(texts, certain.pop())
    if both := [text for text, versions in possible.items() if len(versions) == 2]:
        raise ValueError(
            f"The codes {_some(both)} exist in both ICD-9 and ICD-10, with different meanings, and "
            "the other codes do not settle which is meant. Set icd_version to 9, 10, or the name "
            "of a column that gives each row's version."
        )
    return {text: min(versions, default=None) for text, versions in possible.items()}


def _row_versions(version: pd.Series, needed: pd.Series) -> pd.Series:
    pattern = r"(?i)^\s*(?:ICD)?[-_ ]?0?(9|10)(?:\.0|[-_ ]?CM)?\s*$"
    text = version.astype("str")
    values = pd.Series(text.dropna().unique(), dtype="str")
    found = text.map(dict(zip(values, values.str.extract(pattern)[0].astype(float), strict=True)))
    if (unknown := needed & found.isna()).any():
        raise ValueError(
            f"Column {version.name!r} must say 9 or 10 on every row that has a code, but holds "
            f"{_some(set(text[unknown].fillna('')))}. Correct those rows."
        )
    return found
