import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from riskbook.resampling.bootstrap import bootstrap, resample, standard_error
from riskbook.tabular.outcome import read_groups


class Mean(BaseEstimator):
    def fit(self, X, y, groups=None):
        self.mean_, self.groups_ = np.mean(y), groups
        return self


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(0, 99))
def test_a_resample_holds_whole_patients(labels, seed):
    patients = read_groups(labels, len(labels))
    times = np.bincount(resample(patients, seed), minlength=len(labels))
    each = [set(times[patients == patient]) for patient in np.unique(patients)]
    assert all(len(counts) == 1 for counts in each)
    assert sum(counts.pop() for counts in each) == len(each)


def test_both_kinds_of_resampling_agree_with_the_cluster_sandwich(monkeypatch):
    monkeypatch.setenv("RISKBOOK_JOBS", "1")
    rng = np.random.default_rng(0)
    patients = rng.integers(100, size=500)
    y = rng.normal(size=100)[patients] + rng.normal(size=500)
    expected = sm.OLS(y, np.ones(500)).fit(cov_type="cluster", cov_kwds={"groups": patients}).bse[0]
    assert standard_error((y - y.mean()) / 500, patients)[0] == pytest.approx(expected)
    means = bootstrap(lambda m, rows: m.mean_, Mean(), y[:, None], y, patients, repetitions=200)
    assert np.std(means) == pytest.approx(expected, rel=0.15)


def test_copies_of_a_row_reach_a_pipelines_model_as_one_patient(monkeypatch):
    monkeypatch.setenv("RISKBOOK_JOBS", "1")
    y, model = np.arange(30.0), make_pipeline(StandardScaler(), Mean())
    seen = bootstrap(lambda m, rows: (m[-1].groups_, rows), model, y[:, None], y, repetitions=2)
    for groups, rows in seen:
        assert len(set(rows)) < 30
        np.testing.assert_array_equal(groups, rows)
