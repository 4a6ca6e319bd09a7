import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from riskbook.explain.uncertainty import average_log_pot, heterogeneity_test, tendency_intervals
from riskbook.explain.uncertainty_folds import cross_fit
from riskbook.explain.uncertainty_scores import score_intervals, selection_frequencies
from riskbook.lasso.logic import LogicLassoClassifier
from riskbook.networks.inner import InnerClassifier
from riskbook.networks.regressor import InnerRegressor
from riskbook.resampling.bootstrap import bootstrap

INNER = InnerClassifier("pain", hidden=())


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv("RISKBOOK_JOBS", "1")


def cohort(n=4000, seed=0, gap=0.2):
    """Pain depends on age, as does the risk; the slope is 0.1 in men and 0.1 + gap in women."""
    rng = np.random.default_rng(seed)
    age, female = rng.normal(size=n), rng.integers(2, size=n)
    pain = np.clip(4 + 1.5 * age + rng.normal(0, 2.5, n), 0, 10).round()
    X = pd.DataFrame({"age": 55 + 15 * age, "sex": np.where(female, "F", "M"), "pain": pain})
    return X, (rng.logistic(size=n) < -2 + 0.7 * age + (0.1 + gap * female) * pain).astype(int)


@pytest.fixture(scope="module")
def fits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RISKBOOK_JOBS", "1")
        return cross_fit(INNER, *cohort())


def test_subgroup_means_agree_with_the_true_models_likelihood(fits):
    X, y = cohort()
    exact = smf.logit("y ~ age + sex + sex:pain", X.assign(y=y)).fit(disp=0)
    found = fits.average("sex")
    np.testing.assert_allclose(found["estimate"], exact.params.filter(like="pain"), atol=0.015)
    np.testing.assert_allclose(found["se"], exact.bse.filter(like="pain"), rtol=0.3)
    pd.testing.assert_frame_equal(fits.average(X["sex"]), found)
    assert fits.heterogeneity().pvalue < 0.001


def test_the_correction_undoes_most_of_a_networks_shrinkage():
    fits = cross_fit(InnerClassifier("pain", hidden=(), penalty=1e4), *cohort(8000))
    fitted = fits.rows.groupby(fits.X["sex"])["slope"].mean()
    found = fits.average("sex")
    assert abs(fitted["F"] - fitted["M"]) < 0.02
    assert 0.1 < found["estimate"]["F"] - found["estimate"]["M"] < 0.3  # the true gap is 0.2


def test_a_constant_slope_is_covered_and_rarely_rejected():
    runs = [cross_fit(INNER, *cohort(600, seed, gap=0), folds=3) for seed in range(30)]
    means = pd.concat(run.average() for run in runs)
    assert ((means["lower"] < 0.1) & (means["upper"] > 0.1)).sum() >= 25
    assert 0.6 < means["estimate"].std() / means["se"].mean() < 1.4
    assert sum(run.heterogeneity().pvalue < 0.05 for run in runs) <= 4


def test_units_and_labels_change_only_the_scale(fits):
    X, y = cohort()
    other = InnerClassifier("pain", hidden=(), pos_label="opioids")
    X = X.assign(pain=10 * X["pain"]).set_axis(np.zeros(len(X), int))
    found = average_log_pot(other, X, np.where(y, "opioids", "none"))
    assert found.attrs["event"] == "opioids"
    np.testing.assert_allclose(10 * found.iloc[0, :3], fits.average().iloc[0, :3], atol=0.002)
    opposite = average_log_pot(INNER, X, np.where(y, "opioids", "sober"))
    assert opposite["estimate"].item() == pytest.approx(-found["estimate"].item(), abs=0.001)


def test_copies_of_a_patient_add_no_certainty():
    X, y = cohort(1000)
    copies = np.tile(np.arange(1000), 4)
    plain = InnerClassifier("pain", hidden=(), penalty=0)
    once = average_log_pot(plain, X, y).iloc[0]
    again = average_log_pot(plain, X.iloc[copies], y[copies], groups=copies).iloc[0]
    assert (again["n"], again["patients"]) == (4000, 1000)
    assert again["se"] == pytest.approx(once["se"], rel=0.25)


def test_missing_exposures_are_left_out_and_small_subgroups_get_no_estimate():
    X, y = cohort()
    X.loc[:499, "pain"] = np.nan
    ward = np.array(["big"] * 3480 + ["small"] * 20 + [None] * 500)
    found = average_log_pot(INNER, X, y, ward)
    assert found["n"].tolist() == [2980, 20, 500]
    assert found["estimate"].isna().tolist() == [False, True, False]
    assert found.loc["big", "lower"] < 0.2 < found.loc["big", "upper"]


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_confounded_treatment_beside_another_exposure_agrees_with_the_glm(family):
    rng = np.random.default_rng(0)
    z, dose, years = rng.normal(size=3000), rng.normal(size=3000), rng.uniform(0.2, 2, 3000)
    treated = rng.random(3000) < expit(0.5 * z + 0.5 * dose)
    X = pd.DataFrame({"z": z, "dose": dose, "arm": np.where(treated, "treated", "control")})
    link = 1 + 0.3 * z + 0.2 * dose * z + (0.4 + 0.2 * z) * treated + np.log(years)
    y = rng.poisson(np.exp(link)) if family == "poisson" else rng.normal(link)
    model = InnerRegressor(["dose", "arm"], family=family, hidden=())
    options = {"exposure": "arm", "offset": np.log(years)}
    found = average_log_pot(model, X, y, **options).iloc[0]
    glm = getattr(sm.families, family.title())()
    exact = smf.glm("y ~ z * (dose + arm)", X.assign(y=y), family=glm, offset=np.log(years)).fit()
    assert found["estimate"] == pytest.approx(exact.params["arm[T.treated]"], abs=found["se"])
    assert found["se"] == pytest.approx(exact.bse["arm[T.treated]"], rel=0.35)
    assert heterogeneity_test(model, X, y, **options).pvalue < 0.01
    each = tendency_intervals(model, X, y, X.head(200), offset=np.log(years))
    slope = pd.Series(0.4 + 0.2 * z[:200])
    assert slope.between(each["slope_arm_lower"], each["slope_arm_upper"]).mean() > 0.8


def test_per_patient_intervals_of_a_plain_regression_are_its_wald_intervals():
    X, y = cohort(6000)
    inner = InnerClassifier("pain", hidden=(), penalty=0, baseline=2)
    new = pd.DataFrame({"age": [40.0, 70.0], "sex": ["M", "F"]}, index=["first", "second"])
    found = tendency_intervals(inner, X, y, new, repetitions=40)
    exact = smf.logit("y ~ (age + sex) * pain", X.assign(y=y)).fit(disp=0)
    wald = exact.get_prediction(new.assign(pain=2), which="linear")
    np.testing.assert_allclose(found["log_bot"], wald.predicted, atol=1e-5)
    np.testing.assert_allclose(found["log_bot_upper"] - found["log_bot"], 1.96 * wald.se, rtol=0.25)
    assert (found["log_pot_lower"] < [0.1, 0.3]).all() and (
        found["log_pot_upper"] > [0.1, 0.3]
    ).all()
    assert list(found.index) == ["first", "second"]


def test_arrays_give_what_frames_give():
    X, y = cohort(800)
    X["sex"] = (X["sex"] == "F").astype(float)
    by_position = InnerClassifier(2, hidden=())
    np.testing.assert_allclose(
        average_log_pot(by_position, X.to_numpy(), list(y), by=1),
        average_log_pot(INNER, X, y, "sex"),
    )
    np.testing.assert_allclose(
        tendency_intervals(by_position, X.to_numpy(), y), tendency_intervals(INNER, X, y)
    )


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (LogisticRegression(), {}, "InnerClassifier"),
        (INNER, {"by": "pain"}, "names the exposure"),
        (INNER, {"by": "sx"}, "Did you mean 'sex'"),
        (INNER, {"by": np.ones(7)}, "7 labels"),
        (INNER, {"level": 95}, "0.95"),
        (INNER, {"groups": np.arange(300) % 20}, "too few patients"),
        (INNER, {"offset": np.zeros(300)}, "InnerRegressor"),
        (InnerClassifier(["pain", "age"]), {}, "Choose one"),
    ],
)
def test_mistakes_are_named(model, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        average_log_pot(model, *cohort(300), **options)


def test_outcomes_that_the_model_was_not_fitted_to_are_refused():
    X, y = cohort(300)
    with pytest.raises(ValueError, match="was fitted to"):
        tendency_intervals(InnerClassifier("pain", hidden=()).fit(X, y), X, y + 1)


def test_score_errors_of_a_logistic_regression_are_its_coefficients_bootstrap_errors():
    X, y = cohort(1500)
    X["sex"] = (X["sex"] == "F").astype(int)

    def coefficients(formula):
        def refitted(_, rows):
            return smf.logit(formula, X.assign(y=y).iloc[rows]).fit(disp=0).params

        return pd.DataFrame(bootstrap(refitted, DummyClassifier(), X, y, repetitions=6))

    model = InnerClassifier("pain", hidden=(), penalty=0).fit(X, y)
    _, pairs = score_intervals(model, X, y, pairs=[("sex", "pain")], repetitions=6)
    formula = "y ~ (age + sex) * pain"
    estimate = smf.logit(formula, X.assign(y=y)).fit(disp=0).params["sex:pain"]
    upper = estimate + stats.t.ppf(0.975, 5) * coefficients(formula)["sex:pain"].std()
    assert pairs["upper"].item() == pytest.approx(upper, abs=1e-4)

    plain = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(X, y)
    impacts, none = score_intervals(plain, X, y, repetitions=6)
    errors = coefficients("y ~ age + sex + pain").std()
    np.testing.assert_allclose(impacts["se"], errors[impacts.index], rtol=1e-3)
    assert none.empty


def test_a_planted_logic_term_is_chosen_far_more_often_than_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(2000, 5)), columns=list("abcde"))
    y = rng.random(2000) < 0.1 + 0.5 * X["a"] * (1 - X["b"])
    model = LogicLassoClassifier(2).fit(X, y)
    table = selection_frequencies(model, X, y, repetitions=10)
    assert table.loc[model.terms_.idxmax(), "positive"] == 1
    assert table["frequency"].get("e", 0) <= 0.3
