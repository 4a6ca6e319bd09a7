"""Whether a model serves each recorded group of patients equally well."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from riskbook.evaluate.comparison import auc_interval
from riskbook.evaluate.metrics import checked_risks
from riskbook.tabular.outcome import read_groups


def by_subgroup(
    y: ArrayLike,
    risk: ArrayLike,
    by: ArrayLike,
    groups: ArrayLike | None = None,
    min_events: int = 10,
    level: float = 0.95,
) -> pd.DataFrame:
    """Return the AUC and the observed and predicted risk within each level of ``by``.

    Rows where ``by`` is missing form a subgroup of their own. A subgroup with fewer than
    ``min_events`` patients with the event, or without it, gets no AUC.

    Returns
    -------
    DataFrame
        A row for each level: ``n`` rows, ``patients``, ``events``, ``observed``, ``predicted``,
        ``auc``, and its ``lower`` and ``upper`` limits.

    Examples
    --------
    >>> y, risk = [0, 1, 0, 1], [0.2, 0.7, 0.6, 0.4]
    >>> by_subgroup(y, risk, ["a", "a", "b", "b"], min_events=1)["auc"].tolist()
    [1.0, 0.0]
    """
    event, values = checked_risks(y, risk)
    codes = read_groups(groups, len(event))
    if np.shape(by) != event.shape:
        raise ValueError(f"by has shape {np.shape(by)} for {len(event)} rows. Give one a row.")
    place, levels = pd.factorize(pd.Series(by), sort=True, use_na_sentinel=False)
    rows = []
    for inside in (place == index for index in range(len(levels))):
        had, risks, patients = event[inside], values[inside], codes[inside]
        enough = min(len(set(patients[had])), len(set(patients[~had]))) >= max(min_events, 1)
        area = auc_interval(had, risks, patients, level) if enough else (np.nan,) * 3
        rows.append([len(had), len(set(patients)), had.sum(), had.mean(), risks.mean(), *area])
    columns = ["n", "patients", "events", "observed", "predicted", "auc", "lower", "upper"]
    return pd.DataFrame(rows, index=levels.rename(getattr(by, "name", None)), columns=columns)
