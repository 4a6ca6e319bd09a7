"""A DataFrame as an HTML table for people: rounded, aligned, and with all text escaped."""

import html
from collections.abc import Callable, Hashable, Mapping
from itertools import groupby
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

Format = str | Callable[[Any], str]

_LEFT = ' style="text-align:left"'
# Text cells longer than this read as prose, and are set flush left and allowed to wrap.
_LONGEST_FIGURE = 26


def html_table(
    frame: pd.DataFrame, digits: int, formats: Format | Mapping[Hashable, Format], index: bool
) -> str:
    """Return a ``<table>`` element; see :func:`riskbook.display.page.table`."""
    columns = []
    for name, values in frame.items():
        chosen = formats.get(name) if isinstance(formats, Mapping) else formats
        columns.append([_text(value, digits, chosen) for value in values])
    aligned = [_LEFT if _is_prose(column) else "" for column in columns]
    stubs = list(frame.index.names) if index else []

    head = []
    *upper, names = zip(*map(_levels, frame.columns), strict=True) if columns else [()]
    for depth in range(1, len(upper) + 1):
        spans = groupby(_levels(name)[:depth] for name in frame.columns)
        head.append(
            "<td></td>" * len(stubs)
            + "".join(
                f'<th colspan="{len(list(span))}" class="rb-span">{_label(key[-1])}</th>'
                for key, span in spans
            )
        )
    head.append(
        "".join(f"<th{_LEFT}>{_label(stub)}</th>" for stub in stubs)
        + "".join(f"<th{a}>{_label(name)}</th>" for a, name in zip(aligned, names, strict=True))
    )

    body, above = [], ()
    for position, label in enumerate(frame.index):
        keys = _levels(label)[: len(stubs)]
        # An outer label is written once, at the head of its group.
        shown = [
            "" if depth < len(keys) and keys[:depth] == above[:depth] else key
            for depth, key in enumerate(keys, 1)
        ]
        above = keys
        body.append(
            "".join(f'<th scope="row"{_LEFT}>{_label(key)}</th>' for key in shown)
            + "".join(
                f"<td{a}>{html.escape(column[position])}</td>"
                for a, column in zip(aligned, columns, strict=True)
            )
        )
    return f"<table><thead>{_rows(head)}</thead><tbody>{_rows(body)}</tbody></table>"


def _rows(rows: list[str]) -> str:
    return "".join(f"<tr>{row}</tr>\n" for row in rows)


def _levels(label: Any) -> tuple:
    return label if isinstance(label, tuple) else (label,)


def _label(label: Any) -> str:
    return "" if label is None else html.escape(str(label))


def _is_prose(cells: list[str]) -> bool:
    worded = sum(cell[:1].isalpha() for cell in cells)
    return 2 * worded > len(cells) or any(len(cell) > _LONGEST_FIGURE for cell in cells)


def _text(value: Any, digits: int, chosen: Format | None) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if callable(chosen):
        return chosen(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return str(value)
    if chosen:
        return chosen.format(value) if "{" in chosen else format(value, chosen)
    return format(value, "," if isinstance(value, Integral) else f"z,.{digits}f")
