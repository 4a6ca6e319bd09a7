"""The comorbidity experiment, its trees and its tables."""

import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from riskbook.cohorts.readmission import column_labels, readmission_cohort
from riskbook.evaluate.metrics import auc
from riskbook.papers.comorbidity import experiment, tables
from riskbook.papers.comorbidity.experiment import Protocol, Results, published_model
from riskbook.papers.comorbidity.trees import boost

SMALL = Protocol(n=5000, counts=(5, 20), plain=True)


@pytest.fixture(scope="module")
def results():
    parts = zip(*(experiment.one_holdout(SMALL, run) for run in range(2)), strict=True)
    return Results(*(pd.concat(part, ignore_index=True) for part in parts))


def test_every_method_is_scored_and_boosting_is_not_called_c50(results):
    areas = results.by_method("auc")
    assert set(areas) == {"GLI", "OPT", "1SE", "AdaBoost", "Plain OPT", "Plain 1SE", "Truth"}
    assert ((areas > 0.65) & (areas < 0.85)).all(axis=None)
    assert areas.mean().idxmax() == "Truth"
    beside = tables.beside_published(results, "auc", 3)["Published"]
    assert beside[20, "OPT"] == "0.771 (0.763 to 0.779)"
    assert beside[20, "AdaBoost"].endswith("by C5.0")


def test_sizes_are_counted_from_the_models(results):
    scores = results.scores.set_index(["run", "ndi", "method"])
    group = scores.xs("GLI", level="method")
    assert (group["free"] == group["columns"] + group["planted"] + group["false"]).all()
    assert (group["size"] > group["free"]).all()
    terms = results.terms.value_counts(["run", "ndi", "method"])
    assert (scores.loc[terms.index, "size"] == terms).all()
    assert not scores.xs("Plain OPT", level="method")[["planted", "false"]].any(axis=None)


def test_adding_methods_changes_neither_the_split_nor_the_others(results):
    alone = experiment.one_holdout(replace(SMALL, counts=(20,), plain=False, trees=None), 1)
    ours = alone.by_method("auc")
    pd.testing.assert_frame_equal(ours, results.by_method("auc").loc[[1], ours.columns])


def test_a_split_by_patient_keeps_test_children_out_of_training(monkeypatch):
    seen, fit = [], experiment.fit_stages
    monkeypatch.setattr(experiment, "fit_stages", lambda *given: seen.append(given) or fit(*given))
    experiment.one_holdout(Protocol(n=2000, counts=(5,), trees=None, by_patient=True), 0)
    (_, X, _, _, groups), children = seen[0], readmission_cohort(2000).groups
    assert np.array_equal(groups, children[X.index])
    assert not set(groups) & set(children.drop(X.index))


def test_frequencies_are_shares_of_all_runs_by_sign():
    terms = pd.DataFrame(
        [(0, "OPT", "a", 1), (1, "OPT", "a", 2), (1, "1SE", "a", 1), (2, "OPT", "a", -1)],
        columns=["run", "method", "term", "coefficient"],
    )
    made = Results(pd.DataFrame({"run": range(4)}), terms.assign(ndi=20), pd.DataFrame())
    assert tables.selection_frequencies(made, 1).loc["a"].tolist() == [50, 25]
    assert tables.selection_frequencies(made, -1).loc["a"].tolist() == [25, 0]


def test_the_published_terms_have_the_names_that_our_models_use():
    cohort = readmission_cohort()
    X = cohort.X[sorted({"799.02", "493.00"}.union(*cohort.pairs))]
    model = published_model(screen=None, n_interactions=40, labels=column_labels())
    offered = set(model.fit(X, cohort.y).candidates(X[:1]))
    for exhibit in "Table 1", "Table 2":
        assert set(tables.published_frequencies(exhibit).index) <= offered


def has_c50():
    check = ["Rscript", "-e", "library(C50)"]
    return shutil.which("Rscript") and not subprocess.run(check, capture_output=True).returncode


@pytest.mark.parametrize("trees", ["boosting", "c50"])
def test_trees_learn_an_interaction(trees):
    if trees == "c50" and not has_c50():
        pytest.skip("needs R's C50")
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((2000, 2)) < 0.4, columns=["a, b (1.0)", "c: d|"]).astype(float)
    y = rng.random(2000) < np.where(X.iloc[:, 0] > X.iloc[:, 1], 0.9, 0.1)
    fit = boost(trees, X[:1000], y[:1000], X[1000:], seed=0)
    assert auc(y[1000:], fit.scores) > 0.8
    assert fit.rules >= 3


def test_a_missing_r_is_explained_before_any_work(monkeypatch, tmp_path):
    monkeypatch.setitem(os.environ, "PATH", str(tmp_path))
    with pytest.raises(RuntimeError, match="r-c50"):
        experiment.repeat_holdout(Protocol(trees="c50"), 1000)
    with pytest.raises(ValueError, match="'boosting' or 'c50'"):
        experiment.repeat_holdout(Protocol(trees="C5"), 1)
