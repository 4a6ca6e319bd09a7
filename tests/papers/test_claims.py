"""Verdicts, and the file of published numbers."""

import numpy as np
import pytest
from scipy import stats

from riskbook.papers import published
from riskbook.papers.claims import Estimate, Verdict, judge


def test_a_verdict_is_a_t_test():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(200):
        runs = rng.normal(rng.normal(), 1, rng.integers(2, 9))
        clear = Verdict.AGREES if runs.mean() > 0 else Verdict.DIFFERS
        expected = clear if stats.ttest_1samp(runs, 0).pvalue < 0.05 else Verdict.TOO_FEW_RUNS
        assert judge(Estimate.of(runs), at_least=0) == expected
        seen.add(expected)
    assert len(seen) == 3


def test_one_run_decides_nothing_and_nan_is_refused():
    assert judge(Estimate.of([5.0]), at_least=0) == Verdict.TOO_FEW_RUNS
    with pytest.raises(ValueError, match="not a number"):
        judge(np.nan, at_most=1)


def test_every_published_number_can_be_read():
    recorded = published._read("published.csv")[["paper", "exhibit"]].drop_duplicates()
    tables = [published.published(*names) for names in recorded.itertuples(index=False)]
    assert sum(table["value"].notna().sum() for table in tables) == 2033
