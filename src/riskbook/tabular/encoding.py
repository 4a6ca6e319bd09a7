"""From a table to the matrix that a model reads: imputation, scaling and indicators."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from riskbook.tabular.schema import Column, Schema


@dataclass(frozen=True)
class Coding:
    """How one column becomes one or more columns of the matrix.

    Attributes
    ----------
    column : Column
    fill : float
        What stands in for a missing value, on the scale of :meth:`Column.read`.
    centre, scale : float
        A single value ``v`` is written as ``(v - centre) / scale``.
    one_hot : bool
        Whether each level has an indicator of its own.
    flagged : bool
        Whether a last indicator marks missing values.
    """

    column: Column
    fill: float
    centre: float = 0.0
    scale: float = 1.0
    one_hot: bool = False
    flagged: bool = False

    @property
    def names(self) -> list[str]:
        """The names of the matrix's columns."""
        name = self.column.name
        names = [f"{name}={level}" for level in self.column.levels] if self.one_hot else [name]
        return names + [f"{name} missing"] * self.flagged

    def encode(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Encode what :meth:`Column.read` gave."""
        missing = np.isnan(values)
        filled = np.where(missing, self.fill, values)[:, None]
        if self.one_hot:
            block = (filled == np.arange(len(self.column.levels))).astype(np.float64)
        else:
            block = (filled - self.centre) / self.scale
        return np.column_stack([block, missing]) if self.flagged else block


@dataclass(frozen=True)
class Encoder:
    """Encoding and imputation, learned from training rows alone.

    Continuous columns are standardised, binary ones are 0 or 1, and each level of a category has
    an indicator. A missing value or an unseen level takes the median or the most common level; a
    column that had missing values in training also gets an indicator of them.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"bmi": [20.0, 30.0, None], "sex": ["F", "M", "F"]})
    >>> encoder = Encoder.learn(Schema.learn(frame), frame)
    >>> encoder.names
    ['bmi', 'bmi missing', 'sex']
    >>> encoder.transform(frame).tolist()
    [[-1.0, 0.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]]
    """

    codings: tuple[Coding, ...]

    @classmethod
    def learn(cls, schema: Schema, frame: pd.DataFrame, *, raw: bool = False) -> Encoder:
        """Learn the encoding of the schema's columns.

        With ``raw``, as in the published recipes, each column stays one unscaled column, a level
        is its position, and a gap takes the mode, or the mean where values have fractions.
        """
        learn = _raw_coding if raw else _coding
        return cls(tuple(learn(column, frame[column.name]) for column in schema.columns))

    @property
    def schema(self) -> Schema:
        """The columns that are encoded."""
        return Schema(tuple(coding.column for coding in self.codings))

    @property
    def names(self) -> list[str]:
        """The names of the matrix's columns."""
        return [name for coding in self.codings for name in coding.names]

    @property
    def blocks(self) -> dict[str, slice]:
        """Where in the matrix each column of the table goes."""
        blocks, start = {}, 0
        for coding in self.codings:
            blocks[coding.column.name] = slice(start, start := start + len(coding.names))
        return blocks

    def transform(self, frame: pd.DataFrame, dtype: DTypeLike = np.float64) -> NDArray[np.floating]:
        """Encode a table. Columns are found by name, and others are ignored."""
        values = self.schema.read(frame)
        matrix = np.empty((len(frame), len(self.names)), dtype=dtype, order="F")
        for j, (coding, block) in enumerate(zip(self.codings, self.blocks.values(), strict=True)):
            matrix[:, block] = coding.encode(values[:, j])
        return matrix


def _coding(column: Column, values: pd.Series) -> Coding:
    fill, flagged = column.fill_code, column.has_missing
    if column.kind != "continuous":
        return Coding(column, fill, one_hot=column.kind == "categorical", flagged=flagged)
    numbers = column.read(values)
    constant = np.nanmin(numbers) == np.nanmax(numbers)
    scale = max(abs(fill), 1.0) if constant else float(np.nanstd(numbers))
    return Coding(column, fill, float(np.nanmean(numbers)), scale, flagged=flagged)


def _raw_coding(column: Column, values: pd.Series) -> Coding:
    if column.kind != "continuous":
        return Coding(column, column.fill_code)
    seen = pd.Series(column.read(values)).dropna()
    return Coding(column, float(seen.mode()[0] if (seen == seen.round()).all() else seen.mean()))
