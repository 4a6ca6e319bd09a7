"""A search for steps and interactions that a smooth additive model has missed.

A quick scan scores every product of two factors, and every found term times one more factor.
The best are then tested exactly, given the model so far, and kept if their evidence beats what the
best of so many tries would show by chance.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, combinations, product
from math import comb

import numpy as np

from riskbook.networks.network import Array, Factor, Term, Terms
from riskbook.networks.ridge import Ridge, gram
from riskbook.networks.sample import Sample

_MAX_FACTORS_SCANNED = 160
_MAX_STEPS = 12
_MAX_IN_TRIPLES = 20
_STEP_TRIES = 5  # how many independent tries the places for one step amount to
_SHORTLIST = 12
_LENIENCE = 9  # the scan understates a term that fills only one corner
_DOUBT = 3  # a term this far short of its threshold still enters, and is shrunk
_MAX_FOUND = 12  # in a round
_MAX_ROWS = 100_000
_THRESHOLD = 1.25  # the variants of a term are further tries

Candidate = tuple[int, Term]  # the coefficient that a term would add to, and the term


def ramp(column: int, start: float, end: float) -> Factor:
    """Return the factor that goes from 0 at ``start`` to 1 at ``end``, and is flat outside."""
    scale = 1 / float(end - start)
    return int(column), scale, -float(start) * scale, 0.0, 1.0


def evaluate(terms: Sequence[Term], matrix: Array) -> Array:
    """Return the terms' values, in the matrix's precision."""
    table = Terms.of(terms)
    values = np.empty((len(matrix), len(terms)), matrix.dtype, order="F")
    for start in range(0, len(matrix), 1024):
        block = matrix[start : start + 1024, table.columns]
        values[start : start + 1024] = table.evaluate(block, dtype=matrix.dtype.name)
    return values


class Search:
    """Finds terms over some columns, round by round."""

    def __init__(self, sample: Sample, columns: Array) -> None:
        self._rows = slice(None, None, -(-len(sample) // _MAX_ROWS))
        self._matrix = np.asfortranarray(sample.matrix[self._rows])
        self._multipliers = sample.multipliers[self._rows]
        levels = {int(j): np.unique(self._matrix[:, j]) for j in columns}
        n_continuous = sum(len(values) > 2 for values in levels.values())
        n_steps = min(_MAX_STEPS, _MAX_FACTORS_SCANNED // max(n_continuous, 1))
        self._plain: dict[int, Factor] = {}  # a binary column itself, or a straight line
        self._steps: dict[int, list[Factor]] = {}
        for j, values in levels.items():
            if len(values) == 2:
                self._plain[j] = ramp(j, *values)
            elif len(values) > 2:
                self._plain[j] = _line(j, self._matrix[:, j])
                self._steps[j] = _steps(j, self._matrix[:, j], n_steps)
        self._factors = [*self._plain.values(), *chain(*self._steps.values())]
        self._column = np.array([factor[0] for factor in self._factors], int)
        self._values = evaluate([(factor,) for factor in self._factors], self._matrix)
        self._values -= self._values.mean(axis=0)
        self._squares = self._values**2
        self._pair_variances: dict[int, Array] = {}
        self._found: list[Candidate] = []

    def next_terms(self, ridge: Ridge) -> list[Candidate]:
        """Return the terms worth adding to the model as it now stands."""
        if not self._factors:
            return []
        scanned, steps = [], []
        for k, multiplier in enumerate(self._multipliers.T):
            residual = ridge.residual[self._rows].astype(np.float32) * multiplier
            curvature = ridge.curvature[self._rows].astype(np.float32) * multiplier**2
            scans = (
                self._scan_pairs(k, residual, curvature),
                self._scan_triples(residual, curvature),
            )
            scanned += [(z2 - self.threshold(term), k, term) for z2, term in chain(*scans)]
            steps += [(k, (step,)) for step in self._scan_steps(residual)]
        best = sorted(scanned, reverse=True)[:_SHORTLIST]
        promising = [(k, term) for margin, k, term in best if margin > -_LENIENCE]
        found = self._select([*steps, *self._vary(promising, self._corners)], ridge)
        found = self._select([*found, *self._vary(found, self._neighbours)], ridge)
        self._found += found
        return found

    def threshold(self, term: Term) -> float:
        """The squared z-score at which a term is as likely real as the best of many false ones."""
        tries = comb(len(self._plain), len(term)) * 2 ** (len(term) - 1)
        tries *= _STEP_TRIES ** sum(map(self._is_step, term))
        return _THRESHOLD * 2 * np.log(max(tries, 100))

    def _is_step(self, factor: Factor) -> bool:
        return factor[0] in self._steps and factor[3:] == (0, 1)

    def _scan_pairs(
        self, k: int, residual: Array, curvature: Array
    ) -> Iterator[tuple[float, Term]]:
        """Yield the best product for each of the most promising pairs of columns."""
        first, second = np.nonzero(np.less.outer(self._column, self._column))
        pair = self._column[first] * (self._column.max() + 1) + self._column[second]
        if k not in self._pair_variances:
            self._pair_variances[k] = gram(self._squares, curvature) + 1
        scores = (self._values * residual[:, None]).T @ self._values
        evidence = (scores**2 / self._pair_variances[k])[first, second]
        order = np.argsort(-evidence)
        for i in order[np.sort(np.unique(pair[order], return_index=True)[1])[:_SHORTLIST]]:
            yield evidence[i], (self._factors[first[i]], self._factors[second[i]])

    def _scan_triples(self, residual: Array, curvature: Array) -> Iterator[tuple[float, Term]]:
        """Yield the best third factor for each pair found so far, and for each plain pair."""
        pairs = list(dict.fromkeys(term for _, term in self._found if len(term) == 2))
        values = evaluate(pairs, self._matrix)
        blocks = [(pairs, values - values.mean(axis=0), len(self._factors))]
        n_plain = min(len(self._plain), _MAX_IN_TRIPLES)
        for i in range(2, n_plain):
            pairs = [(self._factors[i], other) for other in self._factors[1:i]]
            blocks.append((pairs, self._values[:, [i]] * self._values[:, 1:i], i - 1))
        for pairs, values, n_thirds in blocks:
            scores = (values * residual[:, None]).T @ self._values[:, :n_thirds]
            variances = (values**2 * curvature[:, None]).T @ self._squares[:, :n_thirds]
            for (a, b), evidence in zip(pairs, scores**2 / (variances + 1), strict=True):
                column = self._column[:n_thirds]
                third = np.argmax(evidence * (column != a[0]) * (column != b[0]))
                if column[third] not in (a[0], b[0]):
                    yield evidence[third], tuple(sorted((a, b, self._factors[third])))

    def _scan_steps(self, residual: Array) -> Iterator[Factor]:
        """Yield each continuous column's likeliest step."""
        scores = np.abs(residual @ self._values)
        scores[: len(self._plain)] = 0
        for column in self._steps:
            yield self._factors[np.argmax(scores * (self._column == column))]

    def _corners(self, term: Term) -> Iterator[Term]:
        """Yield a product with its factors reversed, centred or straightened, and its parts."""
        options = []
        for factor in term:
            plain = self._plain[factor[0]]
            options.append([factor, _reverse(factor), plain, _centre(plain, self._matrix)])
        yield from product(*map(dict.fromkeys, options))
        yield from combinations(term, len(term) - 1)

    def _neighbours(self, term: Term) -> Iterator[Term]:
        """Yield a term with one of its steps moved a little, or made gradual."""
        for i, factor in enumerate(term):
            if self._is_step(factor):
                for other in _near(factor, self._matrix[:, factor[0]]):
                    yield *term[:i], other, *term[i + 1 :]

    def _vary(
        self, candidates: list[Candidate], variants: Callable[[Term], Iterator[Term]]
    ) -> Iterator[Candidate]:
        for k, term in candidates:
            yield from ((k, tuple(sorted(variant))) for variant in variants(term))

    def _select(self, candidates: list[Candidate], ridge: Ridge) -> list[Candidate]:
        """Forward selection by score tests, each given the model and the terms already chosen."""
        candidates = list(dict.fromkeys(candidates))
        if not candidates:
            return []
        scores, information = self._test(candidates, ridge)
        needed = np.array([self.threshold(term) - _DOUBT for _, term in candidates])
        chosen = []
        for _ in range(_MAX_FOUND):
            margin = scores**2 / (np.diag(information) + 1) - needed
            if margin[best := int(margin.argmax())] <= 0:
                break
            chosen.append(candidates[best])
            link = information[best] / (information[best, best] + 1e-6)
            scores = scores - link * scores[best]
            information = information - np.outer(link, information[best])
        return chosen

    def _test(self, candidates: list[Candidate], ridge: Ridge) -> tuple[Array, Array]:
        """The candidates' scores and information, less what the model can already express."""
        values = evaluate([term for _, term in candidates], self._matrix)
        values -= values.mean(axis=0)
        values *= self._multipliers[:, [k for k, _ in candidates]]
        design, curvature = ridge.design[self._rows], ridge.curvature[self._rows]
        cross = design.T @ (values * curvature.astype(np.float32)[:, None])
        covariance, residual = ridge.covariance * self._rows.step, ridge.residual.astype(np.float32)
        # The model was fitted to all rows, so a share of them still holds some of its own scores.
        unspent = residual[self._rows] @ design - residual @ ridge.design / self._rows.step
        scores = residual[self._rows] @ values - cross.T @ (covariance @ unspent)
        return scores, gram(values, curvature) - cross.T @ covariance @ cross


def _line(column: int, values: Array) -> Factor:
    """The column about its median, flat in its far tails, with a spread like a step's."""
    low, middle, high = np.quantile(values, [0.01, 0.5, 0.99]).tolist()
    if low == high:
        low, high = float(values.min()), float(values.max())
    scale = 0.5 / float(values.clip(low, high).std())
    return column, scale, -middle * scale, (low - middle) * scale, (high - middle) * scale


def _steps(column: int, values: Array, count: int) -> list[Factor]:
    """Steps at evenly spaced quantiles, each rising between two neighbouring values."""
    levels = np.unique(values)
    cuts = np.quantile(values, (np.arange(count) + 0.5) / count, method="lower")
    below = np.unique(np.searchsorted(levels, cuts).clip(max=len(levels) - 2))
    return [ramp(column, levels[i], max(levels[i + 1], levels[i] + 0.05)) for i in below]


def _near(step: Factor, values: Array) -> Iterator[Factor]:
    """Ramps of several widths, around a step's place among the sorted values."""
    column, scale, shift, *_ = step
    ordered = np.sort(values)
    place = np.searchsorted(ordered, (0.5 - shift) / scale) / len(values)
    for move, half in product((-0.04, -0.02, 0, 0.02, 0.04), (0.008, 0.04, 0.2)):
        ends = np.clip(place + move * (1 + 10 * half) + np.array([-half, half]), 0.005, 0.995)
        low, high = ordered[(ends * len(values)).astype(int)]
        if low < high:
            yield ramp(column, low, high) if scale > 0 else ramp(column, high, low)


def _reverse(factor: Factor) -> Factor:
    """One minus a step. A line is its own reverse, up to its sign."""
    column, scale, shift, low, high = factor
    return (column, -scale, 1 - shift, low, high) if (low, high) == (0, 1) else factor


def _centre(factor: Factor, matrix: Array) -> Factor:
    """A binary factor less its mean. A line is centred already."""
    column, scale, shift, low, high = factor
    if (low, high) != (0, 1):
        return factor
    mean = float(matrix[:, column].mean()) * scale + shift
    return column, scale, shift - mean, -mean, 1 - mean
