"""How much an explanation would change in another sample of patients, found by refitting."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from riskbook.explain.explanation import Explanation
from riskbook.explain.impacts import explain
from riskbook.resampling.bootstrap import Rows, bootstrap, t_quantile, take


def score_intervals(
    model: Any,
    X: Any,
    y: Any,
    reference: Mapping[Any, Any] | None = None,
    *,
    pairs: Iterable[Sequence[Hashable]] = (),
    groups: Any = None,
    repetitions: int = 50,
    level: float = 0.95,
    random_state: Any = 0,
    **options: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Put bootstrap intervals on the population's impact scores and interaction scores.

    Each repetition resamples the patients, refits the model with a new seed, and explains it
    against the same reference values. An interval is the fitted model's score ± t times the SD
    of the refits' scores. It shows how the score varies with the sample and the seed. It does not
    show bias: a penalised model's scores are shrunk towards zero, and so are their intervals.

    Parameters
    ----------
    model : estimator
        A classifier or pipeline, fitted to ``X`` and ``y``.
    reference, **options
        As for :func:`riskbook.explain.impacts.explain`.
    pairs : list of pairs of columns
        The interactions to score. Pairs picked because they look strong in these same patients
        will tend to look too strong.
    groups : array, optional
        The patient of each row.

    Returns
    -------
    impacts, interactions : DataFrame
        The score (``impact_score`` or ``interaction_score``), ``lower``, ``upper``, ``se``, the
        ``n`` rows that it averages over, and the number of ``refits`` in which it was defined.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.integers(2, size=(500, 2)), columns=["smoker", "female"])
    >>> y = rng.random(500) < 0.2 + 0.4 * X["smoker"]
    >>> impacts, _ = score_intervals(LogisticRegression().fit(X, y), X, y, repetitions=10)
    >>> bool(impacts.loc["smoker", "lower"] > 0)
    True
    """
    t_quantile(level, 1)
    pairs = list(pairs)
    whole = explain(model, X, reference, **options)
    if not isinstance(whole, Explanation):
        raise ValueError(
            f"The model has the classes {list(whole)} and more. Give one as pos_label."
        )
    summaries = whole.summary(), whole.interaction_summary(pairs)
    options = {"background": X, **options}
    statistic = partial(_scores, X, whole.reference, pairs, options)
    refits = bootstrap(
        statistic, model, X, y, groups, repetitions=repetitions, random_state=random_state
    )
    impacts, interactions = zip(*refits, strict=True)
    return (
        _with_limits(summaries[0], "impact_score", impacts, level),
        _with_limits(summaries[1], "interaction_score", interactions, level),
    )


def _scores(
    X: Any, reference: dict, pairs: list, options: dict, fitted: Any, rows: Rows
) -> tuple[pd.Series, pd.Series]:
    found = explain(fitted, take(X, rows), reference, **options)
    return found.summary()["impact_score"], found.interaction_summary(pairs)["interaction_score"]


def _with_limits(
    summary: pd.DataFrame, score: str, refits: Sequence[pd.Series], level: float
) -> pd.DataFrame:
    spread = pd.DataFrame(
        np.column_stack([refit.reindex(summary.index) for refit in refits]), summary.index
    )
    count, error = spread.count(axis="columns"), spread.std(axis="columns")
    half = error * count.map({k: t_quantile(level, k - 1) for k in count.unique()})
    return summary[[score]].assign(
        lower=summary[score] - half,
        upper=summary[score] + half,
        se=error,
        n=summary["n"],
        refits=count,
    )


def selection_frequencies(
    model: Any, X: Any, y: Any, *, groups: Any = None, repetitions: int = 50, random_state: Any = 0
) -> pd.DataFrame:
    """Count how often each term of a logic lasso is chosen when the patients are resampled.

    A frequency measures stability, and is not the probability that a term is real. The terms of
    one pair of columns can stand in for each other, so a real interaction may split its votes.

    Parameters
    ----------
    model : LogicLassoClassifier
        Fitted or not; only its settings are used.
    groups : array, optional
        The patient of each row.

    Returns
    -------
    DataFrame
        A row for each term that was ever chosen, most frequent first: its ``frequency``, the Monte
        Carlo ``se`` of that, the share of refits in which it was ``positive``, and its mean
        ``coefficient`` when chosen.

    Examples
    --------
    >>> from riskbook.lasso.logic import LogicLassoClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.integers(2, size=(1000, 3)), columns=["a", "b", "c"])
    >>> y = rng.random(1000) < 0.1 + 0.6 * X["a"] * X["b"]
    >>> table = selection_frequencies(LogicLassoClassifier(1), X, y, repetitions=3)
    >>> float(table["frequency"].iloc[0])
    1.0
    """
    refits = bootstrap(
        _terms, model, X, y, groups, repetitions=repetitions, random_state=random_state
    )
    chosen = pd.concat(refits, axis="columns", ignore_index=True)
    frequency = chosen.notna().mean(axis="columns")
    table = pd.DataFrame(
        {
            "frequency": frequency,
            "se": np.sqrt(frequency * (1 - frequency) / repetitions),
            "positive": (chosen > 0).mean(axis="columns"),
            "coefficient": chosen.mean(axis="columns"),
        }
    )
    return table.sort_values("frequency", ascending=False, kind="stable").rename_axis("term")


def _terms(fitted: Any, rows: Rows) -> pd.Series:
    if not hasattr(fitted, "terms_"):
        raise TypeError(f"A {type(fitted).__name__} selects no terms. Give a LogicLassoClassifier.")
    return fitted.terms_[fitted.terms_ != 0]
