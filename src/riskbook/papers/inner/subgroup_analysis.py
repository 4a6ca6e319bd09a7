"""Section 5.3 and appendix C: subgroups of the cohort, and two controls that the paper lacks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from riskbook.cohorts.opioid import opioid_cohort
from riskbook.cohorts.stand_in import InnerStandIn
from riskbook.explain.subgroups import find_subgroups
from riskbook.networks.inner import InnerClassifier
from riskbook.papers.inner.recipes import published_inner
from riskbook.resampling import runner
from riskbook.resampling.seeds import derive

COHORTS: dict[str, dict[str, Any]] = {
    "Usual": {},
    "One slope for all": {"constant_slope": True},
    "No missing questionnaires": {"missing_questionnaires": False},
}
RECIPES = ("Published recipe", "Our defaults")


@dataclass(frozen=True)
class Study:
    """The size of the cohorts, and the epochs of the published recipe."""

    n_patients: int = 34_186
    epochs: int = 200
    seed: int = 0

    def cohort(self, name: str = "Usual") -> InnerStandIn:
        """Return one of the `COHORTS`. All have the same patients."""
        return opioid_cohort(self.n_patients, seed=self.seed, **COHORTS[name])


def fitted_tendencies(study: Study, cohort: str, recipe: str, fit: int) -> pd.DataFrame:
    """Fit INNER to a whole cohort at its natural prevalence, and return everyone's scores."""
    data, seed = study.cohort(cohort), derive(study.seed, "subgroups", fit)
    model = (
        published_inner("pain", epochs=study.epochs, random_state=seed)
        if recipe == "Published recipe"
        else InnerClassifier("pain", random_state=seed)
    )
    return model.fit(data.X, data.y).tendencies(data.X)


def run(study: Study, fits: int = 1) -> dict[tuple[str, str, int], pd.DataFrame]:
    """Return the scores by (cohort, recipe, fit). Fits differ in their random start alone."""
    if fits < 1:
        raise ValueError(f"fits is {fits}; at least one is needed.")
    keys = [(c, recipe, fit) for recipe, c, fit in product(RECIPES, COHORTS, range(fits))]
    scores = runner.run(
        [partial(fitted_tendencies, study, *key) for key in keys], label="subgroups"
    )
    return dict(zip(keys, scores, strict=True))


def controls(study: Study, scores: dict[tuple[str, str, int], pd.DataFrame]) -> pd.DataFrame:
    """Apply the subgroup procedure to each fit's slopes, and to the true ones.

    Returns
    -------
    DataFrame
        Indexed by cohort, recipe and fit: the ``sd`` and ``error`` (root mean square) of log POT,
        the shares of patients called ``low`` and ``high``, and the share of the low group who
        ``skipped`` the questionnaires in the usual cohort. Shares are NaN where no null fits.
    """
    skipped = study.cohort().X["pain"].isna()
    truths = {name: study.cohort(name).tendencies() for name in COHORTS}

    def summary(cohort: str, fitted: pd.DataFrame) -> Iterator[tuple[str, float]]:
        slope = fitted["log_pot"]
        yield "sd", slope.std()
        yield "error", ((slope - truths[cohort]["log_pot"]) ** 2).mean() ** 0.5
        try:
            level = find_subgroups(fitted.assign(log_bot=0.0)).members["pot"]
        except ValueError:
            return
        yield "low", (level == "Low").mean()
        yield "high", (level == "High").mean()
        yield "skipped", skipped[level == "Low"].mean()

    everything = {(name, "The truth", 0): truth for name, truth in truths.items()} | scores
    table = pd.DataFrame({key: dict(summary(key[0], each)) for key, each in everything.items()}).T
    columns = ["sd", "error", "low", "high", "skipped"]
    return (
        table.rename_axis(["cohort", "recipe", "fit"]).reindex(columns=columns).loc[list(COHORTS)]
    )


def imputed(X: pd.DataFrame) -> pd.DataFrame:
    """Fill gaps as for Tables 5-6: BMI with its mean, and all else with its mode."""
    return X.fillna({"bmi": X["bmi"].mean()}).fillna(X.mode().iloc[0])


def appendix_groups(X: pd.DataFrame) -> dict[str, pd.Series]:
    """Return who is in each panel of Figure C3, under the names of the published numbers."""
    yes = X[["sleep_apnea", "illicit_drugs", "tobacco", "anxiety", "depression"]] == "Yes"
    return {
        "(a) African American men under 20": (X["race"] == "African American")
        & (X["gender"] == "Male")
        & (X["age"] < 20),
        "(b) Poor physical condition": (X["bmi"] >= 32)
        & (X["asa"] == "3-4")
        & (X["fibromyalgia"] > 13)
        & (X["charlson"] >= 1)
        & yes["sleep_apnea"],
        "(c) Substance use with anxiety and depression": yes.drop(columns="sleep_apnea").all(
            axis=1
        ),
    }
