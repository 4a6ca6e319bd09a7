"""The COVID-19 stand-in as the event tables of a health record, before any cohort rule."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskbook.cohorts.covid import CovidStandIn
from riskbook.cohorts.covid_patients import diagnosis_codes, drug_names

LAST_TEST, LAST_FOLLOW_UP = pd.Timestamp("2020-05-01"), pd.Timestamp("2020-05-15")
# People whom the paper's rules must remove, for each member of the cohort.
_OUTSIDERS = {
    "never positive": 0.6,
    "positive too late": 0.1,
    "not a veteran": 0.15,
    "long stay": 0.05,
}
_OTHER_RACES = ["Asian", "American Indian or Alaska Native", "Native Hawaiian or Pacific Islander"]
_DAY, _MINUTE = pd.Timedelta(days=1), pd.Timedelta(minutes=1)


@dataclass(frozen=True, eq=False, repr=False)
class Records:
    """Five tables, each with a ``patient`` column.

    Attributes
    ----------
    people
        ``veteran``, ``born``, ``sex``, ``race`` (empty if unknown) and ``died``.
    tests
        ``date`` and ``result``.
    admissions
        ``admitted`` and ``discharged``.
    diagnoses
        ``date`` and ``code``.
    drugs
        ``drug``, and the ``first`` and ``last`` days of its supply.
    """

    people: pd.DataFrame
    tests: pd.DataFrame
    admissions: pd.DataFrame
    diagnoses: pd.DataFrame
    drugs: pd.DataFrame


def covid_records(cohort: CovidStandIn, seed: int = 0) -> Records:
    """Write a stand-in as dated events, among others that the paper's rules must set aside.

    Those are people who do not qualify, earlier and later stays, old diagnoses, finished
    prescriptions, and the diagnoses of the illness itself. The rules, rightly applied, give back
    ``cohort.X`` and ``cohort.y`` exactly.

    Examples
    --------
    >>> from riskbook.cohorts.covid import covid_cohort
    >>> covid_records(covid_cohort(500)).tests.columns.tolist()
    ['patient', 'date', 'result']
    """
    rng, n = np.random.default_rng([seed, 1]), len(cohort.X)
    sizes = [n, *(round(share * n) for share in _OUTSIDERS.values())]
    kind = pd.Series(np.repeat(["member", *_OUTSIDERS], sizes))
    size = len(kind)
    X = cohort.X.iloc[np.r_[:n, rng.integers(n, size=size - n)]].reset_index(drop=True)
    case = cohort.y.reindex(kind.index, fill_value=0) == 1
    died = cohort.died.reindex(kind.index, fill_value=False)

    def some(share: float) -> np.ndarray:
        return rng.random(size) < share

    def between(low: int, high: int, unit: pd.Timedelta = _DAY) -> pd.Series:
        return pd.Series(rng.integers(low, high + 1, size)) * unit

    tested = LAST_TEST - between(0, 55) + between(8 * 60, 20 * 60, _MINUTE)
    tested = tested.mask(kind == "positive too late", LAST_TEST + between(1, 14))
    admitted_case = case & ~(died & some(0.15))
    on_arrival = admitted_case & some(0.5)
    admitted = (tested + between(60, 8 * 24 * 60, _MINUTE)).where(admitted_case)
    admitted = admitted.mask(on_arrival, tested - between(10, 24 * 60, _MINUTE))
    index = tested.mask(on_arrival, admitted).dt.normalize()
    admitted = admitted.mask(kind == "long stay", tested - between(2, 200))
    ended = admitted.where(admitted > tested, tested) + between(1, 6)
    earlier = (index - between(30, 600) + 600 * _MINUTE).where(some(0.2))
    later = (LAST_FOLLOW_UP + between(1, 30) + 600 * _MINUTE).where(some(0.03) & ~died)

    race = X["race"].replace({"AA": "Black or African American", "Unknown": None})
    people = _table(
        veteran=kind != "not a veteran",
        born=index - (X["age"] * 365.25).round() * _DAY,
        sex=X["female"].map({0: "M", 1: "F"}),
        race=race.mask(race == "Other", rng.choice(_OTHER_RACES, size)),
        died=ended.dt.normalize().where(died),
    )
    result = pd.Series(np.where(kind == "never positive", "negative", "positive"))
    tests = [
        _table(date=tested, result=result),
        _table(date=tested - between(2, 20), result="negative")[some(0.15)],
        _table(date=tested + between(7, 20), result=result)[some(0.2) & ~died],
    ]
    admissions = [
        _table(admitted=admitted, discharged=ended).dropna(),
        *(_table(admitted=d, discharged=d + between(1, 9)).dropna() for d in (earlier, later)),
    ]
    pneumonia = admitted_case & some(0.6)
    diagnoses = [
        *_diagnoses(X[diagnosis_codes()], index, rng),
        _table(date=tested.dt.normalize(), code="U07.1")[result == "positive"],
        _table(date=admitted.dt.normalize(), code="J12.89")[pneumonia],
        _table(date=admitted.dt.normalize(), code="J96.01")[pneumonia & some(0.5)],
    ]
    drugs = _drugs(X[drug_names()], index, rng)
    return Records(people, *map(_in_order, (tests, admissions, diagnoses, drugs)))


def _diagnoses(
    flags: pd.DataFrame, index: pd.Series, rng: np.random.Generator
) -> list[pd.DataFrame]:
    tables = []
    for (patient, code), days in zip(
        _present_and_past(flags, rng), ((1, 366), (366, 900)), strict=True
    ):
        visits = rng.geometric(0.7, len(patient))
        patient, code = np.repeat(patient, visits), np.repeat(code, visits)
        date = index.to_numpy()[patient] - rng.integers(*days, len(patient)).astype("m8[D]")
        tables.append(pd.DataFrame({"patient": patient, "date": date, "code": flags.columns[code]}))
    return tables


def _drugs(flags: pd.DataFrame, index: pd.Series, rng: np.random.Generator) -> list[pd.DataFrame]:
    tables = []
    for (patient, drug), days in zip(
        _present_and_past(flags, rng), ((1, 15), (105, 400)), strict=True
    ):
        taken = index.to_numpy()[patient] - rng.integers(*days, len(patient)).astype("m8[D]")
        supply = rng.choice([30, 90], len(patient))
        first = taken - rng.integers(supply).astype("m8[D]")
        last = first + (supply - 1).astype("m8[D]")
        columns = {"patient": patient, "first": first, "last": last, "drug": flags.columns[drug]}
        tables.append(pd.DataFrame(columns))
    return tables


def _present_and_past(
    flags: pd.DataFrame, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The patients and codes inside the look-back, and some with the codes shuffled for before."""
    patient, code = np.nonzero(flags.to_numpy())
    past = rng.random(len(patient)) < 0.4
    return [(patient, code), (patient[past], rng.permutation(code[past]))]


def _table(**columns: object) -> pd.DataFrame:
    return pd.DataFrame(columns).reset_index(names="patient")


def _in_order(parts: list[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(parts)
    return table.sort_values(list(table.columns[:2]), ignore_index=True)
