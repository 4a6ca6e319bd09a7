"""The direct path of a default fit: the part of each coefficient that needs no hidden layer.

It is linear in every column, with a smooth curve for each continuous one, and with the steps and
products for which :mod:`riskbook.networks.search` finds clear evidence. It is solved exactly.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import ndtr

from riskbook.networks.network import Array, Network, Term, Terms
from riskbook.networks.ridge import MAIN, Ridge
from riskbook.networks.sample import Sample
from riskbook.networks.search import Search, evaluate, ramp

_LINEAR, _CURVE, _FOUND = range(3)
_KNOTS = ndtr(np.r_[-np.inf, np.linspace(-2.4, 2.4, 7), np.inf])
_STARTS = {_LINEAR: 0.05, _CURVE: 0.03, _FOUND: 0.3}  # prior variances, before the data speak
_SLOPE_START = 0.03  # a slope's, as a share of the intercept's
_MAX_STUDIED = 48  # columns that may get a curve, a varying slope or an interaction
_MAX_CURVES = 20
_SEARCH_ROUNDS = 4


@dataclass(frozen=True)
class _Piece:
    """Centred columns of the design for one coefficient: the terms, or a curve's mix of them."""

    coefficient: int
    terms: Sequence[Term]
    mix: Array | None
    centre: Array


def fit_direct(sample: Sample, penalty: float) -> tuple[Network, Ridge]:
    """Return the fitted path, and the regression behind it.

    With no penalty, it is the ordinary model with every column-by-exposure product.
    """
    path = _Path(sample, penalty)
    covariates, slopes = sample.covariates, range(1, 1 + len(sample.exposures))
    path.add_linear(covariates, [0])
    if not penalty:
        path.add_linear(covariates, slopes)
        path.ridge.fit(tolerance=1e-11)
        return path.network(), path.ridge

    path.ridge.fit(tolerance=5.0, rounds=2)
    path.ridge.sample = replace(sample, weight=sample.weight / path.ridge.design_effect())
    studied = path.most_promising(covariates)
    path.add_linear(studied, slopes)
    path.add_curves(studied)
    path.ridge.fit(tolerance=5.0)
    search, thresholds = Search(sample, studied), []
    for _ in range(_SEARCH_ROUNDS):
        if not (found := search.next_terms(path.ridge)):
            break
        path.add_found(found)
        path.ridge.fit(tolerance=20.0, rounds=3)
        thresholds += [search.threshold(term) for _, term in found]
    path.ridge.doubt(thresholds)
    path.ridge.fit(tolerance=0.05, rounds=0)
    return path.network(), path.ridge


class _Path:
    """The design as it grows, with what is needed to read its coefficients as a network."""

    def __init__(self, sample: Sample, penalty: float) -> None:
        self.sample, self.multipliers = sample, sample.multipliers
        self.pieces: list[_Piece] = []
        self.ridge = Ridge.of_means(sample, penalty)

    def add_linear(self, columns: Array, coefficients: Sequence[int]) -> None:
        terms: list[Term] = [((int(j), 1.0, 0.0, -np.inf, np.inf),) for j in columns]
        values, groups = self.sample.matrix[:, columns], np.arange(len(columns))
        self._add([(k, terms, None, values, groups) for k in coefficients], _LINEAR)

    def add_curves(self, columns: Array) -> None:
        """Add ramps between quantiles, with a prior that favours even changes of slope."""
        blocks = []
        for column in columns:
            knots = np.unique(np.quantile(self.sample.matrix[:, column], _KNOTS, method="nearest"))
            if len(knots) < 3:
                continue
            terms: list[Term] = [(ramp(column, *ends),) for ends in pairwise(knots)]
            # A curve's rises are a random walk. Its leading components say nearly all of it.
            walk = np.tril(np.ones((len(terms), len(terms) - 1)), -1)
            axes, sizes, _ = np.linalg.svd(walk - walk.mean(axis=0), full_matrices=False)
            mix = np.column_stack([np.ones(len(terms)), axes * sizes]) / len(terms) ** 0.5
            values = evaluate(terms, self.sample.matrix)
            values = (mix.T.astype(values.dtype) @ values.T).T
            for k in range(self.multipliers.shape[1]):
                used = slice(4 if k else None)
                blocks.append((k, terms, mix[:, used], values[:, used], np.zeros(len(mix.T[used]))))
        self._add(blocks[: _MAX_CURVES * self.multipliers.shape[1]], _CURVE)

    def add_found(self, found: list[tuple[int, Term]]) -> None:
        values = evaluate([term for _, term in found], self.sample.matrix)
        blocks = [
            (k, [term], None, values[:, [i]], np.zeros(1)) for i, (k, term) in enumerate(found)
        ]
        self._add(blocks, _FOUND)

    def most_promising(self, columns: Array) -> Array:
        """Rank columns by the evidence for a linear effect, a bend or a varying slope."""
        ridge, k = self.ridge, self.multipliers.shape[1]
        evidence = ridge.beta[k:] ** 2 / np.diag(ridge.covariance)[k:]
        for i, column in enumerate(columns):
            z = self.sample.matrix[:, column] - self.sample.matrix[:, column].mean()
            for values in (np.abs(z), *(z * self.multipliers.T[1:])):
                values = values - values.mean()
                evidence[i] += (ridge.residual @ values) ** 2 / (ridge.curvature @ values**2 + 1)
        return columns[np.argsort(-evidence, kind="stable")[:_MAX_STUDIED]]

    def network(self) -> Network:
        k = self.multipliers.shape[1]
        constant, linear = self.ridge.beta[:k].copy(), np.zeros((self.sample.matrix.shape[1], k))
        weights: dict[Term, Array] = {}
        ends = k + np.cumsum([len(piece.centre) for piece in self.pieces], dtype=int)
        for piece, end in zip(self.pieces, ends, strict=True):
            beta = self.ridge.beta[end - len(piece.centre) : end]
            constant[piece.coefficient] -= piece.centre @ beta
            mixed = beta if piece.mix is None else piece.mix @ beta
            for term, weight in zip(piece.terms, mixed, strict=True):
                row = linear[term[0][0]] if np.isinf(term[0][-1]) else None
                row = weights.setdefault(term, np.zeros(k)) if row is None else row
                row[piece.coefficient] += weight
        table = np.array(list(weights.values())).reshape(-1, k)
        return Network(self.sample.exposures, constant, linear, Terms.of(list(weights)), table)

    def _add(
        self, blocks: Sequence[tuple[int, Sequence[Term], Array | None, Array, Array]], kind: int
    ) -> None:
        columns, groups, kinds, n_groups = [], [], [], 0
        for k, terms, mix, values, group in blocks:
            centre = values.mean(axis=0, dtype=np.float64).astype(values.dtype)
            self.pieces.append(_Piece(k, terms, mix, centre))
            columns.append((values - centre) * self.multipliers[:, [k]] if k else values - centre)
            groups.append(n_groups + group.astype(int))
            kinds.append(np.full(len(group), MAIN + kind + len(_STARTS) * k))
            n_groups += len(group)
        if columns:
            all_kinds = np.concatenate(kinds)
            start = np.where(all_kinds > len(_STARTS), _SLOPE_START, 1.0) * _STARTS[kind]
            self.ridge.extend(columns, np.concatenate(groups), all_kinds, start)
