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
    own = patient.iloc[0]
    names = [name for name, value in reference.items() if own[name] != value]
    k = len(names)
    if k > MAX_VARIABLES:
        raise ValueError(
            f"This patient differs from the reference in {k} variables, which makes {2**k:,} "
            f"subsets. The limit is {MAX_VARIABLES}; the shap package estimates larger cases."
        )
    subsets = np.arange(2**k)
    present = (subsets[:, None] >> np.arange(k) & 1).astype(bool)
    table = patient.iloc[np.zeros(2**k, dtype=int)].reset_index(drop=True)
    for j, name in enumerate(names):
        table[name] = np.where(present[:, j], own[name], reference[name])
    value, values = np.asarray(log_odds(table)), []
    for j in range(k):
        without = subsets[~present[:, j]]
        weights = 1 / (k * comb(k - 1, present[without].sum(axis=1)))
        values.append(weights @ (value[without + 2**j] - value[without]))
    return pd.Series(values, index=names, dtype=float)
