"""What INNER's classifier and regressor share: exposures, their baselines, and tendencies."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from riskbook.networks.estimator import NetworkEstimator
from riskbook.networks.network import Array, Branch, Tower
from riskbook.networks.recipe import Recipe
from riskbook.tabular.encoding import Coding
from riskbook.tabular.schema import Column, find_column

_TAIL = 0.01  # the share of patients that may lie beyond "the exposures that were seen"
_NEAR = 0.5  # standard deviations from those, within which zero counts as seen


class InnerEstimator(NetworkEstimator):
    """A network whose predictor is linear in each exposure.

    Attributes
    ----------
    exposures_ : list of str
        The exposures' names.
    baseline_ : dict
        For each exposure, the value at which the intercept is reported.
    """

    exposure: Any
    baseline: Any

    def covariates(self, X: Any) -> Array:
        """Return the encoded characteristics, without the exposures."""
        return np.delete(self._encode(X), self.network_.exposures, axis=1)

    def _tendencies(self, X: Any, intercept: str, slope: str) -> pd.DataFrame:
        """The intercept at the baseline and the slopes, in the exposures' own units."""
        frame = self._read_table(X)
        codings = [self._coding(name) for name in self.exposures_]
        # Tendencies belong to the characteristics alone, whether or not an exposure is known.
        known = frame.assign(**{coding.column.name: coding.column.fill for coding in codings})
        values = self.network_.coefficients(self.encoder_.transform(known))
        table = {intercept: values[:, 0]}
        for coding, per_unit in zip(codings, values.T[1:], strict=True):
            name = coding.column.name
            at = coding.encode(coding.column.read(pd.Series([self.baseline_[name]])))[0, 0]
            table[intercept] = table[intercept] + per_unit * at
            table[slope if len(codings) == 1 else f"{slope}_{name}"] = per_unit / coding.scale
        tendencies = pd.DataFrame(table, index=frame.index)
        tendencies.attrs["baseline"] = dict(self.baseline_)
        return tendencies

    def _coding(self, name: str) -> Coding:
        return self.encoder_.codings[self.schema_.names.index(name)]

    def _learn_exposures(self, frame: pd.DataFrame) -> tuple[int, ...]:
        keys: Any = [self.exposure] if isinstance(self.exposure, str | Integral) else self.exposure
        if keys is None or not len(keys):
            raise ValueError("Name the exposure's column, as in exposure='pain'.")
        names = [find_column(key, self.schema_.names) for key in keys]
        if len(set(names)) < len(names):
            raise ValueError(f"An exposure is listed twice in {names}.")
        if isinstance(self.baseline, Mapping):
            given = {find_column(key, names): value for key, value in self.baseline.items()}
        else:
            given = dict.fromkeys(names, self.baseline)
        self.exposures_ = names
        self.baseline_ = {
            name: _baseline(self.schema_[name], frame[name], given.get(name)) for name in names
        }
        return tuple(self.encoder_.blocks[name].start for name in names)

    def _towers(self, exposures: tuple[int, ...], recipe: Recipe) -> list[Tower]:
        columns = tuple(j for j in range(len(self.encoder_.names)) if j not in exposures)
        intercept = Branch("characteristics", columns, tuple(self.hidden), recipe.dropout)
        slope = Branch(
            "characteristics",
            columns,
            intercept.hidden if recipe.slope_hidden is None else recipe.slope_hidden,
            recipe.dropout if recipe.slope_dropout is None else recipe.slope_dropout,
        )
        return [
            Tower(
                "slope" if k else "intercept",
                k,
                (slope if k else intercept,),
                (),
                recipe.activation,
            )
            for k in range(1 + len(exposures))
        ]


def _baseline(column: Column, values: pd.Series, given: Any) -> Any:
    """Check an exposure, and return its baseline: zero, unless that would be an extrapolation."""
    numbers = column.read(values)
    numbers = numbers[~np.isnan(numbers)]
    if len(np.unique(numbers)) < 2:
        raise ValueError(
            f"The exposure {column.name!r} is constant or always missing, so it has no slope to "
            "estimate."
        )
    if column.kind == "categorical":
        raise ValueError(
            f"The exposure {column.name!r} has {len(column.levels)} text levels, such as "
            f"{column.levels[0]!r}. An exposure must be a number, or have two levels."
        )
    if given is not None:
        if np.isnan(column.read(pd.Series([given]))[0]):
            raise ValueError(f"The baseline {given!r} is not a value of {column.name!r}.")
        return given
    if column.kind == "binary":
        return column.levels[0]
    low, high = np.quantile(numbers, [_TAIL, 1 - _TAIL], method="nearest")
    nearest = float(np.clip(0, low, high))
    return 0.0 if abs(nearest) <= _NEAR * numbers.std() else nearest
