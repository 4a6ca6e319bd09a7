"""The paper's descriptive tables (3, 5 and 6), in the shape and names that we compute them in."""

import numpy as np
import pandas as pd
from scipy import stats

from riskbook.cohorts.opioid_patients import LABELS, MEASURED
from riskbook.papers.published import published

_COLUMNS = {label: column for column, label in LABELS.items()}
_COLUMNS |= {"ASA score": "asa", "Body area": "body_area", "BOT": "bot", "POT": "pot"}
_STATISTICS = ["count", "percent", "mean", "sd"]
_USERS, _OTHERS = "Opioid Use", "No Opioid Use"


def _numbers(exhibit: str) -> pd.DataFrame:
    numbers = published("inner", exhibit).query("row != 'N'")
    parts = numbers["row"].str.partition(": ")
    # Table 6 calls the lower ASA class 0-2.
    return numbers.assign(
        characteristic=parts[0].map(_COLUMNS), level=parts[2].replace("0-2", "1-2")
    )


def published_description(exhibit: str) -> pd.DataFrame:
    """Return a table as :func:`riskbook.explain.characteristics.describe_groups` would.

    Examples
    --------
    >>> float(published_description("Table 3").loc[("pain", ""), ("Opioid Use", "mean")])
    5.39
    """
    numbers = _numbers(exhibit)
    numbers = numbers[numbers["column"].isin(published_sizes(exhibit).index)]
    table = numbers.pivot_table(
        "value", ["characteristic", "level"], ["column", "statistic"], sort=False
    )
    columns = [list(numbers["column"].unique()), _STATISTICS]
    return table.reindex(columns=pd.MultiIndex.from_product(columns, names=["group", "statistic"]))


def published_sizes(exhibit: str) -> pd.Series:
    """Return the number of patients in each column of a table."""
    return published("inner", exhibit).query("row == 'N'").set_index("column")["value"].astype(int)


def published_pvalues() -> pd.Series:
    """Return Table 3's p-values; 0.0001 stands for any below it."""
    return _numbers("Table 3").query("statistic == 'p'").set_index("characteristic")["value"]


def published_r2() -> pd.DataFrame:
    """Return the R² of log BOT and log POT in Tables 5-6; 0.0001 stands for any below it."""
    numbers = pd.concat([_numbers("Table 5"), _numbers("Table 6")])
    table = numbers.pivot_table("value", "characteristic", "column")[["R2 BOT", "R2 POT"]]
    return table.dropna().set_axis(["log_bot", "log_pot"], axis=1) / 100


def recomputed_pvalues() -> pd.DataFrame:
    """Recompute Table 3's tests from its own counts, means and SDs.

    A printed mean is only known to ±0.005, so each p-value has a ``lower`` and an ``upper`` limit.
    """
    table, sizes = published_description("Table 3"), published_sizes("Table 3")
    limits = {}
    for column in LABELS:
        rows = table.loc[column]
        if column in MEASURED:
            users, others = rows[_USERS].iloc[0], rows[_OTHERS].iloc[0]
            gaps = np.maximum(0, abs(users["mean"] - others["mean"]) + np.array([0.01, -0.01]))
            limits[column] = stats.ttest_ind_from_stats(
                gaps, users["sd"], sizes[_USERS], 0, others["sd"], sizes[_OTHERS], equal_var=False
            ).pvalue
        else:
            counts = rows.xs("count", axis=1, level="statistic")[[_USERS, _OTHERS]]
            limits[column] = np.repeat(stats.chi2_contingency(counts).pvalue, 2)
    return pd.DataFrame(limits, index=["lower", "upper"]).T


def standardised_gaps(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Return each mean's and percentage's distance from ``theirs``, in our standard errors."""
    gaps = {}
    for group in ours.columns.unique("group"):
        own, target = ours[group], theirs[group].reindex(ours.index)
        n = own["count"].groupby("characteristic").transform("sum")
        spread = target["sd"].fillna(np.sqrt(target["percent"] * (100 - target["percent"])))
        gap = (own["mean"] - target["mean"]).fillna(own["percent"] - target["percent"])
        gaps[group] = gap / spread * np.sqrt(n)
    return pd.DataFrame(gaps)
