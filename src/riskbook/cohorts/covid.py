"""A stand-in for the veterans with COVID-19 of Shao et al. (2021), with a known true risk."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.optimize import root
from scipy.special import expit

from riskbook.cohorts.covid_patients import PATIENTS, diagnosis_codes, draw_patients
from riskbook.cohorts.stand_in import StandIn

CASES, DEATHS = 2355, 566
# Tables 1 and 2 of the paper: how many of the cases had each characteristic, and their mean age.
_AMONG_CASES = {
    "female": 122, "race=AA": 1236, "race=Other": 48, "race=Unknown": 141,
    "I10": 1624, "E78.5": 1078, "E11.9": 892, "M54.5": 605,
    "G47.33": 568, "K21.9": 543, "E66.9": 393, "F43.12": 328,
}  # fmt: skip
_MEAN_AGE_OF_CASES = 68.8

# Planted log odds ratios. Their overall size was set so that fitted models reach an AUC near 0.76.
_EFFECTS = {
    "N18.6": 0.45, "N18.3": 0.2, "N17.9": 0.35, "I50.9": 0.35, "I48.91": 0.2, "I25.10": 0.15,
    "J44.9": 0.3, "J18.9": 0.45, "J96.01": 0.35, "R06.02": 0.3, "R50.9": 0.45, "F03.90": 0.4,
    "R53.1": 0.25, "A41.9": 0.35, "D64.9": 0.25, "E66.01": 0.35, "E11.65": 0.2, "Z79.4": 0.25,
    "Z59.0": 0.5, "F20.9": 0.35, "F10.20": 0.25, "K74.60": 0.3, "C34.90": 0.4,
    "furosemide": 0.2, "prednisone": 0.25, "tacrolimus": 0.45,
    "Z00.00": -0.3, "Z23": -0.25, "H52.4": -0.25, "J30.9": -0.25, "K03.6": -0.25, "Z12.11": -0.2,
    "N52.9": -0.2, "M25.561": -0.15, "J06.9": -0.2,
}  # fmt: skip
PAIRS = {("E11.9", "E66.9"): 0.8, ("I10", "G47.33"): -0.6, ("I25.10", "J44.9"): 0.8}
"""The pairs of diagnoses that interact, with their interaction scores at strength 1."""


@dataclass(frozen=True)
class CovidTruth:
    r"""The true log odds of hospital admission or death.

    .. math::

        f = \beta_0 + \sum_j \beta_j x_j + s \Big[ -0.035\,\mathrm{bend}(a)
            - 0.018\,(a - 63) \tanh\frac{c - 20}{15} + \sum_{jk} \theta_{jk} x_j x_k \Big]

    Here :math:`a` is age, :math:`c` the number of diagnoses, :math:`s` the strength, and bend is
    a smooth :math:`\max(a - 75, 0)`. So age matters less in the old and in the ill, as the paper
    reports. Sex and race only add: their true impact scores are the same for every patient.
    """

    intercept: float
    coefficients: dict[str, float]
    strength: float

    def __call__(self, patients: pd.DataFrame) -> np.ndarray:
        """Return the log odds of patients who have every column of the stand-in."""
        linear = _design(patients, list(self.coefficients)) @ list(self.coefficients.values())
        age = patients["age"].to_numpy(dtype=float)
        count = patients[diagnosis_codes()].to_numpy().sum(axis=1)
        curved = -0.035 * 4 * np.logaddexp(0, (age - 75) / 4)
        curved -= 0.018 * (age - 63) * np.tanh((count - 20) / 15)
        for pair, size in PAIRS.items():
            curved += size * _design(patients, list(pair)).prod(axis=1)
        return self.intercept + linear + self.strength * curved


@dataclass(frozen=True, eq=False, kw_only=True)
class CovidStandIn(StandIn):
    """The stand-in, and who among the cases died."""

    died: pd.Series = field(repr=False)


def covid_cohort(n: int = PATIENTS, strength: float = 1.0, seed: int = 0) -> CovidStandIn:
    """Draw veterans who match the paper's Tables 1 and 2, and their outcomes.

    The coefficients of age, sex, race and Table 2's diagnoses are solved for, so that the cases
    are expected to have those tables' counts and mean age at any strength.
    Outcomes are drawn from the true risks,
    given the published share of cases. :func:`riskbook.cohorts.covid_records.covid_records`
    writes the same patients as the event tables of a health record.

    Parameters
    ----------
    n
        The number of patients, at least 500.
    strength
        The size of the nonlinear part of :class:`CovidTruth`, from 0 to 4. At 0, logistic
        regression is the true model.
    seed
        The same seed gives the same patients at every strength.

    Examples
    --------
    >>> cohort = covid_cohort()
    >>> len(cohort.X), int(cohort.y.sum())
    (5407, 2355)
    """
    if n < 500 or not 0 <= strength <= 4:
        raise ValueError(f"n is {n} and strength {strength}. Use n >= 500 and 0 <= strength <= 4.")
    rng = np.random.default_rng(seed)
    X = draw_patients(n, rng).rename_axis("patient")
    truth = _matched_truth(X, strength)
    risk, cases = expit(truth(X)), round(n * CASES / PATIENTS)
    while (y := rng.random(n) < risk).sum() != cases:
        pass
    frailty = np.where(y, 0.07 * X["age"] + rng.logistic(size=n), -np.inf)
    died = np.argsort(np.argsort(-frailty)) < round(n * DEATHS / PATIENTS)
    return CovidStandIn(
        X=X,
        y=pd.Series(y.astype(int), X.index, name="adverse"),
        log_odds=truth,
        died=pd.Series(died, X.index, name="died"),
    )


def _matched_truth(X: pd.DataFrame, strength: float) -> CovidTruth:
    """Solve logistic regression's score equations, with the paper's totals in place of outcomes."""
    offset = CovidTruth(0.0, _EFFECTS, strength)(X)
    names = ["age", *_AMONG_CASES]
    design = np.column_stack([np.ones(len(X)), _design(X, names)])
    totals = np.array([CASES, CASES * _MEAN_AGE_OF_CASES, *_AMONG_CASES.values()])

    def equations(beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        risk = expit(offset + design @ beta)
        gap = design.T @ risk / len(X) - totals / PATIENTS
        return gap, (design.T * (risk * (1 - risk))) @ design / len(X)

    solution = root(equations, np.zeros(len(totals)), jac=True, method="lm")
    intercept, *solved = solution.x.round(6).tolist()
    return CovidTruth(intercept, dict(zip(names, solved, strict=True)) | _EFFECTS, strength)


def _design(patients: pd.DataFrame, names: list[str]) -> np.ndarray:
    columns = [
        patients["race"] == name.removeprefix("race=") if "=" in name else patients[name]
        for name in names
    ]
    return np.column_stack(columns).astype(float)
