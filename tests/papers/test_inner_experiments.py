from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import recall_score, roc_auc_score

from riskbook.cohorts.opioid_patients import LABELS
from riskbook.explain.characteristics import describe_groups
from riskbook.papers import published
from riskbook.papers.inner import (
    cost,
    descriptions,
    prediction,
    prediction_tables,
    simulations,
    subgroup_analysis,
)
from riskbook.papers.inner.classical import CLASSICAL, Problem
from riskbook.papers.inner.trials import GENERATORS, Trial
from riskbook.resampling import fingerprint

SMALL = prediction.Protocol(n_patients=1500, epochs=4)


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setenv("RISKBOOK_JOBS", "1")


@pytest.mark.parametrize("exhibit", GENERATORS)
def test_the_full_plan_covers_every_simulated_cell(exhibit):
    planned = {(t.row, t.method) for t in simulations.plan(["all"], 1) if t.exhibit == exhibit}
    assert planned > set(published.table("inner", exhibit).stack().index)


@pytest.mark.parametrize("exhibit", prediction_tables.LAYOUTS)
def test_every_published_cell_has_a_fit(exhibit):
    layout = prediction_tables.LAYOUTS[exhibit]
    assert {cell[:2] for cell in layout} >= set(published.table("inner", exhibit).stack().index)
    assert all(cell.epochs in prediction_tables.FITS[cell.fit].scored_at for cell in layout)


def test_a_cell_in_both_lists_is_planned_once_and_unknown_names_are_refused():
    trials = simulations.plan(["snr=0.2"], 1, ["snr=0.2"], 2)
    assert len(trials) == 2 * (len(simulations.METHODS) + len(simulations.QUICK_METHODS))
    with pytest.raises(ValueError, match="no 'snr=7'"):
        simulations.plan(["snr=7"], 1)


@pytest.mark.parametrize("method", CLASSICAL)
def test_classical_methods_learn_an_easy_truth_and_repeat_exactly(method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y = (4 * X[:, 1] > rng.logistic(size=600)).astype(int)
    problem = Problem(X[:300], y[:300], X[300:], misspecified=False, seed=1, forest_share=0.06)
    scores = CLASSICAL[method](problem)
    assert roc_auc_score(y[300:], scores) > 0.85
    np.testing.assert_array_equal(scores, CLASSICAL[method](problem))


def test_a_simulated_network_is_scored_against_the_truth():
    trial = Trial("Table 1", "p=8; n=5000", "INNER", epochs=15)
    runs = simulations.run([trial, replace(trial, method="Ceiling")]).set_index("column")
    inner = runs.loc["INNER"]
    assert 0.8 < inner["value"] < runs.loc["Ceiling", "value"]
    points = inner["points"]
    error = np.sqrt(np.mean((points["log_pot"] - points["log_pot_fitted"]) ** 2))
    assert inner["error_b"] == pytest.approx(error / points["log_pot"].std(), rel=0.15)


def test_leads_use_the_best_rival_and_only_complete_settings():
    aucs = dict.fromkeys(CLASSICAL, 0.5) | {"SVM": 0.7, "DNN": 0.95, "INNER": 0.9}
    rows = [("full", name, value) for name, value in aucs.items()] + [("quick", "INNER", 0.1)]
    runs = pd.DataFrame(rows, columns=["row", "column", "value"]).assign(exhibit="T", repetition=0)
    assert simulations.leads(runs, "T").iloc[0].tolist() == pytest.approx([-0.05, 0.2])


def test_further_repetitions_of_the_networks_count_for_the_lead_over_the_dnn_alone():
    trials = simulations.plan(["snr=0.2"], 2, network_repetitions=4)
    runs = pd.DataFrame(map(vars, trials)).rename(columns={"method": "column"})
    runs["value"] = np.where(runs["column"] == "INNER", 0.6 + runs["repetition"] / 10, 0.5)
    leads = simulations.leads(runs, "Table 1")
    assert leads["DNN"].tolist() == pytest.approx([0.1, 0.2, 0.3, 0.4])
    assert leads["classical"].dropna().tolist() == pytest.approx([0.1, 0.2])


def test_a_forest_stays_cached_when_the_networks_change(monkeypatch):
    tasks = [simulations.task(Trial("Table 1", "snr=0.2", m)) for m in ("Random Forests", "INNER")]
    before, read = fingerprint.task_keys(tasks), fingerprint._read

    def after_edit(path):
        digest, imports = read(path)
        return digest + "edited" * (path.parent.name == "networks"), imports

    monkeypatch.setattr(fingerprint, "_read", after_edit)
    after = fingerprint.task_keys(tasks)
    assert (after[0] == before[0], after[1] == before[1]) == (True, False)


def test_converged_logistic_is_maximum_likelihood_on_training_rows_alone():
    protocol = replace(SMALL, n_patients=6000)
    cohort = protocol.cohort()
    train, test = protocol.split(cohort.y, 0)
    X = cohort.X.apply(lambda c: c.cat.codes.where(c.notna()) if c.dtype == "category" else c)
    X = X.fillna({"bmi": X["bmi"].iloc[train].mean()}).fillna(X.iloc[train].mode().iloc[0])
    Z = sm.add_constant(X.drop(columns="pain").to_numpy(float))
    design = np.hstack([Z, Z * X[["pain"]].to_numpy()])
    expected = design[test] @ sm.Logit(cohort.y.iloc[train], design[train]).fit(disp=0).params
    ours = prediction.predict(prediction_tables.FITS["Converged logistic"], protocol)
    np.testing.assert_allclose(ours.log_odds[200], expected, atol=1e-3)


def test_an_ensemble_averages_risks_and_fills_the_right_cells():
    name = "Pain alone balanced"
    results = prediction_tables.run([name], SMALL, splits=2, members=3)
    members = [prediction.predict(prediction_tables.FITS[name], SMALL, 0, k) for k in range(3)]
    risk = np.mean([1 / (1 + np.exp(-each.log_odds[200])) for each in members], axis=0)
    np.testing.assert_allclose(results.risks[name], risk, atol=1e-6)
    cells = results.cells("Table B4").set_index(["row", "split"])["value"]
    assert len(cells) == 2 * 9
    row = "prevalence=0.50; threshold=0.50; Specificity"
    assert cells[row, 0] == pytest.approx(recall_score(results.y, risk > 0.5, pos_label=0))
    assert cells[row, 0] != cells[row, 1]


def test_scoring_a_run_early_equals_stopping_it_early():
    long = replace(prediction_tables.FITS["INNER balanced"], hidden=(8,))
    staged = prediction.predict(long, SMALL).log_odds
    short = prediction.predict(replace(long, scored_at=(150,)), SMALL).log_odds
    np.testing.assert_array_equal(staged[150], short[150])
    assert not np.array_equal(staged[150], staged[250])


def test_the_branches_hold_each_characteristic_once():
    columns = [column for branch in prediction.BRANCHES.values() for column in branch]
    assert sorted(columns) == sorted(LABELS)


def test_controls_find_a_group_planted_among_those_who_skipped():
    study = subgroup_analysis.Study(5000)
    skipped = study.cohort().X["pain"].isna()
    slopes = np.random.default_rng(0).normal(0.3, 0.01, 5000) - 0.1 * skipped
    scores = pd.DataFrame({"log_bot": 0.0, "log_pot": slopes})
    table = subgroup_analysis.controls(study, {("Usual", "planted", 0): scores})
    assert table.loc[("Usual", "planted", 0), "low"] == pytest.approx(skipped.mean(), abs=0.005)
    assert table.loc[("Usual", "planted", 0), "skipped"] > 0.97
    assert table.loc[("One slope for all", "The truth", 0), ["low", "high"]].tolist() == [0, 0]


@pytest.mark.parametrize("exhibit", ["Table 5", "Table 6"])
def test_published_subgroup_tables_line_up_with_ours(exhibit):
    cohort = subgroup_analysis.Study(300).cohort()
    ours = describe_groups(cohort.X.join(cohort.tendencies()), cohort.y)
    assert set(descriptions.published_description(exhibit).index) < set(ours.index)


def test_cost_counts_a_shared_fit_once():
    common = {"regression_splits": 1, "n_patients": 34_186, "n_epochs": 200, "seed": 0}
    first = common | {"natural_dnn": True, "n_splits": 2, "n_members": 5, "planted_strengths": []}
    second = common | {"grid_fits": ["DNN"], "grid_splits": 2, "grid_members": 5}
    assert cost.seconds({"b": second})["INNER: training choices"] > 100
    assert cost.seconds({"a": first, "b": second})["INNER: training choices"] == 0
