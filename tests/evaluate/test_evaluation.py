import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

from riskbook.evaluate.calibration import calibration, calibration_curve
from riskbook.evaluate.comparison import auc_difference, auc_interval, compare, over_splits
from riskbook.evaluate.decisions import EVERYONE, decision_curve
from riskbook.evaluate.metrics import auc, best_threshold, brier, roc_curve, threshold_metrics
from riskbook.evaluate.subgroups import by_subgroup

# Few distinct risks, so that ties are common; the last two rows give both outcomes.
samples = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 8)), max_size=40).map(
    lambda rows: (np.array([*rows, (0, 3), (1, 4)]) / [1, 8]).T
)


def cohort(n=2000, seed=0):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-1, 1, n)
    y = (rng.random(n) < expit(log_odds)).astype(int)
    return y, expit(log_odds), expit(log_odds + rng.normal(0, 1, n))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(samples)
def test_metrics_equal_scikit_learn(sample):
    y, risk = sample
    called = risk > 0.5
    assert threshold_metrics(y, risk) == pytest.approx(
        {
            "auc": sk.roc_auc_score(y, risk),
            "accuracy": sk.accuracy_score(y, called),
            "sensitivity": sk.recall_score(y, called),
            "specificity": sk.recall_score(y, called, pos_label=0),
            "balanced_accuracy": sk.balanced_accuracy_score(y, called),
        }
    )
    assert brier(y, risk) == pytest.approx(sk.brier_score_loss(y, risk))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(samples)
def test_no_threshold_beats_the_best(sample):
    y, risk = sample
    best = max(np.mean((risk > cut) == y) for cut in [-1, *risk])
    assert np.mean((risk > best_threshold(y, risk)) == y) == best


def test_the_area_under_the_binned_curve_is_the_auc():
    y, risk, _ = cohort()
    curve = roc_curve(y, risk)
    assert len(curve) == 51
    area = np.trapezoid(curve["sensitivity"], 1 - curve["specificity"])
    assert area == pytest.approx(auc(y, risk), abs=0.002)


@pytest.mark.parametrize(
    ("y", "risk", "message"),
    [
        (["no", "yes"], [0.1, 0.2], "'no'"),
        ([1, 2], [0.1, 0.2], "include 2"),
        (pd.array([1, None], dtype="Int64"), [0.1, 0.2], "include"),
        ([1, 1], [0.1, 0.2], "Both kinds"),
        ([0, 1], [0.1, np.nan], "missing"),
        ([0, 1], [[0.9, 0.1], [0.8, 0.2]], "predict_proba"),
        ([0, 1], [10, 20], "percentages"),
    ],
)
def test_bad_input_is_named(y, risk, message):
    with pytest.raises(ValueError, match=message):
        brier(y, risk)


def test_the_paired_interval_is_delongs():
    y, first, second = cohort(600)
    wins = [np.sign(s[y == 1, None] - s[y == 0]) / 2 + 0.5 for s in (first, second)]
    gap = wins[0] - wins[1]
    variance = sum(m.var(ddof=1) / len(m) for m in (gap.mean(0), gap.mean(1)))
    found = auc_difference(y, first, second)
    assert found.estimate == pytest.approx(gap.mean())
    assert found.upper - found.estimate == pytest.approx(1.96 * np.sqrt(variance), rel=0.01)
    table = compare(y, {"a": first, "b": second}, "b")
    assert tuple(table.loc["a"])[3:] == found


def test_copies_of_a_patient_add_no_certainty():
    y, first, second = cohort(500)
    thrice = np.tile(np.arange(500), 3)
    assert auc_interval(y[thrice], first[thrice], thrice) == pytest.approx(auc_interval(y, first))
    assert auc_difference(y[thrice], first[thrice], second[thrice], thrice) == pytest.approx(
        auc_difference(y, first, second)
    )
    pd.testing.assert_frame_equal(
        calibration(y[thrice], first[thrice], thrice), calibration(y, first)
    )
    np.testing.assert_allclose(
        calibration_curve(y[thrice], first[thrice], thrice)["upper"],
        calibration_curve(y, first)["upper"],
    )


def test_the_auc_interval_covers_the_binormal_truth():
    rng = np.random.default_rng(0)
    y, truth = np.repeat([0, 1], [150, 50]), stats.norm.cdf(1 / np.sqrt(2))
    found = np.array([auc_interval(y, rng.normal(y)) for _ in range(1000)])
    assert np.mean((found[:, 1] < truth) & (truth < found[:, 2])) == pytest.approx(0.95, abs=0.02)


def test_overlapping_splits_keep_their_uncertainty():
    values = np.random.default_rng(0).normal(size=40)
    fresh, shared = over_splits(values), over_splits(values, test_size=0.2)
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert (fresh["lower"], fresh["upper"]) == pytest.approx(interval)
    ratio = (shared["upper"] - shared["mean"]) / (fresh["upper"] - fresh["mean"])
    assert ratio == pytest.approx(np.sqrt(1 + 40 / 4))


def test_calibration_finds_risks_that_are_too_extreme():
    y, risk, _ = cohort(20_000)
    log_odds = 2 * np.log(risk / (1 - risk))
    slope = calibration(y, expit(log_odds)).loc["slope"]
    assert slope["lower"] < 0.5 < slope["upper"]
    fit = sm.Logit(y, sm.add_constant(log_odds)).fit(disp=0, cov_type="HC0")
    np.testing.assert_allclose(slope[["lower", "upper"]], fit.conf_int()[1], atol=1e-4)
    ratio = calibration(y, risk / 2).loc["observed_expected"]
    assert ratio["lower"] < 2 < ratio["upper"]
    assert calibration(y, np.full(len(y), 0.3)).loc["slope"].isna().all()


def test_calibration_bins_have_wilsons_limits():
    y, risk, _ = cohort()
    curve = calibration_curve(y, risk)
    assert curve["n"].tolist() == [200] * 10
    limits = proportion_confint(curve["events"], curve["n"], method="wilson")
    np.testing.assert_allclose(curve[["lower", "upper"]].T, limits)


def test_net_benefit_counts_true_and_false_positives():
    y, risk, _ = cohort()
    curve = decision_curve(y, {"model": risk}, [0.2, y.mean()])
    treated = y[risk > 0.2]
    assert curve["model"].iloc[0] == pytest.approx((treated.sum() - (1 - treated).sum() / 4) / 2000)
    assert curve[EVERYONE].iloc[1] == pytest.approx(0)


def test_subgroups_keep_missing_labels_and_skip_small_ones():
    y, risk, _ = cohort()
    by = pd.Series(["a"] * 1000 + [None] * 990 + ["b"] * 10, name="race")
    table = by_subgroup(y, risk, by)
    assert table["n"].tolist() == [1000, 10, 990]
    assert table.loc["a", "auc"] == pytest.approx(sk.roc_auc_score(y[:1000], risk[:1000]))
    assert np.isnan(table.loc["b", "auc"])
