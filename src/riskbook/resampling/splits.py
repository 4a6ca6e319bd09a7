"""Stratified splits that keep each patient's rows together."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskbook.tabular.outcome import read_groups

Split = tuple[NDArray[np.intp], NDArray[np.intp]]


def holdout(y: Any, test_size: float, seed: int, groups: Any = None) -> Split:
    """Return the training and test rows, with ``test_size`` of the patients in the second.

    An outcome with two values has about the same share of events on both sides.

    Examples
    --------
    >>> train, test = holdout([0] * 80 + [1] * 20, test_size=0.3, seed=0)
    >>> len(test), int((test >= 80).sum())
    (30, 6)
    """
    if not 0 < test_size < 1:
        raise ValueError(f"test_size must be between 0 and 1, not {test_size}.")
    rank = _patient_ranks(y, seed, groups, at_least=2)
    n_patients = rank.max() + 1
    n_test = np.clip(round(test_size * n_patients), 1, n_patients - 1)
    # Evenly spaced picks from a list sorted by outcome are a stratified sample.
    picked = ((np.arange(n_test) + 0.5) * n_patients / n_test).astype(np.intp)
    in_test = np.isin(rank, picked)
    return np.flatnonzero(~in_test), np.flatnonzero(in_test)


def folds(y: Any, k: int, seed: int, groups: Any = None) -> list[Split]:
    """Return the training and test rows of each of ``k`` stratified folds.

    Examples
    --------
    >>> [len(test) for _, test in folds([0, 1] * 5, k=3, seed=0)]
    [4, 3, 3]
    """
    if k < 2:
        raise ValueError(f"Cross-validation needs at least 2 folds, not {k}.")
    fold = _patient_ranks(y, seed, groups, at_least=k) % k
    return [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(k)]


def _patient_ranks(y: Any, seed: int, groups: Any, at_least: int) -> NDArray[np.intp]:
    """Each row's patient's place in a list sorted by events and rows, with ties shuffled."""
    outcome, values = pd.factorize(np.asarray(y), sort=True)
    patient = read_groups(groups, len(outcome))
    rows = np.bincount(patient)
    if len(rows) < at_least:
        raise ValueError(f"This split needs {at_least} patients, and there are {len(rows)}.")
    events = np.bincount(patient, outcome * (len(values) == 2))
    order = np.lexsort((np.random.default_rng(seed).permutation(len(rows)), rows, events))
    return np.argsort(order)[patient]
