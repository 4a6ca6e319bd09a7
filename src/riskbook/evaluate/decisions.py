"""Decision curves: whether acting on a model does more good than harm."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from riskbook.evaluate.metrics import checked_risks, rates

EVERYONE, NOBODY = "Treat everyone", "Treat nobody"


def decision_curve(
    y: ArrayLike,
    risks: Mapping[str, ArrayLike] | pd.DataFrame,
    thresholds: ArrayLike | None = None,
) -> pd.DataFrame:
    """Return the net benefit of treating the patients whose risk is above each threshold t.

    Net benefit is (true positives - false positives * t / (1 - t)) / n: someone who acts at a
    risk of t accepts (1 - t) / t needless treatments for each needed one.

    Parameters
    ----------
    thresholds : array, optional
        By default 30, evenly spaced up to three times the prevalence and at most 0.8.

    Returns
    -------
    DataFrame
        A row for each threshold; a column for each model, for treating everyone and for treating
        nobody.

    Examples
    --------
    >>> decision_curve([0, 0, 1, 1], {"model": [0.1, 0.4, 0.35, 0.8]}, [0.5]).iloc[0].tolist()
    [0.25, 0.0, 0.0]
    """
    event, _ = checked_risks(y, np.zeros(np.shape(y)))
    prevalence = event.mean()
    if thresholds is None:
        thresholds = np.linspace(0, min(3 * prevalence, 0.8), 31)[1:]
    cuts = np.atleast_1d(np.asarray(thresholds, dtype=float))
    if not ((cuts >= 0) & (cuts < 1)).all():
        raise ValueError(f"thresholds reach {cuts.min():g} and {cuts.max():g}. Keep to 0 <= t < 1.")
    harm = (1 - prevalence) * cuts / (1 - cuts)
    curves = {}
    for name, risk in risks.items():
        at = rates(*checked_risks(event, risk), cuts)
        curves[name] = (prevalence * at["sensitivity"] - harm * (1 - at["specificity"])).to_numpy()
    curves |= {EVERYONE: prevalence - harm, NOBODY: np.zeros(len(cuts))}
    return pd.DataFrame(curves, index=pd.Index(cuts, name="threshold"))
