"""Tables 1 and 2: seven methods, our default INNER and the truth, in 15 simulated settings."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from riskbook.cohorts.stand_in import InnerStandIn
from riskbook.evaluate.metrics import auc
from riskbook.networks.dense import DenseClassifier
from riskbook.networks.inner import InnerClassifier
from riskbook.networks.recipe import Recipe
from riskbook.papers.inner import classical
from riskbook.papers.inner.classical import CLASSICAL
from riskbook.papers.inner.selection import select
from riskbook.papers.inner.trials import GENERATORS, SETTINGS, Trial
from riskbook.resampling import runner

NETWORKS = ("DNN", "INNER")
METHODS = (*CLASSICAL, *NETWORKS, "Default INNER", "Ceiling")
QUICK_METHODS = tuple(name for name in METHODS if name not in ("Random Forests", "BART", "SVM"))

_POINTS_KEPT = 500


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


def task(trial: Trial, seed: int = 0) -> Callable[[], dict[str, Any]]:
    """Return the task that draws a data set, fits to 80% of it and scores the rest.

    Its result holds ``value``, the test AUC. Where INNER is both the model and the truth, there are
    also ``error_a`` and ``error_b`` (root mean square errors over the true SD), and in the first
    repetition some ``points`` of true and fitted tendencies.
    """
    return partial(classical.score if trial.method in CLASSICAL else _score, trial, seed)


def _score(trial: Trial, seed: int) -> dict[str, Any]:
    data, (train, test), seed = trial.draw(seed)
    X, y = data.X, data.y.to_numpy()
    if trial.method == "Ceiling":
        return {"value": auc(y[test], data.risk()[test])}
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
    network_repetitions: int = 0,
    **reductions: Any,
) -> list[Trial]:
    """List the trials of both tables: all methods in ``rows``, quick ones in ``quick_rows``.

    Rows are keys of `SETTINGS`, or ``["all"]``. INNER and the DNN differ least and cost little, so
    in ``rows`` they go on to ``network_repetitions``. ``reductions`` are fields of :class:`Trial`.

    Examples
    --------
    >>> len(plan(["all"], 500))
    135000
    """
    if min(repetitions, len(rows)) < 1:
        raise ValueError("The simulations need at least one row and one repetition.")
    cells = [
        *product(GENERATORS, select(rows, SETTINGS), METHODS, range(repetitions)),
        *product(GENERATORS, select(rows, SETTINGS), NETWORKS, range(network_repetitions)),
        *product(GENERATORS, select(quick_rows, SETTINGS), QUICK_METHODS, range(quick_repetitions)),
    ]
    return [Trial(*cell, **reductions) for cell in dict.fromkeys(cells)]


def run(trials: Iterable[Trial], seed: int = 0) -> pd.DataFrame:
    """Run the trials: a row for each, with ``exhibit``, ``row``, ``column`` and its results."""
    trials = list(trials)
    results = runner.run([task(trial, seed) for trial in trials], label="simulations")
    return pd.DataFrame(
        {"exhibit": t.exhibit, "row": t.row, "column": t.method, "repetition": t.repetition}
        | result
        for t, result in zip(trials, results, strict=True)
    )


def leads(runs: pd.DataFrame, exhibit: str) -> pd.DataFrame:
    """Return INNER's lead in AUC over the ``DNN`` and over the best ``classical`` method.

    There is a row for each repetition, averaged over the settings in which every method ran. The
    second lead is missing in repetitions of the networks alone.
    """
    aucs = runs[runs["exhibit"] == exhibit].pivot(
        index=["row", "repetition"], columns="column", values="value"
    )
    aucs = aucs.loc[aucs.dropna().index.unique("row")]
    best = aucs[list(CLASSICAL)].max(axis=1, skipna=False)
    rivals = pd.DataFrame({"DNN": aucs["DNN"], "classical": best})
    return rivals.rsub(aucs["INNER"], axis=0).groupby("repetition").mean()
