"""The INNER paper's tables as text, with the published value beside each of ours."""

import pandas as pd

from riskbook.cohorts.opioid_patients import LABELS
from riskbook.papers import published
from riskbook.papers.inner.prediction import Protocol
from riskbook.papers.inner.prediction_tables import Results

NAMES = LABELS | {
    "fibromyalgia": "Fibromyalgia",
    "satisfaction": "Satisfaction",
    "charlson": "Charlson index",
    "alcohol": "Alcohol",
    "bot": "BOT",
    "pot": "POT",
    "pain": "Pain score",
    "body_area": "Body area",
}
NOT_RUN = "(not run)"
SHORT = {
    "Decision Trees": "Tree",
    "Random Forests": "Forest",
    "Logistic Regression": "Logistic",
    "Deep Neural Network": "DNN",
}
_HEADINGS = SHORT | {
    "Logistic Regression": "Logistic, SGD",
    "Converged logistic": "Logistic, converged",
}


def described(description: pd.DataFrame, sizes: pd.Series) -> pd.DataFrame:
    """Write a ``describe_groups`` table as text: a line for each mean, SD and percentage."""
    lines = {"Patients": sizes.map("{:,}".format)}
    for column, rows in description.groupby("characteristic", sort=False):
        # The second level of two is enough: the first is the remainder.
        for (_, level), cells in rows.iloc[int(len(rows) == 2) :].iterrows():
            by_group = cells.unstack("statistic")
            if level:
                percent = by_group["percent"].map("{:.1f}%".format, na_action="ignore")
                lines[f"{NAMES[column]}: {level}"] = percent
            else:
                text = as_printed(by_group)
                lines |= {NAMES[column]: text["mean"], f"{NAMES[column]}, SD": text["sd"]}
    return pd.DataFrame(lines).T[sizes.index]


def side_by_side(ours: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    """Give each column two halves, ours and the paper's. The rows are ours."""
    halves = {"Ours": ours, "Paper": paper.reindex(ours.index)}
    return pd.DataFrame(
        {(name, side): half[name] for name in ours for side, half in halves.items() if name in half}
    )


def one_above_other(
    ours: pd.DataFrame, paper: pd.DataFrame, errors: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Give each row a line for ours, its standard errors if it has any, and the paper's."""
    parts = {"Ours": ours, "SE": errors, "Paper": paper}
    lines = {
        (row, source): part.loc[row]
        for row in ours.index
        for source, part in parts.items()
        if part is not None and row in part.index and part.loc[row].notna().any()
    }
    return pd.DataFrame(lines).T.reindex(columns=ours.columns).rename_axis(columns=None)


def means_and_errors(runs: pd.DataFrame, paper: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Summarise runs (``row``, ``column``, ``value``) as text, laid out as a published table.

    Columns that the paper lacks come last. A cell without a run says so, and a cell with one run
    has no standard error.
    """
    cells = runs.groupby(["row", "column"])["value"]
    columns = list(dict.fromkeys([*paper.columns, *runs["column"]]))

    def text(values: pd.Series, digits: int) -> pd.DataFrame:
        written = values.map(lambda value: f"{value:.{digits}f}", na_action="ignore")
        return written.unstack().reindex(index=paper.index, columns=columns).astype(object)

    errors = cells.sem()
    return text(cells.mean(), 3).fillna(NOT_RUN), text(errors, 4 if errors.min() < 5e-4 else 3)


def as_printed(paper: pd.DataFrame) -> pd.DataFrame:
    """Write published means to the paper's two decimals."""
    return paper.map("{:.2f}".format, na_action="ignore")


def with_spread(means: pd.DataFrame, spreads: pd.DataFrame) -> pd.DataFrame:
    """Write two tables as one of "mean (SD)"."""
    return as_printed(means).astype(object) + as_printed(spreads).map(
        lambda sd: f" ({sd})" if isinstance(sd, str) else ""
    )


def subgroup_name(name: str) -> str:
    """Write "High BOT Low POT" as "High BOT, low POT"."""
    bot, _, pot, _ = name.split()
    return f"{bot} BOT, {pot.lower()} POT"


def pvalue(p: float) -> str:
    """Write a p-value as Table 3 does."""
    return "<0.0001" if p <= 0.0001 else f"{p:.4f}"


def prediction_table(results: Results, exhibit: str) -> pd.DataFrame:
    """Lay out Table 4 or one of Tables B1-B6, with our results and the published means."""
    paper = published.table("inner", exhibit)
    means, errors = means_and_errors(results.cells(exhibit), paper)
    if exhibit == "Table 4":
        table = one_above_other(means, as_printed(paper), errors)
    else:
        brackets = errors.map(lambda error: f" ({error})" if isinstance(error, str) else "")
        table = side_by_side(means + brackets, as_printed(paper)).rename_axis(None)
        if ";" in table.index[0]:
            table.index = pd.MultiIndex.from_tuples([_stubs(row) for row in table.index])
    return table.rename(
        lambda label: label.replace("Balance Accuracy", "Balanced accuracy")
    ).rename(columns=_HEADINGS)


def _stubs(row: str) -> tuple[str, str]:
    """Split "prevalence=0.23; threshold=0.50; Accuracy" into a heading and a label."""
    heading, *rest = row.replace("=", " ").split("; ")
    label = f"{rest[1]} at {rest[0].split()[1]}" if rest[1:] else rest[0]
    return {"prevalence 0.23": "Natural", "prevalence 0.50": "Balanced"}.get(
        heading, heading
    ), label


def reductions(protocol: Protocol, splits: int, members: int) -> str:
    """Say how a run of section 5.2 differs from the published protocol."""
    pairs = {
        "Splits": (splits, 100),
        "balanced subsamples averaged": (members, 5),
        "patients": (protocol.n_patients, Protocol().n_patients),
        "epochs": (protocol.epochs, Protocol().epochs),
    }
    parts = [
        f"{name}: {ours:,} (paper: {theirs:,})"
        for name, (ours, theirs) in pairs.items()
        if ours != theirs
    ]
    text = "; ".join(parts) or "the published protocol in full"
    errors = " Standard errors (SE, or in brackets) are over splits." if splits > 1 else ""
    return f"{text[0].upper()}{text[1:]}.{errors}"
