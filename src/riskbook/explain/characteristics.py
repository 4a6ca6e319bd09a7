"""Describe groups of patients, and how much of a score each characteristic explains."""

import numpy as np
import pandas as pd
from scipy import stats


def _is_measured(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def describe_groups(X: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Summarise each characteristic within each group, leaving missing values out.

    Returns
    -------
    DataFrame
        Indexed by characteristic and level, with columns (group, statistic). A numeric column
        has one row, with the empty level, holding ``count``, ``mean`` and ``sd``. Any other has
        a row for each level, holding ``count`` and ``percent``.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [40, 60, 70], "smoker": ["no", "yes", "yes"]})
    >>> table = describe_groups(X, pd.Series(["a", "a", "b"]))
    >>> float(table.loc[("smoker", "yes"), ("a", "percent")])
    50.0
    """
    by = pd.Categorical(groups)
    rows = {}
    for column, values in X.items():
        if _is_measured(values):
            summary = values.groupby(by, observed=False).agg(count="count", mean="mean", sd="std")
            rows[column, ""] = summary.stack()
            continue
        counts = pd.crosstab(by, pd.Categorical(values), dropna=False)
        counts = counts.loc[counts.index.notna(), counts.columns.notna()]
        for level, count in counts.items():
            summary = pd.DataFrame({"count": count, "percent": 100 * count / counts.sum(axis=1)})
            rows[column, str(level)] = summary.stack()
    columns = pd.MultiIndex.from_product(
        [list(by.categories), ["count", "percent", "mean", "sd"]], names=["group", "statistic"]
    )
    table = pd.DataFrame({row: cells.reindex(columns) for row, cells in rows.items()})
    return table.T.rename_axis(["characteristic", "level"])


def two_group_pvalues(X: pd.DataFrame, y: pd.Series) -> pd.Series:
    """Compare two groups on each characteristic by Welch's t test or the chi-square test.

    A two-by-two table gets the continuity correction. Missing values are left out.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [40, 60, 40, 60]})
    >>> two_group_pvalues(X, pd.Series([0, 0, 1, 1])).tolist()
    [1.0]
    """
    if y.nunique() != 2:
        raise ValueError(f"y has {y.nunique()} different values; these tests compare two groups.")

    def pvalue(values: pd.Series) -> float:
        if not _is_measured(values):
            return float(
                stats.chi2_contingency(pd.crosstab(y.to_numpy(), values.to_numpy())).pvalue
            )
        first, second = (
            part.dropna() for _, part in values.groupby(pd.Categorical(y), observed=True)
        )
        return float(stats.ttest_ind(first, second, equal_var=False).pvalue)

    return pd.Series({column: pvalue(values) for column, values in X.items()})


def variance_explained(X: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Return the R² of a linear model of each score on each characteristic by itself.

    A numeric characteristic enters as a straight line and any other as a mean for each level,
    over the patients who have it. Correlated characteristics share credit, so a column can sum
    to more than 1. A constant score has nothing to explain, and gives NaN.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [40, 50, 60]})
    >>> variance_explained(X, pd.DataFrame({"log_bot": [1, 2, 3]})).round(6).to_dict()
    {'log_bot': {'age': 1.0}}
    """
    shares = {}
    for column, values in X.items():
        known = values.notna().to_numpy()
        target, present = scores[known], values[known]
        centred = target - target.mean()
        if _is_measured(values):
            line = (present - present.mean()).to_numpy(float)[:, None]
            fitted = line @ np.linalg.lstsq(line, centred)[0]
        else:
            fitted = (
                centred.groupby(pd.Categorical(present), observed=True).transform("mean").to_numpy()
            )
        total = (centred**2).sum().where(target.nunique() > 1)
        shares[column] = (fitted**2).sum(axis=0) / total
    return pd.DataFrame(shares).T
