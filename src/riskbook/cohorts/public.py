"""Two real cohorts that ship inside Python packages, so that nothing is downloaded."""

from dataclasses import dataclass, field
from importlib.resources import files

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False, kw_only=True)
class PublicCohort:
    """Real patients, their outcomes, and whom to credit.

    Attributes
    ----------
    X : DataFrame
        Baseline characteristics and the exposure, with missing values left missing.
    y : Series
        The outcome.
    exposure : str
        The column whose effect INNER lets vary between patients.
    credit : str
        The source, to be shown wherever the data are.
    groups : Series, optional
        Labels of the rows that are not independent, and must stay together in a split.
    years : Series, optional
        The time over which each row's count was taken. Its logarithm is a Poisson offset.
    """

    X: pd.DataFrame = field(repr=False)
    y: pd.Series = field(repr=False)
    exposure: str
    credit: str
    groups: pd.Series | None = field(default=None, repr=False)
    years: pd.Series | None = field(default=None, repr=False)


_NHEFS_CONDITIONS = {
    "asthma": "asthma",
    "bronch": "bronchitis",
    "chroniccough": "chronic_cough",
    "tb": "tuberculosis",
    "hf": "heart_failure",
    "hbp": "hypertension",
    "diabetes": "diabetes",
    "pepticulcer": "peptic_ulcer",
    "colitis": "colitis",
    "hepatitis": "hepatitis",
    "hayfever": "hay_fever",
    "tumor": "tumour",
    "nervousbreak": "nervous_breakdown",
    "weakheart": "heart_medication",
    "nerves": "nerve_medication",
    "otherpain": "pain_medication",
}


def nhefs() -> PublicCohort:
    """Load 1,629 smokers of the NHANES I Epidemiologic Follow-up Study, and who died by 1992.

    Every column was recorded at baseline, in 1971-75. The exposure, ``cigarettes``, is the number
    smoked a day. Everybody smoked, so nobody has an exposure of zero, and everybody lived to
    be interviewed again in 1982. Hypertension and diabetes are missing for about half.

    Examples
    --------
    >>> cohort = nhefs()
    >>> len(cohort.X), int(cohort.y.sum()), cohort.exposure
    (1629, 318, 'cigarettes')
    """
    from causaldata import nhefs as source

    raw = source.load_pandas().data.astype(float)

    def named(column: str, *levels: str, first: int = 0) -> pd.Series:
        return raw[column].map(dict(enumerate(levels, first)))

    X = pd.DataFrame(
        {
            "age": raw["age"],
            "sex": named("sex", "male", "female"),
            "race": named("race", "White", "Black or other"),
            "school_years": raw["school"],
            "income_band": raw["income"] - 10,
            "married": named("marital", "yes", "no", "no", "no", "no", first=2),
            "bmi": (raw["wt71"] / (raw["ht"] / 100) ** 2).round(1),
            "cholesterol": raw["cholesterol"],
            "exercise": named("exercise", "much", "moderate", "little or none"),
            "activity": named("active", "very active", "moderately active", "inactive"),
            "alcohol": named("alcoholfreq", "daily", "weekly", "monthly", "rarely", "none"),
            "smoking_years": raw["smokeyrs"],
            # The codebook's 2 means missing.
            **{new: raw[old].replace(2, np.nan) for old, new in _NHEFS_CONDITIONS.items()},
            "cigarettes": raw["smokeintensity"],
        }
    )
    return PublicCohort(
        X=X,
        y=raw["death"].astype(int).rename("died"),
        exposure="cigarettes",
        credit=(
            "NHANES I Epidemiologic Follow-up Study, US National Center for Health Statistics and "
            "National Institute on Aging; the extract of Hernán and Robins, as distributed in "
            "Nick Huntington-Klein's causaldata package."
        ),
    )


def rand() -> PublicCohort:
    """Load 20,190 person-years of the RAND Health Insurance Experiment, and their doctor visits.

    Families were assigned to insurance plans. ``coinsurance`` is the share of a bill that the plan
    left to the patient, from 0 to 1, and ``individual_deductible`` marks the plans with a
    deductible for each person. Care was free where both are 0. The source's two records of the
    coinsurance rate disagree for most of the deductible plans, so set those plans aside to study
    the rate.

    A person has up to five rows, and relatives share a plan and an income, so pass ``groups`` to
    whatever resamples the rows. The source does not identify families: a group is the people with
    the same site, plan and family income, which can join several families.

    Examples
    --------
    >>> cohort = rand()
    >>> len(cohort.X), cohort.groups.nunique(), cohort.exposure
    (20190, 1806, 'coinsurance')
    """
    # statsmodels' loader drops the plan, age, sex and time; the table it was cut from has them.
    with (files("statsmodels.datasets.randhie") / "src" / "randhie.csv").open("rb") as table:
        raw = pd.read_csv(table)
    health = raw["hlthg"] + 2 * raw["hlthf"] + 3 * raw["hlthp"]
    X = pd.DataFrame(
        {
            "age": raw["xage"].round(1),
            "sex": raw["female"].map({0: "male", 1: "female"}),
            # Fractions in these 0/1 columns are the source's imputations.
            "race": raw["black"].map({0: "not Black", 1: "Black"}),
            "physical_limitation": raw["physlm"].where(raw["physlm"].isin([0, 1])),
            "log_income": raw["linc"],
            "school_years": raw["educdec"],
            "family_size": raw["num"],
            "site": "site " + raw["site"].astype(str),
            "chronic_diseases": raw["disea"],
            "mental_health": raw["mhi"],
            "self_rated_health": health.map(dict(enumerate(["excellent", "good", "fair", "poor"]))),
            "individual_deductible": raw["idp"],
            "coinsurance": raw["coins"] / 100,
        }
    )
    return PublicCohort(
        X=X,
        y=raw["mdvis"].rename("visits"),
        exposure="coinsurance",
        groups=raw.groupby(["site", "plan", "income"]).ngroup().rename("family"),
        years=raw["time"].rename("years"),
        credit=(
            "RAND Health Insurance Experiment, RAND Corporation; the extract of Cameron and "
            "Trivedi (Microeconometrics, 2005), as distributed in statsmodels. Public domain."
        ),
    )
