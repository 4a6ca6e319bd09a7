"""Splits are partitions, stratified, and whole by patient."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbook.resampling.splits import folds, holdout

quick = settings(max_examples=60, deadline=None, derandomize=True)


@quick
@given(n=st.integers(10, 300), k=st.integers(2, 5), seed=st.integers(0, 99))
def test_folds_share_out_the_rows_and_the_events(n, k, seed):
    y = np.random.default_rng(seed).permutation(np.arange(n) % 4 == 0)
    tests = [test for _, test in folds(y, k, seed)]
    assert sorted(np.concatenate(tests)) == list(range(n))
    assert np.ptp([y[test].sum() for test in tests]) <= 1


@quick
@given(n=st.integers(40, 300), share=st.floats(0.1, 0.9), seed=st.integers(0, 99))
def test_no_patient_is_on_both_sides(n, share, seed):
    rng = np.random.default_rng(seed)
    y, patient = rng.integers(0, 2, n), rng.integers(0, n // 2, n).astype(str)
    for train, test in [holdout(y, share, seed, patient), *folds(y, 3, seed, patient)]:
        assert len(train) + len(test) == n
        assert not set(patient[train]) & set(patient[test])


def test_every_row_is_about_equally_likely_to_be_held_out():
    y = np.arange(50) < 20
    counts = np.bincount(np.concatenate([holdout(y, 0.3, seed)[1] for seed in range(1000)]))
    np.testing.assert_allclose(counts / 1000, 0.3, atol=0.06)
