"""The report's methods paragraph and its place in the TRIPOD+AI checklist, as plain text."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from riskbook import __version__
from riskbook.study.cohort import Cohort
from riskbook.study.features import FEWEST_PATIENTS
from riskbook.study.methods import BOOSTING, INNER, LOGIC, LOGISTIC, NETWORK
from riskbook.study.scores import MOST_ROWS
from riskbook.tabular.values import as_text

if TYPE_CHECKING:
    from riskbook.study.report import Report

_MODELS = {
    LOGISTIC: "ridge logistic regression on main effects, with its penalty cross-validated",
    BOOSTING: "gradient-boosted trees, with their number chosen on a fifth of the patients",
    LOGIC: "a lasso on logic features from a hierarchical group lasso (Stiglic et al., 2015)",
    NETWORK: "a dense neural network with a penalised direct path",
    INNER: "interpretable neural network regression (INNER; Sun et al., 2023)",
}
_AUTHOR = "Left to the author"


def held_out(cohort: Cohort) -> str:
    """Say which rows were held out. A site's name is not given."""
    split = cohort.study.split
    if split.column is None:
        unit = "patients" if cohort.patient_column else "rows"
        return f"a random {split.test_size:.0%} of the {unit}, stratified by outcome"
    if split.test:
        return f"the rows with chosen values of {split.column}"
    return f"the rows with {split.column} from {as_text(split.test_from)} onwards"


def methods_paragraph(report: Report) -> str:
    """Describe what was done in this run, for the author to adapt."""
    cohort, study, codes = report.cohort, report.cohort.study, report.cohort.features.codes
    text = [
        f"The outcome was {cohort.event_name}; rows with a missing outcome were excluded.",
        f"We held out {held_out(cohort)}.",
        f"The rows of one patient ({cohort.patient_column}) were never on both sides of any split."
        if cohort.patient_column
        else "Each row was treated as a different patient.",
        f"The predictors were {len(cohort.features.levels)} recorded variables"
        + (
            f" and indicators of {len(codes)} diagnosis codes, each present in at least "
            f"{study.min_prevalence:.1%} of the training rows."
            if codes
            else "."
        ),
    ]
    if study.diagnoses:
        text.append(
            f"Dated diagnoses counted in the {study.diagnoses.lookback_days} days before "
            f"{study.diagnoses.index_date}, that day excluded."
        )
    if report.models:
        text += [
            f"Levels with fewer than {FEWEST_PATIENTS} training patients were pooled. A missing "
            "value was replaced by the training median or commonest level, and marked by an "
            "indicator. Classes were not rebalanced.",
            f"On the training rows alone we fitted {'; '.join(_MODELS[m] for m in report.models)}.",
        ]
    if report.evaluated:
        text.append(
            "On the held-out rows we measured the AUC and its paired differences (DeLong), "
            "the Brier score, the ratio of observed to expected events, the calibration slope and "
            "net benefit. Intervals are 95% and treat the patient as the unit."
        )
    if report.explained:
        text.append(
            f"Impact and interaction scores (Shao et al., 2021) of the {report.explained.lower()} "
            f"were computed on one random row of each of up to {MOST_ROWS:,} patients."
        )
    if report.exposure:
        text.append(
            f"The mean log odds ratio of {study.exposure} was estimated from all rows by a "
            f"{report.exposure.folds}-fold cross-fitted influence function (Farrell et al., 2021), "
            "and its "
            "heterogeneity by a cross-fitted score test."
        )
    text.append(f"Counts from 1 to 10 were merged or withheld. We used riskbook {__version__}.")
    return " ".join(text)


def tripod(report: Report) -> pd.DataFrame:
    """List the 27 items of TRIPOD+AI, with what this run gives and what it cannot."""
    fitted, judged = bool(report.models), report.evaluated
    by_group = judged and not report.table("subgroup_performance").empty
    items = [
        ("1, 2", "Title and abstract", "", "All"),
        ("3, 4", "Background and objectives", "", "All"),
        ("5", "Data", "", "Source, dates and representativeness"),
        ("6", "Participants", "The filters applied", "Setting, eligibility and treatments"),
        ("7", "Data preparation", "How each column was read", "All that preceded this file"),
        ("8", "Outcome", "The column and its event", "Definition, horizon and assessment"),
        ("9", "Predictors", "Which were used", "Why, and how and when each was measured"),
        ("10", "Sample size", "Rows, patients and events", "Why these are enough"),
        ("11", "Missing data", "Amount and handling", "Why values are missing"),
        ("12", "Analytical methods", fitted * "The methods paragraph", "Any clustering by site"),
        ("13", "Class imbalance", fitted * "No rebalancing", ""),
        ("14", "Fairness", by_group * "Performance by subgroup", "Which groups matter, and why"),
        ("15", "Model output", fitted * "A risk; no threshold is chosen", "Any threshold"),
        ("16", "Training and evaluation data", "The split", "How their settings differ"),
        ("17", "Ethical approval", "", "All"),
        ("18", "Open science", "Versions, seed and checksum", "Funding, protocol and sharing"),
        ("19", "Patient and public involvement", "", "All"),
        ("20", "Participants (results)", "Flow and Table 1", "Follow-up; the two sides compared"),
        ("21", "Model development", fitted * "Rows and events on each side", ""),
        ("22", "Model specification", fitted * "Model files, beside this site", "Their release"),
        ("23", "Model performance", judged * "Estimates with intervals", "Variation by site"),
        ("24", "Model updating", "None was done", ""),
        ("25, 26", "Interpretation and limitations", "", "All"),
        ("27", "Usability in care", "", "All"),
    ]
    table = pd.DataFrame(items, columns=["Item", "Topic", "In this report", _AUTHOR])
    table.loc[table["In this report"] == "", _AUTHOR] = "All"
    return table
