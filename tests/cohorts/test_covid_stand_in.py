import numpy as np
import pandas as pd
import pytest

import riskbook as rb
from riskbook.cohorts.covid import PAIRS, covid_cohort
from riskbook.cohorts.covid_patients import diagnosis_codes
from riskbook.cohorts.covid_records import covid_records
from riskbook.papers.covid import tables
from riskbook.tabular import events
from riskbook.tabular.codes import describe


@pytest.fixture(scope="module")
def cohort():
    return covid_cohort()


@pytest.mark.parametrize("strength", [0, 1, 3])
@pytest.mark.parametrize("exhibit", ["Table 1", "Table 2"])
def test_it_matches_the_published_tables(exhibit, strength):
    cohort = covid_cohort(strength=strength, seed=1)
    numbers = tables.describe(cohort.X, cohort.y, exhibit)
    overall = numbers.query("column == 'Overall' and statistic != 'percent'")
    np.testing.assert_allclose(overall["ours"], overall["value"], atol=0.1)
    assert tables.largest_gap(numbers) < 2.5  # three standard errors
    # The mean age of cases is solved for at every strength; their SD is matched at the default.
    ages = numbers[numbers["statistic"].isin(["mean", "sd"] if strength == 1 else ["mean"])]
    np.testing.assert_allclose(ages["ours"], ages["value"], atol=1)


def test_every_code_is_real():
    assert len(set(diagnosis_codes())) == len(diagnosis_codes()) > 500
    assert [code for code in diagnosis_codes() if not describe(code, 10)] == []


def test_comorbidity_rises_with_age_and_falls_after_ninety(cohort):
    count = cohort.X[diagnosis_codes()].sum(axis=1)
    means = count.groupby(pd.cut(cohort.X["age"], [20, 40, 60, 80, 90, 110])).mean()
    assert np.sign(np.diff(means)).tolist() == [1, 1, 1, -1]


def test_outcomes_follow_the_truth(cohort):
    risk = pd.Series(cohort.risk())
    groups = pd.qcut(risk, 10)
    z = (cohort.y - risk).groupby(groups).sum() / (risk * (1 - risk)).groupby(groups).sum() ** 0.5
    assert z.abs().max() < 3.5


@pytest.mark.parametrize("strength", [0, 2])
def test_the_planted_pairs_scale_with_the_strength(strength):
    cohort = covid_cohort(1000, strength)
    at_63 = cohort.X.assign(age=63.0)
    e = rb.explain(cohort.log_odds, at_63, variables=np.ravel(list(PAIRS)), log_odds=True)
    expected = strength * np.array(list(PAIRS.values()))
    np.testing.assert_allclose(
        e.interaction_summary(PAIRS)["interaction_score"], expected, atol=1e-9
    )


def test_the_papers_rules_turn_the_records_back_into_the_cohort():
    cohort = covid_cohort(800, seed=2)
    records = covid_records(cohort, seed=2)
    positive = records.tests.query("result == 'positive' and date < '2020-05-02'")
    dates = events.index_dates(positive, records.admissions)
    people = records.people.set_index("patient")
    index = dates["index_date"][dates["eligible"] & people["veteran"][dates.index]]
    assert list(index.index) == list(cohort.X.index)
    found = events.indicators(records.diagnoses, index, lookback_days=365).join(
        events.indicators(
            records.drugs, index, lookback_days=14, code="drug", date="first", until="last"
        )
    )
    pd.testing.assert_frame_equal(found, cohort.X.iloc[:, 3:], check_index_type=False)
    admitted = events.followed_by(records.admissions, index, date="admitted", end="2020-05-15")
    died = events.followed_by(
        records.people.dropna(subset="died"), index, date="died", end="2020-05-15"
    )
    assert (died == cohort.died).all()
    assert ((admitted | died) == cohort.y).all()
