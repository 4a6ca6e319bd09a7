"""The variables of an explanation, and the reference value that each is compared with."""

import os
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

_ABSENCE = {"no", "n", "false", "absent", "negative", "none", "0"}
# In fewer rows, unrelated indicators can add up to one by chance.
_ROWS_TO_RECOGNISE_ONE_HOT = 20
_CELLS = 2**20


@dataclass(frozen=True)
class Variable:
    """One thing about a patient that can be set to a reference value.

    Attributes
    ----------
    name
        The column's name, or the name of a one-hot set.
    columns
        Positions of the columns that move together.
    reference
        The value, or the level, that patients are compared with.
    values
        What each of ``columns`` holds at the reference.
    levels
        A category's other levels; None for a number.
    scale
        The standard deviation of a continuous variable; 1 for any other.
    """

    name: Hashable
    columns: tuple[int, ...]
    reference: Any
    values: tuple[Any, ...]
    levels: tuple[Any, ...] | None = None
    scale: float = 1.0
    continuous: bool = False
    one_hot: bool = False


def row_blocks(frame: pd.DataFrame) -> Iterator[slice]:
    """Cut a table into runs of patients of a fixed number of cells, which bounds the memory."""
    size = max(64, _CELLS // max(frame.shape[1], 32))
    return (slice(start, start + size) for start in range(0, len(frame), size))


def as_floats(frame: pd.DataFrame) -> np.ndarray:
    """Numeric columns as one array in double precision, with NaN for a missing value."""
    return frame.to_numpy(dtype=float, na_value=np.nan)


def resolve(key: Any, names: Sequence[Hashable], option: str) -> Hashable:
    """The name that a user means by ``key``, which is a name or a position."""
    if key in names:
        return key
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return names[int(key)]
    close = get_close_matches(str(key), [str(name) for name in names], 3)
    hint = f"Did you mean {' or '.join(map(repr, close))}?" if close else "Check its spelling."
    raise ValueError(f"{option} names {key!r}, which is not among the variables. {hint}")


def learn_variables(
    X: pd.DataFrame,
    background: pd.DataFrame,
    reference: Mapping[Any, Any],
    categorical: Collection[Hashable],
    one_hot: Mapping[Hashable, Sequence[Any]],
) -> list[Variable]:
    """Find each variable's kind and reference: the median, absence or the most common level.

    Parameters
    ----------
    X
        The patients to explain.
    background
        The patients from whom default references are taken; often ``X`` itself.
    reference, categorical, one_hot
        See :func:`riskbook.explain.impacts.explain`.
    """
    names = list(X.columns)
    position = {name: j for j, name in enumerate(names)}
    tables = [X] if background is X else [X, background]
    numeric = np.logical_and.reduce([[is_numeric_dtype(t) for t in f.dtypes] for f in tables])
    binary = numeric.copy()
    for table in tables:
        binary[numeric] &= _only_zeros_and_ones(table.iloc[:, numeric])

    sets = {
        name: [position[resolve(column, names, f"one_hot[{name!r}]")] for column in columns]
        for name, columns in one_hot.items()
    }
    free = binary.copy()
    for name, columns in sets.items():
        for j in columns:
            if not free[j]:
                raise ValueError(
                    f"Column {names[j]!r} of the one-hot set {name!r} must hold only 0 and 1, "
                    "and belong to one set only. Correct one_hot."
                )
            free[j] = False
    sets |= _complete_one_hot_sets(background, free)
    in_set = {j for columns in sets.values() for j in columns}
    for name in sets:
        if name in position and position[name] not in in_set:
            raise ValueError(f"The one-hot set {name!r} has a column's name. Name it otherwise.")

    chosen = {}
    for key, value in reference.items():
        name = key if key in sets else resolve(key, names, "reference")
        for label, columns in sets.items():
            if name not in sets and position[name] in columns:
                raise ValueError(
                    f"Column {name!r} is one level of {label!r}, which moves as a whole. "
                    f"Name the level to compare with: reference={{{label!r}: {name!r}}}."
                )
        chosen[name] = value

    variables = [_one_hot(name, columns, tables, chosen) for name, columns in sets.items()]
    for j, name in enumerate(names):
        if j in in_set:
            continue
        if binary[j] and name not in chosen:
            variables.append(Variable(name, (j,), 0, (0,)))
        elif numeric[j] and (binary[j] or name not in categorical):
            variables.append(_number(j, background[name], bool(binary[j]), chosen))
        else:
            variables.append(_category(j, X[name], background[name], chosen))
    return sorted(variables, key=lambda variable: min(variable.columns))


def with_references(X: pd.DataFrame, variables: Sequence[Variable]) -> pd.DataFrame:
    """``X`` in column types that can hold the references, and in double precision."""
    types = list(X.dtypes)
    wider = {
        name: float
        for name, dtype in zip(X.columns, types, strict=True)
        if dtype.kind == "f" and dtype.itemsize < 8
    }
    for variable in variables:
        dtype, value = types[variable.columns[0]], variable.reference
        if variable.levels is None and value != 0 and dtype.kind in "iu":
            limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
            if value != int(value) or not limits.min <= value <= limits.max:
                wider[variable.name] = float
        elif isinstance(dtype, pd.CategoricalDtype) and value not in dtype.categories:
            wider[variable.name] = pd.CategoricalDtype([*dtype.categories, value], dtype.ordered)
    return X.astype(wider) if wider else X


def _only_zeros_and_ones(numbers: pd.DataFrame) -> np.ndarray:
    binary = np.ones(numbers.shape[1], dtype=bool)
    for rows in row_blocks(numbers):
        block = as_floats(numbers.iloc[rows])
        binary &= ((block == 0) | (block == 1) | np.isnan(block)).all(axis=0)
    return binary


def _complete_one_hot_sets(frame: pd.DataFrame, free: np.ndarray) -> dict[Hashable, list[int]]:
    """Runs of neighbouring indicators of which every patient has exactly one.

    Setting one of them to 0 alone would make a patient who belongs to no level.
    """
    sets: dict[Hashable, list[int]] = {}
    if len(frame) < _ROWS_TO_RECOGNISE_ONE_HOT or free.sum() < 2:
        return sets
    # The running total of the columns' counts finds the few runs that are worth checking.
    counts = np.zeros(len(free))
    indicators = frame.iloc[:, free]
    for rows in row_blocks(indicators):
        counts[free] += (as_floats(indicators.iloc[rows]) == 1).sum(axis=0)
    total = np.r_[0, counts.cumsum()]
    stops = np.searchsorted(total, total[:-1] + len(frame))
    taken = 0
    for start in np.flatnonzero((counts > 0) & (stops < len(total))):
        stop = stops[start]
        if start < taken or stop - start < 2 or total[stop] - total[start] != len(frame):
            continue
        if free[start:stop].all() and frame.iloc[:, start:stop].sum(axis=1).eq(1).all():
            labels = [str(name) for name in frame.columns[start:stop]]
            stem = os.path.commonprefix(labels).rpartition("_")[0]  # noqa: RUF071
            usable = stem and stem not in frame.columns and stem not in sets
            sets[stem if usable else "|".join(labels)] = list(range(start, stop))
            taken = stop
    return sets


def _one_hot(
    name: Hashable, columns: list[int], tables: list[pd.DataFrame], chosen: Mapping[Any, Any]
) -> Variable:
    labels = list(tables[0].columns[columns])
    totals = pd.concat([table.iloc[:, columns].sum(axis=1) for table in tables])
    if (totals > 1).any():
        raise ValueError(
            f"{(totals > 1).sum()} patients have more than one of {labels}, so these are not "
            f"the levels of one variable {name!r}. Correct the data or one_hot."
        )
    # Where the first level's column was dropped, that level is a row of zeros.
    levels = ["none", *labels] if (totals == 0).any() else labels
    counts = tables[-1].iloc[:, columns].sum()
    usual = "none" if (totals == 0).any() else counts.idxmax()
    reference = chosen.get(name, usual)
    _check_level(name, reference, levels)
    values = tuple(int(label == reference) for label in labels)
    others = tuple(level for level in levels if level != reference)
    return Variable(name, tuple(columns), reference, values, others, one_hot=True)


def _number(j: int, column: pd.Series, binary: bool, chosen: Mapping[Any, Any]) -> Variable:
    name = column.name
    seen = column.to_numpy(dtype=float, na_value=np.nan)
    seen = seen[np.isfinite(seen)]
    distinct = np.unique(seen)
    if name in chosen:
        value = chosen[name]
        if not isinstance(value, int | float | np.number | np.bool_) or not np.isfinite(value):
            raise ValueError(f"The reference of {name!r} is {value!r}. Give a finite number.")
        if column.dtype.kind == "b" and value not in (0, 1):
            raise ValueError(f"The reference of {name!r} is {value!r}. Give True or False.")
    elif len(seen) == 0:
        raise ValueError(f"Column {name!r} has no values. Give its reference.")
    elif len(distinct) == 2:
        value = np.quantile(seen, 0.5, method="lower")  # halfway between two codes is nobody
    else:
        value = np.median(seen)
    value = int(value) if value == int(value) and abs(value) < 2**53 else float(value)
    if binary:
        return Variable(name, (j,), value, (value,))
    scale = float(seen.std()) if len(distinct) > 1 else 1.0
    return Variable(name, (j,), value, (value,), scale=scale, continuous=True)


def _category(
    j: int, column: pd.Series, background: pd.Series, chosen: Mapping[Any, Any]
) -> Variable:
    name = column.name
    counts = background.value_counts()
    counts = counts[counts > 0]
    levels = list(dict.fromkeys([*counts.index.tolist(), *column.dropna().unique().tolist()]))
    levels.sort(key=lambda level: (0, level) if isinstance(level, int | float) else (1, str(level)))
    absent = [level for level in levels if str(level).strip().lower() in _ABSENCE]
    if name in chosen:
        reference = chosen[name]
        _check_level(name, reference, levels)
    elif counts.empty:
        raise ValueError(f"Column {name!r} has no values. Pass background= with some.")
    elif len(levels) == 2 and len(absent) == 1:
        reference = absent[0]
    else:
        reference = next(level for level in levels if counts.get(level) == counts.iloc[0])
    others = tuple(level for level in levels if level != reference)
    return Variable(name, (j,), reference, (reference,), others)


def _check_level(name: Hashable, value: Any, levels: list[Any]) -> None:
    if value not in levels:
        raise ValueError(
            f"The reference of {name!r} is {value!r}, which no patient has. Choose among "
            f"{levels[:20]}, or pass background= with patients who have it."
        )
