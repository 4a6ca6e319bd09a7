"""Synthetic veterans: age, sex, race, diagnoses and drugs, before any outcome."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

PATIENTS = 5407
# Table 1 of the paper: how many had each characteristic.
FEMALE = 504
RACES = {"White": 2307, "AA": 2578, "Other": 133, "Unknown": 389}
# The quartiles are Table 1's; the tails are set to give its mean and standard deviation.
_AGE_QUANTILES = {
    0: 21,
    0.02: 29,
    0.1: 38.9,
    0.25: 51.1,
    0.5: 63,
    0.75: 72.8,
    0.9: 82.3,
    0.97: 91,
    1: 101,
}


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("covid_codes.toml").read_text(encoding="utf-8"))


def diagnosis_codes() -> list[str]:
    """The ICD-10-CM codes that a synthetic patient can have, in sorted order."""
    return sorted(code for group in _catalogue()["groups"] for code, _ in group["percent"])


def drug_names() -> list[str]:
    """The drugs that a synthetic patient can take, in sorted order."""
    return sorted(_catalogue()["drugs"])


def draw_patients(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Draw ``age``, ``female``, ``race``, and a 0/1 column for each diagnosis and drug.

    Each characteristic goes to its stated share of the patients: those with the highest
    propensity, which depends on age, on a general burden of illness, and on the group of codes.
    """
    quantile = PchipInterpolator(list(_AGE_QUANTILES), list(_AGE_QUANTILES.values()))
    age = quantile((rng.permutation(n) + 0.5) / n).round(1)
    female = _highest(-0.05 * age + rng.logistic(size=n), FEMALE / PATIENTS)
    race = np.full(n, "White", dtype=object)
    for level, slope in (("Unknown", -0.015), ("Other", -0.015), ("AA", -0.005)):
        propensity = np.where(race == "White", slope * age + rng.logistic(size=n), -np.inf)
        race[_highest(propensity, RACES[level] / PATIENTS)] = level

    # Those who reach their nineties are the healthier ones.
    burden = 0.75 * rng.normal(size=n) - 0.11 * np.logaddexp(0, age - 87)
    flags = {}
    for group in _catalogue()["groups"]:
        distance = (age - group["peak"]) / 25
        shared = burden + 0.8 * rng.normal(size=n) - 2 * group["ageing"] * np.hypot(distance, 0.4)
        if "sex" in group:
            shared[female != (group["sex"] == "female")] = -np.inf
        for code, percent in group["percent"]:
            flags[code] = _highest(shared + rng.logistic(size=n), percent / 100)
    for drug, (percent, code) in _catalogue()["drugs"].items():
        propensity = 0.4 * burden + 3.2 * flags[code] + rng.logistic(size=n)
        if code.startswith(("N40", "N52")):
            propensity[female] = -np.inf
        flags[drug] = _highest(propensity, percent / 100)

    names = diagnosis_codes() + drug_names()
    people = pd.DataFrame({"age": age, "female": female.astype(np.int8), "race": race})
    codes = pd.DataFrame(np.array([flags[name] for name in names], np.int8).T, columns=names)
    return pd.concat([people, codes], axis="columns")


def _highest(propensity: np.ndarray, share: float) -> np.ndarray:
    chosen = np.zeros(len(propensity), dtype=bool)
    k = round(share * len(propensity))
    chosen[np.argpartition(-propensity, k)[:k]] = True
    return chosen
