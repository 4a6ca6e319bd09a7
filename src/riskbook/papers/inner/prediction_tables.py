"""Table 4 and Tables B1-B6: which fit fills which cell. Tables that can share a fit do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from riskbook.evaluate.metrics import Floats, threshold_metrics
from riskbook.papers.inner.prediction import EPOCHS, Model, Predictions, Protocol, predict
from riskbook.papers.inner.selection import select
from riskbook.resampling import runner

METRICS = {
    "C-statistic": "auc",
    "Accuracy": "accuracy",
    "Sensitivity": "sensitivity",
    "Specificity": "specificity",
    "Balance Accuracy": "balanced_accuracy",
}
THRESHOLDS = {"0.50": 0.5, "0.23": 0.2309}

_SPLITS_AT_ONCE = 20  # bounds the predictions held in memory
_EPOCH_COUNTS = (150, EPOCHS, 250)
_GRID = list(product((32, 64, 128), (0.0075, 0.01, 0.0125)))
_STARTS = list(product(("Glorot uniform", "Glorot normal", "He uniform"), ("Zeros", "Ones")))
_OPTIMIZERS = ("Adagrad", "Adadelta", "Adam")

_NATURAL = {
    "INNER": Model("INNER", (250, 125)),
    "INNER 500-250-125": Model("INNER", (500, 250, 125)),
    "INNER 500-250-125-62": Model("INNER", (500, 250, 125, 62)),
    "DNN": Model("DNN", (500, 250)),
    "DNN 250-125-62": Model("DNN", (250, 125, 62)),
    "DNN 500-250-125": Model("DNN", (500, 250, 125)),
    "SGD logistic": Model("INNER", ()),
    **{kind: Model(kind) for kind in ("Converged logistic", "Pain alone")},
}
_BASE = replace(_NATURAL["INNER"], balanced=True)


def _grid_fit(batch: int, rate: float) -> str:
    return "INNER balanced" if (batch, rate) == (64, 0.01) else f"batch={batch}; LR={rate}"


def _start_fit(weights: str, bias: str) -> str:
    return "INNER balanced" if (weights, bias) == _STARTS[0] else f"{weights}; {bias}"


def _start(weights: str, bias: str) -> dict[str, str]:
    kernel = weights.lower().replace(" ", "_")
    return {"kernel_initializer": kernel, "bias_initializer": bias.lower()}


FITS = {
    **_NATURAL,
    **{f"{name} balanced": replace(model, balanced=True) for name, model in _NATURAL.items()},
    **{kind: Model(kind) for kind in ("Encoded logistic", "Default INNER", "Ceiling")},
    # The paper gives no learning rate for these, so each has Keras's own.
    **{
        name: replace(_BASE, changes={"optimizer": name.lower(), "learning_rate": None})
        for name in _OPTIMIZERS
    },
    **{_start_fit(*start): replace(_BASE, changes=_start(*start)) for start in _STARTS[1:]},
    **{
        _grid_fit(batch, rate): replace(
            _BASE, changes={"batch_size": batch, "learning_rate": rate}, scored_at=_EPOCH_COUNTS
        )
        for batch, rate in _GRID
    },
}
"""Every fit of section 5.2 and appendix B, and our additions, by name."""


class Cell(NamedTuple):
    """A cell of a published table, and the result that fills it."""

    row: str
    column: str
    fit: str
    metric: str = "auc"
    threshold: str = "0.50"
    epochs: int = EPOCHS


def _five_metrics(columns: Mapping[str, str]) -> Iterator[Cell]:
    for (column, fit), (row, metric) in product(columns.items(), METRICS.items()):
        yield Cell(row, column, fit, metric)


def _both_samplings(columns: Mapping[str, str]) -> Iterator[Cell]:
    for (column, name), prevalence in product(columns.items(), ("0.23", "0.50")):
        fit = f"{name} balanced" if prevalence == "0.50" else name
        yield Cell(f"prevalence={prevalence}; C-statistic", column, fit)
        for threshold, (label, metric) in product(THRESHOLDS, list(METRICS.items())[1:]):
            row = f"prevalence={prevalence}; threshold={threshold}; {label}"
            yield Cell(row, column, fit, metric, threshold)


_COMPARED = {
    "Deep Neural Network": "DNN",
    "Logistic Regression": "SGD logistic",
    "INNER": "INNER",
    "Converged logistic": "Converged logistic",
    "Pain alone": "Pain alone",
}
LAYOUTS = {
    "Table 4": list(_five_metrics({name: f"{fit} balanced" for name, fit in _COMPARED.items()})),
    "Table B1": list(
        _five_metrics({"SGD (LR=0.01)": "INNER balanced"} | {name: name for name in _OPTIMIZERS})
    ),
    "Table B2": [
        Cell(f"batch={batch}; epochs={at}", f"LR={rate}", _grid_fit(batch, rate), epochs=at)
        for (batch, rate), at in product(_GRID, _EPOCH_COUNTS)
    ],
    "Table B3": [
        Cell(f"weights={weights}; bias={bias}", "C-statistic", _start_fit(weights, bias))
        for weights, bias in _STARTS
    ],
    "Table B4": list(_both_samplings(_COMPARED)),
    "Table B5": list(
        _both_samplings(
            {
                "Three Layers 250 Neurons": "INNER",
                "Four Layers 500 Neurons": "INNER 500-250-125",
                "Five Layers 500 Neurons": "INNER 500-250-125-62",
            }
        )
    ),
    "Table B6": list(
        _both_samplings(
            {
                "Two Layers 500 Neurons": "DNN",
                "Three Layer 250 Neurons": "DNN 250-125-62",
                "Three Layer 500 Neurons": "DNN 500-250-125",
            }
        )
    ),
}


REGRESSIONS = ("SGD logistic", "Converged logistic")
CONTENDERS = ("INNER", "Default INNER", "Encoded logistic", "Converged logistic", "Ceiling")
"""The fits that are compared at each planted strength."""


def comparison(natural_dnn: bool = True) -> list[str]:
    """Name the fits behind Tables 4 and B4, and INNER's further rivals."""
    tabled = [cell.fit for cell in LAYOUTS["Table B4"] if natural_dnn or cell.fit != "DNN"]
    return list(dict.fromkeys([*tabled, *CONTENDERS]))


def with_references(fits: Sequence[str]) -> list[str]:
    """Add to some variants the published fits that they are compared with."""
    return list(dict.fromkeys(["DNN balanced", "INNER", "INNER balanced", *select(fits, FITS)]))


def plan(fits: Sequence[str], members: int) -> dict[str, int]:
    """Return how many times each of the named `FITS`, or ``["all"]``, is trained on one split."""
    return {name: members if FITS[name].balanced else 1 for name in select(fits, FITS)}


@dataclass(frozen=True)
class Results:
    """What :func:`run` found.

    Attributes
    ----------
    metrics : DataFrame
        Indexed by fit, epochs, threshold and split, with a column for each metric.
    y, risks : Series and dict
        The first split's test outcomes, and each fit's risks for them.
    histories : dict
        The first split's losses by epoch, for the INNERs trained at natural prevalence.
    """

    metrics: pd.DataFrame
    y: pd.Series
    risks: dict[str, Floats]
    histories: dict[str, pd.DataFrame]

    def aucs(self) -> pd.DataFrame:
        """Return the test AUCs, with a row for each split and a column for each fit."""
        at = self.metrics["auc"].xs((EPOCHS, "0.50"), level=("epochs", "threshold"))
        return at.unstack("fit")[list(self.risks)]

    def cells(self, exhibit: str) -> pd.DataFrame:
        """Return the cells of a table that were run: ``row``, ``column``, ``split``, ``value``."""
        layout = pd.DataFrame(LAYOUTS[exhibit])
        values = self.metrics.rename_axis(columns="metric").stack().rename("value").reset_index()
        return layout.merge(values)[["row", "column", "split", "value"]]


def run(fits: Sequence[str], protocol: Protocol, splits: int = 100, members: int = 5) -> Results:
    """Score the named fits on the same splits. A balanced one averages its members' risks."""
    if min(splits, members, len(fits)) < 1:
        raise ValueError("The experiment needs at least one fit, one split and one member.")
    sizes, y = plan(fits, members), protocol.cohort().y
    metrics, risks, histories = {}, {}, {}
    for split, ensembles in _ensembles(sizes, protocol, splits):
        outcomes = y.iloc[protocol.split(y, split)[1]]
        for name, ensemble in ensembles.items():
            for at in FITS[name].scored_at:
                risk = expit(np.array([each.log_odds[at] for each in ensemble], float)).mean(axis=0)
                for label, threshold in THRESHOLDS.items():
                    metrics[name, at, label, split] = threshold_metrics(outcomes, risk, threshold)
                if (split, at) == (0, EPOCHS):
                    risks[name] = risk
            if ensemble[0].history is not None:
                histories[name] = ensemble[0].history
    table = pd.DataFrame(metrics).T.rename_axis(["fit", "epochs", "threshold", "split"])
    return Results(table, y.iloc[protocol.split(y, 0)[1]], risks, histories)


def _ensembles(
    sizes: Mapping[str, int], protocol: Protocol, splits: int
) -> Iterator[tuple[int, dict[str, list[Predictions]]]]:
    for first in range(0, splits, _SPLITS_AT_ONCE):
        batch = range(first, min(first + _SPLITS_AT_ONCE, splits))
        tasks = [
            partial(predict, FITS[name], protocol, split, member)
            for split, (name, size) in product(batch, sizes.items())
            for member in range(size)
        ]
        label = "fits" if len(batch) == splits else f"splits {first + 1}-{batch.stop}, fits"
        done = iter(runner.run(tasks, label=label))
        for split in batch:
            yield split, {name: list(islice(done, size)) for name, size in sizes.items()}
