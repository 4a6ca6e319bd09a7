"""A search for steps and interactions that a smooth additive model has missed.

A quick scan scores every product of two factors, and every found term times one more factor.
The best are then tested exactly, given the model so far, and kept if their evidence beats what the
best of so many tries would show by chance.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from riskbook.networks.network import MAX_FACTORS, Array, Factor, Term, Terms
from riskbook.networks.ridge import Ridge, gram
from riskbook.networks.sample import Sample

_MAX_FACTORS_SCANNED = 240
_MAX_STEPS = 16
_FINE_STEPS = 100
_SHORTLIST = 16
_MAX_FOUND = 12  # in a round
_MAX_ROWS = 100_000
_THRESHOLD = 1.0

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
        self._factors: list[Factor] = []
        self._fine: dict[int, list[Factor]] = {}
        for j, values in levels.items():
            if len(values) == 2:
                self._factors.append(ramp(j, *values))
            elif len(values) > 2:
                low, high = np.quantile(self._matrix[:, j], [0.002, 0.998])
                self._factors += [(j, 1.0, 0.0, float(low), float(high))]
                self._factors += _steps(j, self._matrix[:, j], n_steps)
                self._fine[j] = _steps(j, self._matrix[:, j], _FINE_STEPS)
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
        residual = ridge.residual[self._rows].astype(np.float32)
        curvature = ridge.curvature[self._rows].astype(np.float32)
        scanned = [*self._scan_pairs(residual, curvature), *self._scan_growth(residual, curvature)]
        scanned.sort(key=lambda entry: -entry[0])
        shortlist = [(k, term) for evidence, k, term in scanned[:_SHORTLIST] if evidence > 7]
        shortlist += [(k, term) for _, k, term in self._scan_steps(residual, curvature)]
        candidates = [variant for entry in shortlist for variant in self._variants(*entry)]
        found = self._select(list(dict.fromkeys(candidates)), ridge)
        self._found += found
        return found

    def _scan_pairs(self, residual: Array, curvature: Array) -> Iterator[tuple[float, int, Term]]:
        """Yield the best product for each of the most promising pairs of columns."""
        first, second = np.nonzero(np.less.outer(self._column, self._column))
        pair = self._column[first] * (self._column.max() + 1) + self._column[second]
        for k, multiplier in enumerate(self._multipliers.T):
            if k not in self._pair_variances:
                self._pair_variances[k] = gram(self._squares, curvature * multiplier**2) + 1
            scores = (self._values * (residual * multiplier)[:, None]).T @ self._values
            evidence = (scores**2 / self._pair_variances[k])[first, second]
            order = np.argsort(-evidence)
            for i in order[np.sort(np.unique(pair[order], return_index=True)[1])[:_SHORTLIST]]:
                yield evidence[i], k, (self._factors[first[i]], self._factors[second[i]])

    def _scan_growth(self, residual: Array, curvature: Array) -> Iterator[tuple[float, int, Term]]:
        """Yield the best further factor for each product found so far."""
        terms = list(dict.fromkeys(t for _, t in self._found if 1 < len(t) < MAX_FACTORS))
        values = evaluate(terms, self._matrix)
        values -= values.mean(axis=0)
        for k, multiplier in enumerate(self._multipliers.T):
            scores = (values * (residual * multiplier)[:, None]).T @ self._values
            variances = (values**2 * (curvature * multiplier**2)[:, None]).T @ self._squares
            for term, evidence in zip(terms, scores**2 / (variances + 1), strict=True):
                evidence[np.isin(self._column, [factor[0] for factor in term])] = 0
                yield evidence.max(), k, (*term, self._factors[evidence.argmax()])

    def _scan_steps(self, residual: Array, curvature: Array) -> Iterator[tuple[float, int, Term]]:
        """Yield each continuous column's likeliest step, for each coefficient."""
        for k, multiplier in enumerate(self._multipliers.T):
            scores = np.abs((residual * multiplier) @ self._values)
            spread = np.sqrt((curvature * multiplier**2) @ self._squares + 1)
            for column in self._fine:
                i = np.argmax(scores * (self._column == column))
                if scores[i] > 0.5 * spread[i]:  # the curves have taken most of a step's spread
                    yield scores[i], k, (self._factors[i],)

    def _variants(self, k: int, term: Term) -> Iterator[Candidate]:
        """Yield a product in each of its corners, with its single steps, and in the intercept."""
        for corner in product(*({factor: 0, _reverse(factor): 0} for factor in term)):
            yield k, tuple(sorted(corner))
        if k:
            yield 0, tuple(sorted(term))
        for factor in term:
            if factor[0] in self._fine and factor[3:] == (0, 1):
                yield k, (factor,)

    def _select(self, candidates: list[Candidate], ridge: Ridge) -> list[Candidate]:
        """Forward selection by score tests, each given the model and the terms already chosen."""
        if not candidates:
            return []
        scores, information = self._test(candidates, ridge)
        chosen = []
        for _ in range(_MAX_FOUND):
            evidence = scores**2 / (np.diag(information) + 1)
            margin = evidence - [self._threshold(term) for _, term in candidates]
            if margin[best := int(margin.argmax())] <= 0:
                break
            chosen.append(candidates[best])
            link = information[best] / (information[best, best] + 1e-6)
            scores, information = (
                scores - link * scores[best],
                information - np.outer(link, information[best]),
            )
        return chosen

    def _test(self, candidates: list[Candidate], ridge: Ridge) -> tuple[Array, Array]:
        """The candidates' scores and information, less what the model can already express."""
        values = evaluate([term for _, term in candidates], self._matrix)
        values -= values.mean(axis=0)
        values *= self._multipliers[:, [k for k, _ in candidates]]
        design, curvature = ridge.design[self._rows], ridge.curvature[self._rows]
        cross = design.T @ (values * curvature.astype(np.float32)[:, None])
        covariance = ridge.covariance * len(ridge.design) / len(design)
        residual = ridge.residual[self._rows].astype(np.float32)
        unspent = (
            residual @ design - (ridge.residual.astype(np.float32) @ ridge.design) / self._rows.step
        )
        scores = residual @ values - cross.T @ (covariance @ unspent)
        return scores, gram(values, curvature) - cross.T @ covariance @ cross

    def _threshold(self, term: Term) -> float:
        """Twice the log of the number of tries that a term of this kind is the best of."""
        n_columns = len(np.unique(self._column))
        stepped = sum(factor[0] in self._fine and factor[3:] == (0, 1) for factor in term)
        tries = n_columns ** min(len(term), 2) / 2 * 3 ** (len(term) - 1) * 4**stepped
        return _THRESHOLD * 2 * np.log(max(tries, 100))


def _steps(column: int, values: Array, count: int) -> list[Factor]:
    """Steps at evenly spaced quantiles, each rising between two neighbouring values."""
    levels = np.unique(values)
    cuts = np.quantile(values, (np.arange(count) + 0.5) / count, method="lower")
    below = np.unique(np.searchsorted(levels, cuts).clip(max=len(levels) - 2))
    return [ramp(column, levels[i], max(levels[i + 1], levels[i] + 0.05)) for i in below]


def _reverse(factor: Factor) -> Factor:
    """One minus a step. A linear factor is its own reverse, up to its sign."""
    column, scale, shift, low, high = factor
    return (column, -scale, 1 - shift, low, high) if (low, high) == (0, 1) else factor
