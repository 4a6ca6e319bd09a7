"""Fitting a network by a fixed recipe."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from riskbook.networks.network import Network, Tower
from riskbook.networks.recipe import Recipe
from riskbook.networks.sample import Sample
from riskbook.resampling.seeds import derive
from riskbook.resampling.splits import holdout


@dataclass(frozen=True)
class Fit:
    """A fitted network, its losses by epoch, and the network at the recipe's snapshots."""

    network: Network
    history: pd.DataFrame
    stages: dict[int, Network] = field(default_factory=dict)


def fit_recipe(
    sample: Sample, towers: Sequence[Tower], recipe: Recipe, seed: int, held: Sample | None = None
) -> Fit:
    """Train the towers once, exactly as the recipe says. ``held`` are the validation rows."""
    from riskbook.networks.assembly import Assembly
    from riskbook.networks.backend import keras
    from riskbook.networks.compiled import OPTIMIZER_NAME
    from riskbook.networks.training import train

    if recipe.stopping and held is None:
        split = holdout(sample.y, recipe.validation_fraction, derive(seed, "held"), sample.patient)
        sample, held = sample[split[0]], sample[split[1]]
    n_inputs, has_offset = sample.matrix.shape[1], sample.offset.any()

    def inputs(rows: Sample) -> np.ndarray:
        return np.column_stack([rows.matrix, rows.offset]) if has_offset else rows.matrix

    start = Network.of_towers(towers, n_inputs + has_offset, sample.exposures)
    assembly = Assembly(start, sample.family, recipe, seed, n_inputs if has_offset else None)
    rate = {} if recipe.learning_rate is None else {"learning_rate": recipe.learning_rate}
    config = {"name": OPTIMIZER_NAME, **rate, **recipe.optimizer_options}
    optimizer = keras.optimizers.get({"class_name": recipe.optimizer, "config": config})
    training = train(
        assembly.model,
        optimizer,
        inputs(sample),
        sample.y,
        epochs=recipe.epochs,
        batch_size=recipe.batch_size,
        loss=sample.family.loss,
        sample_weight=sample.weight,
        validation_data=None if held is None else (inputs(held), held.y, held.weight),
        stopping=recipe.stopping,
        anneal=recipe.anneal,
        snapshots=recipe.snapshots,
        seed=derive(seed, "batches"),
    )

    def read() -> Network:
        return replace(assembly.trained(), linear=start.linear[:n_inputs])

    network, stages = read(), {}
    for epoch, weights in training.snapshots.items():
        assembly.model.set_weights(weights)
        stages[epoch] = read()
    return Fit(network, training.history, stages)
