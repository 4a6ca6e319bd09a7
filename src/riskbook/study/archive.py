"""Fitted models as JSON and plain arrays, and back. Nothing in them can name code to run."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier

from riskbook.study.trees import Trees

# A file holds only a class's name, so a class can move between these without breaking old files.
_MODULES = (
    *("tabular.schema", "tabular.encoding", "evaluate.baselines"),
    *("networks.network", "networks.recipe", "networks.dense"),
    *("networks.inner", "networks.regressor"),
    *("lasso.terms", "lasso.glinternet", "lasso.logic"),
    *("study.features", "study.model", "study.trees"),
)


@cache
def _classes() -> dict[str, type]:
    modules = [import_module(f"riskbook.{name}") for name in _MODULES]
    return {
        name: value
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__
        if dataclasses.is_dataclass(value) or issubclass(value, BaseEstimator)
    }


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Return a value as JSON data, appending its numeric arrays to ``arrays``."""

    def each(values: Any) -> list[Any]:
        return [encode(item, arrays) for item in values]

    if isinstance(value, np.generic):
        value = value.item()
    elif isinstance(value, HistGradientBoostingClassifier):
        value = Trees.of(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple | range):
        return {"tuple": each(value)}
    if isinstance(value, Mapping):
        return {"dict": [each(pair) for pair in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": each(value)}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, pd.Index):
        return {"index": each([value.tolist(), value.name])}
    if isinstance(value, pd.Series):
        return {"series": each([value.to_numpy(), value.index, value.name])}
    if isinstance(value, pd.DataFrame):
        columns = {name: column.to_numpy() for name, column in value.items()}
        return {"frame": each([columns, value.index])}
    if isinstance(value, np.random.RandomState):
        return None  # It has been used up, and predictions do not depend on it.
    if _classes().get(type(value).__name__) is not type(value):
        raise TypeError(
            f"riskbook.save stores riskbook's own models, and cannot store a "
            f"{type(value).__name__}. If it holds one, as a Pipeline does, save that."
        )
    names = vars(value)
    if dataclasses.is_dataclass(value):
        names = {field.name: None for field in dataclasses.fields(value)}
    state = {name: encode(getattr(value, name), arrays) for name in names}
    return {"class": type(value).__name__, "state": state}


def decode(data: Any, arrays: list[np.ndarray]) -> Any:
    """Undo :func:`encode`."""
    if isinstance(data, list):
        return [decode(item, arrays) for item in data]
    if not isinstance(data, dict):
        return data
    if "class" in data:
        kind = _classes()[data["class"]]
        state = {name: decode(item, arrays) for name, item in data["state"].items()}
        if dataclasses.is_dataclass(kind):
            return kind(**state)
        estimator = kind()  # Settings that are newer than the file keep their defaults.
        vars(estimator).update(state)
        return estimator
    ((tag, content),) = data.items()
    builders: dict[str, Any] = {
        "tuple": tuple,
        "dict": dict,
        "array": arrays.__getitem__,
        "objects": lambda items: np.fromiter(items, dtype=object),
        "index": lambda parts: pd.Index(parts[0], name=parts[1]),
        "series": lambda parts: pd.Series(parts[0], parts[1], name=parts[2]),
        "frame": lambda parts: pd.DataFrame(*parts),
    }
    return builders[tag](decode(content, arrays))
