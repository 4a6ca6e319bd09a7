"""INNER against statsmodels and planted truths."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import riskbook as rb
from riskbook.networks import default
from riskbook.networks.recipe import Patience, Recipe
from riskbook.papers.inner import published_inner


def patients(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.normal(55, 15, n),
            "smoker": rng.choice(["no", "yes"], n),
            "site": rng.choice(["arm", "hip", "knee"], n),
            "treated": rng.integers(0, 2, n),
            "pain": rng.integers(0, 11, n),
        }
    )
    a = -2.5 + 0.9 * (X.age > 65) + 0.5 * (X.site == "hip")
    b = 0.1 + 0.2 * (X.smoker == "yes")
    return X, (rng.logistic(size=n) < a + b * X.pain).astype(int), a, b


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def direct(**options):
    return rb.InnerClassifier(**({"exposure": "pain", "hidden": ()} | options))


@pytest.mark.parametrize("family", ["binomial", "gaussian", "poisson"])
def test_unpenalised_and_without_layers_it_is_the_glm(family):
    X, y, a, b = patients(900)
    rng, offset = np.random.default_rng(1), None
    options = {"exposure": ["pain", "treated"], "hidden": (), "penalty": 0}
    if family == "binomial":
        model = rb.InnerClassifier(**options).fit(X, y)
        found = model.risk(X)
    else:
        offset = rng.normal(0, 0.3, len(X))
        mean = a + b * X.pain + offset + 3
        y = rng.poisson(np.exp(mean)) if family == "poisson" else 40 * rng.normal(mean)
        model = rb.InnerRegressor(family=family, **options).fit(X, y, offset=offset)
        found = model.predict(X, offset)
    formula = "y ~ (age + smoker + site) * (pain + treated)"
    kind = getattr(sm.families, family.title())()
    glm = smf.glm(formula, X.assign(y=y), family=kind, offset=offset).fit()
    np.testing.assert_allclose(found, glm.fittedvalues, rtol=1e-6, atol=1e-8)

    def at(pain, treated):
        return glm.predict(X.assign(pain=pain, treated=treated), which="linear")

    expected = np.column_stack([at(0, 0), at(1, 0) - at(0, 0), at(0, 1) - at(0, 0)])
    np.testing.assert_allclose(model.tendencies(X).iloc[:, :3], expected, rtol=1e-5, atol=1e-6)


def test_recovers_a_planted_step_and_slope():
    X, y, a, b = patients(20_000)
    found = rb.InnerClassifier("pain").fit(X, y).tendencies(X)
    assert rms(found.log_bot - a) < 0.3 * a.std()
    assert rms(found.log_pot - b) < 0.2 * b.std()
    np.testing.assert_allclose(found[["bot", "pot"]], np.exp(found[["log_bot", "log_pot"]]))


def test_a_constant_slope_is_shrunk_towards_one_number():
    spreads = []
    for seed in range(5):
        X, _, a, _ = patients(4000, seed)
        y = np.random.default_rng(seed + 100).logistic(size=4000) < a + 0.2 * X.pain
        fits = (direct(penalty=penalty).fit(X, y) for penalty in (1, 0))
        spreads.append([fit.tendencies(X).log_pot.std() for fit in fits])
    shrunk, free = np.mean(spreads, axis=0)
    assert shrunk < free / 2


@pytest.fixture(scope="module")
def wiggly():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(8000, 6))).add_prefix("z").assign(x=rng.uniform(0, 3, 8000))
    truth = 2 * np.sin(X.iloc[:, :6].sum(axis=1) * 0.8) + X.x * (0.5 * (X.z0 > 0) - 0.2)
    y = rng.logistic(size=8000) < truth
    return X, y, truth, rb.InnerClassifier("x").fit(X, y)


def test_hidden_layers_find_what_the_direct_path_cannot(wiggly):
    X, y, truth, model = wiggly
    alone = direct(exposure="x").fit(X, y)
    assert rms(model.log_odds(X) - truth) < 0.5 * rms(alone.log_odds(X) - truth)


def test_keras_model_tendencies_and_pickle_all_agree(wiggly):
    X, _, _, model = wiggly
    assert model.network_.towers
    assert model.network_.term_weights.any()
    in_keras = np.ravel(model.model_(model.encoder_.transform(X)))
    np.testing.assert_allclose(in_keras, model.risk(X), atol=1e-5)
    found = model.tendencies(X.drop(columns="x"))
    np.testing.assert_allclose(found.log_bot + found.log_pot * X.x, model.log_odds(X), atol=1e-10)
    stored = pickle.dumps(model)
    assert b"keras" not in stored
    np.testing.assert_array_equal(pickle.loads(stored).log_odds(X), model.log_odds(X))


@settings(max_examples=8, deadline=None, derandomize=True)
@given(age_unit=st.floats(-6, 6), pain_unit=st.floats(-3, 3), origin=st.floats(-1e3, 1e3))
def test_units_do_not_matter(age_unit, pain_unit, origin):
    X, y, *_ = patients(1500)
    other = X.assign(age=(X.age + origin) * 10**age_unit, pain=X.pain * 10**pain_unit)
    one, two = direct().fit(X, y).tendencies(X), direct().fit(other, y).tendencies(other)
    np.testing.assert_allclose(two.log_bot, one.log_bot, atol=1e-3)
    np.testing.assert_allclose(two.log_pot * 10**pain_unit, one.log_pot, atol=1e-3)


def test_balancing_is_corrected_except_in_the_published_recipe():
    X, y, a, b = patients(6000)
    for label in (1, 0):  # the event as the rarer class, and as the commoner
        model = direct(balanced=True, pos_label=label).fit(X, y)
        assert model.risk(X).mean() == pytest.approx((y == label).mean(), abs=0.01)
    quick = {"hidden": (), "epochs": 30, "raw_inputs": False, "learning_rate": 0.05}
    paper = published_inner("pain", balanced=True, **quick).fit(X, y)
    bias = (paper.tendencies(X).log_bot - a).mean()
    assert bias == pytest.approx(np.log((1 - y.mean()) / y.mean()), abs=0.2)
    assert expit(a + b * X.pain).mean() < paper.risk(X).mean() - 0.1


def test_the_baseline_is_never_an_extrapolation_unless_asked_for():
    X, y, *_ = patients(3000)
    assert direct().fit(X, y).baseline_ == {"pain": 0}
    far = X.assign(pain=X.pain + 100)
    model = direct().fit(far, y)
    found = model.tendencies(far)
    assert found.attrs["baseline"] == model.baseline_ == {"pain": 100}
    np.testing.assert_allclose(found.log_bot, model.log_odds(far.assign(pain=100)))
    asked = direct(baseline=0).fit(far, y).tendencies(far)
    np.testing.assert_allclose(asked.log_bot, found.log_bot - 100 * found.log_pot)
    assert direct(exposure="smoker").fit(X, y).baseline_ == {"smoker": "no"}


def test_pos_label_turns_the_log_odds_round_but_not_the_probabilities():
    X, y, *_ = patients(1500)
    labels = y.map({0: "never", 1: "user"})
    user, never = direct().fit(X, labels), direct(pos_label="never").fit(X, labels)
    assert never.tendencies(X).attrs["event"] == "never"
    np.testing.assert_allclose(never.log_odds(X), -user.log_odds(X), atol=1e-3)
    np.testing.assert_allclose(never.predict_proba(X), user.predict_proba(X), atol=1e-3)


def test_new_patients_may_have_gaps_new_levels_and_other_columns():
    X, y, *_ = patients(1500)
    model, new = direct().fit(X, y), X.head(3)
    odd = new.assign(site=["toe", None, " HIP"], age=[np.nan, 50, 50], note="x").iloc[:, ::-1]
    usual = X.site.mode()[0]
    filled = new.assign(site=[usual, usual, "hip"], age=[X.age.median(), 50, 50])
    np.testing.assert_allclose(model.risk(odd), model.risk(filled))


def test_a_patients_rows_stay_together_in_inner_splits(monkeypatch):
    X, y, *_ = patients(1800)
    seen, train = [], default._train

    def spy(fit, base, held, *rest):
        seen.append(np.intersect1d(fit.patient, held.patient).size / held.patient.size)
        assert len(np.unique(held.patient)) * 3 == len(held)
        return train(fit, base, held, *rest)

    monkeypatch.setattr(default, "_train", spy)
    rb.InnerClassifier("pain").fit(X, y, groups=np.arange(1800) % 600)
    assert seen
    assert not any(seen)


def test_copies_of_a_patient_are_no_further_evidence():
    X, y, *_ = patients(1000)
    copies = np.tile(np.arange(1000), 4)
    once = direct().fit(X, y).log_odds(X)
    grouped = direct().fit(X.iloc[copies], y.iloc[copies], groups=copies).log_odds(X)
    naive = direct().fit(X.iloc[copies], y.iloc[copies]).log_odds(X)
    assert rms(grouped - once) < rms(naive - once) / 4


def test_later_fits_name_no_new_variables(monkeypatch):
    """TensorFlow never frees what it keeps for a variable's name, so new names leak memory."""
    from riskbook.networks.backend import keras

    X, y, *_ = patients(100)
    model = rb.InnerClassifier("pain", hidden=(2,), recipe=Recipe(optimizer="adam", epochs=1))
    model.fit(X, y)
    names, create = [], keras.Variable.__init__

    def spy(variable, *args, **kwargs):
        create(variable, *args, **kwargs)
        names[-1].add(variable.path)

    monkeypatch.setattr(keras.Variable.__mro__[1], "__init__", spy)
    for _ in range(2):
        names.append(set())
        model.fit(X, y)
    assert len(names[0]) > 20
    assert names[0] == names[1]


def test_a_snapshot_is_the_shorter_run():
    X, y, *_ = patients(500)
    quick = {"hidden": (), "raw_inputs": False, "learning_rate": 0.05}
    long = published_inner("pain", epochs=6, snapshots=(2, 6), **quick).fit(X, y)
    short = published_inner("pain", epochs=2, **quick).fit(X, y)
    stages = long.staged_log_odds(X)
    np.testing.assert_array_equal(stages[2], short.log_odds(X))
    np.testing.assert_array_equal(stages[6], long.log_odds(X))
    other = published_inner("pain", epochs=2, random_state=1, **quick).fit(X, y)
    assert not np.allclose(other.log_odds(X), short.log_odds(X))


@pytest.mark.parametrize("activation", ["relu", "elu"])
def test_branches_read_their_own_columns(activation):
    X, y, *_ = patients(400)
    recipe = Recipe(epochs=3, activation=activation, stopping=Patience(), dropout=(0.2,))
    branches = {"fixed": ["age", "site"], "modifiable / other": ["smoker", 3, 4]}
    model = rb.MultiInputClassifier(branches, hidden=(6, 4), recipe=recipe)
    model.fit(X, y, validation_data=(X[:100], y[:100]))
    assert model.model_.get_layer("fixed_hidden").kernel.shape == (4, 6)
    assert list(model.history_) == ["loss", "val_loss", "val_auc"]
    in_keras = np.ravel(model.model_(model.encoder_.transform(X)))
    np.testing.assert_allclose(in_keras, model.risk(X), atol=1e-5)
    with pytest.raises(ValueError, match=r"\['treated', 'pain'\] are in no branch"):
        rb.MultiInputClassifier({"all": [0, 1, 2]}).fit(X, y)


def test_separation_and_a_lone_exposure_give_finite_answers():
    X, *_ = patients(800)
    for table in (X, X[["pain"]]):
        model = rb.InnerClassifier("pain").fit(table, X.pain > 4)
        assert np.isfinite(model.tendencies(table)).all(axis=None)
        assert model.score(table, X.pain > 4) == 1


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({"exposure": "Pian"}, {}, "no column 'Pian'. Did you mean 'pain'"),
        ({"exposure": None}, {}, "Name the exposure"),
        ({"exposure": "site"}, {}, "'site' has 3 text levels"),
        ({}, {"pain": 3}, "'pain' is constant"),
        ({}, {"age": np.inf}, "'age' holds an infinite value"),
        ({}, {"age": pd.Timestamp("2020-01-01")}, "'age' holds dates"),
        ({}, {"y": 1}, "only one class"),
        ({}, {"y": np.nan}, "outcome is missing"),
        ({"pos_label": "yes"}, {}, "not one of the outcome's values"),
        ({"hidden": 64}, {}, "hidden must list"),
    ],
)
def test_errors_name_the_cause(options, change, message):
    X, y, *_ = patients(100)
    table = X.assign(y=y).assign(**change)
    with pytest.raises(ValueError, match=message):
        direct(**options).fit(table.drop(columns="y"), table["y"])
