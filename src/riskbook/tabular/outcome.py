"""Checks on what comes with each row of a table: its outcome, weight and patient."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets


def read_outcome(y: Any, n_rows: int) -> NDArray[Any]:
    """Return one outcome for each row, none of them missing."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    values = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    _check_length("y", values, n_rows)
    if missing := int(pd.isna(values).sum()):
        raise ValueError(
            f"The outcome is missing (NaN) in {missing:,} of {n_rows:,} rows. Drop those rows: an "
            "unknown outcome is not a non-event."
        )
    if values.dtype == object and not isinstance(values[0], str):
        values = pd.Series(values).infer_objects().to_numpy()
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise ValueError("The outcome y contains infinity.")
    return values


def read_classes(y: NDArray[Any], pos_label: Any = None) -> tuple[NDArray[Any], Any]:
    """Return an outcome's two labels in sorted order, and the event: by default the second."""
    classes = np.sort(pd.unique(y))
    if len(classes) == 1:
        raise ValueError(
            f"The outcome has only one class, {classes.tolist()[0]!r}. A risk model needs rows "
            "with and without the event."
        )
    if len(classes) > 2:
        check_classification_targets(classes.repeat(2))
        raise ValueError(
            f"Only binary classification is supported. The outcome has {len(classes)} values, "
            f"starting {classes[:5].tolist()}. Compare it with the event, as in y == "
            f"{classes.tolist()[-1]!r}."
        )
    labels = classes.tolist()
    if pos_label is None:
        return classes, labels[1]
    if pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not one of the outcome's values, {labels}.")
    return classes, labels[labels.index(pos_label)]


def read_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    """Return one finite weight of zero or more for each row; by default ones."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.array(sample_weight, dtype=np.float64)
    _check_length("sample_weight", weights, n_rows)
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample weight is zero.")
    return weights


def read_groups(groups: Any, n_rows: int) -> NDArray[np.intp]:
    """Number the patients from zero. By default, and where it is missing, a row is a patient."""
    if groups is None:
        return np.arange(n_rows)
    labels = np.asarray(groups)
    _check_length("groups", labels, n_rows)
    codes = pd.factorize(labels)[0]
    unknown = codes < 0
    codes[unknown] = codes.max() + 1 + np.arange(unknown.sum())
    return codes


def _check_length(name: str, values: NDArray[Any], n_rows: int) -> None:
    if values.shape != (n_rows,):
        raise ValueError(
            f"{name} has shape {values.shape}, but X has {n_rows:,} rows. Give one value a row."
        )
