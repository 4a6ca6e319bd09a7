"""The three papers' methods and two ordinary ones, on the same folds of four cohorts."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from riskbook.cohorts import covid, opioid, public, readmission
from riskbook.cohorts.stand_in import StandIn
from riskbook.evaluate.baselines import BoostingBaseline, LogisticBaseline
from riskbook.explain.impacts import explain
from riskbook.lasso.logic import LogicLassoClassifier
from riskbook.networks.dense import DenseClassifier
from riskbook.networks.inner import InnerClassifier
from riskbook.resampling import runner, splits
from riskbook.resampling.bootstrap import refit
from riskbook.resampling.seeds import derive

LOGISTIC, BOOSTING, TRUTH = "Logistic", "Boosting", "Truth"
INNER, NETWORK, LASSO = METHODS = ("INNER", "Network", "Logic lasso")
MODELS = (LOGISTIC, *METHODS, BOOSTING)
_EXPLAINED_ROWS = 500


@dataclass(frozen=True, eq=False)
class Case:
    """A cohort, the column that INNER treats as its exposure, and each row's sex and race."""

    cohort: StandIn | public.PublicCohort
    exposure: str
    recorded: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Comparison:
    """What the models did on one cohort. A stand-in's tables include its truth.

    Attributes
    ----------
    y, groups, recorded
        The outcome, patient, sex and race of each row that was held out.
    risks : DataFrame
        Those rows by models.
    costs : DataFrame
        For each model, the median CPU ``seconds`` of a fit and the ``size`` of the first.
    impacts : DataFrame
        A row for each variable of each of some held-out patients, and a column for each model.
    """

    y: pd.Series
    groups: pd.Series | None
    recorded: pd.DataFrame
    risks: pd.DataFrame
    costs: pd.DataFrame
    impacts: pd.DataFrame


def cases(largest: int, strength: float = 1.0, seed: int = 0) -> dict[str, Case]:
    """Return the three stand-ins, at their papers' sizes up to ``largest`` rows, and NHEFS.

    ``strength`` multiplies whatever is not additive in the stand-ins' truths.

    Examples
    --------
    >>> [len(case.cohort.X) for case in cases(largest=600).values()]
    [600, 600, 600, 1629]
    """
    surgical = opioid.opioid_cohort(min(largest, 34_186), nonlinearity=strength, seed=seed)
    children = readmission.readmission_cohort(min(largest, readmission.DISCHARGES), strength, seed)
    veterans = covid.covid_cohort(min(largest, covid.PATIENTS), strength, seed)
    smokers = public.nhefs()

    def sex(X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"sex": X["female"].map({0: "male", 1: "female"})})

    return {
        "Opioid use": Case(surgical, "pain", surgical.X[["gender", "race"]]),
        "Readmission": Case(children, "n_chronic", sex(children.X)),
        "COVID-19": Case(veterans, "age", sex(veterans.X).assign(race=veterans.X["race"])),
        "NHEFS": Case(smokers, smokers.exposure, smokers.X[["sex", "race"]]),
    }


def estimators(exposure: str) -> dict[str, Any]:
    """Return the five models, each with the library's defaults.

    Examples
    --------
    >>> list(estimators("pain"))
    ['Logistic', 'INNER', 'Network', 'Logic lasso', 'Boosting']
    """
    return {
        LOGISTIC: LogisticBaseline(),
        INNER: InnerClassifier(exposure),
        NETWORK: DenseClassifier(),
        LASSO: LogicLassoClassifier(),
        BOOSTING: BoostingBaseline(),
    }


def compare_models(
    case: Case, held_out: int, seed: int = 0, models: dict[str, Any] | None = None
) -> Comparison:
    """Cross-validate in five folds, stopping once ``held_out`` rows have been predicted.

    Examples
    --------
    >>> found = compare_models(cases(600)["NHEFS"], 300, models={LOGISTIC: LogisticBaseline()})
    >>> found.risks.shape
    (326, 1)
    """
    cohort, models = case.cohort, models or estimators(case.exposure)
    X, y, groups = cohort.X, cohort.y, cohort.groups
    parts = splits.folds(y, 5, derive(seed, "comparison"), groups)
    parts = parts[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in parts]), held_out)]
    rows = np.concatenate([test for _, test in parts])
    # Every model is explained on the same patients, against the same reference values.
    complete = cohort.complete if isinstance(cohort, StandIn) else X
    shown = complete.iloc[parts[0][1]]
    shown = shown.sample(min(len(shown), _EXPLAINED_ROWS), random_state=seed)
    tasks = [
        partial(_fit, model, X, y, groups, part, None if i else shown, derive(seed, i))
        for model in models.values()
        for i, part in enumerate(parts)
    ]
    results = iter(runner.run(tasks, label="comparison"))
    fits = {name: [next(results) for _ in parts] for name in models}
    risks = {name: np.concatenate([fit["risk"] for fit in each]) for name, each in fits.items()}
    impacts = {name: each[0]["impacts"] for name, each in fits.items()}
    costs = [
        {"seconds": np.median([fit["seconds"] for fit in each]), "size": each[0]["size"]}
        for each in fits.values()
    ]
    if isinstance(cohort, StandIn):
        risks[TRUTH] = cohort.risk()[rows]
        impacts[TRUTH] = runner.once(_impacts, model=cohort.log_odds, X=shown, log_odds=True)
    return Comparison(
        y.iloc[rows],
        None if groups is None else groups.iloc[rows],
        case.recorded.iloc[rows],
        pd.DataFrame(risks, X.index[rows]),
        pd.DataFrame(costs, list(models)),
        pd.DataFrame(impacts),
    )


def _fit(
    model: Any, X: Any, y: Any, groups: Any, part: splits.Split, shown: Any, seed: int
) -> dict[str, Any]:
    if isinstance(model, InnerClassifier | DenseClassifier):
        import riskbook.networks.assembly  # noqa: F401  (loading Keras is not part of the fit)
    start = time.process_time()
    fitted = refit(model, X, y, part[0], seed, groups=groups)
    result = {"seconds": time.process_time() - start, "risk": fitted.risk(X.iloc[part[1]])}
    if shown is None:
        return result
    return result | {"size": _size(fitted), "impacts": _impacts(fitted, shown)}


def _impacts(model: Callable[..., Any], X: pd.DataFrame, log_odds: bool = False) -> Any:
    return explain(model, X, log_odds=log_odds).impacts.stack().rename_axis(["row", "variable"])


def _size(fitted: Any) -> int:
    """Count a model's coefficients or weights that are not zero, or the leaves it may grow."""
    if isinstance(fitted, LogisticBaseline):
        return 1 + len(fitted.coef_)
    if isinstance(fitted, BoostingBaseline):
        return int(fitted.trees_.n_iter_ * fitted.max_leaves)
    if isinstance(fitted, LogicLassoClassifier):
        return 1 + len(fitted.terms_)
    return sum(int(np.count_nonzero(weights)) for weights in fitted.model_.get_weights())
