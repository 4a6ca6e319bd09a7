"""How sure INNER is: of the mean slope, that slopes differ at all, and of one patient's."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular
from sklearn.base import clone, is_classifier
from sklearn.utils import gen_batches

from riskbook.explain.uncertainty_exposure import Floats
from riskbook.explain.uncertainty_folds import (
    HeterogeneityTest,
    chosen_exposure,
    cross_fit,
    exposure_values,
    family_of,
    linear_predictor,
    subgroup_labels,
)
from riskbook.networks.families import FAMILIES
from riskbook.resampling.bootstrap import Rows, bootstrap, refit, t_quantile
from riskbook.tabular.outcome import read_groups, read_outcome
from riskbook.tabular.schema import as_frame

MAX_COEFFICIENTS = 4000
# The prior SD of a coefficient, on the link's scale. It matters only for rare characteristics.
_PRIOR_SD = 0.25
_BLOCK_ROWS = 4096


def average_log_pot(
    inner: Any, X: Any, y: Any, by: Any = None, *, level: float = 0.95, **options: Any
) -> pd.DataFrame:
    r"""Estimate the mean log POT, overall or by subgroup, with a confidence interval.

    The mean of a network's fitted slopes is biased by its shrinkage, and their spread says nothing
    of its error. This averages the influence function of Farrell, Liang and Misra instead:

    .. math:: \psi = \hat b(z) + \frac{x - m(z)}{v(z)}\,(y - \hat p),

    where :math:`m` is the exposure expected of such a patient, :math:`v` is the information about
    their slope, and all four functions were fitted without the patient. It assumes that the log
    odds are linear in the exposure, and that the exposure varies among similar patients. It
    describes an association.

    Parameters
    ----------
    inner : InnerClassifier or InnerRegressor
        Fitted or not. For a regressor the result is the mean slope on the link's scale.
    by : column, list of columns, or a label for each row, optional
        Subgroups chosen without looking at these outcomes, and not defined by the exposure.
    **options
        ``groups``, ``exposure``, ``offset``, ``folds`` and ``random_state``, as in
        :func:`~riskbook.explain.uncertainty_folds.cross_fit`.

    Returns
    -------
    DataFrame
        A row for each subgroup: ``estimate``, ``lower``, ``upper`` and ``se`` per unit of the
        exposure, and the ``n`` rows and ``patients`` with a known exposure. A subgroup with under
        50 patients, or under 10 with or without the event, gets no estimate.

    Examples
    --------
    >>> from riskbook.networks.inner import InnerClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"smoker": rng.integers(0, 2, 3000), "pain": rng.integers(0, 11, 3000)})
    >>> y = rng.logistic(size=3000) < -2 + (0.1 + 0.3 * X["smoker"]) * X["pain"]
    >>> mean = average_log_pot(InnerClassifier("pain", hidden=()), X, y).loc["all"]
    >>> bool(mean["lower"] < 0.25 < mean["upper"])
    True
    """
    # Mistakes in these are found before the fitting, not after it.
    family_of(inner, options.get("offset"))
    frame = as_frame(X)
    subgroup_labels(frame, by, chosen_exposure(inner, frame, options.get("exposure")))
    t_quantile(level, 1)
    return cross_fit(inner, X, y, **options).average(by, level)


def heterogeneity_test(inner: Any, X: Any, y: Any, **options: Any) -> HeterogeneityTest:
    r"""Test whether the exposure's slope differs between patients at all.

    Each patient gets a slope :math:`\hat b` from a fit to the others. A score test then asks
    whether :math:`(x - m(z))\,\hat b` predicts their outcomes, beyond a model with one slope that
    allows for errors in the intercept. A small p-value says that slopes differ in a way that INNER
    has partly found; a large one does not show that they are equal. The null hypothesis includes
    linearity, so an effect that curves with the exposure can also reject it.

    Parameters
    ----------
    inner, **options
        As in :func:`average_log_pot`.

    Examples
    --------
    >>> from riskbook.networks.inner import InnerClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"smoker": rng.integers(0, 2, 3000), "pain": rng.integers(0, 11, 3000)})
    >>> y = rng.logistic(size=3000) < -2 + (0.1 + 0.3 * X["smoker"]) * X["pain"]
    >>> heterogeneity_test(InnerClassifier("pain", hidden=()), X, y).pvalue < 0.001
    True
    """
    return cross_fit(inner, X, y, **options).heterogeneity()


def tendency_intervals(
    inner: Any,
    X: Any,
    y: Any,
    X_new: Any = None,
    *,
    groups: Any = None,
    offset: Any = None,
    repetitions: int = 8,
    level: float = 0.95,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Put approximate intervals around each patient's log BOT and log POT.

    A patient's variance is the larger of two figures. One is the mean squared change in their
    value when INNER is refitted to random halves of the patients. That misses whatever no refit
    can detect, so the other is a floor: the variance that the value would have in a regression
    with every characteristic-by-exposure product. Coverage holds roughly, and on average over
    patients, not for each; the manual gives the measured rates.

    Parameters
    ----------
    inner : InnerClassifier or InnerRegressor
        Fitted to ``X`` and ``y``; an unfitted one is fitted first, as a copy.
    X_new : DataFrame or array, optional
        The patients to describe; by default those in ``X``.
    groups, offset : array, optional
        The patient and the offset of each row of ``X``.

    Returns
    -------
    DataFrame
        ``log_bot``, ``log_bot_lower`` and ``log_bot_upper``, and likewise for ``log_pot``. For a
        regressor or several exposures, the names follow the model's ``tendencies``.

    Examples
    --------
    >>> from riskbook.networks.inner import InnerClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"smoker": rng.integers(0, 2, 3000), "pain": rng.integers(0, 11, 3000)})
    >>> y = rng.logistic(size=3000) < -2 + (0.1 + 0.3 * X["smoker"]) * X["pain"]
    >>> inner = InnerClassifier("pain", hidden=()).fit(X, y)
    >>> smoker = tendency_intervals(inner, X, y, pd.DataFrame({"smoker": [1]})).iloc[0]
    >>> bool(smoker["log_pot_lower"] < 0.4 < smoker["log_pot_upper"])
    True
    """
    family_of(inner, offset)
    multiple = t_quantile(level, np.inf)
    if not hasattr(inner, "network_"):
        inner = refit(inner, X, y, np.arange(np.shape(X)[0]), None, groups=groups, offset=offset)
    if is_classifier(inner) and (labels := set(np.ravel(y).tolist())) != set(inner.classes_):
        raise ValueError(
            f"y holds {list(labels)[:5]}, but the model was fitted to {inner.classes_.tolist()}. "
            "Give the outcomes that it was fitted to."
        )
    new = X if X_new is None else X_new
    if not np.shape(new)[0]:
        raise ValueError("X_new has no rows. Give at least one patient.")
    estimates = _coefficients(new, inner)
    floor = _regression_variances(inner, X, y, new, groups, offset)
    # Every refit must report its intercept at the same exposure.
    same_baseline = clone(inner).set_params(baseline=dict(inner.baseline_))
    refits = bootstrap(
        partial(_coefficients, new),
        same_baseline,
        X,
        y,
        groups,
        repetitions=repetitions,
        halves=True,
        random_state=random_state,
        offset=offset,
    )
    changes = np.mean(np.square(np.array(refits) - estimates.to_numpy()), axis=0)
    half = multiple * np.sqrt(np.maximum(changes, floor))
    ends = {"": estimates, "_lower": estimates - half, "_upper": estimates + half}
    table = pd.DataFrame({f"{name}{end}": ends[end][name] for name in estimates for end in ends})
    table.attrs = estimates.attrs
    return table


def _coefficients(X: Any, fitted: Any, rows: Rows | None = None) -> pd.DataFrame:
    """The intercept and the slopes, on the link's scale."""
    return fitted.tendencies(X).iloc[:, : 1 + len(fitted.exposures_)]


def _regression_variances(inner: Any, X: Any, y: Any, new: Any, groups: Any, offset: Any) -> Floats:
    """The variance of each new patient's intercept and slopes, were they linear in Z."""
    frame, name = as_frame(X), family_of(inner, offset)
    mean = FAMILIES[name].mean(linear_predictor(inner, X, offset))
    outcome = read_outcome(y, len(frame))
    residual = (outcome == inner.event_ if is_classifier(inner) else outcome) - mean
    weight = FAMILIES[name].variance(mean)
    dispersion = np.sum(np.bincount(read_groups(groups, len(frame)), residual) ** 2) / weight.sum()
    prior_sd = _PRIOR_SD * (outcome.std() if name == "gaussian" else 1.0)

    x = np.column_stack([exposure_values(inner, frame, name) for name in inner.exposures_])
    at = [exposure_values(inner, pd.DataFrame([inner.baseline_]), n)[0] for n in inner.exposures_]
    centre, scale = np.nanmean(x, axis=0), np.nanstd(x, axis=0)
    # A row of contrasts turns coefficients of the standardised exposures into a tendency.
    contrasts = np.diag(np.r_[1, 1 / scale])
    contrasts[0, 1:] = (at - centre) / scale
    multipliers = np.c_[np.ones(len(x)), np.nan_to_num((x - centre) / scale)]

    Z = inner.covariates(X)
    middle = Z.mean(axis=0)
    if (size := multipliers.shape[1] * (1 + len(middle))) > MAX_COEFFICIENTS:
        raise ValueError(
            f"The characteristics and exposures make {size:,} coefficients; per-patient intervals "
            f"allow {MAX_COEFFICIENTS:,}. Drop rare codes, or use average_log_pot."
        )
    precision = np.eye(size) / prior_sd**2
    for rows in gen_batches(len(Z), _BLOCK_ROWS):
        basis = np.c_[np.ones(len(Z[rows])), Z[rows] - middle]
        design = np.hstack([column[:, None] * basis for column in multipliers[rows].T])
        precision += design.T @ (design * weight[rows, None]) / dispersion
    root = cholesky(precision, lower=True)

    known = {name: inner.schema_[name].fill for name in inner.exposures_}
    patients = as_frame(new).assign(**known)
    Z = inner.covariates(patients if isinstance(new, pd.DataFrame) else patients.to_numpy())
    variances = np.empty((len(Z), len(contrasts)))
    for rows in gen_batches(len(Z), _BLOCK_ROWS):
        basis = np.c_[np.ones(len(Z[rows])), Z[rows] - middle]
        for k, contrast in enumerate(contrasts):
            whitened = solve_triangular(root, np.kron(contrast, basis).T, lower=True)
            variances[rows, k] = np.sum(whitened**2, axis=0)
    return variances
