"""Our results laid out beside the paper's."""

import re

import pandas as pd

from riskbook.cohorts.readmission import column_labels
from riskbook.evaluate.comparison import over_splits
from riskbook.papers import published
from riskbook.papers.comorbidity.experiment import TEST_SIZE, Results
from riskbook.papers.comorbidity.trees import NAMES

PAPER = "comorbidity"
EXHIBITS = {"auc": "Figure 1", "size": "Figure 2"}

_GENERAL = {
    "Length of stay (log transformed)": "los_log",
    "Number of chronic conditions": "n_chronic",
    "Number of procedures": "n_procedures",
    "Age": "age_months",
}


def published_ranges(measure: str) -> pd.DataFrame:
    """Return the paper's ``mean``, ``lower`` and ``upper`` "auc" or "size" by NDI and method."""
    numbers = published.published(PAPER, EXHIBITS[measure])
    numbers = numbers.assign(ndi=numbers["row"].str.extract(r"NDI=(\d+)")[0].astype(int))
    wide = numbers.pivot(index=["ndi", "column"], columns="statistic", values="value")
    return wide.rename_axis(["ndi", "method"])[["mean", "lower", "upper"]]


def beside_published(results: Results, measure: str, digits: int) -> pd.DataFrame:
    """Return each method's mean and 2.5 to 97.5 percentile range, ours and the paper's, as text."""
    theirs, rows = published_ranges(measure), {}
    scores = results.scores[results.scores["method"] != "Truth"]

    def text(mean: float, lower: float, upper: float) -> str:
        return f"{mean:.{digits}f} ({lower:.{digits}f} to {upper:.{digits}f})"

    for (ndi, method), values in scores.groupby(["ndi", "method"], sort=False)[measure]:
        key = (ndi, "C5.0" if method in NAMES.values() else method)
        paper = text(*theirs.loc[key]) if key in theirs.index else None
        if paper and key[1] != method:
            paper += ", by C5.0"
        rows[ndi, method] = text(values.mean(), *values.quantile([0.025, 0.975])), paper
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["Ours", "Published"])
    return table.set_axis(pd.MultiIndex.from_tuples(rows, names=["NDI", "Method"]))


def selection_frequencies(results: Results, sign: int, ndi: int = 20) -> pd.DataFrame:
    """Return the percentage of runs in which each term had this sign, most frequent first."""
    terms = results.terms
    terms = terms[(terms["ndi"] == ndi) & (sign * terms["coefficient"] > 0)]
    counts = pd.crosstab(terms["term"], terms["method"]).reindex(columns=["OPT", "1SE"])
    shares = 100 * counts.fillna(0) / results.scores["run"].nunique()
    ranked = shares.sort_values(["OPT", "1SE"], ascending=False, kind="stable")
    return ranked.rename_axis(index="Term", columns=None)


def published_frequencies(exhibit: str) -> pd.DataFrame:
    """Return the paper's Table 1 or Table 2 under the names that our models give the same terms.

    Examples
    --------
    >>> published_frequencies("Table 1").index[1]
    'Neutropenia (288.00) without Acute lymphoid leukaemia (204.00)'
    """
    table = published.table(PAPER, exhibit, "percent")
    return table.rename(index=_our_name).rename_axis(index="Term", columns=None)


def ranked_beside_published(results: Results, exhibit: str) -> pd.DataFrame:
    """Return our terms of rank 1 to 10 in Table 1 or 2, and the paper's. Ties share a rank."""
    ours = selection_frequencies(results, {"Table 1": 1, "Table 2": -1}[exhibit])
    theirs = published_frequencies(exhibit)
    places = pd.Series(range(1, len(ours) + 1), index=ours.index)
    ours.insert(0, "Rank", places.mask(ours.duplicated()).ffill())
    theirs.insert(0, "Rank", range(1, len(theirs) + 1))
    names = ours.index[ours["Rank"] <= 10].union(theirs.index, sort=False)
    ours = ours.reindex(names).fillna({"OPT": 0, "1SE": 0}).sort_values("Rank", kind="stable")
    return pd.concat({"Ours": ours, "Published": theirs.reindex(ours.index)}, axis="columns")


def paired(differences: dict[str, pd.Series]) -> pd.DataFrame:
    """Summarise differences between methods on the same splits of one cohort.

    Returns the mean ``estimate``, a 95% interval (``lower``, ``upper``) that allows for the overlap
    of the splits, and ``wins``, the share of splits with a positive difference.
    """
    rows = {
        name: [*over_splits(values, TEST_SIZE)[["mean", "lower", "upper"]], (values > 0).mean()]
        for name, values in differences.items()
    }
    columns = ["estimate", "lower", "upper", "wins"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def in_words(difference: pd.Series) -> str:
    """Return "higher than", "lower than" or "not clearly different from" for a row of `paired`."""
    if difference["lower"] > 0:
        return "higher than"
    return "lower than" if difference["upper"] < 0 else "not clearly different from"


def reduction_note(repetitions: int, n: int, trees: str | None = None) -> str:
    """Say how a run differs from the published protocol."""
    note = f"{repetitions:,} splits of {n:,} synthetic discharges; the paper has 1,000 of 61,111."
    if trees == "boosting":
        note += " The trees are scikit-learn's AdaBoost, where the paper has C5.0."
    return note


def _our_name(row: str) -> str:
    labels = column_labels()
    parts = row.split(" AND ")
    if all(part in _GENERAL for part in parts):
        return " × ".join(labels[name] for name in sorted(_GENERAL[part] for part in parts))
    if states := re.findall(r"(\S+) = ([01])", row):
        present, absent = sorted(states, key=lambda state: state[1], reverse=True)
        return f"{labels[present[0]]} without {labels[absent[0]]}"
    return labels[row.split()[0]]
