"""From a study's options to its cohort: rows, outcome, split and predictors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from riskbook.resampling.seeds import derive
from riskbook.resampling.splits import holdout
from riskbook.study import columns, questions, rows
from riskbook.study.columns import CATEGORY, NUMBER, Role
from riskbook.study.features import RARE, Features, as_levels, diagnoses_in
from riskbook.study.history import recent_diagnoses
from riskbook.study.options import Study
from riskbook.study.rows import Mask
from riskbook.study.source import Source, checksum, patient_keys, read_source
from riskbook.tabular.codes import is_code, label
from riskbook.tabular.reading import match_columns
from riskbook.tabular.schema import find_column
from riskbook.tabular.values import as_text, level_key, quoted

_USUAL_SUBGROUPS = {"sex", "gender", "sexo", "female", "male", "race", "ethnicity", "ethnic group"}


@dataclass(frozen=True)
class Cohort:
    """The rows that a study uses. It holds patients' data, but not their identifiers.

    Attributes
    ----------
    table, diagnoses
        The columns that may be described, and the ``row`` and ``code`` of each diagnosis.
    event, patient, test, position
        For each row: its outcome, its patient's number, whether it is held out, and its place in
        the file.
    exclusions
        Each reason, with the rows that it removed and no earlier one had.
    notes, questions
        What the author should know, and what they must settle before a report runs.
    """

    study: Study
    outcome: str
    event_values: tuple[str, ...]
    other_values: tuple[str, ...]
    patient_column: str | None
    code_columns: list[str]
    table: pd.DataFrame
    diagnoses: pd.DataFrame
    event: Mask
    patient: NDArray[np.intp]
    test: Mask
    position: NDArray[np.intp]
    exclusions: list[tuple[str, int]]
    roles: dict[str, Role]
    missing: dict[str, int]
    features: Features
    reference: dict[str, Any]
    subgroups: list[str]
    notes: list[str]
    questions: list[str]
    checksums: dict[str, str]

    @cached_property
    def X(self) -> pd.DataFrame:
        """The predictors of every row."""
        return self.features.transform(self.table, self.diagnoses)

    @property
    def event_name(self) -> str:
        """The outcome in words, such as ``status = dead``."""
        return f"{self.outcome} = {' or '.join(self.event_values)}"

    def fewest(self, among: Mask) -> int:
        """Count the patients with the event among some rows, or those without if fewer."""
        return min(len(np.unique(self.patient[among & had])) for had in (self.event, ~self.event))

    def require_answers(self) -> None:
        """Raise a ValueError if there are questions."""
        if self.questions:
            raise ValueError("\n".join(self.questions))


def prepare(study: Study) -> Cohort:
    """Read a study's files and decide everything that comes before fitting."""
    source = read_source(study)
    patient_column = study.patient or questions.patient_column(source.table)
    used, event, test, exclusions = _choose_rows(study, source, patient_column)
    table = source.table[used].reset_index(drop=True)
    event, test = event[used], test[used]
    patient = np.arange(len(table))
    if patient_column:
        patient = pd.factorize(patient_keys(as_levels(table[patient_column])))[0]
    if study.split.column is None:
        test[holdout(event, study.split.test_size, derive(study.seed, "split"), patient)[1]] = True

    roles = {
        name: _role(name, table[name], patient, source, patient_column) for name in table.columns
    }
    chosen = [name for name, role in roles.items() if role.is_predictor]
    subgroups = _subgroups(study, source, table, roles, patient)
    described = table[list(dict.fromkeys([*chosen, *subgroups]))].apply(
        lambda column: as_levels(column) if roles[str(column.name)].kind == CATEGORY else column
    )
    diagnoses = diagnoses_in(table, source.codes)
    files = {"Cohort file": study.file}
    if study.diagnoses:
        dated = recent_diagnoses(table, patient_column, study.diagnoses, study.date_format)
        diagnoses = pd.concat([diagnoses, dated]).drop_duplicates(ignore_index=True)
        files["Diagnosis file"] = study.diagnoses.file
    absent = (source.kept | source.dropped) - {*table.columns, *diagnoses["code"].unique()}
    if codes := sorted(filter(is_code, absent)):
        raise ValueError(f"{codes[0]!r}, given in keep or drop, is no column and no row's code.")
    diagnoses = diagnoses[~diagnoses["code"].isin(source.dropped)]
    features = Features.learn(
        described[chosen], diagnoses, patient, ~test, study.min_prevalence, study.max_codes
    )
    for name in set(chosen) - set(features.levels):
        roles[name] = Role("nearly constant", "too few training patients differ from the rest")

    asked = questions.leaks(described[chosen], diagnoses, features, event, source.kept)
    if patient_column is None:
        asked += questions.repeated_identifiers(table, roles)
    if not (features.levels or features.codes):
        asked.append("No column is left to predict from. Run riskbook check to see why.")
    notes = questions.notes(table, roles, source, diagnoses)
    if patient_column and not study.patient:
        notes.insert(0, f"Column {patient_column!r} was taken to identify patients, by its name.")
    return Cohort(
        study=study,
        outcome=source.outcome,
        event_values=tuple(sorted(table[source.outcome][event].unique())),
        other_values=tuple(sorted(table[source.outcome][~event].unique())),
        patient_column=patient_column,
        code_columns=source.codes,
        table=described[[n for n in described if n in features.levels or n in subgroups]],
        diagnoses=diagnoses,
        event=event,
        patient=patient,
        test=test,
        position=np.flatnonzero(used),
        exclusions=exclusions,
        roles=roles,
        missing={name: int(table[name].isna().sum()) for name in table.columns},
        features=features,
        reference=_references(study, features),
        subgroups=subgroups,
        notes=notes,
        questions=asked,
        checksums={what: checksum(path) for what, path in files.items()},
    )


def _choose_rows(
    study: Study, source: Source, patient: str | None
) -> tuple[Mask, Mask, Mask, list[tuple[str, int]]]:
    """Return the rows used, those with the event, those held out by a column, and the flow."""
    table = source.table
    used, test = np.ones(len(table), dtype=bool), np.zeros(len(table), dtype=bool)
    exclusions = []

    def require(passed: Any, why: str, *, always: bool = False) -> None:
        passed = np.asarray(passed)
        if (lost := int((used & ~passed).sum())) or always:
            exclusions.append((why, lost))
        np.logical_and(used, passed, out=used)
        if not used.any():
            raise ValueError(f"No rows are left after this exclusion: {why}.")

    for rule in study.filter:
        column = table[rule.column]
        role = columns.judge(rule.column, column, np.arange(len(table)), kept=False)
        private = rule.column == patient or role.kind in (columns.IDENTIFIER, columns.FREE_TEXT)
        passed = rows.passes(column, rule, study.date_format)
        require(passed, rows.reason(rule, private=private), always=True)
    outcome = table[source.outcome].where(used)
    event, known = rows.read_events(outcome, source.event, study.non_event)
    require(known, "Outcome missing or unknown", always=True)
    for name, use in (
        {patient: "patient"} | source.reserved if patient else source.reserved
    ).items():
        if use in ("patient", "exposure", "split", "index date"):
            require(table[name].notna(), f"No value of {name}")
    if study.split.column:
        test = rows.held_out_by_column(table[study.split.column], study.split, study.date_format)
        if patient:
            number = pd.factorize(patient_keys(as_levels(table[patient])))[0]
            in_training = np.isin(number, number[used & ~test])
            require(~(test & in_training), "Held-out row of a patient who is in the training rows")
        if test[used].all() or not test[used].any():
            side = "training" if test[used].all() else "held-out"
            raise ValueError(f"The split by {study.split.column!r} leaves no {side} rows.")
    return used, event, test, exclusions


def _role(
    name: str, column: pd.Series, patient: NDArray[np.intp], source: Source, patient_column: Any
) -> Role:
    use = "patient" if name == patient_column else source.reserved.get(name)
    if use == "exposure":
        role = columns.judge(name, column, patient, kept=name in source.kept)
        if role.kind != NUMBER and (role.kind != CATEGORY or column.nunique() != 2):
            raise ValueError(
                f"The exposure {name!r} must be numbers that vary, or have two levels, but it was "
                f"read as: {role.kind}{role.why and f' ({role.why})'}."
            )
        return Role(role.kind, "the exposure")
    if use:
        return Role(use)
    if name in source.codes:
        return Role("diagnosis codes")
    if name in source.dropped:
        return Role("dropped", "by the study's options")
    return columns.judge(name, column, patient, kept=name in source.kept)


def _subgroups(
    study: Study, source: Source, table: pd.DataFrame, roles: dict[str, Role], patient: Any
) -> list[str]:
    if study.subgroups is None:
        return [n for n in roles if roles[n].is_predictor and columns.words(n) in _USUAL_SUBGROUPS]
    names = match_columns(study.subgroups, list(table.columns), "subgroups")
    for name in names:
        role = columns.judge(name, table[name], patient, kept=name in source.kept)
        if not role.is_predictor or roles[name].kind in ("patient", "outcome"):
            raise ValueError(f"Column {name!r} cannot form subgroups: {roles[name].kind}.")
    return names


def _references(study: Study, features: Features) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in study.reference.items():
        if key not in features.levels and is_code(key):
            key = label(key)
        name = find_column(key, [*features.levels, *features.codes.values()])
        levels = features.levels.get(name)
        if levels is None and types.is_number(value):
            found[name] = float(value)
        elif match := [level for level in levels or () if level_key(level) == level_key(value)]:
            found[name] = match[0]
        else:
            choice = f"one of {quoted(set(levels) - {RARE}, 12)}" if levels else "a number"
            raise ValueError(f"The reference of {name!r} is {as_text(value)!r}. Give {choice}.")
    return found
