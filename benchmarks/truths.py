"""Known truths on which INNER's defaults are judged, written before the defaults were tuned.

Each truth is ``logit P(y = 1) = intercept(Z) + slope(Z) * pain`` over the same 16 correlated
characteristics. The kinds differ in shape only: all share the mean and spread of the log odds at a
pain of 4 and the mean slope, and all but ``"constant slope"`` share the slope's spread. No kind is
purely additive or purely interactive, and each leaves some characteristics without any effect.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

EXPOSURE = "pain"
TYPICAL_PAIN = 4.0
LEVEL_MEAN, LEVEL_SD = -1.42, 0.9
SLOPE_MEAN, SLOPE_SD = 0.2, 0.07

Shapes = tuple[pd.Series, pd.Series]


@dataclass(frozen=True)
class Draw:
    """A cohort with each patient's true log BOT (``intercept``) and log POT (``slope``)."""

    X: pd.DataFrame
    y: np.ndarray
    intercept: np.ndarray
    slope: np.ndarray

    @property
    def log_odds(self) -> np.ndarray:
        """Each patient's true log odds at the pain that they reported."""
        return self.intercept + self.slope * self.X[EXPOSURE].to_numpy()


def patients(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Draw characteristics that share four latent traits, and a pain score that depends on them."""
    years, frailty, distress, weight = rng.standard_normal((4, n))

    def noise(sd: float = 1.0) -> np.ndarray:
        return sd * rng.standard_normal(n)

    def flag(log_odds: np.ndarray) -> np.ndarray:
        return (rng.random(n) < expit(log_odds)).astype(int)

    frailty = 0.45 * years + 0.25 * weight + 0.85 * frailty
    female = flag(0.1 + 0.3 * distress)
    X = pd.DataFrame(
        {
            "age": np.clip(56 + 15 * years, 18, 95).round(),
            "bmi": np.exp(3.35 + 0.19 * weight + noise(0.06)).round(1),
            "systolic": (128 + 6 * years + 4 * weight + noise(14)).round(),
            "creatinine": np.exp(0.15 * frailty - 0.18 * female + noise(0.22)).round(2),
            "haemoglobin": (14.3 - 1.2 * female - 0.5 * frailty + noise(1.2)).round(1),
            "mood_score": rng.binomial(27, expit(-1.5 + 0.8 * distress + 0.15 * frailty)),
            "sleep_hours": np.clip(6.9 - 0.5 * distress + noise(), 3, 11).round(1),
            "comorbidities": rng.poisson(np.exp(0.3 + 0.55 * frailty)),
            "female": female,
            "diabetes": flag(-1.9 + 0.8 * weight + 0.5 * frailty),
            "anxiety": flag(-1.2 + 1.1 * distress),
            "prior_surgery": flag(-0.5 + 0.5 * frailty),
            "lives_alone": flag(-1.1 + 0.4 * years + 0.3 * distress),
            "smoking": np.array(["never", "former", "current"])[
                np.digitize(0.4 * distress - 0.15 * years + noise(), [0.1, 1.0])
            ],
            "insurance": np.array(["private", "public", "none"])[
                np.digitize(0.5 * years + 0.2 * distress + noise(), [0.0, 1.7])
            ],
            "site": rng.choice(
                ["abdomen", "knee", "spine", "chest", "head"],
                n,
                p=[0.32, 0.25, 0.18, 0.15, 0.1],
            ),
        }
    )
    felt = (
        3.2
        + 0.13 * (X.mood_score - 5)
        + 0.06 * (X.bmi - 29)
        + 0.25 * X.comorbidities
        + 1.4 * (X.site == "spine")
        + 0.8 * (X.site == "knee")
        - 0.3 * (X.sleep_hours - 7)
        + noise(2.8)
    )
    return X.assign(**{EXPOSURE: np.clip(felt, 0, 10).round()})


def _scores(X: pd.DataFrame) -> tuple[pd.Series, ...]:
    """Age, BMI, mood, sleep, creatinine and haemoglobin, each near mean 0 and SD 1."""
    return (
        (X.age - 56) / 15,
        (X.bmi - 29) / 6,
        (X.mood_score - 5.5) / 4,
        (X.sleep_hours - 6.9) / 1.1,
        np.log(X.creatinine / 0.91) / 0.28,
        (X.haemoglobin - 13.7) / 1.4,
    )


def _smooth(X: pd.DataFrame) -> Shapes:
    age, bmi, mood, sleep, kidney, blood = _scores(X)
    level = (
        1.2 * np.exp(-((age + 0.4) ** 2) / 1.5)
        + 0.5 * np.tanh(mood)
        + 0.15 * sleep**2
        + 0.4 * np.log1p(X.comorbidities)
        + 0.35 * np.tanh(bmi) * np.tanh(age)
        + 0.4 * np.sin(0.8 * kidney - 0.6 * blood)
        + 0.5 * (X.smoking == "current")
        + 0.3 * X.prior_surgery
    )
    slope = (
        0.7 * np.sin(1.2 * age)
        - 0.6 * np.tanh(0.7 * mood + 0.7 * bmi)
        + 0.4 * (X.site == "spine")
        + 0.3 * X.female * np.tanh(blood)
    )
    return level, slope


def _thresholds(X: pd.DataFrame) -> Shapes:
    level = (
        -0.6 * (X.age >= 70)
        + 0.5 * (X.bmi >= 35)
        + 0.7 * (X.mood_score >= 10)
        + 0.5 * (X.comorbidities >= 3)
        + 0.4 * (X.haemoglobin < 13 - X.female)
        + 0.6 * ((X.sleep_hours < 6) & (X.anxiety == 1))
        + 0.4 * (X.smoking != "never")
        + 0.4 * (X.site == "spine")
    )
    slope = (
        0.8 * (X.age < 50)
        - 0.6 * (X.creatinine > 1.2)
        + 0.6 * ((X.bmi >= 30) & (X.site == "knee"))
        - 0.5 * (X.mood_score >= 5)
        + 0.4 * X.prior_surgery
    )
    return level, slope


def _high_order(X: pd.DataFrame) -> Shapes:
    age, bmi, mood, sleep, kidney, _ = (np.tanh(score) for score in _scores(X))
    sex = 2 * X.female - 1
    level = (
        0.5 * mood
        - 0.3 * age
        + 0.3 * X.diabetes
        + 1.2 * age * bmi * sex
        + 0.9 * mood * sleep * (2 * X.prior_surgery - 1)
        + 1.0 * X.anxiety * (X.smoking != "never") * (X.insurance != "private")
        + 0.5 * kidney * bmi
    )
    slope = (
        0.4 * bmi
        + 1.0 * age * mood * sex
        + 0.9 * X.prior_surgery * X.site.isin(["spine", "knee"]) * (1 - X.lives_alone)
    )
    return level, slope


def _constant_slope(X: pd.DataFrame) -> Shapes:
    age, bmi, mood, _, kidney, _ = _scores(X)
    level = (
        -0.3 * age
        - 0.12 * age**2
        + 0.25 * mood
        + 0.3 * np.maximum(bmi, 0)
        + 0.15 * kidney
        + 0.4 * (X.comorbidities >= 2)
        + 0.4 * X.anxiety * X.female
        + 0.5 * (X.smoking == "current")
        + 0.3 * (X.insurance == "public")
    )
    return level, 0 * level


_SHAPES: dict[str, Callable[[pd.DataFrame], Shapes]] = {
    "smooth": _smooth,
    "thresholds": _thresholds,
    "high-order interactions": _high_order,
    "constant slope": _constant_slope,
}
KINDS = tuple(_SHAPES)


@cache
def _moments(kind: str) -> list[tuple[float, float]]:
    """The population's mean and SD of each shape, so that a truth is the same in every draw."""
    shapes = _SHAPES[kind](patients(400_000, np.random.default_rng(2**31)))
    return [(shape.mean(), shape.std() or 1.0) for shape in shapes]


def draw(kind: str, n: int, seed: int, slope_sd: float = SLOPE_SD) -> Draw:
    """Draw ``n`` patients from one of ``KINDS``; ``slope_sd`` rescales a slope that varies."""
    rng = np.random.default_rng(seed)
    X = patients(n, rng)
    level, tilt = (
        (shape.to_numpy(dtype=float) - mean) / sd
        for shape, (mean, sd) in zip(_SHAPES[kind](X), _moments(kind), strict=True)
    )
    slope = SLOPE_MEAN + slope_sd * tilt
    intercept = LEVEL_MEAN + LEVEL_SD * level - TYPICAL_PAIN * slope
    y = (rng.random(n) < expit(intercept + slope * X[EXPOSURE].to_numpy())).astype(int)
    return Draw(X, y, intercept, slope)
