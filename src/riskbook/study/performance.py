"""How the models do on the held-out rows, overall and by subgroup."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from riskbook.evaluate.calibration import calibration, calibration_curve
from riskbook.evaluate.comparison import compare
from riskbook.evaluate.decisions import EVERYONE, decision_curve
from riskbook.evaluate.metrics import brier
from riskbook.study.cohort import Cohort
from riskbook.study.disclosure import SMALLEST, safe_groups
from riskbook.study.rows import Mask
from riskbook.study.table_one import MISSING, groups_of, merged

_FINE = np.r_[np.arange(1, 10) / 10, 0.95, 0.98]
_COARSE = np.array([0.23, 0.47, 0.67, 0.83, 0.93])


def measures(cohort: Cohort, risks: pd.DataFrame, among: Mask | None = None) -> pd.DataFrame:
    """Return each model's discrimination and calibration; the first model is the comparator.

    ``risks`` has a row for each held-out row, and ``among`` picks some of those.
    """
    y, patient, risks = _held_out(cohort, risks, among)
    table = compare(y, risks, str(risks.columns[0]), patient)
    table = table.rename(columns={"lower": "auc_lower", "upper": "auc_upper"})
    for name, risk in risks.items():
        table.loc[name, "brier"] = brier(y, risk)
        for measure, row in calibration(y, risk, patient).iterrows():
            table.loc[name, [measure, f"{measure}_lower", f"{measure}_upper"]] = row.to_numpy()
    return table.assign(rows=len(y), events=y.sum()).rename_axis("model").reset_index()


def curves(cohort: Cohort, risks: pd.DataFrame, among: Mask | None = None) -> pd.DataFrame:
    """Cut each model's risks into bins, and give the ROC, calibration and decision curves on them.

    The three curves share their bins, so that no two points are a few patients apart.
    ``threshold`` is the bin's lower limit, and the measures after it are of acting above that.
    """
    y, patient, risks = _held_out(cohort, risks, among)
    tables = []
    for name, column in risks.items():
        risk = column.to_numpy()
        edges = np.unique(np.r_[0, np.quantile(risk, _FINE if among is None else _COARSE)])
        found = np.maximum(np.searchsorted(edges, risk) - 1, 0)
        found = safe_groups(found, patient, y, ordered=True)
        starts = np.unique(found)
        table = pd.concat(
            calibration_curve(y[found == i], risk[found == i], patient[found == i], bins=1)
            for i in starts
        ).rename(columns={"n": "rows"})
        above = table[["rows", "events"]][::-1].cumsum()[::-1].to_numpy()
        thresholds = np.r_[0, np.minimum(edges[starts[1:]], 1 - 1e-9)]
        benefit = decision_curve(y, {"model": risk}, thresholds)
        tables.append(
            table.drop(columns="patients").assign(
                model=name,
                threshold=thresholds,
                sensitivity=above[:, 1] / y.sum(),
                specificity=1 - (above[:, 0] - above[:, 1]) / (~y).sum(),
                net_benefit=benefit["model"].to_numpy(),
                net_benefit_of_all=benefit[EVERYONE].to_numpy(),
            )
        )
    joined = pd.concat(tables, ignore_index=True)
    return joined[["model", *joined.columns.drop("model")]]


def subgroups(cohort: Cohort) -> Iterator[tuple[str, str, Mask]]:
    """Yield each subgroup's variable, name and held-out rows. Small ones are merged."""
    for name in cohort.subgroups:
        # The training side counts too, since it is Table 1 less the held-out side.
        group, levels = merged(*_levels(cohort, name), cohort.patient, cohort.event, cohort.test)
        for i, level in enumerate(levels):
            if len(levels) > 1 and cohort.fewest(cohort.test & (group == i)) >= SMALLEST:
                yield name, level, group[cohort.test] == i


def _levels(cohort: Cohort, name: str) -> tuple[NDArray[np.intp], list[str]]:
    column = cohort.table[name]
    if not types.is_numeric_dtype(column) or column.nunique() <= 5:
        return groups_of(column, cohort.patient)
    cuts = sorted({float(f"{cut:.3g}") for cut in column.quantile([1 / 3, 2 / 3])})
    names = [f"up to {cuts[0]:g}", *(f"over {cuts[0]:g} to {cut:g}" for cut in cuts[1:])]
    names += [f"over {cuts[-1]:g}", MISSING]
    return np.where(column.isna(), len(names) - 1, np.searchsorted(cuts, column)), names


def _held_out(
    cohort: Cohort, risks: pd.DataFrame, among: Mask | None
) -> tuple[Mask, NDArray[np.intp], pd.DataFrame]:
    rows = np.ones(len(risks), dtype=bool) if among is None else among
    return cohort.event[cohort.test][rows], cohort.patient[cohort.test][rows], risks[rows]
