"""The two classifiers as their users meet them."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from riskbook.lasso.glinternet import GlinternetClassifier
from riskbook.lasso.logic import LogicLassoClassifier, fit_stages
from riskbook.lasso.selection import usable
from riskbook.resampling.splits import folds

both = pytest.mark.parametrize("Model", [GlinternetClassifier, LogicLassoClassifier])


def cohort(n=4000, seed=0):
    """The risk lies in "a without b", in "b without a" and in age."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n, 6)) < [0.3, 0.3, 0.1, 0.1, 0.05, 0.5], columns=list("abcdef"))
    X = X.astype(int).assign(age=rng.normal(50, 10, n))
    log_odds = -2 + 2 * X.a * (1 - X.b) + X.b * (1 - X.a) + 0.05 * (X.age - 50)
    return X, (rng.random(n) < expit(log_odds)).astype(int)


@parametrize_with_checks([GlinternetClassifier(2, n_lambdas=10), LogicLassoClassifier(1, cv=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_planted_logic_terms_and_odds_ratios_are_recovered():
    X, y = cohort(30_000)
    model = LogicLassoClassifier(1, rule="opt").fit(X, y)
    assert model.pairs_ == [("a", "b")]
    assert {"a without b", "b without a", "age"} <= set(model.terms_.index)
    ratios = model.odds_ratios_.set_index("cell")["odds_ratio"]
    np.testing.assert_allclose(np.log(ratios), [0, 2, 1, 0], atol=0.3)
    patients = X[:4].assign(a=[0, 1, 0, 1], b=[0, 0, 1, 1], c=0, d=0, e=0, f=0, age=50)
    log_odds = model.log_odds(patients)
    np.testing.assert_allclose(np.log(ratios), log_odds - log_odds[0], atol=1e-12)


def test_counts_are_of_distinct_patients_and_are_printed():
    X, y = cohort()
    patient = np.arange(len(X)) // 4
    labels = {"a": "Neutropenia (288.00)", "b": "Leukaemia (204.00)"}
    model = LogicLassoClassifier(1, labels=labels, pos_label="back")
    model.fit(X, np.where(y, "back", "home"), groups=patient)
    name, holds = "Neutropenia (288.00) without Leukaemia (204.00)", (X.a == 1) & (X.b == 0)
    expected = [len(set(patient[holds])), holds.sum(), y[holds].sum()]
    assert model.counts_.loc[name, ["patients", "rows", "events"]].tolist() == expected
    assert model.odds_ratios_["rows"].sum() == len(X)
    assert model.terms_[name] > 0
    assert f"{expected[0]:,}  {name}" in str(model)
    assert "'back'" in str(model)
    by_hand = model.intercept_ + model.candidates(X)[model.terms_.index] @ model.terms_
    np.testing.assert_allclose(by_hand, model.log_odds(X))


@both
def test_column_order_changes_nothing_even_among_equivalent_terms(Model):
    X, y = cohort()
    X = X.assign(
        twin=X.a, opposite=1 - X.b, months=12 * X.age, within=X.a * X.f, apart=X.c * (1 - X.a)
    )
    first = Model(8).fit(X, y)
    assert first.dropped_ == {"twin": "repeats a", "opposite": "repeats b", "months": "repeats age"}
    for seed in range(3):
        other = Model(8).fit(X.sample(frac=1, axis=1, random_state=seed), y)
        pd.testing.assert_series_equal(first.terms_, other.terms_, check_exact=True)


def test_of_equal_terms_the_plainest_is_offered():
    X, _ = cohort()
    X = pd.DataFrame({"a": X.a, "b": X.a * X.f})
    y = np.random.default_rng(0).random(len(X)) < np.where(X.a > X.b, 0.6, 0.1)
    model = LogicLassoClassifier(1).fit(X, y)
    assert list(model.candidates(X)) == ["a", "b", "a without b"]
    assert model.odds_ratios_["odds_ratio"].isna().tolist() == [False, False, True, False]
    assert "not seen" in str(model)


@both
def test_sparse_dense_and_sparse_frames_agree(Model):
    X, y = cohort()
    expected = Model(4).fit(X.to_numpy(), y).risk(X.to_numpy())
    for table in sparse.csr_array(X), sparse.coo_matrix(X), X.astype(pd.SparseDtype(float, 0)):
        np.testing.assert_allclose(Model(4).fit(table, y).risk(table), expected, atol=1e-5)


def test_sparse_input_is_never_made_dense():
    rng = np.random.default_rng(0)
    X = sparse.random_array((20_000, 400), density=0.003, rng=rng, format="csr").sign()
    y = rng.random(20_000) < 0.2
    LogicLassoClassifier(2).fit(X[:500, :20], y[:500])
    tracemalloc.start()
    LogicLassoClassifier(2).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 400 * 8 / 2


@both
def test_text_categories_and_gaps(Model):
    rng = np.random.default_rng(0)
    n = 5000
    X = pd.DataFrame(
        {
            "ward": rng.choice(["ICU", "day", "general"], n),
            "sex": rng.choice(["F", "M"], n),
            "bmi": np.where(rng.random(n) < 0.3, np.nan, rng.normal(25, 4, n)),
        }
    )
    truth = -2 + 3 * ((X.ward == "ICU") & (X.sex == "M")) + 1.5 * X.bmi.isna()
    model = Model(2).fit(X, rng.random(n) < expit(truth))
    assert ("sex", "ward") in model.pairs_
    assert {"sex = M and ward = ICU", "bmi missing"} <= set(model.terms_.index)
    assert np.corrcoef(model.log_odds(X), truth)[0, 1] > 0.95
    assert np.isfinite(model.log_odds(X.assign(ward="new"))).all()


@both
def test_constant_columns_alone_give_the_base_rate(Model):
    model = Model().fit(pd.DataFrame({"zero": np.zeros(40), "seven": 7.1}), np.arange(40) < 10)
    assert model.terms_.empty
    assert model.dropped_ == {"zero": "constant", "seven": "constant"}
    assert model.risk(pd.DataFrame({"zero": [1], "seven": [2]})) == pytest.approx(0.25)
    assert str(model)


def test_a_term_on_very_few_rows_is_not_offered():
    X, y = cohort(500)
    X["rare"] = 0
    X.loc[np.flatnonzero(y)[:2], "rare"] = 1
    assert "rare" not in LogicLassoClassifier(0).fit(X, y).candidates(X)
    loose = LogicLassoClassifier(0, min_rows=1).fit(X, y)
    assert "rare" in loose.candidates(X)
    assert loose.converged_


@both
@pytest.mark.filterwarnings("error")
def test_separation_and_more_columns_than_rows(Model):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 60, 150))
    model = Model().fit(X, X[:, 7] > 0)
    assert model.converged_
    assert model.terms_.abs().idxmax() == "x7"
    assert roc_auc_score(new[:, 7] > 0, model.risk(new)) > 0.95


def test_folds_with_one_class_are_skipped_or_refused():
    X, _ = cohort(200)
    y = np.arange(200) < 3
    assert len(usable(folds(y, 5, 0), y.astype(float))) == 3
    assert np.isfinite(LogicLassoClassifier(2).fit(X, y).cv_results_).all(axis=None)
    with pytest.raises(ValueError, match="folds hold both classes"):
        LogicLassoClassifier(2).fit(X, y, groups=np.arange(200) // 10)


@both
def test_a_solver_that_stops_early_says_so(Model):
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        model = Model(3, max_iter=1).fit(*cohort())
    assert not model.converged_


def test_cross_validation_stops_glinternet_from_overfitting():
    (X, y), (X_new, y_new) = cohort(400), cohort(10_000, seed=1)
    last, best = GlinternetClassifier(None).fit(X, y), GlinternetClassifier(None, cv=5).fit(X, y)
    simpler = GlinternetClassifier(None, cv=5, rule="1se").fit(X, y)
    assert len(last.lambdas_) == 50
    assert last.lambda_ < best.lambda_ < simpler.lambda_
    assert ("a", "b") in best.pairs_
    assert log_loss(y_new, best.risk(X_new)) < log_loss(y_new, last.risk(X_new))
    assert best.cv_results_["deviance"][0] == pytest.approx(2 * last.path_[0].objective, rel=0.01)


def test_the_default_score_keeps_risks_apart_where_the_auc_does_not():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 1)) < 0.3
    y = rng.random(3000) < np.where(X[:, 0], 0.8, 0.1)
    by_deviance, by_auc = (LogicLassoClassifier(scoring=s).fit(X, y) for s in ("deviance", "auc"))
    assert np.ptp(by_deviance.risk(X)) > 0.55
    assert np.ptp(by_auc.risk(X)) < 0.1


def test_screening_misses_a_pair_without_main_effects():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((4000, 6)) < 0.5, columns=list("abcdef"))
    y = rng.random(4000) < expit(-1 + 2 * (X.a ^ X.b) + X.f)
    assert GlinternetClassifier(1).fit(X, y).pairs_ == [("a", "b")]
    screened = GlinternetClassifier(1, screen=1).fit(X, y)
    assert all("f" in pair for pair in screened.pairs_)
    everything = GlinternetClassifier(3, screen=6).fit(X, y)
    assert everything.pairs_ == GlinternetClassifier(3).fit(X, y).pairs_


def test_shared_stages_equal_separate_fits():
    X, y = cohort()
    for count, stages in fit_stages(LogicLassoClassifier(), X, y, [2, 6]).items():
        separate = [GlinternetClassifier(count)]
        separate += [LogicLassoClassifier(count, rule=rule) for rule in ("opt", "1se")]
        for shared, model in zip(stages, separate, strict=True):
            assert shared.get_params() == model.get_params()
            pd.testing.assert_series_equal(shared.terms_, model.fit(X, y).terms_)


@both
@pytest.mark.parametrize(
    "setting", [{"n_interactions": -1}, {"rule": "min"}, {"cv": 1}, {"screen": 0.5}, {"tol": 0}]
)
def test_bad_settings_are_named(Model, setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} is"):
        Model(**setting).fit(*cohort(50))


def test_tables_past_the_limits_are_refused():
    with pytest.raises(ValueError, match="limit is 10,000"):
        GlinternetClassifier().fit(sparse.eye_array(10, 50_000), np.arange(10) % 2)
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 100, (2, 20_000))
    with pytest.raises(ValueError, match="'dx1' and 'dx2'"):
        X = pd.DataFrame({"dx1": codes[0], "dx2": codes[1]}).astype(str)
        GlinternetClassifier().fit(X, codes.sum(axis=0) % 2)


@pytest.mark.parametrize("informative", [True, False])
def test_the_keras_model_predicts_the_same_and_can_be_saved(informative, tmp_path):
    import keras

    X, y = cohort()
    X = X.assign(b=X.b.map({0: "no", 1: "yes"}), age=X.age.mask(X.c == 1))
    X = X if informative else X[["a"]] * 0
    model = LogicLassoClassifier(6, rule="opt").fit(X, y)
    network = model.to_keras()
    assert [type(layer).__name__ for layer in network.layers] == ["LogicFeatures", "Dense"]
    network.save(tmp_path / "logic.keras")
    for candidate in network, keras.saving.load_model(tmp_path / "logic.keras"):
        risks = np.asarray(candidate(model.keras_inputs(X).to_numpy()))[:, 0]
        np.testing.assert_allclose(risks, model.risk(X), atol=1e-12, rtol=0)
