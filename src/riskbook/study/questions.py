"""What a study's author is asked before a report runs, and what they are told."""

import re
import shlex

import numpy as np
import pandas as pd

from riskbook.study import columns
from riskbook.study.columns import Role
from riskbook.study.features import Features
from riskbook.study.rows import Mask
from riskbook.study.source import Source


def patient_column(table: pd.DataFrame) -> str | None:
    """Return the column that identifies patients, going by its name, when no option says."""
    distinct = {name: table[name].nunique() for name in table if columns.names_patient(str(name))}
    likely = [name for name, count in distinct.items() if count > max(10, len(table) / 1000)]
    repeating = [name for name in likely if distinct[name] < table[name].count()]
    if len({distinct[name] for name in repeating}) > 1:
        raise ValueError(
            f"The columns {repeating} all seem to identify patients who have several rows. Name "
            "the right one with --patient."
        )
    complete = [name for name in likely if not table[name].hasnans]
    return next(map(str, repeating + complete), None)


def repeated_identifiers(table: pd.DataFrame, roles: dict[str, Role]) -> list[str]:
    """Ask about identifiers that repeat: they may be patients, who must not straddle a split."""
    return [
        f"Column {name!r} looks like an identifier, and its values repeat. If it identifies "
        f"patients, give --patient {shlex.quote(name)}; if not, --drop {shlex.quote(name)}."
        for name, role in roles.items()
        if role.kind == columns.IDENTIFIER
        and not re.search("zip|post|doctor|physician|surgeon|provider|hospital", name.casefold())
        and len(table) / 50 < table[name].nunique() < table[name].count()
    ]


def leaks(
    table: pd.DataFrame, diagnoses: pd.DataFrame, features: Features, event: Mask, kept: set[str]
) -> list[str]:
    """Ask about each column and code that all but gives away the outcome."""
    found = {name: columns.gives_away(table[name], event) for name in features.levels}
    chosen = diagnoses[diagnoses["code"].isin(list(features.codes))]
    for code, rows in chosen.groupby("code")["row"]:
        if event[rows].sum() >= event.sum() / 2 or (~event[rows]).sum() >= (~event).sum() / 2:
            present = np.zeros(len(event), dtype=np.int8)
            present[rows] = 1
            found[str(code)] = columns.gives_away(pd.Series(present), event)
    return [
        f"{'Column' if name in table else 'Code'} {name!r} all but gives away the outcome: {how}. "
        f"If it is recorded after the moment of prediction, give --drop {shlex.quote(name)}; if it "
        f"is truly known before, --keep {shlex.quote(name)}."
        for name, how in found.items()
        if how and name not in kept
    ]


def notes(
    table: pd.DataFrame, roles: dict[str, Role], source: Source, diagnoses: pd.DataFrame
) -> list[str]:
    """List what may make a column mean something else than it seems to."""
    found = []
    numbers = {columns.words(name): name for name in roles if roles[name].kind == columns.NUMBER}
    for name in table.columns:
        measure, _, last = columns.words(name).rpartition(" ")
        if last in ("unit", "units") and measure in numbers and table[name].nunique() > 1:
            found.append(
                f"Column {numbers[measure]!r} seems to be in several units, named in {name!r}. It "
                "is used as it stands; convert it, or keep the rows of one unit with a filter."
            )
        if (
            roles[name].kind == columns.NUMBER
            and table[name].isin(source.labels.get(name, ())).any()
        ):
            found.append(
                f"Some values of {name!r} have labels in the file, but it is read as numbers. "
                "List any that mean unknown under missing."
            )
    if len(diagnoses):
        found.append(
            "Diagnosis codes count as known at the moment of prediction. Codes given at discharge "
            "include complications of the stay, and flatter a model meant for use at admission."
        )
    return found
