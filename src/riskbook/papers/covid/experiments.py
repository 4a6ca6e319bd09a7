"""The paper's one analysis, and the repetitions of it that the paper did not run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from riskbook.cohorts.covid import CovidStandIn, covid_cohort
from riskbook.cohorts.covid_patients import draw_patients
from riskbook.evaluate.metrics import auc, best_threshold, threshold_metrics
from riskbook.explain.explanation import Explanation
from riskbook.explain.impacts import explain
from riskbook.papers.covid import recipes
from riskbook.papers.covid.recipes import DEMOGRAPHICS, REFERENCE, Split
from riskbook.papers.covid.tables import PAIRS
from riskbook.resampling import runner
from riskbook.resampling.seeds import derive

TRUTH = "The true risks"
MODELS = (recipes.NETWORK, recipes.LOGISTIC, recipes.PENALISED, recipes.DEFAULTS)


@dataclass(frozen=True)
class Design:
    """Which stand-in is analysed. Its seed also fixes the split of the paper's one analysis.

    Examples
    --------
    >>> len(Design(n=1000).split.test)
    100
    """

    n: int = 5407
    strength: float = 1.0
    seed: int = 0

    @property
    def cohort(self) -> CovidStandIn:
        """The patients, their outcomes and the truth."""
        return covid_cohort(self.n, self.strength, self.seed)

    @property
    def split(self) -> Split:
        """The training, validation and test patients."""
        return Split.draw(self.n, self.seed)

    def fit(self, *names: str) -> list[Any]:
        """Fit the named models once each, through the runner."""
        return runner.run([partial(_fit, self, name) for name in names], label="COVID-19 models")

    def true_explanation(self, variables: Sequence[str] | None = None) -> Explanation:
        """The scores of the true log odds."""
        cohort = self.cohort
        return explain(cohort.log_odds, cohort.X, REFERENCE, variables=variables, log_odds=True)


def _fit(design: Design, name: str) -> Any:
    cohort = design.cohort
    return recipes.fit(name, cohort.X, cohort.y, design.split, design.seed)


def held_out_metrics(
    model: Any, cohort: CovidStandIn, split: Split, chosen_on: np.ndarray
) -> dict[str, float]:
    """Table 3's metrics on the test patients, at the threshold most accurate on ``chosen_on``."""
    X, y = cohort.X, cohort.y
    threshold = best_threshold(y.iloc[chosen_on], model.risk(X.iloc[chosen_on]))
    metrics = threshold_metrics(y.iloc[split.test], model.risk(X.iloc[split.test]), threshold)
    return metrics | {"threshold": threshold}


def repeated_splits(design: Design, strengths: Sequence[float], splits: int) -> pd.DataFrame:
    """Fit every model on the same random splits, at each strength of the nonlinear truth.

    Returns
    -------
    DataFrame
        Indexed by ``strength``, ``split`` and ``model``: Table 3's metrics, and ``new_auc``, the
        AUC on twice as many new patients, drawn from the same truth.
    """
    keys = [(strength, i) for strength in strengths for i in range(splits)]
    tasks = [partial(_one_split, replace(design, strength=float(s)), i) for s, i in keys]
    results = runner.run(tasks, label="COVID-19 splits")
    return pd.concat(results, keys=keys, names=["strength", "split", "model"])


def _one_split(design: Design, repetition: int) -> pd.DataFrame:
    cohort, seed = design.cohort, derive(design.seed, "repetition", repetition)
    split, rng = Split.draw(design.n, seed), np.random.default_rng(derive(seed, "new"))
    new = draw_patients(2 * design.n, rng)
    true_risk = expit(cohort.log_odds(new))
    outcome = rng.random(len(new)) < true_risk
    rows = {}
    for name in MODELS:
        model = recipes.fit(name, cohort.X, cohort.y, split, seed)
        rows[name] = held_out_metrics(model, cohort, split, split.validation)
        rows[name]["new_auc"] = auc(outcome, model.risk(new))
    best = auc(cohort.y.iloc[split.test], cohort.risk()[split.test])
    rows[TRUTH] = {"auc": best, "new_auc": auc(outcome, true_risk)}
    return pd.DataFrame.from_dict(rows, orient="index")


@dataclass(frozen=True)
class Refits:
    """The demographic scores of several fits of the published network.

    Attributes
    ----------
    scores
        For each term, the patients who have a score, by fits.
    interactions
        Table 5's pairs by fits.
    """

    scores: dict[str, pd.DataFrame]
    interactions: pd.DataFrame

    def variation(self) -> pd.DataFrame:
        """Split the spread of the individual scores into what fits share and what they do not.

        In the model score = fit's mean + patient's own part + rest, ``span`` is the standard
        deviation among patients within a fit, ``repeatable`` the share of that variance which is
        the patient's own part, and ``mean_sd`` the standard deviation of the fits' means.
        """
        rows = {}
        for term, scores in self.scores.items():
            covariance = scores.cov().to_numpy()
            within = covariance.diagonal().mean()
            shared = covariance[np.triu_indices_from(covariance, 1)].mean()
            rows[term] = {
                "mean": scores.mean().mean(),
                "mean_sd": scores.mean().std(),
                "span": within**0.5,
                "repeatable": shared / within,
            }
        return pd.DataFrame.from_dict(rows, orient="index")


def refits(design: Design, repetitions: int, *, bootstrap: bool) -> Refits:
    """Refit the published network from new seeds, on the same or on resampled training patients.

    The predictors and the validation patients stay as they are, and every fit explains the whole
    original cohort, so a patient's scores can be compared across fits.
    """
    if repetitions < 2:
        raise ValueError(f"{repetitions} refits cannot show a spread. Ask for 2 or more.")
    tasks = [partial(_one_refit, design, i, bootstrap) for i in range(repetitions)]
    scores, interactions = zip(*runner.run(tasks, label="COVID-19 refits"), strict=True)
    return Refits(
        {
            term: pd.concat([s[term] for s in scores], axis=1, ignore_index=True)
            for term in scores[0]
        },
        pd.concat(interactions, axis=1, ignore_index=True),
    )


def _one_refit(design: Design, repetition: int, bootstrap: bool) -> tuple[dict, pd.Series]:
    cohort, split = design.cohort, design.split
    seed = derive(design.seed, "bootstrap" if bootstrap else "seed", repetition)
    X, y = cohort.X[recipes.predictors(cohort.X.iloc[split.train])], cohort.y
    rows = np.random.default_rng(seed).choice(split.train, len(split.train), replace=bootstrap)
    held = X.iloc[split.validation], y.iloc[split.validation]
    model = recipes.published_dnn(seed).fit(X.iloc[rows], y.iloc[rows], validation_data=held)
    found = explain(model, X, REFERENCE, variables=DEMOGRAPHICS)
    return individual_scores(found), found.interaction_summary(PAIRS)["interaction_score"]


def individual_scores(explanation: Explanation) -> dict[str, pd.Series]:
    """For each term of Table 4, the scores of the patients who have one."""
    scores, race = explanation.impact_scores, explanation.values("race")
    found = {name: scores[name].dropna() for name in ("age", "female")}
    return found | {f"race={k}": scores["race"][race == k] for k in ("AA", "Other", "Unknown")}
