import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from riskbook.explain.characteristics import describe_groups, two_group_pvalues, variance_explained
from riskbook.explain.subgroups import crossing_points, find_subgroups, risk_curves
from riskbook.networks.inner import InnerClassifier


@pytest.fixture
def scores():
    rng = np.random.default_rng(0)
    values = rng.normal([-2, 0.3], [0.5, 0.02], (5000, 2))
    values[:200, 0] += 4
    values[150:400, 1] -= 0.16
    return pd.DataFrame(values, columns=["log_bot", "log_pot"], index=np.arange(5000)[::-1])


def test_planted_subgroups_are_found_and_the_rest_are_empty(scores):
    found = find_subgroups(scores)
    planted = np.repeat(
        ["High BOT Normal POT", "High BOT Low POT", "Normal BOT Low POT", "Normal BOT Normal POT"],
        [150, 50, 200, 4600],
    )
    assert (found.members["subgroup"] == planted).groupby(planted).mean().min() > 0.97
    assert found.members.index.equals(scores.index)
    assert len(found.sizes()) == 9
    assert found.sizes()["Low BOT High POT"] == 0


def test_one_slope_for_all_makes_no_slope_subgroups(scores):
    found = find_subgroups(scores.assign(log_pot=0.3))
    assert found.pot is None
    assert set(found.members["pot"]) == {"Normal"}


def test_errors_name_the_score(scores):
    with pytest.raises(ValueError, match=r"log_pot.*tied"):
        find_subgroups(scores.round({"log_pot": 1}))
    with pytest.raises(ValueError, match="cutoff is 20"):
        find_subgroups(scores, cutoff=20)


def test_crossings_against_the_closed_form():
    scores = pd.DataFrame({"log_bot": [-2, -2, 1, -9], "log_pot": [0.3, 0.3, 0.1, 0.1]})
    groups = pd.Series(["mid", "mid", "above", "never"], index=[9, 8, 7, 6])
    found = crossing_points(risk_curves(scores, groups, np.linspace(0, 10, 101), baseline=1))
    assert found["mid"] == pytest.approx(1 + 2 / 0.3, abs=1e-4)
    assert found["above"] == 0
    assert np.isnan(found["never"])


def test_a_curve_averages_risks_not_log_odds():
    scores = pd.DataFrame({"log_bot": [0, np.log(9)], "log_pot": 0.0})
    assert risk_curves(scores, pd.Series(["g", "g"]), [0])["g"].item() == pytest.approx(0.7)


def test_description_leaves_out_missing_values_and_keeps_empty_groups():
    X = pd.DataFrame({"age": [40, 60, None, 7], "smoker": ["no", "yes", None, "yes"]})
    table = describe_groups(X, pd.Series(pd.Categorical(list("aaab"), list("abc"))))
    assert list(table.index) == [("age", ""), ("smoker", "no"), ("smoker", "yes")]
    assert table["a"].loc[("age", ""), ["count", "mean"]].tolist() == [2, 50]
    assert table["a", "percent"].tolist()[1:] == [50, 50]
    assert table["c", "count"].tolist() == [0, 0, 0]


def test_pvalue_recomputes_the_papers_table_3():
    counts = [4323, 3571, 14_207, 12_085]
    X = pd.DataFrame({"gender": np.repeat(["F", "M", "F", "M"], counts)})
    y = pd.Series(np.repeat([1, 1, 0, 0], counts))
    assert two_group_pvalues(X, y)["gender"] == pytest.approx(0.2605, abs=5e-5)


def test_r_squared_against_statsmodels(scores):
    X = pd.DataFrame(
        {"number": scores["log_bot"] ** 2, "level": pd.qcut(scores["log_pot"], 3).astype(str)}
    )
    X.iloc[::7] = None
    ours = variance_explained(X, scores.assign(flat=0.1))
    for column in X:
        for score in scores:
            expected = smf.ols(f"{score} ~ {column}", X.join(scores)).fit().rsquared
            assert ours.loc[column, score] == pytest.approx(expected)
    assert ours["flat"].isna().all()


def test_curves_start_from_the_models_own_baseline():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(size=400), "dose": rng.uniform(50, 60, 400)})
    model = InnerClassifier("dose", hidden=()).fit(X, rng.logistic(size=400) < X["dose"] - 55)
    curves = risk_curves(model.tendencies(X), pd.Series(["all"] * 400), [56])
    assert curves["all"].item() == pytest.approx(model.risk(X.assign(dose=56)).mean())
