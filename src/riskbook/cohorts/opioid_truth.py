"""The model from which the opioid stand-in draws its outcome.

The interactions and the slope are planted: they are our invention, not findings about patients.
The remaining coefficients are solved so that opioid users have the means, SDs and percentages
of Table 3 of Sun et al. (2023).
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from riskbook.cohorts.opioid_patients import (
    CATEGORIES,
    DIMENSIONS,
    MEASURED,
    Array,
    patients_from,
    published_counts,
    published_moments,
    published_size,
)

_CURVED = [column for column in MEASURED if column != "pain"]
_USERS = "Opioid Use"


def _standard(patients: pd.DataFrame, column: str) -> Array:
    mean, sd = published_moments(column)
    return np.asarray((patients[column].to_numpy(float) - mean) / sd)


def _is(patients: pd.DataFrame, column: str, level: str = "Yes") -> Array:
    return np.asarray(patients[column] == level, dtype=float)


def _planted_intercept(patients: pd.DataFrame) -> Array:
    """Interactions and a wave in age, none of which a logistic regression can represent."""
    age, fibromyalgia = _standard(patients, "age"), _standard(patients, "fibromyalgia")
    frail = _is(patients, "asa", "3-4")
    return np.asarray(
        0.8 * _is(patients, "tobacco") * frail
        + 0.9 * _is(patients, "illicit_drugs") * _is(patients, "anxiety")
        + 0.6 * _is(patients, "sleep_apnea") * np.tanh(fibromyalgia)
        - 0.5 * _is(patients, "depression") * np.tanh(age)
        + 0.3 * np.sin(2 * age)
    )


def _planted_slope(patients: pd.DataFrame, nonlinearity: float) -> Array:
    """Pain counts for more in the young and ill and at a high BMI, and less with fibromyalgia."""
    age, bmi = _standard(patients, "age"), _standard(patients, "bmi")
    fibromyalgia, charlson = _standard(patients, "fibromyalgia"), _standard(patients, "charlson")
    linear = -0.02 * age + 0.015 * charlson - 0.02 * fibromyalgia + 0.03 * _is(patients, "tobacco")
    curved = (
        0.25 * expit(-4 * (age + 0.6)) * expit(6 * (charlson + 0.2))
        + 0.15 * expit(4 * (bmi - 1.4))
        - 0.12 * _is(patients, "depression") * _is(patients, "asa", "3-4")
    )
    return np.asarray(linear + nonlinearity * curved)


def _main_effects(patients: pd.DataFrame) -> Array:
    levels = [
        _is(patients, column, level)
        for column in CATEGORIES
        for level in published_counts(column).index[1:]
    ]
    measured = [_standard(patients, column) for column in _CURVED]
    return np.array([np.ones(len(patients)), *measured, *levels]).T


def _squares(patients: pd.DataFrame) -> Array:
    return np.array([_standard(patients, column) ** 2 for column in _CURVED]).T


@dataclass(frozen=True)
class OpioidTruth:
    """True log odds of opioid use, ``intercept(Z) + slope(Z) * pain``."""

    nonlinearity: float
    constant_slope: bool
    main_effects: tuple[float, ...]
    squares: tuple[float, ...]
    base_slope: float

    def intercept(self, patients: pd.DataFrame) -> Array:
        """Return the true log BOT."""
        _require_complete(patients)
        curved = _planted_intercept(patients) + _squares(patients) @ self.squares
        return np.asarray(_main_effects(patients) @ self.main_effects + self.nonlinearity * curved)

    def slope(self, patients: pd.DataFrame) -> Array:
        """Return the true log POT."""
        _require_complete(patients)
        if self.constant_slope:
            return np.full(len(patients), self.base_slope)
        return self.base_slope + _planted_slope(patients, self.nonlinearity)

    def log_odds(self, patients: pd.DataFrame) -> Array:
        """Return the true log odds."""
        pain = patients["pain"].to_numpy(float)
        return np.asarray(self.intercept(patients) + self.slope(patients) * pain)


def _require_complete(patients: pd.DataFrame) -> None:
    gaps = patients.columns[patients.isna().any()]
    if len(gaps):
        raise ValueError(
            f"The truth needs complete patients, but column {gaps[0]!r} has missing values. "
            "Pass the stand-in's .complete frame, not its .X."
        )


@cache
def opioid_truth(nonlinearity: float, constant_slope: bool) -> OpioidTruth:
    """Solve for the truth whose opioid users look like those of Table 3.

    The squared terms give users their published SDs at ``nonlinearity=1`` and are scaled with
    the planted terms, so that at 0 both the intercept and the slope are exactly linear. The
    prevalence, means and percentages are solved again at every strength.
    """
    sobol = stats.qmc.MultivariateNormalQMC(np.zeros(DIMENSIONS), seed=0)
    patients = patients_from(sobol.random(2**16))
    pain = patients["pain"].to_numpy(float)
    terms = np.column_stack([_main_effects(patients), pain])
    offset = nonlinearity * _planted_intercept(patients)
    if not constant_slope:
        offset += _planted_slope(patients, nonlinearity) * pain

    means, second_moments = _among_users()
    if nonlinearity == 1:
        solved = _match(np.hstack([terms, _squares(patients)]), offset, means + second_moments)
        linear, squares = solved[: len(means)], solved[len(means) :]
    else:
        squares = opioid_truth(1.0, constant_slope).squares
        linear = _match(terms, offset + nonlinearity * _squares(patients) @ squares, means)
    return OpioidTruth(nonlinearity, constant_slope, linear[:-1], squares, linear[-1])


def _among_users() -> tuple[list[float], list[float]]:
    """Return users' published means of the main effects and pain, then of the squares."""
    means, second_moments = [1.0], []
    for column in _CURVED:
        (mean, sd), (centre, unit) = published_moments(column, _USERS), published_moments(column)
        means.append((mean - centre) / unit)
        second_moments.append((sd / unit) ** 2 + means[-1] ** 2)
    for column in CATEGORIES:
        counts = published_counts(column, _USERS)
        means.extend(counts.iloc[1:] / counts.sum())
    return [*means, published_moments("pain", _USERS)[0]], second_moments


def _match(terms: Array, offset: Array, targets: list[float]) -> tuple[float, ...]:
    """Find the coefficients that give users the target means of ``terms``.

    These are the likelihood equations of a logistic regression, with Table 3 standing in for
    the sufficient statistics, so the solution is unique and Newton's method finds it.
    """
    totals = np.array(targets) * len(terms) * published_size(_USERS) / published_size()
    coefficients = np.linalg.solve(terms.T @ terms, terms.T @ (-1 - offset))
    for _ in range(50):
        risk = expit(offset + terms @ coefficients)
        weighted = terms * np.sqrt(risk * (1 - risk))[:, None]
        step = np.linalg.solve(weighted.T @ weighted, totals - risk @ terms)
        coefficients += step
        if np.abs(step).max() < 1e-5:
            return tuple(coefficients.round(6).tolist())
    raise ArithmeticError("No coefficients reproduce Table 3 under this planted truth.")
