"""A logic model in Keras: a layer without weights that forms the terms, then one dense unit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from riskbook.lasso.terms import Condition, Equation, reader
from riskbook.networks.backend import keras


@keras.saving.register_keras_serializable(package="riskbook")
class LogicFeatures(keras.layers.Layer):
    """Multiply chosen inputs in pairs.

    Parameters
    ----------
    first, second
        For each output, two positions in ``[1, x_1, ..., x_p, 1 - x_1, ..., 1 - x_p]``. So "A" is
        ``A * 1``, and "A without B" is ``A * (1 - B)``.

    Examples
    --------
    >>> np.asarray(LogicFeatures([1, 1, 1], [0, 2, 4])(np.array([[1.0, 0.0]]))).tolist()
    [[1.0, 0.0, 1.0]]
    """

    def __init__(self, first: Sequence[int], second: Sequence[int], **options: Any) -> None:
        super().__init__(**options)
        self.first, self.second = tuple(first), tuple(second)

    def call(self, x: Any) -> Any:
        ones = keras.ops.ones((keras.ops.shape(x)[0], 1), dtype=x.dtype)
        literals = keras.ops.concatenate([ones, x, 1 - x], axis=1)
        first, second = (np.array(at, dtype="int32") for at in (self.first, self.second))
        return keras.ops.take(literals, first, axis=1) * keras.ops.take(literals, second, axis=1)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "first": self.first, "second": self.second}


def inputs(equation: Equation, frame: pd.DataFrame) -> pd.DataFrame:
    """Return the table that :func:`keras_model` reads; one column of zeros if it has no terms."""
    values, conditions = reader(frame), _conditions(equation)
    if not conditions:
        return pd.DataFrame({"(no terms)": 0.0}, index=frame.index)
    matrix = np.column_stack([values(condition) for condition in conditions])
    return pd.DataFrame(matrix, index=frame.index, columns=[c.name for c in conditions])


def keras_model(equation: Equation) -> keras.Model:
    """Return the model that maps :func:`inputs` to risks."""
    conditions = _conditions(equation)
    place = {c: j for j, c in enumerate(conditions + [c.negated() for c in conditions], start=1)}
    # Keras has no layers of width zero, so a model without terms gets one input and weight 0.
    first = [place[term[0]] for term in equation.terms] or [0]
    second = [place[term[1]] if len(term) == 2 else 0 for term in equation.terms] or [0]
    weights = equation.coefficients if equation.terms else np.zeros(1)
    model = keras.Sequential(
        [
            keras.Input((max(1, len(conditions)),), dtype="float64"),
            LogicFeatures(first, second, dtype="float64", name="logic_features"),
            keras.layers.Dense(1, activation="sigmoid", dtype="float64", name="risk"),
        ],
        name="logic_lasso",
    )
    model.set_weights([weights[:, None], np.array([equation.intercept])])
    return model


def _conditions(equation: Equation) -> list[Condition]:
    return list(dict.fromkeys(replace(c, absent=False) for term in equation.terms for c in term))
