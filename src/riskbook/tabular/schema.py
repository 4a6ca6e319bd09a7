"""What each column of a table is: continuous, binary or categorical."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral, Number
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from scipy import sparse
from sklearn.utils import check_array

Kind = Literal["continuous", "binary", "categorical"]

MAX_LEVELS = 1000


def as_frame(X: Any) -> pd.DataFrame:
    """Return a table as a DataFrame with text names; an array's are ``x0``, ``x1``, ..."""
    if isinstance(X, pd.DataFrame):
        frame = X.set_axis([str(name) for name in X.columns], axis="columns")
    else:
        if isinstance(X, list):
            X = np.array(X, dtype=object)  # or one text value would turn every number into text
        array = check_array(X, dtype=None, ensure_all_finite=False, accept_sparse=True)
        array = array.toarray() if sparse.issparse(array) else array
        frame = pd.DataFrame(array, columns=[f"x{j}" for j in range(array.shape[1])], copy=False)
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"Two columns are named {name!r}. Rename or drop one.")
    return frame


def find_column(key: str | int, names: Iterable[str]) -> str:
    """Return the name of the column given by name or position, or say which was meant."""
    names = list(names)
    if isinstance(key, Integral):
        if not -len(names) <= int(key) < len(names):
            raise ValueError(f"There is no column {key}: the table has {len(names)} feature(s).")
        return names[int(key)]
    if key in names:
        return str(key)
    by_lower = {name.lower(): name for name in names}
    near = get_close_matches(str(key).lower(), by_lower, n=1)
    hint = f"Did you mean {by_lower[near[0]]!r}?" if near else f"The columns start {names[:8]}."
    raise ValueError(f"There is no column {key!r}. {hint}")


@dataclass(frozen=True)
class Column:
    """One column, as it was in the training data.

    Attributes
    ----------
    name : str
    kind : {"continuous", "binary", "categorical"}
        Binary is 0/1, True/False, or text with two levels.
    levels : tuple
        The levels in order; for a binary column, absent then present. Empty if continuous.
    fill : object
        The median, or the most common level.
    has_missing : bool
        Whether any training value was missing.
    numeric : bool
        Whether the values are numbers, as opposed to labels.
    """

    name: str
    kind: Kind
    levels: tuple[Any, ...]
    fill: Any
    has_missing: bool
    numeric: bool

    @classmethod
    def learn(cls, name: str, values: pd.Series) -> Column:
        """Describe a training column."""
        if values.dtype == object:
            values = _resolve_objects(name, values)
        if types.is_numeric_dtype(values):
            return cls._of_numbers(name, _numbers(name, values))
        if values.dtype.kind in "mM":
            raise ValueError(
                f"Column {name!r} holds dates or times. Turn it into a number, such as days "
                "since admission, or drop it."
            )
        return cls._of_labels(name, values)

    @classmethod
    def _of_numbers(cls, name: str, numbers: NDArray[np.float64]) -> Column:
        seen = numbers[~np.isnan(numbers)]
        missing = len(seen) < len(numbers)
        if np.all((seen == 0) | (seen == 1)):
            return cls(name, "binary", (0, 1), int(2 * seen.sum() > len(seen)), missing, True)
        return cls(name, "continuous", (), float(np.median(seen)), missing, True)

    @classmethod
    def _of_labels(cls, name: str, values: pd.Series) -> Column:
        counts = values.value_counts(sort=False)
        counts = counts[counts > 0].sort_index()
        if counts.empty:
            return cls(name, "binary", (0, 1), 0, True, True)
        if len(counts) > MAX_LEVELS:
            raise ValueError(
                f"Column {name!r} has {len(counts):,} different text values; the limit is "
                f"{MAX_LEVELS:,}. Drop it if it is an identifier, convert it if it holds "
                "numbers, or group its levels."
            )
        levels = tuple(counts.index.tolist())
        kind: Kind = "binary" if len(levels) == 2 else "categorical"
        fill = levels[int(np.argmax(counts.to_numpy()))]
        return cls(name, kind, levels, fill, bool(values.isna().any()), False)

    @property
    def fill_code(self) -> float:
        """``fill`` as :meth:`read` would give it."""
        return float(self.fill if self.numeric else self.levels.index(self.fill))

    def read(self, values: pd.Series) -> NDArray[np.float64]:
        """Return numbers as they are and labels as their position in ``levels``.

        A missing value or a level not seen in training is NaN. A label that differs from a level
        only in letter case or surrounding spaces is that level.
        """
        if self.numeric:
            return _numbers(self.name, values)
        codes, found = pd.factorize(values)
        position = {_spelling(level): i for i, level in enumerate(self.levels)}
        exact = {level: i for i, level in enumerate(self.levels)}
        lookup = [exact.get(value, position.get(_spelling(value), np.nan)) for value in found]
        recoded = types.is_numeric_dtype(values) and isinstance(self.levels[0], str)
        if recoded and len(found) and np.isnan(lookup).all():
            raise ValueError(
                f"Column {self.name!r} holds numbers, but in training it held labels such as "
                f"{self.levels[0]!r}. Give it the same labels."
            )
        return np.array([*lookup, np.nan], dtype=np.float64)[codes]


@dataclass(frozen=True)
class Schema:
    """The columns of a training table, by which later tables are read.

    Examples
    --------
    >>> import pandas as pd
    >>> schema = Schema.learn(pd.DataFrame({"age": [40, 61, 70], "asa": ["I", "II", "III"]}))
    >>> [column.kind for column in schema.columns]
    ['continuous', 'categorical']
    >>> schema.read(pd.DataFrame({"asa": ["III", "V"], "age": [55, 80]})).tolist()
    [[55.0, 2.0], [80.0, nan]]
    """

    columns: tuple[Column, ...]

    @classmethod
    def learn(cls, X: Any) -> Schema:
        """Describe each column of a DataFrame or array."""
        frame = as_frame(X)
        if frame.empty:
            raise ValueError(f"The table is empty: it has shape {frame.shape}.")
        return cls(tuple(Column.learn(str(name), values) for name, values in frame.items()))

    @property
    def names(self) -> list[str]:
        """The columns' names, in order."""
        return [column.name for column in self.columns]

    def __getitem__(self, key: str | int) -> Column:
        names = self.names
        return self.columns[names.index(find_column(key, names))]

    def select(self, names: Iterable[str]) -> Schema:
        """Return the schema of some of the columns."""
        by_name = {column.name: column for column in self.columns}
        return Schema(tuple(by_name[name] for name in names))

    def read(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """Return :meth:`Column.read` of each column, found by name, as one matrix."""
        matrix = np.empty((len(frame), len(self.columns)), order="F")
        for j, column in enumerate(self.columns):
            if column.name not in frame.columns:
                raise ValueError(f"The model needs column {column.name!r}, which is not in X.")
            matrix[:, j] = column.read(frame[column.name])
        return matrix


def _resolve_objects(name: str, values: pd.Series) -> pd.Series:
    """Give a column of Python objects the one type that its values share."""
    kind = types.infer_dtype(values, skipna=True)
    if kind == "string":
        return values
    seen = values.dropna()
    if kind.startswith(("date", "time")):
        return pd.Series(pd.NaT, index=values.index)
    odd = [value for value in seen if not isinstance(value, Number | np.bool_)]
    if odd:
        raise TypeError(
            f"Column {name!r} mixes kinds of value, such as {odd[0]!r}. Within a column of X, "
            "every argument must be a string, or every one a number."
        )
    return pd.Series(_numbers(name, values))


def _numbers(name: str, values: pd.Series) -> NDArray[np.float64]:
    if values.dtype.kind in "cmM":
        raise ValueError(f"Column {name!r} should hold real numbers, not {values.dtype}.")
    plain = isinstance(values.dtype, np.dtype) and values.dtype != object
    try:
        numbers = np.asarray(values if plain else values.to_numpy(float, na_value=np.nan), float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} should hold numbers: {error}.") from None
    if np.isinf(numbers).any():
        raise ValueError(
            f"Column {name!r} holds an infinite value. Replace it with a number, or with NaN if "
            "it is unknown."
        )
    return numbers


def _spelling(label: Any) -> str:
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return str(label).strip().casefold()
