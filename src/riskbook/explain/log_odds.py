"""Getting log odds out of a classifier, a Keras model or a function, as exactly as it allows."""

import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

from riskbook.explain import layers
from riskbook.explain.variables import as_floats
from riskbook.tabular.estimator import TableClassifier

# Programs that clip risks do so at about 1e-15, and the log of such a risk says nothing.
_SMALLEST_RISK = 1e-12
_RESCALERS = (SimpleImputer, StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler)


@dataclass(frozen=True)
class LogOdds:
    """A model as the function ``finish(encode(patients) @ weights)``.

    The result has a row for each patient. With two classes it has one column, the log odds of
    the second; with more, one for each class, whose differences are log odds. It is NaN where
    the model gives no finite log odds.

    Attributes
    ----------
    encode, owners
        A column-by-column encoding, and the source column of each encoded column. Without
        them ``finish`` is given the patients' table.
    weights
        The model's first layer, where that is linear. Resetting a cell then costs one row of it.
    classes, event
        The labels, where the model has them, and the one that it treats as the event.
    categorical
        Columns that the model treats as categories.
    """

    finish: Callable[[Any], np.ndarray]
    encode: Callable[[pd.DataFrame], np.ndarray] | None = None
    owners: np.ndarray | None = None
    weights: np.ndarray | None = None
    classes: Sequence[Any] | None = None
    event: Any = None
    categorical: frozenset[Hashable] = field(default_factory=frozenset)

    def __call__(self, patients: pd.DataFrame) -> np.ndarray:
        """Score a table of patients."""
        inputs = patients if self.encode is None else self.encode(patients)
        return self.finish(inputs if self.weights is None else inputs @ self.weights)


def log_odds_of(model: Any, sample: pd.DataFrame, *, arrays: bool, log_odds: bool) -> LogOdds:
    """Wrap a fitted model.

    Parameters
    ----------
    sample
        Some patients, on whom the model's outputs are inspected.
    arrays
        Whether a function is to be given arrays instead of tables.
    log_odds
        Whether a function gives log odds instead of risks.
    """
    keras = sys.modules.get("keras")
    if keras is not None and isinstance(model, keras.Model):
        return _keras(model, sample, log_odds)
    if hasattr(model, "fit") and hasattr(model, "get_params"):
        check_is_fitted(model)
        return _classifier(getattr(model, "best_estimator_", model), sample)
    if not callable(model):
        raise TypeError(
            f"Cannot explain a {type(model).__name__}. Pass a fitted scikit-learn classifier, "
            "a Keras model, or a function that takes patients and returns their risks."
        )
    convert = _from_log_odds if log_odds else from_risks
    first = model(sample.to_numpy() if arrays else sample.copy())
    named = isinstance(first, pd.DataFrame) and first.shape[1] > 1
    return LogOdds(
        lambda patients: convert(model(patients.to_numpy() if arrays else patients)),
        classes=list(first.columns) if named else None,
    )


def from_risks(output: Any) -> np.ndarray:
    """Log odds from risks; NaN where a risk is too near 0 or 1 to determine them.

    Examples
    --------
    >>> from_risks([0.5, 0.0, 1.0]).ravel().tolist()
    [0.0, nan, nan]
    """
    given = np.asarray(output)
    risks = _columns(given)
    outside = (risks < 0) | (risks > 1 + 1e-6)
    if outside.any():
        raise ValueError(
            f"The model returned {risks[outside][0]:.4g}, which is not a risk between 0 and 1. "
            "If it returns log odds, pass log_odds=True."
        )
    if risks.shape[1] > 2:
        return np.log(np.where(risks > _SMALLEST_RISK, risks, np.nan))
    risks = risks[:, -1:]
    # 1 - risk is known only to the type's rounding error: keep 40% of its digits.
    margin = np.finfo(given.dtype if given.dtype.kind == "f" else float).eps ** 0.6
    return logit(np.where((risks > _SMALLEST_RISK) & (1 - risks > margin), risks, np.nan))


def _columns(output: Any) -> np.ndarray:
    values = np.asarray(output, dtype=float)
    if values.ndim not in (1, 2):
        raise ValueError(
            f"The model returned an array of shape {values.shape}. It must return one value "
            "for each patient, or one for each patient and class."
        )
    return values[:, None] if values.ndim == 1 else values


def _from_log_odds(output: Any) -> np.ndarray:
    values = _columns(output)
    values = np.where(np.isfinite(values), values, np.nan)
    return values[:, 1:] - values[:, :1] if values.shape[1] == 2 else values


def _agree(log_odds: np.ndarray, risks: Any) -> bool:
    """Whether these are the log odds behind these risks."""
    risks = _columns(risks)
    risks = risks[:, 1:] if risks.shape[1] == 2 else risks
    ours = expit(log_odds) if log_odds.shape[1] == 1 else softmax(log_odds, axis=1)
    return ours.shape == risks.shape and np.allclose(ours, risks, 0, 1e-5, equal_nan=True)


def _stacked(stack: layers.Stack) -> LogOdds:
    return LogOdds(
        lambda first: _from_log_odds(stack.finish(first)),
        encode=lambda patients: stack.scale(as_floats(patients)),
        owners=np.arange(len(stack.weights)),
        weights=stack.weights,
    )


def _classifier(model: Any, sample: pd.DataFrame) -> LogOdds:
    if not hasattr(model, "predict_proba"):
        raise TypeError(
            f"{type(model).__name__} gives no risks, so it has no log odds. Explain a classifier "
            "with predict_proba; sklearn.calibration.CalibratedClassifierCV adds it to any."
        )
    if isinstance(model, TableClassifier):
        return _ours(model, sample)
    last = model[-1] if isinstance(model, Pipeline) else model
    by_name = hasattr(model, "feature_names_in_") or _selects_by_name(model)

    def given(patients: pd.DataFrame) -> Any:
        return patients if by_name else patients.to_numpy()

    risks = model.predict_proba(given(sample))
    candidates = []
    if isinstance(last, LogisticRegression | MLPClassifier):
        stacked = _stacked(layers.of_sklearn(last))
        if last is model:
            candidates.append(stacked)
        elif len(model) > 1 and _column_by_column(model):
            scale = model[:-1].transform
            candidates.append(replace(stacked, encode=lambda p: np.asarray(scale(given(p)), float)))
        elif len(model) > 1 and isinstance(last, MLPClassifier):
            steps, weights = model[:-1], stacked.weights
            candidates.append(
                LogOdds(lambda p: stacked.finish(np.asarray(steps.transform(given(p)) @ weights)))
            )
    # A decision function is the log odds in some models and a mere margin in others.
    for name in ("decision_function", "predict_joint_log_proba"):
        if method := getattr(model, name, None):
            candidates.append(LogOdds(lambda p, f=method: _from_log_odds(f(given(p)))))  # type: ignore[misc]
    found = next(
        (candidate for candidate in candidates if _agree(candidate(sample), risks)),
        LogOdds(lambda patients: from_risks(model.predict_proba(given(patients)))),
    )
    return replace(
        found,
        classes=np.asarray(model.classes_).tolist(),
        event=getattr(last, "event_", None),
        categorical=frozenset(_encoded_as_categories(model, list(sample.columns))),
    )


def _column_by_column(pipeline: Any) -> bool:
    """Whether each column reaches the last step by itself, imputed or rescaled at most."""
    return all(
        type(step) in _RESCALERS
        and step.n_features_in_ == pipeline[-1].n_features_in_
        and not getattr(step, "add_indicator", False)
        for _, step in pipeline.steps[:-1]
    )


def _selects_by_name(model: Any) -> bool:
    """A pipeline that starts with "passthrough" has no ``feature_names_in_`` of its own."""
    return isinstance(model, Pipeline) and any(
        hasattr(step, "feature_names_in_") for _, step in model.steps
    )


def _ours(model: Any, sample: pd.DataFrame) -> LogOdds:
    classes = model.classes_.tolist()
    sign = 1.0 if model.event_ == classes[1] else -1.0
    found = LogOdds(
        lambda patients: _from_log_odds(sign * model.log_odds(patients)),
        classes=classes,
        event=model.event_,
        categorical=frozenset(_encoded_as_categories(model, list(sample.columns))),
    )
    # Of a table with the wrong number of columns, the estimator says best what is wrong.
    if not hasattr(model, "encoded_log_odds") or sample.shape[1] != model.n_features_in_:
        return found
    names, encoder = model.schema_.names, model.encoder_
    position = {name: j for j, name in enumerate(names)}
    owners = [position[c.column.name] for c in encoder.codings for _ in c.names]
    layered = hasattr(model, "first_layer")
    weights, finish = model.first_layer() if layered else (None, model.encoded_log_odds)
    return replace(
        found,
        finish=lambda inputs: _from_log_odds(sign * finish(inputs)),
        encode=lambda patients: encoder.transform(patients.set_axis(names, axis="columns")),
        owners=np.array(owners),
        weights=weights,
    )


def _encoded_as_categories(model: Any, columns: list[Hashable]) -> list[Hashable]:
    """Those of a model's input columns that it takes for categories, numbers or not."""
    if hasattr(model, "schema_"):
        kinds = zip(
            getattr(model, "feature_names_in_", columns), model.schema_.columns, strict=False
        )
        return [name for name, column in kinds if column.kind == "categorical"]
    if hasattr(model, "categories_"):
        return list(getattr(model, "feature_names_in_", columns))
    if getattr(model, "is_categorical_", None) is not None:
        return [name for name, flag in zip(columns, model.is_categorical_, strict=False) if flag]
    found: list[Hashable] = []
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            found += _encoded_as_categories(step, columns)
            if hasattr(step, "transformers_") or getattr(step, "n_features_in_", 0) > len(columns):
                columns = []  # later steps see other columns, and are known by name only
    for _, step, chosen in getattr(model, "transformers_", []):
        by_name = isinstance(chosen, str) or any(isinstance(c, str) for c in np.ravel(chosen))
        if by_name or columns:
            names = np.ravel(chosen if by_name else np.array(columns, dtype=object)[chosen])
            found += _encoded_as_categories(step, names.tolist())
    for calibrated in getattr(model, "calibrated_classifiers_", [])[:1]:
        found += _encoded_as_categories(calibrated.estimator, columns)
    return found


def _keras(model: Any, sample: pd.DataFrame, log_odds: bool) -> LogOdds:
    import keras

    if len(getattr(model, "inputs", [None])) > 1 or len(getattr(model, "outputs", [None])) > 1:
        raise ValueError(
            "This Keras model has several inputs or outputs. Pass a function that takes the "
            "table, feeds the model and returns the risks."
        )
    text = [name for name, dtype in sample.dtypes.items() if dtype.kind not in "biuf"]
    if text:
        raise ValueError(
            f"Column {text[0]!r} is not numeric, so a Keras model cannot take it. Pass the "
            "encoded table, or a function that encodes patients and returns their risks."
        )

    def call(part: Any, matrix: np.ndarray) -> np.ndarray:
        return keras.ops.convert_to_numpy(part(matrix.astype(np.float32), training=False))

    stack = layers.of_keras(model)
    if stack is not None:
        return _stacked(stack)
    owners = np.arange(sample.shape[1])
    head = layers.head_of_keras(model)
    if head is not None:
        trunk, finish = head
        return LogOdds(
            lambda matrix: _from_log_odds(finish(call(trunk, matrix))), as_floats, owners
        )
    convert = _from_log_odds if log_odds else from_risks
    return LogOdds(lambda matrix: convert(call(model, matrix)), as_floats, owners)
