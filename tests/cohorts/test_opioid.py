import pickle

import numpy as np
import pandas as pd
import pytest

from riskbook.cohorts.opioid import QUESTIONNAIRE, opioid_cohort
from riskbook.cohorts.opioid_patients import (
    CATEGORIES,
    MEASURED,
    published_counts,
    published_moments,
    published_size,
)

GROUPS = ("Overall", "Opioid Use", "No Opioid Use")


def weights(cohort, group):
    """Weighting by the true risk gives a group's expected statistics, free of outcome noise."""
    risk = cohort.risk()
    return dict(zip(GROUPS, [np.ones_like(risk), risk, 1 - risk], strict=True))[group]


@pytest.fixture(scope="module")
def population():
    return opioid_cohort(300_000, seed=1)


def test_targets_are_the_papers():
    assert published_moments("pain", "Opioid Use") == (5.39, 2.64)
    assert published_counts("race")["Asian"] == 467
    assert published_size("Opioid Use") == 7894


@pytest.mark.parametrize("group", GROUPS)
def test_population_is_within_a_standard_error_of_table_3(population, group):
    w, n = weights(population, group), published_size(group)
    for column in MEASURED:
        mean, sd = published_moments(column, group)
        values = population.complete[column]
        allowed = sd / np.sqrt(n) + 0.005  # the table rounds to two decimals
        assert np.average(values, weights=w) == pytest.approx(mean, abs=allowed), column
        assert np.sqrt(np.cov(values, aweights=w)) == pytest.approx(sd, abs=allowed), column
    for column in CATEGORIES:
        counts = published_counts(column, group)
        for level, share in (counts / counts.sum()).items():
            ours = np.average(population.complete[column] == level, weights=w)
            assert ours == pytest.approx(share, abs=np.sqrt(share * (1 - share) / n)), level


@pytest.mark.parametrize(("strength", "constant"), [(0, False), (1, True), (3, False)])
def test_every_variant_keeps_prevalence_and_means(strength, constant):
    cohort = opioid_cohort(nonlinearity=strength, constant_slope=constant)
    assert cohort.y.mean() == pytest.approx(0.2309, abs=0.007)
    assert cohort.X["pain"][cohort.y == 1].mean() == pytest.approx(5.39, abs=0.1)
    assert (cohort.tendencies()["log_pot"].nunique() == 1) == constant


def test_outcome_follows_the_stated_truth(population):
    truth = population.tendencies()
    log_odds = truth["log_bot"] + truth["log_pot"] * population.complete["pain"]
    np.testing.assert_allclose(population.log_odds(population.complete), log_odds)
    residual = population.y - population.risk()
    assert residual.groupby(pd.qcut(log_odds, 10)).mean().abs().max() < 0.01


@pytest.mark.parametrize("strength", [0, 1])
def test_truth_is_linear_only_at_strength_zero(strength):
    cohort = opioid_cohort(3000, nonlinearity=strength)
    design = pd.get_dummies(cohort.complete.drop(columns="pain")).to_numpy(float)
    truth = cohort.tendencies()[["log_bot", "log_pot"]].to_numpy()
    residual = truth - design @ np.linalg.lstsq(design, truth)[0]
    assert list(residual.std(axis=0) < 1e-9) == [strength == 0] * 2


def test_missing_pattern(population):
    gaps = population.X.isna()
    expected = {"anxiety": 3996, "depression": 3988, "sleep_apnea": 999, "body_area": 606}
    expected |= {"alcohol": 326, "tobacco": 319, "illicit_drugs": 318, "age": 0}
    for column, count in expected.items():
        assert gaps[column].mean() * 34_186 == pytest.approx(count, abs=np.sqrt(count))
    assert gaps.any(axis=1).mean() == pytest.approx(0.1995, abs=0.003)
    assert gaps["pain"].equals(gaps["fibromyalgia"].rename("pain"))


def test_hiding_values_changes_nothing_else():
    usual = opioid_cohort(2000)
    answered = opioid_cohort(2000, missing_questionnaires=False)
    pd.testing.assert_frame_equal(opioid_cohort(2000, missing=False).X, usual.complete)
    assert usual.y.equals(answered.y)
    assert answered.X[list(QUESTIONNAIRE)].notna().all(axis=None)
    assert answered.X["sleep_apnea"].equals(usual.X["sleep_apnea"])
    assert not usual.X.equals(opioid_cohort(2000, seed=1).X)


def test_a_cohort_can_be_sent_to_a_worker():
    cohort = opioid_cohort(5)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(cohort)).risk(), cohort.risk())


def test_errors():
    cohort = opioid_cohort(500)
    with pytest.raises(ValueError, match="complete"):
        cohort.log_odds(cohort.X)
    with pytest.raises(ValueError, match="nonlinearity is -1"):
        opioid_cohort(nonlinearity=-1)
    with pytest.raises(ValueError, match="n is 0"):
        opioid_cohort(0)
