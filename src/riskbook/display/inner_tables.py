"""The INNER paper's tables as text, with the published value beside each of ours."""

import pandas as pd

from riskbook.cohorts.opioid_patients import LABELS
from riskbook.papers import published
from riskbook.papers.inner.prediction import Protocol
from riskbook.papers.inner.prediction_tables import Results

NAMES = LABELS | {"bot": "BOT", "pot": "POT", "pain": "Pain score", "body_area": "Body area"}
NOT_RUN = "not run"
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


def described(description: pd.DataFrame, sizes: pd.Series, digits: int = 2) -> pd.DataFrame:
    """Write each cell of a ``describe_groups`` table as "mean (SD)" or as a percentage."""

    def text(cell: pd.Series) -> str | None:
        if pd.notna(cell["percent"]):
            return f"{cell['percent']:.1f}%"
        if pd.isna(cell["mean"]):
            return None
        spread = f" ({cell['sd']:.{digits}f})" if pd.notna(cell["sd"]) else ""
        return f"{cell['mean']:.{digits}f}{spread}"

    # The second level of two is enough: the first is the remainder.
    levels = description.groupby("characteristic")
    rows = description[(levels.transform("size") != 2) | (levels.cumcount() == 1)]
    cells = pd.DataFrame({group: rows[group].apply(text, axis=1) for group in sizes.index})
    cells.index = [NAMES[column] + f": {level}" * bool(level) for column, level in cells.index]
    return pd.concat([sizes.map("{:,}".format).to_frame("Patients").T, cells])


def side_by_side(ours: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    """Give each column two halves, ours and the paper's. The rows are ours."""
    halves = {"Ours": ours, "Paper": paper.reindex(ours.index)}
    return pd.DataFrame(
        {(name, side): half[name] for name in ours for side, half in halves.items() if name in half}
    )


def one_above_other(ours: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    """Give each row two lines, ours and the paper's, for a table too wide for two halves."""
    halves = {"Ours": ours, "Paper": paper.reindex(ours.index)}
    both = pd.concat(halves).swaplevel()
    return both.loc[pd.MultiIndex.from_product([ours.index, list(halves)])].rename_axis([None] * 2)


def mean_and_error(runs: pd.Series) -> str:
    """Write the mean of some runs, with its standard error if there were several.

    Examples
    --------
    >>> mean_and_error(pd.Series([0.70, 0.72])), mean_and_error(pd.Series([0.7]))
    ('0.710 (0.010)', '0.700')
    """
    if runs.count() == 0:
        return NOT_RUN
    if runs.count() == 1:
        return f"{runs.mean():.3f}"
    return f"{runs.mean():.3f} ({runs.sem():.{3 if runs.sem() >= 0.00095 else 4}f})"


def results_table(runs: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    """Summarise runs (``row``, ``column``, ``value``) in the layout of a published table.

    Columns that the paper lacks come last, and a cell without a run says so.
    """
    cells = runs.groupby(["row", "column"], sort=False)["value"].agg(mean_and_error).unstack()
    columns = list(dict.fromkeys([*paper.columns, *runs["column"]]))
    return cells.reindex(index=paper.index, columns=columns).fillna(NOT_RUN)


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
    ours = results_table(results.cells(exhibit), paper)
    ours, paper = (each.rename(columns=_HEADINGS) for each in (ours, paper))
    if exhibit == "Table 4":
        return one_above_other(ours, as_printed(paper))
    table = side_by_side(ours, as_printed(paper))
    if ";" in table.index[0]:
        table.index = pd.MultiIndex.from_tuples([_stubs(row) for row in table.index])
    return table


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
    errors = " Brackets hold standard errors over splits." if splits > 1 else ""
    return f"{text[0].upper()}{text[1:]}.{errors}"
