"""Impact and interaction scores against models whose answers are known exactly."""

import inspect
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import riskbook as rb
from riskbook.explain import variables

NUMBERS = ["age", "bmi", "female"]


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    n = 400
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 95, n),
            "bmi": rng.normal(28, 4, n),
            "female": (rng.random(n) < 0.6).astype(np.int8),
            "race": rng.choice(["White", "Black", "Other"], n, p=[0.5, 0.3, 0.2]),
        },
        index=rng.permutation(n) + 1000,
    )
    return X, (rng.random(n) < expit(truth(X))).astype(int)


def truth(p):
    black = p["race"] == "Black"
    return (
        -3 + 0.04 * p["age"] + 0.02 * p["bmi"] - 0.5 * p["female"] + 0.3 * black
        + 0.01 * p["age"] * p["female"] - 0.7 * black * p["female"]
    )  # fmt: skip


def by_definition(f, X, reference):
    return pd.DataFrame({k: f(X) - f(X.assign(**{k: v})) for k, v in reference.items()}, X.index)


def test_a_logistic_model_gives_back_its_coefficients(patients):
    X, y = patients[0][NUMBERS], patients[1]
    model = LogisticRegression(max_iter=500).fit(X, y)
    e = rb.explain(model, X, reference={"age": 63})
    summary = e.summary()
    np.testing.assert_allclose(summary["impact_score"], model.coef_[0], rtol=1e-9)
    assert summary["spread"].max() < 1e-10
    assert e.reference == {"age": 63, "bmi": X["bmi"].median(), "female": 0}
    assert e.impacts.attrs["reference"] == e.reference
    assert e.impact_scores["age"].isna().equals(X["age"] == 63)
    assert summary.loc["age", "n_reference"] == (X["age"] == 63).sum() > 0
    assert e.strongest_pairs()["mean_abs_interaction"].max() < 1e-12


def test_a_product_term_gives_back_its_coefficient(patients):
    X, _ = patients
    e = rb.explain(lambda p: expit(truth(p)), X)
    each = e.interaction("age", "female")
    defined = (X["female"] == 1) & (X["age"] != e.reference["age"])
    assert each["interaction_score"].notna().equals(defined)
    np.testing.assert_allclose(each["interaction_score"].dropna(), 0.01, rtol=1e-8)
    expected = 0.01 * (X["age"] - e.reference["age"]) * X["female"]
    np.testing.assert_allclose(each["interaction"], expected, atol=1e-10)
    table = e.interaction_summary([("race", "female")])
    np.testing.assert_allclose(table["interaction_score"], [-0.7, 0], atol=1e-10)
    best = e.strongest_pairs(2)
    assert list(best.index) == [("female", "race=Black"), ("age", "female")]
    assert best["n"].iloc[0] == ((X["race"] == "Black") & (X["female"] == 1)).sum()


def test_multinomial_regression_gives_back_its_log_odds_ratios(patients):
    X = patients[0][NUMBERS]
    model = LogisticRegression(max_iter=2000).fit(X, patients[0]["race"])
    frame = lambda p: pd.DataFrame(model.predict_proba(p), columns=model.classes_)  # noqa: E731
    for form in (model, frame):
        e = rb.explain(form, X, baseline="White")
        assert list(e) == ["Black", "Other"]
        scores = e.summary()["impact_score"].to_numpy().reshape(2, 3)
        np.testing.assert_allclose(scores, model.coef_[:2] - model.coef_[2], rtol=1e-7)


def test_multiclass_interactions(patients):
    X = patients[0][NUMBERS]

    def risks(p):
        both = p["age"] * p["female"]
        return softmax(np.column_stack([0.01 * both, 0.03 * both, 0 * both]), axis=1)

    table = rb.explain(risks, X).interaction_summary([("age", "female")])
    np.testing.assert_allclose(table["interaction_score"], [0.02, -0.01], rtol=1e-8)


def test_a_pipeline_is_explained_in_the_users_units_with_missing_values_counted(patients):
    X, y = patients
    X = X.assign(bmi=X["bmi"].mask(X["age"] > 88), race=X["race"].astype("category"))
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    encode = make_column_transformer((numbers, NUMBERS), (OneHotEncoder(), ["race"]))
    model = make_pipeline(encode, LogisticRegression()).fit(X, np.where(y, "ill", "well"))
    e = rb.explain(model, X.assign(id=1)[["id", *X.columns[::-1]]], pos_label="ill")
    b, scale = -model[-1].coef_[0], encode.transformers_[0][1][-1].scale_
    summary = e.summary()
    np.testing.assert_allclose(summary["impact_score"], [*(b[:3] / scale), *(b[3:5] - b[5])])
    assert list(summary.index) == [*NUMBERS, "race=Black", "race=Other"]
    assert summary.loc["bmi", "n_missing"] == X["bmi"].isna().sum() > 0
    assert set(summary["event"]) == {"ill"}


def test_patients_that_a_model_cannot_take_are_left_out_and_counted(patients):
    X, y = patients[0][NUMBERS], patients[1]
    gaps = X.assign(bmi=X["bmi"].mask(X["age"] > 88))
    for model in (
        make_pipeline(PCA(), LogisticRegression(max_iter=500)),
        LogisticRegression(max_iter=500),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ):
        with pytest.warns(UserWarning, match="left out"):
            e = rb.explain(model.fit(X, y), gaps)
        summary = e.summary()
        assert summary.loc["age", "n_unscored"] == (X["age"] > 88).sum()
        assert (
            summary[["n", "n_reference", "n_missing", "n_unscored"]].sum(axis=1) == len(X)
        ).all()
        assert e.interaction("age", "female")["interaction"].isna().equals(X["age"] > 88)


def test_no_impossible_patient_is_scored(patients):
    X = pd.get_dummies(patients[0])

    def risk(p):
        assert (p.filter(like="race_").sum(axis=1) == 1).all()
        assert p["race_Black"].dtype == bool
        return expit(0.3 * p["race_Black"] - 0.2 * p["race_White"])

    e = rb.explain(risk, X)
    assert e.summary().loc["race=race_Black", "impact_score"] == pytest.approx(0.5)
    assert not any(
        a.startswith("race") and b.startswith("race") for a, b in e.strongest_pairs().index
    )
    with pytest.raises(ValueError, match="moves as a whole"):
        rb.explain(risk, X, reference={"race_Black": 1})


def test_a_declared_one_hot_set_can_take_any_level_as_reference(patients):
    X = pd.get_dummies(patients[0], dtype=int).drop(columns="race_White")
    e = rb.explain(
        lambda p: 0.3 * p["race_Black"] + 9 * p["race_Black"] * p["race_Other"],
        X,
        {"race": "race_Black"},
        one_hot={"race": ["race_Black", "race_Other"]},
        log_odds=True,
    )
    assert e.summary().loc[["race=none", "race=race_Other"], "impact_score"].tolist() == [-0.3] * 2


def test_numbers_that_a_pipeline_encodes_as_categories_are_categories(patients):
    X, y = patients
    X = X.assign(race=X["race"].map({"White": 1, "Black": 2, "Other": 9}))
    for table, key in ((X, "race"), (X.to_numpy(), 3)):
        encode = make_column_transformer((OneHotEncoder(), [key]), remainder=StandardScaler())
        model = make_pipeline(encode, LogisticRegression()).fit(table, y)
        scores = rb.explain(model, table).summary()["impact_score"].iloc[-2:]
        np.testing.assert_allclose(scores, model[-1].coef_[0, 1:3] - model[-1].coef_[0, 0])


@pytest.mark.parametrize("dtype", ["str", "object", "category", "string"])
def test_text_reaches_the_model_in_its_own_type_and_no_is_the_reference(dtype):
    X = pd.DataFrame({"smoker": pd.Series(["yes", "yes", "no", None, "yes"], dtype=dtype)})
    X["ill"] = pd.array([True, False, None, True, True], dtype="boolean")
    X["visits"] = pd.array([1, 2, None, 5, 8], dtype="Int64")

    def f(p):
        assert p["smoker"].dtype == X["smoker"].dtype
        return p["smoker"].isin(["yes"]) + 2.0 * p["ill"].fillna(False) + p["visits"].fillna(0) / 4

    summary = rb.explain(f, X, log_odds=True).summary()
    assert summary["impact_score"].to_dict() == {"smoker=yes": 1, "ill": 2, "visits": 0.25}
    assert summary["n_missing"].tolist() == [1, 1, 1]


def test_the_models_own_log_odds_survive_where_its_risks_round_to_one(patients):
    X, y = patients[0][NUMBERS], patients[1]
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    model[-1].coef_ = np.array([[80.0, 1, 1]])
    assert (model.predict_proba(X)[:, 1] == 1).any()
    exact = 80 / model[0].scale_[0]
    assert rb.explain(model, X).summary().loc["age", "impact_score"] == pytest.approx(exact)
    with pytest.warns(UserWarning, match="risk of 0 or 1"):
        e = rb.explain(model.predict_proba, X)
    assert not np.isinf(e.impacts).any(axis=None)
    np.testing.assert_allclose(e.impact_scores["age"].dropna(), exact, rtol=1e-5)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_a_hair_from_the_reference_is_not_noise(precision):
    age = np.r_[np.linspace(20, 90, 50), 63 + 10.0 ** -np.arange(1, 15)]
    risk = lambda p: expit(precision(0.05) * p["age"].to_numpy(precision) - 3).astype(float)  # noqa: E731
    scores = rb.explain(risk, pd.DataFrame({"age": age}), {"age": 63}).impact_scores["age"]
    np.testing.assert_allclose(scores.dropna(), 0.05, rtol=1e-3)
    assert scores.count() >= (55 if precision is np.float64 else 49)


def test_a_jump_beside_the_reference_does_not_swamp_the_mean():
    X = pd.DataFrame({"x": np.r_[np.linspace(-2, 2, 200), 1e-5]})
    e = rb.explain(lambda p: 1.0 * (p["x"] > 0), X, {"x": 0}, log_odds=True)
    assert e.summary().loc["x", "impact_score"] < 5


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        MLPClassifier((8, 4), max_iter=20, random_state=0),
        make_pipeline(StandardScaler(), MLPClassifier((8,), "tanh", max_iter=20, random_state=0)),
        make_pipeline(PCA(), MLPClassifier((8,), max_iter=20, random_state=0)),
        make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()),
        HistGradientBoostingClassifier(max_iter=10),
        RandomForestClassifier(10, min_samples_leaf=30, random_state=0),
        CalibratedClassifierCV(LinearSVC()),
    ],
    ids=["mlp", "mlp scaled", "mlp mixed", "logistic scaled", "boosting", "forest", "platt"],
)
def test_other_classifiers_follow_the_definition(model, patients):
    X, y = patients[0][NUMBERS], patients[1]
    e = rb.explain(model.fit(X, y), X)
    expected = by_definition(lambda p: logit(model.predict_proba(p)[:, 1]), X, e.reference)
    np.testing.assert_allclose(e.impacts, expected, atol=1e-7)


def test_platt_scaling_rescales_scores_and_isotonic_steps_stay_finite(patients):
    X, y = patients[0][NUMBERS], patients[1]
    model = LogisticRegression(max_iter=500).fit(X, y)
    platt = CalibratedClassifierCV(FrozenEstimator(model)).fit(X, y)
    slope = -platt.calibrated_classifiers_[0].calibrators[0].a_
    np.testing.assert_allclose(
        rb.explain(platt, X).summary()["impact_score"], slope * model.coef_[0]
    )
    isotonic = CalibratedClassifierCV(FrozenEstimator(model), method="isotonic").fit(X, y)
    with pytest.warns(UserWarning, match="risk of 0 or 1"):
        assert rb.explain(isotonic, X).impacts.abs().max(axis=None) < 6


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 150), st.integers(2, 5))
def test_any_function_matches_the_four_evaluations_across_blocks(seed, n, p):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (n, p)) * 1.0
    W = rng.normal(size=(p, 3))
    f = lambda x: np.sin(x @ W).sum(axis=1)  # noqa: E731
    reset = lambda *js: f(np.where(np.isin(range(p), js), 1, X))  # noqa: E731
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(variables, "_CELLS", 1)
        e = rb.explain(f, X, dict.fromkeys(range(p), 1), log_odds=True)
        found = e.strongest_pairs(None, min_patients=1)
    for (i, j), row in found.iterrows():
        step = (X[:, i] - 1) * (X[:, j] - 1)
        scores = (f(X) - reset(i) - reset(j) + reset(i, j))[step != 0] / step[step != 0]
        assert (row["n"], row["interaction_score"]) == (len(scores), pytest.approx(scores.mean()))
    assert len(found) == np.triu((X != 1).T @ (X != 1), 1).sum()
    np.testing.assert_allclose(e.impacts[0], f(X) - reset(0), atol=1e-12)


def test_one_patient_takes_references_from_the_cohort(patients):
    X, _ = patients
    whole = rb.explain(truth, X, log_odds=True)
    one = rb.explain(truth, X.iloc[[3]], background=X, log_odds=True)
    pd.testing.assert_frame_equal(one.impacts, whole.impacts.iloc[[3]])
    with pytest.raises(ValueError, match="background="):
        rb.explain(truth, X.iloc[[3]], log_odds=True)


def test_working_memory_does_not_grow_with_the_patients(monkeypatch):
    monkeypatch.setattr(variables, "_CELLS", 2**16)
    X = (np.random.default_rng(0).random((20_000, 100)) < 0.1).astype(np.int8)
    model = LogisticRegression().fit(X[:200], np.arange(200) % 2)

    def working(n):
        table = pd.DataFrame(X[:n])
        tracemalloc.start()
        e = rb.explain(model, table)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - 2 * e.impacts.size * 8

    assert working(20_000) < 1.5 * working(2_000)


def test_mistakes_are_named(patients):
    X, y = patients
    risk = lambda p: expit(truth(p))  # noqa: E731
    e = rb.explain(risk, X)
    model = LogisticRegression(max_iter=500).fit(X[NUMBERS], y)
    for call, message in [
        (lambda: rb.explain(risk, X, {"Age": 63}), "Did you mean 'age'"),
        (lambda: rb.explain(risk, X, {"race": "white"}), "no patient has"),
        (lambda: rb.explain(risk, X, {"age": "63"}), "finite number"),
        (lambda: rb.explain(truth, X), "log_odds=True"),
        (lambda: rb.explain(lambda p: [0.5], X), "one risk for each row"),
        (lambda: rb.explain(model, X[["age"]]), "lacks the columns"),
        (lambda: rb.explain(model, X, pos_label="yes"), r"classes are \[0, 1\]"),
        (lambda: e.interaction("race", "race"), "itself"),
        (lambda: e.strongest_pairs(max_evaluations=10), "limit"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="CalibratedClassifierCV"):
        rb.explain(LinearSVC().fit(X[NUMBERS], y), X)
    assert "reference" in inspect.signature(rb.explain).parameters


def test_a_model_refitted_after_it_was_explained_is_noticed(patients):
    X, y = patients[0][NUMBERS], patients[1]
    model = HistGradientBoostingClassifier(max_iter=3).fit(X, y)
    e = rb.explain(model, X)
    model.fit(X, 1 - y)
    with pytest.raises(ValueError, match="refitted"):
        e.interaction("age", "female")
