"""Intervals for AUCs and their differences, on one test set or over repeated splits."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from riskbook.evaluate.metrics import Floats, checked, share_below
from riskbook.resampling.bootstrap import margin, t_quantile


class Interval(NamedTuple):
    """An estimate and its confidence interval."""

    estimate: float
    lower: float
    upper: float


def _influence(y: ArrayLike, score: ArrayLike) -> tuple[float, Floats]:
    """Return the AUC and each row's share of its error (DeLong's components)."""
    event, values = checked(y, score)
    cases = share_below(values[event], values[~event])
    controls = 1 - share_below(values[~event], values[event])
    area = float(cases.mean())
    influence = np.empty(len(event))
    influence[event] = (cases - area) / len(cases)
    influence[~event] = (controls - area) / len(controls)
    return area, influence


def auc_interval(
    y: ArrayLike, score: ArrayLike, groups: ArrayLike | None = None, level: float = 0.95
) -> Interval:
    """Return the AUC with DeLong's interval, formed on the logit scale to stay inside (0, 1).

    With ``groups``, a patient's rows count as one independent unit. An AUC of exactly 0 or 1 says
    nothing of its own error, so its limits are NaN.

    Examples
    --------
    >>> auc_interval([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).estimate
    0.75
    """
    area, influence = _influence(y, score)
    if not 0 < area < 1:
        return Interval(area, np.nan, np.nan)
    half = margin(influence, groups, level) / (area * (1 - area))
    return Interval(area, float(expit(logit(area) - half)), float(expit(logit(area) + half)))


def auc_difference(
    y: ArrayLike,
    score: ArrayLike,
    reference: ArrayLike,
    groups: ArrayLike | None = None,
    level: float = 0.95,
) -> Interval:
    """Return AUC(score) - AUC(reference) on the same patients, with DeLong's paired interval.

    The interval is for these two fitted models: it leaves out how they would vary if refitted.

    Examples
    --------
    >>> auc_difference([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], [0.1, 0.4, 0.35, 0.8]).estimate
    0.25
    """
    (first, ours), (second, theirs) = _influence(y, score), _influence(y, reference)
    half = margin(ours - theirs, groups, level)
    return Interval(first - second, first - second - half, first - second + half)


def compare(
    y: ArrayLike,
    risks: Mapping[str, ArrayLike] | pd.DataFrame,
    reference: str,
    groups: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Tabulate each model's AUC and its paired difference from the model named ``reference``.

    Returns
    -------
    DataFrame
        A row for each model: ``auc``, ``lower``, ``upper``, ``difference``, ``difference_lower``
        and ``difference_upper``.

    Examples
    --------
    >>> risks = {"old": [0.1, 0.4, 0.35, 0.8], "new": [0.1, 0.2, 0.3, 0.4]}
    >>> compare([0, 0, 1, 1], risks, "old")["difference"].tolist()
    [0.0, 0.25]
    """
    if reference not in risks:
        raise ValueError(f"reference is {reference!r}. Choose one of {list(risks)}.")
    rows = [
        auc_interval(y, risk, groups, level)
        + auc_difference(y, risk, risks[reference], groups, level)
        for _, risk in risks.items()
    ]
    columns = ["auc", "lower", "upper", "difference", "difference_lower", "difference_upper"]
    return pd.DataFrame(rows, index=pd.Index(list(risks), name="model"), columns=columns)


def over_splits(values: ArrayLike, test_size: float = 0.0, level: float = 0.95) -> pd.Series:
    """Summarise a metric, or a paired difference, over repeated experiments.

    Splits of one cohort share patients, so repeating them does not shrink the error to zero.
    The interval uses Nadeau and Bengio's variance s² (1/J + test_size / (1 - test_size)).

    Parameters
    ----------
    values : array
        One result for each of J repetitions.
    test_size : float
        The share of the cohort tested in each split (1/k for k-fold cross-validation). Leave it
        at 0 only when each repetition drew a new cohort.

    Returns
    -------
    Series
        ``mean``, ``sd``, ``se`` (s / √J: the Monte Carlo error of the mean), ``lower`` and
        ``upper`` (the confidence interval), ``range_lower`` and ``range_upper`` (percentiles of
        the repetitions themselves), and ``repetitions``.

    Examples
    --------
    >>> float(over_splits([0.70, 0.75, 0.80], test_size=0.3)["mean"])
    0.75
    """
    if not 0 <= test_size < 1:
        raise ValueError(f"test_size is {test_size!r}. Give a share below 1, such as 0.3.")
    results = pd.Series(np.asarray(values, dtype=float))
    if results.empty or results.isna().any():
        raise ValueError("Some or all of the repetitions have no result. Give a number for each.")
    count, mean, sd = len(results), results.mean(), results.std()
    half = t_quantile(level, count - 1) * sd * np.sqrt(1 / count + test_size / (1 - test_size))
    return pd.Series(
        {
            "mean": mean,
            "sd": sd,
            "se": sd / np.sqrt(count),
            "lower": mean - half,
            "upper": mean + half,
            "range_lower": results.quantile((1 - level) / 2),
            "range_upper": results.quantile((1 + level) / 2),
            "repetitions": count,
        }
    )
