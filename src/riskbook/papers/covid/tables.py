"""The paper's tables, with the published numbers beside ours, and its averages by age."""

import numpy as np
import pandas as pd

from riskbook.explain.explanation import Explanation
from riskbook.papers import published
from riskbook.papers.covid.recipes import LOGISTIC, NETWORK

TERMS = {
    "age": "Age, per year",
    "female": "Female (vs male)",
    "race=AA": "African American (vs White)",
    "race=Other": "Other race (vs White)",
    "race=Unknown": "Unknown race (vs White)",
}
"""The terms of Table 4, in the paper's order, with their labels."""

PAIRS = [("age", "female"), ("age", "race"), ("female", "race")]
METRICS = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}
_GROUPS = ("Cases", "Controls", "Overall")


def describe(X: pd.DataFrame, y: pd.Series, exhibit: str) -> pd.DataFrame:
    """Each published number of "Table 1" or "Table 2" (``value``), with ours (``ours``)."""
    numbers = published.published("covid", exhibit)
    groups = dict(zip(_GROUPS, (X[y == 1], X[y == 0], X), strict=True))
    cells = numbers[["row", "column", "statistic"]].itertuples(index=False)
    return numbers.assign(ours=[_statistic(groups[g], row, name) for row, g, name in cells])


def side_by_side(numbers: pd.DataFrame) -> pd.DataFrame:
    """Set out the result of :func:`describe` as the paper does, ours above the published."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for (row, group), cell in numbers.groupby(["row", "column"], sort=False):
        for source, column in (("ours", "ours"), ("published", "value")):
            v = dict(zip(cell["statistic"], cell[column], strict=True))
            if row == "Age":
                texts = {
                    "Age, mean ± SD": f"{v['mean']:.1f} ± {v['sd']:.1f}",
                    "Age, median (Q1, Q3)": f"{v['median']:.1f} ({v['q1']:.1f}, {v['q3']:.1f})",
                }
            else:
                share = f" ({v['percent']:.1f}%)" if "percent" in v else ""
                texts = {str(row).replace(". ", " ", 1): f"{v['count']:,.0f}{share}"}
            for label, text in texts.items():
                rows.setdefault((label, source), {})[str(group)] = text
    labels = dict.fromkeys(label for label, _ in rows)
    order = [(label, source) for label in labels for source in ("ours", "published")]
    return pd.DataFrame([rows[key] for key in order], pd.MultiIndex.from_tuples(order))


def largest_gap(numbers: pd.DataFrame) -> float:
    """The largest difference from a published percentage, in percentage points."""
    shares = numbers[numbers["statistic"] == "percent"]
    return float((shares["ours"] - shares["value"]).abs().max())


def published_table_3() -> pd.DataFrame:
    """The paper's test results, under our names for the two models."""
    return published.table("covid", "Table 3", "value").rename({"DNN": NETWORK, "LR": LOGISTIC})


def table_4(network: Explanation, logistic: Explanation) -> pd.DataFrame:
    """The network's impact scores and the logistic model's log odds ratios."""
    theirs = published.table("covid", "Table 4", "value").set_axis(list(TERMS))
    ours = network.summary()
    table = pd.DataFrame(
        {
            ("Impact score", "ours"): ours["impact_score"],
            ("Impact score", "patients"): ours["n"],
            ("Impact score", "published"): theirs["Impact score"],
            ("Log odds ratio", "ours"): logistic.summary()["impact_score"],
            ("Log odds ratio", "published"): theirs["Log odds ratio"],
        }
    )
    return table.loc[list(TERMS)].astype({("Impact score", "patients"): int}).rename(TERMS)


def table_5(network: Explanation) -> pd.DataFrame:
    """The interaction scores of the seven pairs of demographic terms."""
    ours = network.interaction_summary(PAIRS)[["interaction_score", "n"]]
    theirs = published.table("covid", "Table 5", "value").iloc[:, 0].to_numpy()
    return ours.set_axis(["ours", "patients"], axis="columns").assign(published=theirs)


def by_age(values: pd.Series, age: pd.Series, years: int = 7) -> pd.Series:
    """The mean over the patients whose whole years of age lie in a centred window.

    Examples
    --------
    >>> by_age(pd.Series([0, 1, 1]), pd.Series([60.2, 61.0, 61.9]), years=3).round(2).tolist()
    [0.67, 0.67]
    """
    totals = values.groupby(np.floor(age).astype(int)).agg(["sum", "count"])
    totals = totals.reindex(range(totals.index.min(), totals.index.max() + 1), fill_value=0)
    window = totals.rolling(years, center=True, min_periods=1).sum()
    return (window["sum"] / window["count"]).dropna()


def _statistic(patients: pd.DataFrame, row: str, name: str) -> float:
    if row == "N":
        return len(patients)
    if row == "Age":
        key = {"sd": "std", "q1": "25%", "median": "50%", "q3": "75%"}.get(name, name)
        return float(patients["age"].describe()[key])
    kind, _, level = row.partition(": ")
    if kind == "Gender":
        has = patients["female"] == (level == "Female")
    elif kind == "Race":
        has = patients["race"] == level
    else:
        has = patients[row.split()[0].rstrip(".")] == 1
    return float(has.sum() if name == "count" else 100 * has.mean())
