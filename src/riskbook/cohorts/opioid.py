"""A synthetic stand-in for the Analgesic Outcomes Study, whose patients are not public."""

import numpy as np
import pandas as pd

from riskbook.cohorts.opioid_patients import (
    DIMENSIONS,
    patients_from,
    published_counts,
    published_size,
)
from riskbook.cohorts.opioid_truth import opioid_truth
from riskbook.cohorts.stand_in import InnerStandIn

QUESTIONNAIRE = ("pain", "fibromyalgia", "satisfaction", "depression", "anxiety")
"""The self-reported scores, which are missing together."""

_INCOMPLETE = 0.1995  # the share of patients with any missing value, from section 5.1
_STRONGEST = 3


def opioid_cohort(
    n: int = 34_186,
    *,
    nonlinearity: float = 1.0,
    constant_slope: bool = False,
    missing: bool = True,
    missing_questionnaires: bool = True,
    seed: int = 0,
) -> InnerStandIn:
    r"""Draw synthetic patients and whether each took opioids before surgery.

    .. math:: \operatorname{logit} P(\text{opioid use}) = a(Z) + b(Z) \cdot \text{pain}

    The cohort matches Table 3 of Sun et al. (2023) by construction. Its correlations and the
    shapes of :math:`a` and :math:`b` are invented, and say nothing about real patients.

    Parameters
    ----------
    n : int
        Number of patients.
    nonlinearity : float
        Strength, from 0 to 3, of all that is not linear in :math:`a` and :math:`b`. At 0 a
        logistic regression with characteristic-by-pain terms is the true model. Means and
        percentages by opioid use match Table 3 at every strength; SDs by opioid use only at 1.
    constant_slope : bool
        Give every patient the same :math:`b`.
    missing : bool
        Hide values, completely at random, at the rates that Table 3 implies.
    missing_questionnaires : bool
        If false, nobody lacks the `QUESTIONNAIRE` scores and the other gaps remain.
    seed : int
        One seed gives the same patients whatever the other options, and the same outcomes
        whatever is hidden.

    Examples
    --------
    >>> cohort = opioid_cohort(1000)
    >>> cohort.X.shape
    (1000, 16)
    >>> list(cohort.tendencies())
    ['log_bot', 'log_pot', 'bot', 'pot']
    """
    if n < 1:
        raise ValueError(f"n is {n}; a cohort needs at least one patient.")
    if not 0 <= nonlinearity <= _STRONGEST:
        raise ValueError(f"nonlinearity is {nonlinearity}; choose from 0 to {_STRONGEST}.")
    for_patients, for_outcome, for_gaps = np.random.default_rng(seed).spawn(3)
    patients = patients_from(for_patients.standard_normal((n, DIMENSIONS)))
    truth = opioid_truth(float(nonlinearity), constant_slope)
    used = for_outcome.logistic(size=n) < truth.log_odds(patients)
    hidden = _gaps(patients, for_gaps) & missing
    if not missing_questionnaires:
        hidden[list(QUESTIONNAIRE)] = False
    return InnerStandIn(
        X=patients.mask(hidden),
        y=pd.Series(used.astype(int), name="opioid_use"),
        unmasked=patients,
        exposure="pain",
        log_odds=truth.log_odds,
        intercept=truth.intercept,
        slope=truth.slope,
    )


def _gaps(patients: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Choose the values to hide. The columns of one form go missing together."""

    def rate(column: str) -> float:
        return float(1 - published_counts(column).sum() / published_size())

    forms = [
        dict.fromkeys(QUESTIONNAIRE, rate("anxiety")) | {"depression": rate("depression")},
        {column: rate(column) for column in ("tobacco", "alcohol", "illicit_drugs")},
        {"sleep_apnea": rate("sleep_apnea")},
        {"body_area": rate("body_area")},
    ]
    # The paper gives no rate for BMI or the Charlson index: they share what is left of its total.
    complete = np.prod([1 - max(form.values()) for form in forms])
    remainder = float(1 - np.sqrt((1 - _INCOMPLETE) / complete))
    hidden = pd.DataFrame(False, index=patients.index, columns=patients.columns)
    for form in [*forms, {"bmi": remainder}, {"charlson": remainder}]:
        draw = rng.random(len(patients))
        for column, share in form.items():
            hidden[column] = draw < share
    return hidden
