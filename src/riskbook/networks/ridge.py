r"""A penalised generalised linear model whose penalties are estimated from the data.

Coefficients come in groups, and those of group :math:`g` have the prior :math:`N(0, \tau_g)`.
Newton's method finds the coefficients. Between its steps, each variance moves towards the greatest
marginal likelihood,

.. math:: \tau_g = \frac{\lVert\beta_g\rVert^2 + \nu s^2}{d_g + \nu},

where :math:`d_g` is the group's effective number of parameters, and :math:`s^2` the variance
typical of its kind. A kind of effect that the data do not support is shrunk to nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from riskbook.networks.network import Array
from riskbook.networks.sample import Sample

FREE = 0  # the kind of a coefficient that is hardly shrunk: the intercept and the mean slopes
MAIN = 1  # the kind of a column's plain effect, the only other kind that is expected to exist
_FREE_VARIANCE = 100.0
_VARIANCES = 1e-8, 9.0
_POOLING = 8.0  # nu
_SCEPTICISM = 0.3  # parameters' worth of evidence that a kind of effect is absent
_BLOCK_ROWS = 4096
_SPARE = 400
_MAX_STEPS = 50


@dataclass
class Ridge:
    """A design matrix with its priors, and the fit so far.

    Attributes
    ----------
    design : ndarray of shape (n, m)
    group, kind : ndarray of shape (m,)
        Each column's group, and that group's kind.
    variance, beta : ndarray of shape (m,)
        Each coefficient's prior variance and its estimate.
    penalty : float
        Multiplies every prior precision. With 0 the fit is maximum likelihood.
    """

    sample: Sample
    design: Array
    group: Array
    kind: Array
    variance: Array
    beta: Array
    penalty: float

    @classmethod
    def of_means(cls, sample: Sample, penalty: float) -> Ridge:
        """Return the unfitted model with one intercept, and one slope for each exposure."""
        k = 1 + len(sample.exposures)
        priors = np.arange(k), np.full(k, FREE), np.ones(k)
        return cls(sample, sample.multipliers, *priors, np.zeros(k), penalty)

    def fit(self, tolerance: float, rounds: int = 6) -> None:
        """Step until the log likelihood gains less than ``tolerance``.

        Each of the first steps updates the variances ``rounds`` times.
        """
        self._update()
        for step in range(_MAX_STEPS):
            self.information = gram(self.design, self.curvature)
            score = self.residual.astype(self.design.dtype) @ self.design
            target = score + self.information @ self.beta
            for _ in range(rounds if self.penalty and step < 4 else 0):
                self.variance = self._next_variances(target)
            self.covariance = self._covariance()
            move = self.covariance @ (score - self._precision * self.beta)
            if self._step(move) < tolerance:
                return

    def extend(self, columns: Sequence[Array], group: Array, kind: Array, variance: Array) -> None:
        """Add blocks of columns, whose coefficients start at zero."""
        used, needed = len(self.beta), len(self.beta) + len(group)
        room = self.design.base
        if room is None or room.shape[1] < needed:  # spare columns cost nothing until written
            room = np.empty((len(self.design), needed + _SPARE), self.design.dtype, order="F")
            room[:, :used] = self.design
        np.concatenate(columns, axis=1, out=room[:, used:needed])
        self.design = room[:, :needed]
        self.group = np.r_[self.group, self.group.max() + 1 + group]
        self.kind, self.variance = np.r_[self.kind, kind], np.r_[self.variance, variance]
        self.beta = np.r_[self.beta, np.zeros(len(group))]

    def doubt(self, thresholds: Sequence[float]) -> None:
        """Shrink each of the last coefficients by the chance that it was picked by luck.

        That chance is even when the squared z-score is at the coefficient's threshold. The weakest
        goes first, so that of two near twins one is left.
        """
        waiting = dict(enumerate(thresholds, start=len(self.beta) - len(thresholds)))
        target = (self.information + np.diag(self._precision)) @ self.beta
        self.covariance = self._covariance()
        while waiting:
            last = np.array(list(waiting))
            spread = np.diag(self.covariance)[last]
            information = np.maximum(1 / spread - self._precision[last], 1e-6)
            evidence = ((self.covariance @ target)[last] / spread) ** 2 / information
            margin = evidence - list(waiting.values())
            i = margin.argmin()
            odds = min(np.exp(min(margin[i] / 2, 50)), evidence[i])
            self.variance[last[i]] = np.clip(odds / information[i], *_VARIANCES)
            self.covariance = self._covariance()
            del waiting[last[i]]

    @property
    def freedom(self) -> Array:
        """How much of a parameter each coefficient counts for, from 0 to 1."""
        return 1 - np.diag(self.covariance) * self._precision

    def left_out(self) -> Array:
        """Approximate each row's predictor as if its patient had not been fitted."""
        spread, pull = self._influence()
        leverage = np.bincount(self.sample.patient, spread * self.curvature)[self.sample.patient]
        return self.predictor - pull / (1 - np.minimum(leverage, 0.9))

    def design_effect(self) -> float:
        """Return how many rows hold one row's information, as a patient's rows are alike."""
        if not self.sample.has_repeats:
            return 1.0
        spread, pull = self._influence()
        return max(1.0, float(self.residual @ pull / (self.residual**2 @ spread + 1e-300)))

    def _influence(self) -> tuple[Array, Array]:
        """The variance of each row's predictor, and how far its patient's rows have pulled it."""
        covariance, patient = self.covariance.astype(self.design.dtype), self.sample.patient
        if repeats := self.sample.has_repeats:
            scores = np.empty((patient.max() + 1, len(self.beta)), self.design.dtype, order="F")
            for j, column in enumerate(self.design.T):
                scores[:, j] = np.bincount(patient, column * self.residual)
        spread, pull = np.empty((2, len(patient)))
        for start in range(0, len(patient), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            solved = covariance @ self.design[rows].T
            spread[rows] = np.einsum("ji,ij->i", solved, self.design[rows])
            if repeats:
                pull[rows] = np.einsum("ji,ij->i", solved, scores[patient[rows]])
        return spread, pull if repeats else spread * self.residual

    @property
    def _precision(self) -> Array:
        return self.penalty / np.where(self.kind == FREE, _FREE_VARIANCE, self.variance)

    def _covariance(self) -> Array:
        if not self.penalty:  # the levels of a category are collinear
            return linalg.pinvh(self.information, rtol=1e-11)
        return linalg.inv(self.information + np.diag(self._precision), assume_a="pos")

    def _next_variances(self, target: Array) -> Array:
        self.covariance = self._covariance()
        _, first, group = np.unique(self.group, return_index=True, return_inverse=True)
        squares = np.bincount(group, (self.covariance @ target) ** 2)
        freedom = np.bincount(group, self.freedom.clip(1e-12))
        kind = self.kind[first]
        counted = freedom / (freedom + _POOLING)
        support = np.bincount(kind, counted)[kind] + _SCEPTICISM / _POOLING * (kind != MAIN)
        typical = np.bincount(kind, squares / (freedom + _POOLING))[kind] / support
        return ((squares + _POOLING * typical) / (freedom + _POOLING)).clip(*_VARIANCES)[group]

    def _step(self, move: Array) -> float:
        """Take as much of the move as helps, and return the gain."""
        sample, change = self.sample, self.design @ move.astype(self.design.dtype)

        def loss(share: float) -> float:
            losses = sample.family.losses(sample.y, self.predictor + share * change)
            prior = self._precision @ (self.beta + share * move) ** 2 / 2
            return float(sample.weight @ losses / self.dispersion + prior)

        before = loss(0)
        for share in 0.5 ** np.arange(30):
            if (gain := before - loss(share)) >= 0:
                self.beta = self.beta + share * move
                self._update()
                return gain
        return 0.0

    def _update(self) -> None:
        sample = self.sample
        self.predictor = sample.offset + self.design @ self.beta.astype(self.design.dtype)
        mean = sample.family.mean(self.predictor)
        variance, error = sample.family.variance(mean), sample.y - mean
        self.dispersion = (
            sample.family.dispersion(sample.y, mean, sample.weight) if self.penalty else 1.0
        )
        self.residual = sample.weight * error / self.dispersion
        self.curvature = sample.weight * variance / self.dispersion


def gram(design: Array, weight: Array) -> Array:
    """Return ``design' diag(weight) design``, summed in double precision."""
    root, total = np.sqrt(weight).astype(design.dtype), np.zeros((design.shape[1],) * 2)
    for start in range(0, len(design), _BLOCK_ROWS):
        block = design[start : start + _BLOCK_ROWS] * root[start : start + _BLOCK_ROWS, None]
        total += block.T @ block
    return total
