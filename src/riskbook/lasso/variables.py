"""From a training table to the variables that the solvers see."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from riskbook.lasso.groups import Groups
from riskbook.lasso.matrix import Floats, Vector
from riskbook.lasso.products import Basis, Factor, Product
from riskbook.lasso.terms import Condition, Term
from riskbook.tabular.schema import Column, Schema

MAX_COLUMNS = 10_000
"""Scoring all pairs keeps two square tables of this side: 1.6 GB."""


class Variables:
    """The informative columns of a table, in the order of their names.

    Sorting makes every later tie, and every rounding error, independent of the table's column
    order. A constant column is left out, and so is one that repeats an earlier one up to units or
    labels. A column with gaps is filled and gains a yes/no variable that marks them.

    Attributes
    ----------
    conditions : list of Condition
        What each column of ``basis`` holds.
    positions : list of range
        Each variable's columns: one, or one for each level of a category.
    names : list of str
        Each variable's name.
    dropped : dict
        The names of the variables left out, with the reason.
    """

    def __init__(self, schema: Schema, frame: pd.DataFrame, labels: Mapping[str, str]) -> None:
        _check_size(schema)
        probes = random_probes(len(frame))
        self.dropped: dict[str, str] = {}
        found: list[tuple[str, dict[Condition, Vector]]] = []
        signatures = []
        for column in sorted(schema.columns, key=lambda column: column.name):
            read = column.read(frame[column.name])
            for name, conditions in _variables(column, labels.get(column.name, column.name)):
                vectors = {c: Vector.of(c.values(read)) for c in conditions}
                parts = {c: _signature(name, vector, probes) for c, vector in vectors.items()}
                if varying := [c for c in conditions if parts[c].any()]:
                    found.append((name, {c: vectors[c] for c in varying}))
                    signatures.append(np.sum(list(parts.values()), axis=0))
                else:
                    self.dropped[name] = "constant"

        self.names: list[str] = []
        self.positions: list[range] = []
        kept: dict[Condition, Vector] = {}
        for j, first in enumerate(first_equal(np.reshape(signatures, (-1, 2)))):
            name, vectors = found[j]
            if first < j:
                self.dropped[name] = f"repeats {found[first][0]}"
            else:
                self.names.append(name)
                self.positions.append(range(len(kept), len(kept) + len(vectors)))
                kept |= vectors
        self.conditions = list(kept)
        self.basis = Basis(list(kept.values()), len(frame))
        self._place = {condition: j for j, condition in enumerate(kept)}

    @cached_property
    def groups(self) -> Groups:
        """The groups of the hierarchical group lasso over these variables."""
        measured = [self.conditions[own[0]].is_measurement for own in self.positions]
        return Groups(self.basis, self.positions, measured)

    def conditions_of(self, variable: int) -> list[Condition]:
        """Return a variable's one condition, or one for each of its levels."""
        return [self.conditions[j] for j in self.positions[variable]]

    def products(self, terms: Sequence[Term]) -> list[Product]:
        """Write terms as products of the basis's columns."""

        def factor(condition: Condition) -> Factor:
            if condition.absent:
                return Factor(self._place[condition.negated()], 1.0, -1.0)
            return Factor(self._place[condition])

        return [tuple(map(factor, term)) for term in terms]


def random_probes(rows: int) -> Floats:
    """Return two fixed random directions with mean zero, scaled so that projections are near 1.

    Two standardised columns that project alike on both are equal, but for a chance of about 1e-16.
    """
    probes = np.random.default_rng(0).normal(size=(2, rows)) / np.sqrt(rows)
    return probes - probes.mean(axis=1, keepdims=True)


def first_equal(signatures: Floats) -> list[int]:
    """For each row, return the position of the first row that equals it but for rounding."""
    return [min(near) for near in KDTree(signatures).query_ball_point(signatures, 1e-8)]


def _signature(name: str, vector: Vector, probes: Floats) -> Floats:
    """Return the size of the standardised column's projections; zeros for a constant."""
    values = vector.values
    if len(values) == 0 or (vector.rows is None and values.min() == values.max()):
        return np.zeros(2)
    if not 1e-50 < (largest := np.abs(values).max()) < 1e50:
        raise ValueError(
            f"The largest value of column {name!r} is of size {largest:.0e}, so its products "
            "cannot be computed. Change its units."
        )
    if vector.rows is None:
        return np.abs(probes @ (values - values.mean())) / values.std()
    variance = values @ values / vector.size - (values.sum() / vector.size) ** 2
    return np.abs(probes[:, vector.rows] @ values) / np.sqrt(variance)


def _variables(column: Column, label: str) -> list[tuple[str, list[Condition]]]:
    levels = range(len(column.levels)) if column.kind == "categorical" else [None]
    variables = [(column.name, [Condition(column, label, level) for level in levels])]
    if column.has_missing:
        variables.append((f"{column.name} missing", [Condition(column, label, missing=True)]))
    return variables


def _check_size(schema: Schema) -> None:
    width = sum(
        (len(column.levels) if column.kind == "categorical" else 1) + column.has_missing
        for column in schema.columns
    )
    if width > MAX_COLUMNS:
        raise ValueError(
            f"X has {width:,} columns, counting each level of a category; the limit is "
            f"{MAX_COLUMNS:,}. Leave out the rarest codes, or group them by their parent code."
        )
