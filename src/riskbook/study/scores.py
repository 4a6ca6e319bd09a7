"""Impact and interaction scores of a fitted model, summarised so that they can be shown."""

from typing import Any

import numpy as np
import pandas as pd

from riskbook.explain.explanation import Explanation
from riskbook.explain.impacts import explain
from riskbook.resampling.seeds import derive
from riskbook.study.cohort import Cohort
from riskbook.study.disclosure import ROUNDING, SMALLEST, safe_groups

MOST_ROWS = 10_000
"""Larger cohorts are explained on a random sample of this many rows."""
PAIRED_VARIABLES = 12


class Scores:
    """Explains a model on one row of each patient, so that every count is of patients."""

    def __init__(self, cohort: Cohort, model: Any) -> None:
        order = np.random.default_rng(derive(cohort.study.seed, "explain")).permutation(
            len(cohort.event)
        )
        first = np.sort(np.unique(cohort.patient[order], return_index=True)[1])
        X = cohort.X.iloc[np.sort(order[first[:MOST_ROWS]])].reset_index(drop=True)
        self.explanation: Explanation = explain(model, X, reference=cohort.reference)
        self.codes = list(cohort.features.codes.values())
        self.ranking = self.explanation.impacts.abs().mean().sort_values(ascending=False)

    def impacts(self) -> pd.DataFrame:
        """Return a row for each variable or level, the variables with the most impact first."""
        summary = self.explanation.summary()
        summary = summary[summary["n"] >= SMALLEST]
        table = pd.DataFrame(
            {
                "term": summary.index.astype("str"),
                "variable": summary["column"].astype("str"),
                "reference": summary["reference"].map(_short),
                "patients": summary["n"],
                "impact_score": summary["impact_score"],
                "spread": summary["spread"],
                "mean_abs_impact": summary["mean_abs_impact"],
                # Rounded as it will be shown, or the share would give the count away.
                "share_of_impact": summary["mean_abs_impact"] * (summary["n"] / ROUNDING).round(),
            }
        )
        # Codes of which every patient has exactly one are explained as levels of one variable.
        exclusive = summary["level"].isin(self.codes)
        table.loc[exclusive, "term"] = summary["level"][exclusive].astype("str")
        table.loc[exclusive, "variable"] = "Diagnosis"
        table["share_of_impact"] /= table["share_of_impact"].sum()
        return table.sort_values("share_of_impact", ascending=False, ignore_index=True)

    def shapes(self, count: int = 4) -> pd.DataFrame:
        """Return the mean impact in bins of each of the leading measurements."""
        tables = []
        for name in [n for n in self.ranking.index if self.explanation.is_continuous(n)][:count]:
            values = self.explanation.values(name).dropna().astype(float)
            edges = np.unique(values.quantile([*np.arange(1, 10) / 10, 0.96]))
            found = safe_groups(np.searchsorted(edges, values), values.index, ordered=True)
            impact = self.explanation.impacts[name][values.index].groupby(found)
            table = {"variable": name, "value": values.groupby(found).mean()}
            tables.append(
                pd.DataFrame(table | {"patients": impact.size(), "impact": impact.mean()})
            )
        columns = ["variable", "value", "patients", "impact"]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)

    def interactions(self, top: int = 15) -> pd.DataFrame:
        """Return the strongest pairs among the variables with the most impact."""
        columns = ["first", "second", "patients", "interaction_score", "mean_abs_interaction"]
        leading = list(self.ranking.index[:PAIRED_VARIABLES])
        if len(leading) < 2:
            return pd.DataFrame(columns=columns)
        pairs = self.explanation.strongest_pairs(top, min_patients=50, variables=leading)
        return pairs.reset_index().rename(columns={"n": "patients"})[columns]


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
