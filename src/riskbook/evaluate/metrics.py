"""How well risks rank and classify patients. Outcomes are 0/1 or booleans, with 1 the event."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def checked(y: ArrayLike, score: ArrayLike) -> tuple[NDArray[np.bool_], Floats]:
    """Return the outcomes as booleans and the scores as floats, or say what is wrong with them."""
    outcome, values = np.asarray(y), np.asarray(score, dtype=float)
    if outcome.ndim != 1 or values.shape != outcome.shape:
        raise ValueError(
            f"The outcomes have shape {outcome.shape} and the scores {values.shape}. Give one "
            "score for each outcome, such as predict_proba(X)[:, 1]."
        )
    other = pd.isna(outcome)
    if not other.any():
        other = (outcome != 0) & (outcome != 1)
    if other.any():
        raise ValueError(
            f"The outcomes include {outcome[other].tolist()[0]!r}. "
            "Code them 0 and 1, for example with y == model.event_."
        )
    if np.isnan(values).any():
        raise ValueError(f"{np.isnan(values).sum()} scores are missing. Leave out those rows.")
    event = outcome.astype(bool)
    if event.all() or not event.any():
        raise ValueError(
            f"{event.sum()} of the {len(event)} outcomes are events. Both kinds are needed."
        )
    return event, values


def checked_risks(y: ArrayLike, risk: ArrayLike) -> tuple[NDArray[np.bool_], Floats]:
    """As :func:`checked`, for scores that must be probabilities."""
    event, values = checked(y, risk)
    if values.min() < 0 or values.max() > 1:
        raise ValueError(
            f"The risks run from {values.min():.3g} to {values.max():.3g}. "
            "Give probabilities, not log odds or percentages."
        )
    return event, values


def share_below(values: Floats, others: Floats) -> Floats:
    """Return, for each value, the share of ``others`` below it, a tie counting a half."""
    others = np.sort(others)
    below = np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")
    return below / (2 * len(others))


def auc(y: ArrayLike, score: ArrayLike) -> float:
    """Return the area under the ROC curve, also called the C statistic.

    It is P(a patient with the event scores above one without) + P(they tie) / 2.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    event, values = checked(y, score)
    # Searching for sorted values is several times quicker, because it stays in the cache.
    return float(share_below(np.sort(values[event]), values[~event]).mean())


def brier(y: ArrayLike, risk: ArrayLike) -> float:
    """Return the Brier score, the mean of (risk - outcome)². Lower is better.

    Examples
    --------
    >>> brier([0, 1], [0.5, 0.5])
    0.25
    """
    event, values = checked_risks(y, risk)
    return float(np.mean((values - event) ** 2))


def rates(event: NDArray[np.bool_], score: Floats, thresholds: ArrayLike) -> pd.DataFrame:
    """Return the threshold metrics of checked inputs, a row for each threshold."""
    cuts = np.atleast_1d(np.asarray(thresholds, dtype=float))
    sensitivity = 1 - np.searchsorted(np.sort(score[event]), cuts, "right") / event.sum()
    specificity = np.searchsorted(np.sort(score[~event]), cuts, "right") / (~event).sum()
    return pd.DataFrame(
        {
            "accuracy": event.mean() * sensitivity + (1 - event.mean()) * specificity,
            "sensitivity": sensitivity,
            "specificity": specificity,
            "balanced_accuracy": (sensitivity + specificity) / 2,
        },
        index=pd.Index(cuts, name="threshold"),
    )


def threshold_metrics(y: ArrayLike, risk: ArrayLike, threshold: float = 0.5) -> dict[str, float]:
    """Return the AUC, and the papers' metrics when a risk above ``threshold`` predicts the event.

    Returns
    -------
    dict
        ``auc``, ``accuracy``, ``sensitivity``, ``specificity`` and ``balanced_accuracy``, the mean
        of sensitivity and specificity.

    Examples
    --------
    >>> threshold_metrics([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])["sensitivity"]
    0.5
    """
    at = rates(*checked(y, risk), threshold).iloc[0]
    return {"auc": auc(y, risk)} | {str(name): float(value) for name, value in at.items()}


def best_threshold(y: ArrayLike, risk: ArrayLike, metric: str = "accuracy") -> float:
    """Return the threshold that maximises ``"accuracy"`` or ``"balanced_accuracy"``.

    Choose it on rows other than the ones that it will be judged on.

    Examples
    --------
    >>> best_threshold([0, 0, 1, 1], [0.125, 0.25, 0.75, 0.875])
    0.5
    """
    if metric not in ("accuracy", "balanced_accuracy"):
        raise ValueError(f"metric is {metric!r}. Use 'accuracy' or 'balanced_accuracy'.")
    event, values = checked(y, risk)
    seen = np.unique(values)
    cuts = np.r_[np.nextafter(seen[0], -np.inf), (seen[1:] + seen[:-1]) / 2, seen[-1]]
    return float(cuts[rates(event, values, cuts)[metric].argmax()])


def roc_curve(y: ArrayLike, score: ArrayLike, points: int = 50) -> pd.DataFrame:
    """Return the threshold metrics along the ROC curve, from (0, 0) to (1, 1).

    The thresholds cut the patients into ``points`` groups of equal size, so that no step of the
    curve is one patient unless ``points`` is near their number.

    Examples
    --------
    >>> roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], points=2)["sensitivity"].tolist()
    [0.0, 0.5, 1.0]
    """
    event, values = checked(y, score)
    inner = np.unique(np.quantile(values, np.linspace(0, 1, points + 1)[1:-1]))
    return rates(event, values, np.r_[np.inf, inner[::-1], -np.inf])
