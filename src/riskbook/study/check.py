"""``riskbook check``: how a study was understood, for its author's eyes."""

import textwrap

import numpy as np
import pandas as pd

from riskbook.study import columns, methods
from riskbook.study.cohort import Cohort
from riskbook.study.features import FEWEST_PATIENTS
from riskbook.tabular.codes import describe
from riskbook.tabular.values import quoted


def overview(cohort: Cohort) -> str:
    """Describe the columns, the rows and the methods that will run.

    The counts are exact, however small, so this is not for sharing. Values of identifiers and of
    free text are not shown.
    """
    lines = [("Column", "Read as", "Missing", "")]
    for name, role in cohort.roles.items():
        detail = "; ".join(filter(None, [role.why, _values(cohort, name)]))
        shown = "".join(letter if letter.isprintable() else "?" for letter in name)
        lines.append((shown, role.kind, f"{cohort.missing[name]:,}", detail))
    a, b, c = (max(len(line[i]) for line in lines) for i in range(3))
    text = [f"{w:<{a}}  {x:<{b}}  {y:>{c}}  {z}".rstrip() for w, x, y, z in lines]

    total = len(cohort.event) + sum(count for _, count in cohort.exclusions)
    text += ["", f"{total:>10,}  rows in the file"]
    text += [f"{-count:>10,}  {why}" for why, count in cohort.exclusions]
    parts = {"rows used": cohort.test | True, "training": ~cohort.test, "held out": cohort.test}
    for name, rows in parts.items():
        patients, events = len(np.unique(cohort.patient[rows])), cohort.event[rows].sum()
        text.append(f"{rows.sum():>10,}  {name}: {patients:,} patients, {events:,} events")

    remarks = [*_codes(cohort), *cohort.notes]
    if cohort.patient_column is None:
        remarks.append("Each row counts as another patient. If that is wrong, give --patient.")
    remarks += [f"{name}: {why}" for name, why in methods.not_possible(cohort).items()]
    text += ["", *(textwrap.fill(f"- {line}", 100, subsequent_indent="  ") for line in remarks)]
    return "\n".join(text).rstrip()


def _values(cohort: Cohort, name: str) -> str:
    kind = cohort.roles[name].kind
    if kind == "outcome":
        return f"the event is {quoted(cohort.event_values)}, against {quoted(cohort.other_values)}"
    if kind == columns.NUMBER:
        low, middle, high = cohort.table[name].quantile([0, 0.5, 1])
        return f"{low:g} to {high:g}, median {middle:g}"
    if kind == columns.CATEGORY:
        counts = cohort.table[name].value_counts()
        return f"{len(counts)} level{'s' * (len(counts) > 1)}: {quoted(counts.index, 4)}"
    return ""


def _codes(cohort: Cohort) -> list[str]:
    codes = pd.Series(cohort.diagnoses["code"].value_counts().index)
    if codes.empty:
        return []
    lines = [
        f"{len(codes):,} different diagnosis codes; {len(cohort.features.codes):,} become "
        f"predictors (in {cohort.study.min_prevalence:.1%} of training rows and "
        f"{FEWEST_PATIENTS} patients, at most {cohort.study.max_codes})."
    ]
    if len(unknown := codes[codes.map(describe).isna()]):
        lines.append(f"Not in ICD-9-CM or ICD-10-CM, so kept without a title: {quoted(unknown)}.")
    return lines
