r"""A fitted network as plain arrays, scored in double precision without loading TensorFlow.

Every estimator has the same form. With encoded characteristics :math:`z` and exposures
:math:`x_1, \dots, x_K` (none in a dense network),

.. math:: \eta = c_0(z) + \sum_k c_k(z)\, x_k,

and each coefficient :math:`c_k` is a sum of a linear part, simple terms and towers of dense layers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

Array = NDArray[Any]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda a: np.maximum(a, 0),
    "silu": lambda a: a * expit(a),
    "elu": lambda a: np.where(a > 0, a, np.expm1(np.minimum(a, 0))),
    "tanh": np.tanh,
    "sigmoid": expit,
    "linear": lambda a: a,
}
MAX_FACTORS = 3
_BLOCK_ROWS = 2048

# clip(scale * z[column] + shift, low, high), as (column, scale, shift, low, high).
Factor = tuple[int, float, float, float, float]
Term = tuple[Factor, ...]
_ONE: Factor = (0, 0.0, 1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Branch:
    """Dense layers of widths ``hidden`` over some columns of the encoded matrix."""

    name: str
    columns: tuple[int, ...]
    hidden: tuple[int, ...]
    dropout: tuple[float, ...] = ()


@dataclass(frozen=True)
class Tower:
    """Branches, joined and passed through ``merged`` layers to one unit.

    That unit adds to the intercept if ``coefficient`` is 0, and else to that exposure's slope.
    ``weights`` holds each layer's kernel and bias, branch after branch; none before training.
    """

    name: str
    coefficient: int
    branches: tuple[Branch, ...]
    merged: tuple[int, ...] = ()
    activation: str = "relu"
    weights: tuple[Array, ...] = ()

    def first_layers(self, n_inputs: int) -> Iterator[Array]:
        """Yield each branch's first kernel, with a row for every column of the matrix."""
        position = 0
        for branch in self.branches:
            first = self.weights[position] if branch.hidden else np.eye(len(branch.columns))
            kernel = np.zeros((n_inputs, first.shape[1]))
            kernel[list(branch.columns)] = first
            position += 2 * len(branch.hidden)
            yield kernel

    def finish(self, firsts: Iterator[Array]) -> Array:
        """Return the last unit, given the matrix times each of :meth:`first_layers`."""
        activate = ACTIVATIONS[self.activation]
        layers = zip(self.weights[::2], self.weights[1::2], strict=True)
        ends = []
        for branch, units in zip(self.branches, firsts, strict=False):
            for depth, (kernel, bias) in zip(range(len(branch.hidden)), layers, strict=False):
                units = activate((units @ kernel if depth else units) + bias)
            ends.append(units)
        units = np.hstack(ends) if len(ends) > 1 else ends[0]
        *merged, (last, last_bias) = layers
        for kernel, bias in merged:
            units = activate(units @ kernel + bias)
        return units @ last[:, 0] + last_bias

    def scaled(self, gain: float) -> Tower:
        """Return the tower with its output multiplied."""
        kernel, bias = (gain * weight.astype(np.float64) for weight in self.weights[-2:])
        return replace(self, weights=(*self.weights[:-2], kernel, bias))


@dataclass(frozen=True)
class Terms:
    """Products of up to three clipped linear factors: ramps, steps and their interactions.

    Attributes
    ----------
    factors : ndarray of shape (n_factors, 5)
        Each distinct :data:`Factor`.
    members : ndarray of shape (3, n_terms)
        The factors of each term.
    """

    factors: Array
    members: Array

    @classmethod
    def of(cls, terms: Sequence[Term]) -> Terms:
        """Tabulate terms."""
        places = {_ONE: 0}
        padded = [term + (_ONE,) * (MAX_FACTORS - len(term)) for term in terms]
        members = [[places.setdefault(factor, len(places)) for factor in term] for term in padded]
        return cls(np.array(list(places)), np.array(members, int).reshape(-1, MAX_FACTORS).T)

    def listed(self) -> list[Term]:
        """Return the terms, each as its factors."""
        factors = [(int(column), *rest) for column, *rest in self.factors.tolist()]
        return [tuple(factors[i] for i in term if i) for term in self.members.T]

    @property
    def columns(self) -> Array:
        """The column of the matrix that each factor reads."""
        return self.factors[:, 0].astype(int)

    def evaluate(self, inputs: Any, ops: Any = np, dtype: str = "float64") -> Any:
        """Return the terms, given ``matrix[:, self.columns]``. ``ops`` is NumPy or Keras's."""
        scale, shift, low, high = self.factors.T[1:].astype(dtype)
        factors = ops.minimum(ops.maximum(inputs * scale + shift, low), high)
        first, second, third = (ops.take(factors, place, axis=1) for place in self.members)
        return first * second * third


@dataclass(frozen=True)
class Network:
    """The coefficient functions of a fitted model.

    Attributes
    ----------
    exposures : tuple of int
        The columns of the matrix that the slopes multiply.
    constant : ndarray of shape (1 + K,)
    linear : ndarray of shape (n_inputs, 1 + K)
    terms : Terms
    term_weights : ndarray of shape (n_terms, 1 + K)
    towers : tuple of Tower
    """

    exposures: tuple[int, ...]
    constant: Array
    linear: Array
    terms: Terms
    term_weights: Array
    towers: tuple[Tower, ...] = ()

    @classmethod
    def of_towers(cls, towers: Sequence[Tower], n_inputs: int, exposures: Sequence[int]) -> Network:
        """Return a network that has towers and nothing else."""
        k = 1 + len(exposures)
        parts = np.zeros(k), np.zeros((n_inputs, k)), Terms.of([]), np.zeros((0, k))
        return cls(tuple(exposures), *parts, tuple(towers))

    def first_layer(self) -> tuple[Array, Callable[[Array], Array]]:
        """Split the predictor into ``W`` and ``finish``, as ``finish(matrix @ W)``.

        Changing one cell of the matrix then costs one row of ``W``.
        """
        kernel, coefficients = self._split()
        k = len(self.exposures)

        def finish(first: Array) -> Array:
            values = coefficients(first)
            return values[:, 0] + np.einsum("ik,ik->i", values[:, 1:], first[:, :k])

        return kernel, finish

    def coefficients(self, matrix: Array) -> Array:
        """Return each row's intercept, then its slope for each exposure."""
        return _by_blocks(matrix, *self._split())

    def predictor(self, matrix: Array) -> Array:
        """Return each row's linear predictor: for a classifier, its log odds."""
        return _by_blocks(matrix, *self.first_layer())

    def scaled(self, gains: ArrayLike) -> Network:
        """Multiply each coefficient function by its gain."""
        gain = np.broadcast_to(gains, self.constant.shape)
        towers = [t.scaled(gain[t.coefficient]) for t in self.towers if gain[t.coefficient]]
        return replace(
            self,
            constant=self.constant * gain,
            linear=self.linear * gain,
            term_weights=self.term_weights * gain,
            towers=tuple(towers),
        )

    def shifted(self, amounts: ArrayLike) -> Network:
        """Add to the intercept, or to each coefficient."""
        amount = np.atleast_1d(amounts)
        padded = np.pad(amount, (0, len(self.constant) - len(amount)))
        return replace(self, constant=self.constant + padded)

    def __add__(self, other: Network) -> Network:
        return Network(
            self.exposures,
            self.constant + other.constant,
            self.linear + other.linear,
            Terms.of(self.terms.listed() + other.terms.listed()),
            np.vstack([self.term_weights, other.term_weights]),
            self.towers + other.towers,
        )

    def _split(self) -> tuple[Array, Callable[[Array], Array]]:
        n_inputs = len(self.linear)
        read, places = np.unique(self.terms.columns, return_inverse=True)
        passed = np.equal.outer(np.arange(n_inputs), [*self.exposures, *read])
        kernels = [passed, self.linear]
        kernels += [kernel for tower in self.towers for kernel in tower.first_layers(n_inputs)]
        edges = np.cumsum([kernel.shape[1] for kernel in kernels[:-1]])

        def coefficients(first: Array) -> Array:
            inputs, linear, *firsts = np.split(first, edges, axis=1)
            terms = self.terms.evaluate(inputs[:, len(self.exposures) + places])
            values = self.constant + linear + terms @ self.term_weights
            remaining = iter(firsts)
            for tower in self.towers:
                values[:, tower.coefficient] += tower.finish(remaining)
            return values

        return np.hstack(kernels), coefficients


def average(networks: Sequence[Network]) -> Network:
    """Return the one network whose coefficients are the mean of these networks'."""
    return sum(networks[1:], start=networks[0]).scaled(1 / len(networks))


def _by_blocks(matrix: Array, kernel: Array, finish: Callable[[Array], Array]) -> Array:
    starts = range(0, max(len(matrix), 1), _BLOCK_ROWS)
    return np.concatenate([finish(matrix[i : i + _BLOCK_ROWS] @ kernel) for i in starts])
