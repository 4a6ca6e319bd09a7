"""Resampling patients: by refitting, or to first order through each row's influence."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats


def patient_codes(groups: ArrayLike | None, n: int) -> NDArray[np.intp]:
    """Number the patients of ``n`` rows from 0. Without ``groups``, each row is a patient."""
    if groups is None:
        return np.arange(n)
    labels = np.asarray(groups)
    if labels.shape != (n,):
        raise ValueError(f"groups has shape {labels.shape} for {n} rows. Give one patient a row.")
    codes, _ = pd.factorize(labels)
    if (codes < 0).any():
        raise ValueError(
            f"groups is missing in {(codes < 0).sum()} rows. Give each an identifier of its own."
        )
    return codes


def margin(influence: ArrayLike, groups: ArrayLike | None = None, level: float = 0.95) -> float:
    """Return the half-width of the interval for an estimate whose error is ``sum(influence)``.

    Rows of one patient are added up first, which gives the cluster-robust (sandwich) variance
    G / (G - 1) * Σ_g (Σ_{i in g} influence_i)² over G patients. The quantile is Student's.

    Examples
    --------
    >>> x = np.array([1.0, 2.0, 3.0, 6.0])
    >>> round(margin((x - x.mean()) / len(x)), 3)  # the usual t interval for a mean
    3.437
    """
    error, patients = standard_error(influence, groups)
    return error * t_quantile(level, patients - 1)


def standard_error(influence: ArrayLike, groups: ArrayLike | None = None) -> tuple[float, int]:
    """Return the standard error behind :func:`margin`, and the number of patients."""
    values = np.asarray(influence, dtype=float)
    totals = np.bincount(patient_codes(groups, len(values)), values)
    if len(totals) < 2:
        return np.nan, len(totals)
    return float(np.sqrt(len(totals) * totals.var(ddof=1))), len(totals)


def t_quantile(level: float, freedom: float) -> float:
    """Return the multiple of a standard error that gives a two-sided interval."""
    if not 0 < level < 1:
        raise ValueError(f"level is {level!r}. Give a share between 0 and 1, such as 0.95.")
    return float(stats.t.ppf((1 + level) / 2, freedom))
