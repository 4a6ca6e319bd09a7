"""Roughly how much processor time the INNER paper's experiments take.

The rates are CPU seconds on one core of an AMD EPYC. ``python -m benchmarks.cost`` checks them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from riskbook.papers.inner import prediction_tables, simulations, subgroup_analysis
from riskbook.papers.inner.classical import forest_size
from riskbook.papers.inner.prediction import BRANCHES, TEST_SIZE, Model, Protocol
from riskbook.papers.inner.trials import Trial

_PER_ROW, _PER_WEIGHT = 0.2e-6, 2.9e-11  # one row's gradient step, and each weight's part in it
_PER_FIT = 0.3
_DEFAULT_FIT = 0.5e-4  # a row of the cohort
_BALANCED_SHARE = 0.46
_INPUTS = 15


def _weights(*widths: int) -> int:
    return sum(before * after for before, after in pairwise(widths))


def _training(rows: float, epochs: int, weights: int, batch: int = 64) -> float:
    # Updating the weights costs about as much as twenty rows.
    return _PER_FIT + rows * epochs * (_PER_ROW + _PER_WEIGHT * weights * (batch + 20) / batch)


def trial_seconds(trial: Trial) -> float:
    """Estimate one method on one simulated data set."""
    rows = 0.8 * trial.setting.n
    if trial.method in ("DNN", "INNER"):
        return _training(rows, trial.epochs, 35_000)
    size, trees = rows / 4000, forest_size(trial.exhibit == "Table 2", trial.forest_share)
    return {
        "Decision Trees": 0.05 * size**1.15,
        "Random Forests": 0.0093 * trees * size**1.15,
        "BART": 0.3 + 0.9 * size,
        "SVM": 0.35 * size**2.25 if trial.exhibit == "Table 2" else 0.5 * size**2.9,
        "Default INNER": 1.0 + 0.9 * size,
    }.get(trial.method, 0.01 * size)


def fit_seconds(model: Model, protocol: Protocol) -> float:
    """Estimate one fit to one split of the cohort."""
    rows = protocol.n_patients * (1 - TEST_SIZE) * (_BALANCED_SHARE if model.balanced else 1)
    if model.kind == "INNER":
        weights = 2 * _weights(_INPUTS, *model.hidden, 1)
    elif model.kind == "DNN":
        weights = sum(_weights(len(columns), *model.hidden, 15) for columns in BRANCHES.values())
    else:
        return 0.1 + _DEFAULT_FIT * rows * (model.kind == "Default INNER")
    epochs = protocol.scaled(max(model.scored_at))
    return _training(rows, epochs, weights, model.changes.get("batch_size", 64))


def seconds(notebooks: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    """Estimate each experiment from the chapters' parameters, given by the stem of their file."""
    costs: dict[str, float] = {}
    counted: set[tuple[str, Protocol, int, int]] = set()

    def new_fits(fits: Sequence[str], protocol: Protocol, splits: int, members: int = 1) -> float:
        """Count each fit once, since the chapters share them through the cache."""
        wanted = {
            (name, protocol, split, member)
            for name, size in prediction_tables.plan(fits, members).items()
            for split in range(splits)
            for member in range(size)
        } - counted
        counted.update(wanted)
        return sum(fit_seconds(prediction_tables.FITS[name], protocol) for name, *_ in wanted)

    for values in notebooks.values():
        if "sim_rows" in values:
            settings = {name[4:]: value for name, value in values.items() if name[:4] == "sim_"}
            costs["INNER: simulations"] = sum(map(trial_seconds, simulations.plan(**settings)))
        if {"natural_dnn", "grid_fits", "subgroup_fits"}.isdisjoint(values):
            continue
        protocol = Protocol(values["n_patients"], values["n_epochs"], seed=values["seed"])
        if "natural_dnn" in values:
            fits, splits = prediction_tables.comparison(values["natural_dnn"]), values["n_splits"]
            costs["INNER: prediction"] = new_fits(
                fits, protocol, splits, values["n_members"]
            ) + sum(
                new_fits(prediction_tables.CONTENDERS, replace(protocol, nonlinearity=each), splits)
                for each in values["planted_strengths"]
            )
            quick = prediction_tables.REGRESSIONS, protocol, values["regression_splits"]
            costs["INNER: prediction"] += new_fits(*quick)
        if "grid_fits" in values:
            fits = prediction_tables.with_references(values["grid_fits"])
            effort = values["grid_splits"], values["grid_members"]
            costs["INNER: training choices"] = new_fits(fits, protocol, *effort)
        if "subgroup_fits" in values:
            both = [prediction_tables.FITS[name] for name in ("INNER", "Default INNER")]
            each = sum(fit_seconds(model, protocol) for model in both) / (1 - TEST_SIZE)
            cohorts = len(subgroup_analysis.COHORTS)
            costs["INNER: subgroups"] = each * cohorts * values["subgroup_fits"]
    return costs
