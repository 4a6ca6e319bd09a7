"""A synthetic stand-in for the paediatric discharges of Stiglic and colleagues (2015).

The real records need a data-use agreement. These have the published size, event rate and kinds of
column. The effects are planted, after the pattern of the paper's tables, so finding them again says
that the method works and nothing about children.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, ndtr

from riskbook.cohorts import readmission_codes as catalogue
from riskbook.cohorts.stand_in import StandIn
from riskbook.tabular.codes import label

DISCHARGES, READMITTED = 61_111, 10_675

GENERAL = {
    "age_months": "Age (months)",
    "female": "Female",
    "los": "Length of stay",
    "los_log": "Length of stay (log)",
    "n_chronic": "Chronic conditions",
    "n_procedures": "Procedures",
    "charges": "Total charges",
    "charges_log": "Total charges (log)",
}
"""The eight columns that are not diagnoses, with their labels."""

# Official titles such as "..., without mention of having achieved remission" read badly in a term.
_SHORT_TITLES = {
    "194.0": "Adrenal cancer",
    "204.00": "Acute lymphoid leukaemia",
    "205.00": "Acute myeloid leukaemia",
    "288.00": "Neutropenia",
    "327.23": "Obstructive sleep apnoea",
    "382.9": "Otitis media",
    "486": "Pneumonia",
    "493.00": "Extrinsic asthma",
    "540.9": "Acute appendicitis",
    "780.60": "Fever",
    "780.61": "Fever with another condition",
    "V58.11": "Chemotherapy",
}

MAIN_EFFECTS = {
    "los_log": 0.34, "n_chronic": 0.27, "n_procedures": 0.04, "age_months": -0.001,
    "V58.11": 2.1, "288.00": 1.1, "204.00": 1.1, "194.0": 1.2, "284.1": 1.1, "780.60": 0.5,
    "780.61": 0.7, "486": -0.55, "327.23": -0.8, "382.9": -0.35, "799.02": -0.25, "493.00": -0.45,
    "205.00": 0.6, "189.0": 0.5, "191.9": 0.5, "V44.1": 0.3, "V45.2": 0.3, "282.62": 0.4,
    "746.7": 0.4, "579.3": 0.5, "540.9": -0.5, "812.41": -0.7, "493.92": -0.3, "466.11": -0.3,
}  # fmt: skip
"""Log odds for one unit of a column."""

INTERACTIONS = {
    ("204.00", "288.00"): -1.9,
    ("194.0", "V58.11"): -1.2,
    ("284.1", "V58.11"): -1.6,
    ("288.00", "V58.11"): -1.6,
    ("780.60", "V58.11"): -1.0,
    ("780.61", "V58.11"): -1.0,
    ("327.23", "486"): 1.1,
    ("382.9", "486"): 0.5,
    ("los_log", "n_chronic"): -0.10,
    ("age_months", "n_chronic"): -0.0012,
    ("n_chronic", "n_procedures"): -0.025,
}
"""Log odds for the product of two columns at strength 1.

The product of two diagnoses undoes much of their main effects. That is a logic effect: with 1.1 for
each and -1.9 for the product, the risk lies in "A without B" and "B without A".
"""

_CENTRES = {"los_log": 1.3, "n_chronic": 1.5, "n_procedures": 1.0, "age_months": 45.0}
_SHARED_FATE = 0.2


@dataclass(frozen=True)
class ReadmissionRisk:
    """The true log odds: main effects, plus ``strength`` times the planted products."""

    strength: float
    intercept: float = 0.0

    def __call__(self, stays: pd.DataFrame) -> NDArray[np.float64]:
        def values(name: str) -> NDArray[np.float64]:
            return np.asarray(stays[name], dtype=float) - _CENTRES.get(name, 0.0)

        main = sum(effect * values(name) for name, effect in MAIN_EFFECTS.items())
        pairs = sum(effect * values(a) * values(b) for (a, b), effect in INTERACTIONS.items())
        return np.asarray(self.intercept + main + self.strength * pairs)


@dataclass(frozen=True, eq=False, kw_only=True)
class ReadmissionStandIn(StandIn):
    """Discharges whose ``groups`` are children, with the ``pairs`` that truly interact."""

    pairs: tuple[tuple[str, str], ...]


def readmission_cohort(
    n: int = DISCHARGES, strength: float = 1.0, seed: int = 0
) -> ReadmissionStandIn:
    """Draw discharges of children up to ten years old, and whether each came back within 30 days.

    A child keeps its sex and long-term conditions from stay to stay, and its outcomes are
    correlated beyond that, through a Gaussian copula that leaves each stay's true risk as it is.
    The stays are not a timeline: a readmission does not add a row.

    Parameters
    ----------
    n
        The number of discharges. The expected share readmitted is the paper's at any size.
    strength
        Multiplies every planted interaction. At 0 the log odds are additive.
    seed
        The same seed gives the same children at every strength.

    Examples
    --------
    >>> cohort = readmission_cohort(2000)
    >>> cohort.X.shape, cohort.pairs[0]
    ((2000, 221), ('204.00', '288.00'))
    """
    if n < 1:
        raise ValueError(f"n is {n}. Ask for at least one discharge.")
    rng = np.random.default_rng(seed)
    shares, returns = np.array(list(catalogue.CHILDREN.values())).T
    kinds = rng.choice(len(shares), n, p=shares / shares.sum())
    child = np.repeat(np.arange(n), rng.geometric(1 / (1 + returns[kinds])))[:n]
    X = _stays(rng, child, kinds[: child[-1] + 1])

    risk = ReadmissionRisk(strength)
    eta = risk(X)
    intercept = brentq(lambda b: expit(b + eta).mean() - READMITTED / DISCHARGES, -100, 100)
    own, shared = rng.normal(size=n), rng.normal(size=n)[child]
    luck = ndtr(np.sqrt(1 - _SHARED_FATE) * own + np.sqrt(_SHARED_FATE) * shared)
    return ReadmissionStandIn(
        X=X,
        y=pd.Series(luck < expit(intercept + eta), name="readmitted").astype(int),
        log_odds=replace(risk, intercept=intercept),
        groups=pd.Series(child, name="child"),
        pairs=tuple(INTERACTIONS) if strength else (),
    )


def column_labels() -> dict[str, str]:
    """Return a readable name for every column, such as "Pancytopenia (284.1)"."""
    short = {code: f"{title} ({code})" for code, title in _SHORT_TITLES.items()}
    return GENERAL | {code: label(code) for code in catalogue.CODES} | short


def _cluster(codes: str, first: float) -> NDArray[np.float64]:
    """Return the chance of every code, which within the cluster falls with its rank."""
    chances = np.zeros(len(catalogue.CODES), dtype=np.float64)
    for rank, code in enumerate(codes.split(), start=1):
        chances[catalogue.CODES.index(code)] = first * rank**-0.9
    return chances


def _stays(rng: np.random.Generator, child: NDArray, kinds: NDArray) -> pd.DataFrame:
    n, kind, reasons = len(child), kinds[child], list(catalogue.REASONS)
    lasting = np.array([_cluster(catalogue.CONDITIONS.get(k, ""), 0.6) for k in catalogue.CHILDREN])
    lasting = lasting + 0.015 * lasting[3:].sum(axis=0)  # Any child may have another condition.
    acute = np.array([_cluster(codes, 0.55) for codes in catalogue.REASONS.values()])
    chemotherapy, complication = acute[:2].copy()
    acute = acute + 0.02 * acute[2:].sum(axis=0) + _cluster(catalogue.INCIDENTAL, 0.04)
    acute[0] += 0.8 * chemotherapy + 0.4 * complication
    why = np.cumsum([catalogue.WHY[k] for k in catalogue.CHILDREN], axis=1)
    reason = (rng.random(n)[:, None] * why[kind, -1:] > why[kind]).sum(axis=1)

    codes, chronic = {}, rng.poisson(np.where(kinds > 0, 0.7, 0.1))[child]
    for j, code in enumerate(catalogue.CODES):
        present = rng.random(n) < acute[reason, j]
        if lasting[:, j].any():
            carried = (rng.random(len(kinds)) < lasting[kinds, j])[child] & (rng.random(n) < 0.9)
            chronic, present = chronic + carried, present | carried
        codes[code] = present.astype(np.int8)

    surgery, newborn = reason == reasons.index("surgery"), reason == reasons.index("newborn")
    age = np.floor(131 * rng.beta(0.75, 1.3, len(kinds)))[child] + rng.integers(0, 6, n)
    severity = rng.normal(size=n)
    los = np.floor(np.exp(0.95 + 0.13 * chronic + 0.5 * newborn + 0.75 * severity)).clip(0, 365)
    procedures = rng.poisson(np.exp(-0.7 + 0.1 * chronic + 0.9 * surgery + 0.4 * severity))
    charges = np.exp(8.7 + 0.85 * np.log1p(los) + 0.15 * procedures + rng.normal(0, 0.45, n))
    charges = np.round(charges.clip(max=5e6))
    general = {
        "age_months": np.where(newborn, 0, age.clip(max=131)),
        "female": (rng.random(len(kinds)) < 0.44)[child].astype(np.int8),
        "los": los,
        "los_log": np.log1p(los),
        "n_chronic": chronic,
        "n_procedures": procedures,
        "charges": charges,
        "charges_log": np.log(charges),
    }
    return pd.DataFrame(general | codes)
