"""Exact Shapley values against one reference patient, to compare with impacts."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import comb

MAX_VARIABLES = 14


def shapley_values(
    log_odds: Callable[[pd.DataFrame], Any],
    patient: pd.DataFrame,
    reference: Mapping[Hashable, Any],
) -> pd.Series:
    r"""Share out the gap between a patient's log odds and the reference patient's.

    .. math:: \phi_i = \sum_{S \not\ni i} \frac{v(S \cup i) - v(S)}{k \binom{k - 1}{|S|}}

    Here :math:`v(S)` is the log odds with the variables in :math:`S` at the patient's values and
    the rest at their references. Only the :math:`k` variables that differ take part.

    Parameters
    ----------
    patient
        A table of one row.

    Examples
    --------
    >>> both = pd.DataFrame({"a": [1], "b": [1]})
    >>> shapley_values(lambda p: p["a"] + 4 * p["a"] * p["b"], both, {"a": 0, "b": 0}).tolist()
    [3.0, 2.0]
    """
    names, value = _subset_values(log_odds, patient, reference)
    return pd.Series(_share_out(value, len(names)), index=names, dtype=float)


def beside_impacts(
    model: Any, patients: pd.DataFrame, reference: Mapping[Hashable, Any]
) -> pd.DataFrame:
    """For each patient and variable: ``shapley``, ``impact``, and its summed ``interactions``."""
    tables = {}
    for i, label in enumerate(patients.index):
        names, value = _subset_values(model.log_odds, patients.iloc[[i]], reference)
        everything, bits = len(value) - 1, 2 ** np.arange(len(names))
        impact = value[everything] - value[everything - bits]
        without_both = value[everything - (bits[:, None] | bits)]
        interaction = impact[:, None] + impact - (value[everything] - without_both)
        np.fill_diagonal(interaction, 0)
        columns = {"shapley": _share_out(value, len(names)), "impact": impact}
        tables[label] = pd.DataFrame(columns | {"interactions": interaction.sum(axis=1)}, names)
    return pd.concat(tables)


def _subset_values(
    log_odds: Callable[[pd.DataFrame], Any],
    patient: pd.DataFrame,
    reference: Mapping[Hashable, Any],
) -> tuple[list[Hashable], np.ndarray]:
    """The variables that differ, and v(S) for each subset, whose bits say which are in it."""
    own = patient.iloc[0].to_dict()
    names = [name for name, value in reference.items() if own[name] != value]
    k = len(names)
    if k > MAX_VARIABLES:
        raise ValueError(
            f"This patient differs from the reference in {k} variables, which makes {2**k:,} "
            f"subsets. The limit is {MAX_VARIABLES}; the shap package estimates larger cases."
        )
    subsets = np.arange(2**k)
    table = patient.iloc[np.zeros(2**k, dtype=int)].reset_index(drop=True)
    for j, name in enumerate(names):
        table[name] = np.where(subsets & 2**j, own[name], reference[name])
    return names, np.asarray(log_odds(table))


def _share_out(value: np.ndarray, k: int) -> list[float]:
    subsets, shares = np.arange(2**k), []
    for j in range(k):
        without = subsets[subsets & 2**j == 0]
        weights = 1 / (k * comb(k - 1, np.bitwise_count(without)))
        shares.append(weights @ (value[without + 2**j] - value[without]))
    return shares
