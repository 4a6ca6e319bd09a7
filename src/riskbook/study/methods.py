"""The models of a report: what each needs, and how it is fitted and kept."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import riskbook
from riskbook.evaluate.baselines import BoostingBaseline, LogisticBaseline
from riskbook.resampling.seeds import derive
from riskbook.study.cohort import Cohort
from riskbook.study.disclosure import SMALLEST, release
from riskbook.study.model import CohortModel
from riskbook.study.saving import save

LOGISTIC, BOOSTING, LOGIC = "Logistic regression", "Boosting", "Logic model"
NETWORK, INNER = "Dense network", "INNER"
EVALUATION = "Held-out performance"


@dataclass(frozen=True)
class Method:
    """A model's file, and the training patients that it needs with the event and without."""

    file: str
    fewest: int


METHODS = {
    LOGISTIC: Method("logistic.riskbook", 20),
    BOOSTING: Method("boosting.riskbook", 50),
    LOGIC: Method("logic.riskbook", 50),
    NETWORK: Method("network.riskbook", 100),
    INNER: Method("inner.riskbook", 100),
}


def wanted(cohort: Cohort) -> list[str]:
    """Return the methods that the study asks for."""
    return [name for name in METHODS if name != INNER or cohort.study.exposure]


def not_possible(cohort: Cohort) -> dict[str, str]:
    """Say which methods cannot run on this cohort, and why, without giving a count away."""
    needs = "too few events. It needs {} {} patients with the event, and as many without."
    have = cohort.fewest(~cohort.test)
    found = {
        name: needs.format(METHODS[name].fewest, "training")
        for name in wanted(cohort)
        if have < METHODS[name].fewest
    }
    names = {*cohort.features.levels, *cohort.features.codes}
    if INNER in wanted(cohort) and (cohort.study.exposure not in names or len(names) < 2):
        found.setdefault(INNER, "it needs an exposure that varies, and another predictor.")
    if cohort.fewest(cohort.test) < SMALLEST:
        found[EVALUATION] = needs.format(SMALLEST, "held-out")
    return found


def estimator(name: str, cohort: Cohort) -> Any:
    """Return a method's estimator, with its defaults and the study's seed."""
    seed = derive(cohort.study.seed, name)
    if name == INNER:
        exposure = str(cohort.study.exposure)
        baseline = {"baseline": cohort.reference[exposure]} if exposure in cohort.reference else {}
        return riskbook.InnerClassifier(exposure=exposure, random_state=seed, **baseline)
    if name == NETWORK:
        return riskbook.DenseClassifier(random_state=seed)
    if name == LOGIC:
        return riskbook.LogicLassoClassifier(min_rows=SMALLEST, random_state=seed)
    return {LOGISTIC: LogisticBaseline, BOOSTING: BoostingBaseline}[name](random_state=seed)


def fit(
    model: CohortModel, X: pd.DataFrame, y: np.ndarray, patient: np.ndarray, path: Path
) -> bool:
    """Fit a model and save it. One that cannot be fitted says why on the terminal only."""
    try:
        fitted = model.estimator.fit(X, y.astype(int), groups=patient)
    except (ValueError, ArithmeticError) as error:
        print(f"{path.stem} could not be fitted: {error}", file=sys.stderr)
        return False
    for name in ("counts_", "odds_ratios_"):
        if hasattr(fitted, name):
            table = getattr(fitted, name).drop(columns=["rows", "events"])
            shown = release(table, overlapping=True).astype({"patients": float})
            if name == "counts_":  # The equation is whole; only its small counts are withheld.
                shown["coefficient"] = table["coefficient"]
            setattr(fitted, name, shown)
    save(model, path)
    return True
