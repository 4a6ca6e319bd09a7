from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from riskbook.papers.covid import experiments, recipes
from riskbook.papers.covid.shapley import beside_impacts, shapley_values


def test_the_published_network_stops_ten_epochs_after_its_best_and_never_sees_test_patients():
    design = experiments.Design(n=600)
    cohort, split = design.cohort, design.split
    spoiled = cohort.X.copy()
    spoiled.iloc[split.test, 3:] = 1
    model = recipes.fit(recipes.NETWORK, spoiled, cohort.y, split, seed=0)
    curve = model.history_["val_auc"]
    assert curve.index[-1] == curve.idxmax() + 10
    kept = experiments.auc(cohort.y[split.validation], model.risk(cohort.X.iloc[split.validation]))
    assert kept == pytest.approx(curve.max(), abs=2e-3)
    assert list(model.feature_names_in_) == recipes.predictors(cohort.X.iloc[split.train])
    assert len(model.feature_names_in_) < cohort.X.shape[1]


def test_the_repeatable_share_is_the_planted_one():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 1)) + 2 * rng.normal(size=(20_000, 5)) + np.arange(5)
    found = experiments.Refits({"x": pd.DataFrame(scores)}, pd.DataFrame()).variation().loc["x"]
    assert found.tolist() == pytest.approx([2, 2.5**0.5, 5**0.5, 0.2], abs=0.02)


def test_shapley_values_match_the_shap_package():
    shap = pytest.importorskip("shap")
    rng = np.random.default_rng(0)
    weights, patient, reference = (
        rng.normal(size=(5, 4)),
        rng.normal(size=(1, 5)),
        rng.normal(size=5),
    )

    def f(x):
        return np.tanh(np.asarray(x) @ weights).sum(axis=1)

    theirs = shap.KernelExplainer(f, reference[None]).shap_values(patient, silent=True, l1_reg=0)
    ours = shapley_values(f, pd.DataFrame(patient), dict(enumerate(reference)))
    np.testing.assert_allclose(ours, theirs[0], atol=1e-8)


def test_with_pairs_only_a_shapley_value_is_the_impact_less_half_the_interactions():
    model = SimpleNamespace(log_odds=lambda p: p["a"] * (1 + 2 * p["b"] - 5 * p["c"]) + p["b"] ** 2)
    patients = pd.DataFrame({"a": [1, 2], "b": [3, 0], "c": [1, 1]})
    found = beside_impacts(model, patients, dict.fromkeys("abc", 0))
    np.testing.assert_allclose(found["shapley"], found["impact"] - found["interactions"] / 2)
    assert found.loc[(0, "a")].tolist() == pytest.approx([1.5, 2, 1])
