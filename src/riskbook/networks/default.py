"""The default fit, which tunes itself.

1. The direct path is solved exactly (:mod:`riskbook.networks.direct`).
2. Towers are trained on what it leaves, each time without a different fifth of the patients.
3. Those patients decide how long to train, and how much of the towers to keep: none, where they
   show no gain.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from riskbook.networks.direct import fit_direct
from riskbook.networks.fitting import Fit, fit_recipe
from riskbook.networks.network import Array, Branch, Network, Tower, average
from riskbook.networks.recipe import Recipe
from riskbook.networks.ridge import Ridge
from riskbook.networks.sample import Sample
from riskbook.resampling.seeds import derive
from riskbook.resampling.splits import folds

ACTIVATION = "silu"
MIN_PATIENTS = 500
_FOLDS, _MEMBERS = 5, 3
_BATCH, _RATE, _DECAY = 256, 0.01, 0.125
_EPOCHS = 14, 50  # a first try, and a longer one if the first gains much
_STEPS_AN_EPOCH = 30, 500
_WORTH_KEEPING, _WORTH_LONGER = 1.0, 15.0  # gains in held-out log likelihood


@dataclass(frozen=True)
class _Member:
    """One trained change to the direct path, and what it does to its held-out rows."""

    towers: Network
    gate: float
    history: pd.DataFrame
    held: Sample
    changes: Array  # of each coefficient


def fit_default(sample: Sample, towers: Sequence[Tower], penalty: float, seed: int) -> Fit:
    """Fit the direct path, and add as much of the towers as held-out patients support."""
    sample = replace(sample, weight=sample.weight * sample.weight.sum() / (sample.weight**2).sum())
    direct, ridge = fit_direct(sample, penalty)
    if not towers or len(np.unique(sample.patient)) < MIN_PATIENTS:
        return Fit(direct, pd.DataFrame())
    splits = folds(sample.y, _FOLDS, derive(seed, "folds"), sample.patient)
    sample, left_out = ridge.sample, ridge.left_out()
    del ridge  # its design matrix is the largest thing in memory
    rest = replace(sample, offset=left_out)

    def member(i: int, rung: int) -> _Member:
        train, held = splits[i]
        recipe = _recipe(len(train), rung, penalty)
        base = (left_out - sample.offset)[train]
        return _train(rest[train], base, rest[held], direct, towers, recipe, derive(seed, i, rung))

    pilot, rung = member(0, 0), 0
    gain = _blend([pilot])[1]
    if gain > _WORTH_LONGER and _blend([longer := member(0, 1)])[1] > gain:
        pilot, rung = longer, 1
    if gain < _WORTH_KEEPING:
        return Fit(direct, pilot.history)

    members = [pilot, *(member(i, rung) for i in range(1, _MEMBERS))]
    shares = _blend(members)[0]
    gate = np.mean([member.gate for member in members])
    network = direct.scaled(1 + shares * gate)
    network += average([member.towers for member in members]).scaled(shares)
    return Fit(_recentred(network, sample), pilot.history)


def _recipe(n_rows: int, rung: int, penalty: float) -> Recipe:
    steps = -(-n_rows // _BATCH)
    return Recipe(
        optimizer="adam",
        learning_rate=_RATE,
        optimizer_options={"weight_decay": penalty * _DECAY * _decay_factor(n_rows)},
        anneal=True,
        batch_size=_BATCH,
        epochs=max(2, round(_EPOCHS[rung] * np.clip(steps, *_STEPS_AN_EPOCH) / steps)),
    )


def _decay_factor(n_rows: int) -> float:
    """More rows need less decay. Rounded to a power of two, so that fits share compiled steps."""
    return float(2.0 ** min(0, np.round(np.log2(20_000 / n_rows) / 2)))


def _train(
    train: Sample,
    base: Array,
    held: Sample,
    direct: Network,
    towers: Sequence[Tower],
    recipe: Recipe,
    seed: int,
) -> _Member:
    """Train towers beside a gate, through which they can turn the direct path down."""
    n_inputs, centre = train.matrix.shape[1], base.mean()
    gate = Tower(
        "gate", 0, (Branch("direct", (n_inputs,), ()),), weights=(np.zeros((1, 1)), np.zeros(1))
    )
    wider = np.column_stack([train.matrix, (base - centre).astype(np.float32)])
    fit = fit_recipe(replace(train, matrix=wider), [*towers, gate], recipe, seed)
    *trained, gate = fit.network.towers
    gain, bias = (weight.item() for weight in gate.weights)
    network = Network.of_towers(trained, n_inputs, train.exposures).shifted(bias - gain * centre)
    changes = network.coefficients(held.matrix) + gain * direct.coefficients(held.matrix)
    return _Member(network, gain, fit.history, held, changes - changes.mean(axis=0))


def _blend(members: Sequence[_Member]) -> tuple[Array, float]:
    """Return the share of each coefficient's change to keep, and the held-out gain."""
    y, weight, offset = (
        np.concatenate([getattr(member.held, name) for member in members])
        for name in ("y", "weight", "offset")
    )
    multipliers = np.vstack([member.held.multipliers for member in members])
    changes = np.vstack([member.changes for member in members]) * multipliers
    design, k, family = np.hstack([changes, multipliers]), changes.shape[1], members[0].held.family
    mean = family.mean(offset)
    weight = weight / family.dispersion(y, mean, weight)

    def loss(shares: Array) -> tuple[float, Array]:
        predictor = offset + design @ shares
        slope = (weight * (family.mean(predictor) - y)) @ design
        return weight @ family.losses(y, predictor), slope

    without, best = (
        minimize(loss, np.zeros(2 * k), jac=True, bounds=[(0, top)] * k + [(None, None)] * k)
        for top in (0, 1.5)
    )
    shares = best.x[:k]
    # A share is shrunk by its own uncertainty, and is nothing within one standard error of zero.
    evidence = shares**2 * ((weight * family.variance(mean)) @ changes**2)
    kept = shares * np.clip(1 - 1 / (evidence + 1e-12), 0, 1)
    return kept, float(without.fun - best.fun)


def _recentred(network: Network, sample: Sample) -> Network:
    """Refit the mean intercept and the mean slopes."""
    rest = replace(sample, offset=sample.offset + network.predictor(sample.matrix))
    ridge = Ridge.of_means(rest, penalty=1.0)
    ridge.fit(tolerance=1e-3, rounds=0)
    return network.shifted(ridge.beta)
