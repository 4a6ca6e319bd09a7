import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbook.explain.fdr import DensityMisfitWarning, local_fdr

CASES = Path(__file__).parent / "locfdr"
NORMAL = np.random.default_rng(0).normal(size=3000)


@pytest.mark.parametrize("case", ["symmetric", "skewed", "null"])
def test_agrees_with_r(case):
    r = json.loads((CASES / f"locfdr_{case}.json").read_text())
    with warnings.catch_warnings(record=True, action="always") as caught:
        ours = local_fdr(np.loadtxt(CASES / f"locfdr_{case}.csv", skiprows=1))
    assert ours.counts.tolist() == r["bins"]["counts"]
    for name in ("delta", "sigma", "p0", "fdr"):
        np.testing.assert_allclose(getattr(ours, name), r[name], rtol=0, atol=1e-4)
    assert (ours.fdr < 0.2).sum() == r["n_fdr_below_0.2"]
    assert ours.misfit == r["misfit_warning"]
    assert [each.category for each in caught] == [DensityMisfitWarning] * ours.misfit


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e6), st.sampled_from([-1, 1]))
def test_units_do_not_matter(shift, scale, sign):
    z = np.r_[NORMAL, NORMAL[:150] + 4]
    np.testing.assert_allclose(local_fdr(shift + sign * scale * z).fdr, local_fdr(z).fdr, atol=1e-5)


def test_recovers_a_planted_null_from_very_many_scores():
    rng = np.random.default_rng(1)
    with warnings.catch_warnings(action="ignore", category=DensityMisfitWarning):
        fit = local_fdr(np.r_[rng.normal(2, 3, 540_000), rng.normal(20, 3, 60_000)])
    np.testing.assert_allclose([fit.delta, fit.sigma, fit.p0], [2, 3, 0.9], rtol=0.02)


@pytest.mark.filterwarnings("ignore::riskbook.explain.fdr.DensityMisfitWarning")
def test_a_lone_outlier_is_found_and_the_bulk_is_not():
    fit = local_fdr(np.r_[NORMAL, 25])
    assert fit.fdr[-1] < 0.01
    assert (fit.fdr[:-1] < 0.2).mean() < 0.005


@pytest.mark.parametrize(
    ("z", "message"),
    [
        (NORMAL[:50], "50 scores, too few"),
        ([], "0 scores, too few"),
        (NORMAL.round(), "tied at -?0"),
        (np.ones(500), "500 of 500 scores are tied"),
        (np.r_[NORMAL, np.nan], "position 3000 is nan"),
        (NORMAL.reshape(-1, 2), "one column"),
        (np.r_[NORMAL, 1e4], "score 10000 lies"),
        (np.r_[NORMAL - 6, NORMAL + 6], "null could not be fitted"),
    ],
)
def test_errors_name_the_cause(z, message):
    with pytest.raises(ValueError, match=message):
        local_fdr(z)
