import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit
from sklearn.neighbors import KNeighborsClassifier

from riskbook.evaluate.baselines import BoostingBaseline, LogisticBaseline
from riskbook.evaluate.held_out import held_out_risks
from riskbook.evaluate.metrics import auc, brier


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_no_penalty_is_maximum_likelihood_in_any_units(rng):
    X = pd.DataFrame({"cost": rng.normal(5e5, 1e5, 800), "ward": rng.choice(list("abc"), 800)})
    y = (rng.random(800) < expit((X["cost"] - 5e5) / 1e5 + (X["ward"] == "b"))).astype(int)
    expected = smf.logit("y ~ cost + ward", X.assign(y=y)).fit(disp=0).predict()
    np.testing.assert_allclose(LogisticBaseline(0).fit(X, y).risk(X), expected, atol=1e-6)


def test_the_chosen_penalty_helps_when_most_columns_are_noise(rng):
    X = rng.normal(size=(2300, 60))
    y = rng.random(2300) < expit(X[:, 0])
    scores = [
        brier(y[300:], LogisticBaseline(p, random_state=0).fit(X[:300], y[:300]).risk(X[300:]))
        for p in ("cv", 0)
    ]
    assert scores[0] < scores[1] - 0.01


def test_boosting_finds_what_logistic_regression_cannot(rng):
    X = rng.normal(size=(1500, 3))
    y = np.where(rng.random(1500) < expit(2 * X[:, 0] ** 2 - 2), "died", "lived")
    models = {
        "line": LogisticBaseline(pos_label="died"),
        "trees": BoostingBaseline(pos_label="died"),
    }
    risks = held_out_risks(models, X, y, folds=2)
    assert auc(y == "died", risks["line"]) < 0.6 < 0.8 < auc(y == "died", risks["trees"])


def test_a_patient_is_never_on_both_sides(rng):
    patients = np.repeat(np.arange(300), 4)
    X, y = rng.normal(size=(300, 3))[patients], rng.integers(2, size=300)[patients]
    memory = {"nearest": KNeighborsClassifier(1)}
    assert auc(y, held_out_risks(memory, X, y)["nearest"]) > 0.95
    assert auc(y, held_out_risks(memory, X, y, patients)["nearest"]) < 0.6
