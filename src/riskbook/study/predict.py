"""``riskbook predict``: score a new file with a saved model."""

import csv
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskbook.study import columns
from riskbook.study.disclosure import write_csv
from riskbook.study.features import RARE, Features, diagnoses_in
from riskbook.study.history import recent_diagnoses
from riskbook.study.model import CohortModel
from riskbook.study.options import Diagnoses, as_version
from riskbook.study.saving import load
from riskbook.tabular.files import Cells, read_cells
from riskbook.tabular.reading import interpret_cells, selected
from riskbook.tabular.values import as_text, level_key, quoted


def predict_file(
    model: Path,
    file: Path,
    out: Path,
    *,
    diagnoses: Path | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    **reading: Any,
) -> str:
    """Write a CSV file with a row for each row of ``file``, in order, and say what was done.

    ``reading`` may hold ``icd_version`` and ``decimal``, in place of the study's.
    """
    _check_target(out, [model, file, diagnoses])
    saved = load(model)
    cells = read_cells(file, encoding, sheet, header_row)
    reading = {key: as_version(value) for key, value in reading.items() if value is not None}
    if isinstance(saved, CohortModel):
        table, X, notes = _for_study(saved, cells, diagnoses, reading)
        estimator, event, identifiers = saved.estimator, saved.event, saved.identifiers
    else:
        table, X, notes = _for_estimator(saved, cells, reading)
        estimator, event = saved, f"outcome = {getattr(saved, 'event_', None)}"
        identifiers = tuple(name for name in table if columns.names_patient(name))

    if hasattr(estimator, "risk"):
        scores, what = pd.DataFrame({"risk": estimator.risk(X)}), f"the risk of {event}"
    else:
        scores, what = pd.DataFrame({"prediction": estimator.predict(X)}), "the expected outcome"
    if hasattr(estimator, "tendencies"):
        scores = scores.join(estimator.tendencies(X).reset_index(drop=True))
    if blank := len(cells.frame) - len(table):
        notes.append(f"{blank:,} blank rows were skipped, and are not numbered.")
    labels = [name for name in identifiers if name in table and name not in {"row", *scores}]
    result = pd.concat([pd.Series(table.index + 1, name="row"), table[labels], scores], axis=1)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        write_csv(result, draft := Path(folder, out.name))
        draft.replace(out)
    return "\n".join([*notes, f"Wrote {what} for {len(result):,} rows to {out}."])


def _check_target(out: Path, inputs: list[Path | None]) -> None:
    if out.suffix.lower() != ".csv":
        raise ValueError(f"--out is {out}. Predictions are written as CSV: end the name in .csv.")
    if not out.exists():
        return
    with out.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header = next(csv.reader(file), ["row", "risk"])
    is_ours = header[:1] == ["row"] and {"risk", "prediction"} & set(header)
    if not is_ours or any(path and path.exists() and out.samefile(path) for path in inputs):
        raise ValueError(f"{out} exists and is not an earlier prediction. Choose another --out.")


def _for_study(
    model: CohortModel, cells: Cells, diagnoses: Path | None, reading: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    options = model.options | reading
    if diagnoses and not options["diagnoses"]:
        raise ValueError("This model reads no long table of diagnoses. Leave out --diagnoses.")
    table = _read(
        cells.spelled_as([options["patient"], (options["diagnoses"] or {}).get("index_date")]),
        model.features,
        codes=model.code_columns,
        **{key: options[key] for key in ("icd_version", "missing", "replace", "decimal")},
    )
    dated = None
    if diagnoses:
        spec = Diagnoses(**options["diagnoses"], file=diagnoses)
        dated = recent_diagnoses(table, options["patient"], spec, options["date_format"])
    X, notes = model.predictors(table, dated), _unseen(model.features, table)
    codes = pd.concat([diagnoses_in(table, model.code_columns), dated])["code"]
    if other := codes[~codes.isin(list(model.features.codes))].nunique():
        notes.append(f"{other:,} different codes are not in the model and have no effect.")
        if model.features.codes and other == codes.nunique() >= 50:
            raise ValueError(
                f"None of the file's {other:,} codes is in the model, which knows "
                f"{quoted(model.features.codes, 3)}. Is it in another version of the ICD?"
            )
    return table, X, notes


def _for_estimator(
    estimator: Any, cells: Cells, reading: dict[str, Any]
) -> tuple[pd.DataFrame, Any, list[str]]:
    if not hasattr(estimator, "feature_names_in_"):  # Fitted to an array: columns go by position.
        table = interpret_cells(cells, **reading)
        return table, table.to_numpy(), []
    known = {c.name: None if c.numeric else c.levels for c in estimator.schema_.columns}
    features = Features({n: v and tuple(map(as_text, v)) for n, v in known.items()}, {})
    table = _read(cells, features, **reading)
    X = features.transform(table, diagnoses_in(table, ()))
    for name, levels in known.items():
        if levels:
            own = dict(zip(map(as_text, levels), levels, strict=True))
            X[name] = X[name].astype(object).map(own).astype(object)
    return table, X, _unseen(features, table)


def _read(cells: Cells, features: Features, codes: tuple[str, ...] = (), **options: Any) -> Any:
    """Read the model's columns as they were in training, and leave all others as text."""
    cells = cells.spelled_as([*features.levels, *codes, options.get("icd_version")])
    names = list(cells.frame.columns)
    if lacking := [name for name in (*features.levels, *codes) if name not in names]:
        raise ValueError(f"The model needs columns that the file lacks: {quoted(lacking, 10)}.")
    for option in ("missing", "replace"):  # A new file need not have the outcome, for example.
        given = options.get(option) or {}
        options[option] = {key: given[key] for key in given if selected(key, names)}
    return interpret_cells(
        cells,
        codes,
        categories=[name for name, levels in features.levels.items() if levels is not None],
        text=[name for name in names if name not in features.levels],
        **options,
    )


def _unseen(features: Features, table: pd.DataFrame) -> list[str]:
    """Count gaps and the levels that the model does not name; refuse a column with no other."""
    notes = []
    for name, levels in features.levels.items():
        if gaps := table[name].isna().sum():
            notes.append(f"{name}: missing in {gaps:,} of {len(table):,} rows, and filled in.")
        if levels is None:
            continue
        counts = table[name].value_counts()
        unseen = counts[~np.isin([*map(level_key, counts.index)], [*map(level_key, levels)])]
        if len(unseen) == len(counts) > 1 and unseen.sum() >= 20:
            raise ValueError(
                f"Column {name!r} holds {quoted(unseen.index, 4)}, but the model knows only "
                f"{quoted(set(levels) - {RARE}, 4)}. Code it as in the training data."
            )
        if len(unseen):
            notes.append(
                f"{name}: {unseen.sum():,} rows have a level that was rare or absent in training "
                f"({quoted(unseen.index, 3)})."
            )
    return notes
