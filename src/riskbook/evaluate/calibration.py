"""Whether, of the patients given a risk of 20%, about 20% have the event."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from riskbook.evaluate.metrics import checked_risks
from riskbook.resampling.bootstrap import margin, standard_error, t_quantile
from riskbook.tabular.outcome import read_groups


def calibration(
    y: ArrayLike, risk: ArrayLike, groups: ArrayLike | None = None, level: float = 0.95
) -> pd.DataFrame:
    """Measure calibration in the large and the calibration slope, with intervals.

    Returns
    -------
    DataFrame
        ``estimate``, ``lower`` and ``upper`` in two rows, each ideally 1. ``observed_expected`` is
        the number of events over the sum of the risks. ``slope`` is b in
        logit P(y = 1) = a + b logit(risk): below 1, the risks are too extreme. The slope is NaN
        when all risks are equal or they separate the outcomes perfectly.

    Examples
    --------
    >>> table = calibration([0, 0, 0, 1, 0, 1, 1, 1], [0.25] * 4 + [0.75] * 4)
    >>> table["estimate"].round(3).tolist()
    [1.0, 1.0]
    """
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    event, values = checked_risks(y, risk)
    values = np.clip(values, 1e-12, 1 - 1e-12)
    ratio = event.sum() / values.sum()
    factor = np.exp(margin((event - ratio * values) / event.sum(), groups, level))
    slope = half = np.nan
    if values[event].min() < values[~event].max() and values[~event].min() < values[event].max():
        design = np.c_[np.ones(len(event)), logit(values)]
        fit = GLM(event.astype(float), design, Binomial()).fit()
        slope = fit.params[1]
        half = margin(design @ fit.cov_params()[1] * fit.resid_response, groups, level)
    return pd.DataFrame(
        [[ratio, ratio / factor, ratio * factor], [slope, slope - half, slope + half]],
        index=["observed_expected", "slope"],
        columns=["estimate", "lower", "upper"],
    )


def calibration_curve(
    y: ArrayLike,
    risk: ArrayLike,
    groups: ArrayLike | None = None,
    bins: int = 10,
    level: float = 0.95,
) -> pd.DataFrame:
    """Compare predicted and observed risk in bins of equal size; equal risks share a bin.

    Returns
    -------
    DataFrame
        A row for each bin: ``n`` rows, ``patients``, ``events``, the mean ``predicted`` risk, the
        ``observed`` share, and Wilson's ``lower`` and ``upper`` limits for it, which widen when a
        patient's rows are alike.

    Examples
    --------
    >>> calibration_curve([0, 0, 0, 1], [0.1, 0.2, 0.6, 0.7], bins=2)["observed"].tolist()
    [0.0, 0.5]
    """
    event, values = checked_risks(y, risk)
    codes = read_groups(groups, len(event))
    edges = np.quantile(values, np.linspace(0, 1, bins + 1)[1:-1])
    place = np.searchsorted(edges, values)
    z = t_quantile(level, np.inf)
    rows = []
    for inside in (place == value for value in np.unique(place)):
        n, share = inside.sum(), event[inside].mean()
        error, patients = standard_error((event[inside] - share) / n, codes[inside])
        # The number of independent rows that would have given this standard error.
        size = np.clip(share * (1 - share) / error**2, patients, n) if error > 0 else patients
        centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
        half = z * np.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
        lower, upper = np.clip([centre - half, centre + half], [0, share], [share, 1])
        rows.append([n, patients, event[inside].sum(), values[inside].mean(), share, lower, upper])
    columns = ["n", "patients", "events", "predicted", "observed", "lower", "upper"]
    return pd.DataFrame(rows, columns=columns)
