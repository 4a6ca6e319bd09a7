"""Tables 1 and 2: seven methods, our default INNER and the truth, in 15 simulated settings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from riskbook.cohorts.simulation import correct_model, misspecified_model
from riskbook.cohorts.stand_in import InnerStandIn
from riskbook.evaluate.metrics import auc
from riskbook.networks.dense import DenseClassifier
from riskbook.networks.inner import InnerClassifier
from riskbook.networks.recipe import Recipe
from riskbook.papers.inner.classical import CLASSICAL, Problem
from riskbook.papers.inner.selection import select
from riskbook.resampling import runner
from riskbook.resampling.seeds import derive
from riskbook.resampling.splits import holdout


@dataclass(frozen=True)
class Setting:
    """One row of the tables."""

    n: int = 40_000
    p: int = 16
    snr: float = 3.2
    noise: int = 0


SETTINGS = {
    **{f"snr={snr}": Setting(snr=snr) for snr in (0.2, 0.8, 3.2)},
    **{f"noise={noise}": Setting(noise=noise) for noise in (8, 12, 16)},
    **{f"p={p}; n={n}": Setting(n, p) for p in (8, 16, 18) for n in (5000, 10_000, 20_000)},
}
GENERATORS = {"Table 1": correct_model, "Table 2": misspecified_model}
METHODS = (*CLASSICAL, "DNN", "INNER", "Default INNER", "Ceiling")
QUICK_METHODS = tuple(name for name in METHODS if name not in ("Random Forests", "BART", "SVM"))

_POINTS_KEPT = 500


@dataclass(frozen=True)
class Trial:
    """One method on one data set. The last three fields are the paper's unless reduced."""

    exhibit: str
    row: str
    method: str
    repetition: int = 0
    epochs: int = 60
    forest_share: float = 1.0
    row_share: float = 1.0

    @property
    def setting(self) -> Setting:
        """The row's setting, with its number of rows reduced by ``row_share``."""
        return replace(SETTINGS[self.row], n=round(SETTINGS[self.row].n * self.row_share))


def network(method: str, exhibit: str, epochs: int = 60, seed: int = 0) -> Any:
    """Return the "DNN" or "INNER" of section 4.1 (Table 1) or 4.2 (Table 2), or "Default INNER".

    Examples
    --------
    >>> network("INNER", "Table 1").recipe.slope_hidden
    (100, 90)
    """
    if method == "Default INNER":
        return InnerClassifier("x", random_state=seed)
    adam = partial(Recipe, optimizer="adam", epochs=epochs, raw_inputs=True)
    hidden, recipe = {
        ("DNN", "Table 1"): ((160, 120, 160), adam(learning_rate=7e-4, dropout=(0.1, 0, 0.3))),
        ("DNN", "Table 2"): ((100, 100, 160), adam(learning_rate=4.6e-4, dropout=(0, 0, 0.3))),
        ("INNER", "Table 1"): (
            (200, 10),
            adam(
                learning_rate=1.4e-3, dropout=(0.5, 0.3), slope_hidden=(100, 90), slope_dropout=()
            ),
        ),
        ("INNER", "Table 2"): ((200, 10), adam(learning_rate=4e-3, slope_hidden=(180, 90))),
    }[method, exhibit]
    if method == "DNN":
        return DenseClassifier(hidden, recipe=recipe, random_state=seed)
    return InnerClassifier("x", baseline=0, hidden=hidden, recipe=recipe, random_state=seed)


def simulate(trial: Trial, seed: int = 0) -> dict[str, Any]:
    """Draw a data set, fit to 80% of it, and score the rest. All methods get the same data.

    Returns
    -------
    dict
        ``value``, the test AUC. Where INNER is both the model and the truth, also ``error_a`` and
        ``error_b`` (root mean square errors over the true SD), and in the first repetition some
        ``points`` of true and fitted tendencies.
    """
    seed = derive(seed, trial.exhibit, trial.row, trial.repetition)
    data = GENERATORS[trial.exhibit](**vars(trial.setting), seed=seed)
    train, test = holdout(data.y, 0.2, derive(seed, "split"))
    X, y, seed = data.X, data.y.to_numpy(), derive(seed, trial.method)
    if trial.method == "Ceiling":
        return {"value": auc(y[test], data.risk()[test])}
    if trial.method in CLASSICAL:
        rows, misspecified = X.to_numpy(), trial.exhibit == "Table 2"
        problem = Problem(rows[train], y[train], rows[test], misspecified, seed, trial.forest_share)
        return {"value": auc(y[test], CLASSICAL[trial.method](problem))}

    model = network(trial.method, trial.exhibit, trial.epochs, seed).fit(X.iloc[train], y[train])
    result: dict[str, Any] = {"value": auc(y[test], model.log_odds(X.iloc[test]))}
    if isinstance(model, InnerClassifier) and isinstance(data, InnerStandIn):
        true, fitted = data.tendencies().iloc[test], model.tendencies(X.iloc[test])
        errors = ((fitted - true) ** 2).mean() ** 0.5 / true.std(ddof=0)
        result |= {"error_a": errors["log_bot"], "error_b": errors["log_pot"]}
        if trial.repetition == 0:
            result["points"] = true.join(fitted.add_suffix("_fitted")).head(_POINTS_KEPT)
    return result


def plan(
    rows: Sequence[str],
    repetitions: int,
    quick_rows: Sequence[str] = (),
    quick_repetitions: int = 0,
    **reductions: Any,
) -> list[Trial]:
    """List the trials of both tables: all methods in ``rows``, quick ones in ``quick_rows``.

    Rows are keys of `SETTINGS`, or ``["all"]``. ``reductions`` are fields of :class:`Trial`.

    Examples
    --------
    >>> len(plan(["all"], 500))
    135000
    """
    if min(repetitions, len(rows)) < 1:
        raise ValueError("The simulations need at least one row and one repetition.")
    cells = [
        *product(GENERATORS, select(rows, SETTINGS), METHODS, range(repetitions)),
        *product(GENERATORS, select(quick_rows, SETTINGS), QUICK_METHODS, range(quick_repetitions)),
    ]
    return [Trial(*cell, **reductions) for cell in dict.fromkeys(cells)]


def run(trials: Iterable[Trial], seed: int = 0) -> pd.DataFrame:
    """Run the trials: a row for each, with ``exhibit``, ``row``, ``column`` and its results."""
    trials = list(trials)
    results = runner.run([partial(simulate, trial, seed) for trial in trials], label="simulations")
    return pd.DataFrame(
        {"exhibit": t.exhibit, "row": t.row, "column": t.method, "repetition": t.repetition}
        | result
        for t, result in zip(trials, results, strict=True)
    )


def leads(runs: pd.DataFrame, exhibit: str) -> pd.DataFrame:
    """Return INNER's lead in AUC over the ``DNN`` and over the best ``classical`` method.

    There is a row for each repetition, averaged over the settings in which every method ran.
    """
    aucs = runs[runs["exhibit"] == exhibit].pivot(
        index=["row", "repetition"], columns="column", values="value"
    )
    aucs = aucs.dropna()
    rivals = pd.DataFrame({"DNN": aucs["DNN"], "classical": aucs[list(CLASSICAL)].max(axis=1)})
    return rivals.rsub(aucs["INNER"], axis=0).groupby("repetition").mean()
