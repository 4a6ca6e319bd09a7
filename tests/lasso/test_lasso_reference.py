"""The solvers against stored results of R's glinternet and glmnet."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskbook.lasso.glinternet import GlinternetClassifier
from riskbook.lasso.matrix import Vector
from riskbook.lasso.products import Basis, Factor
from riskbook.lasso.selection import cross_validate_lasso
from riskbook.lasso.terms import reader

FOLDER = Path(__file__).with_name("reference")
KINDS = ["binary", "mixed", "categorical"]


def load(name):
    X = pd.read_csv(FOLDER / f"{name}.csv")
    return X, X.pop("y").to_numpy(float), json.loads((FOLDER / f"{name}.json").read_text())


@cache
def glinternet_case(kind):
    X, y, r = load(f"glinternet_{kind}")
    X = X.astype({name: "category" for name, levels in r["num_levels"].items() if levels > 2})
    return X, y, r, GlinternetClassifier().fit(X, y)


def unordered(pairs):
    return {frozenset(pair) for pair in pairs}


@pytest.mark.parametrize("kind", KINDS)
def test_default_glinternet_follows_the_path_of_r(kind):
    X, _, r, model = glinternet_case(kind)
    assert model.converged_
    np.testing.assert_allclose(model.lambdas_, r["lambda_grid"][: len(r["path"])], rtol=1e-10)
    for ours, theirs in zip(model.path_, r["path"], strict=True):
        assert ours.objective == pytest.approx(theirs["objective"], abs=1e-8)
        assert unordered(ours.pairs) == unordered(theirs["pairs"])
        assert set(ours.main_groups) == set(theirs["main_groups"])
        assert set(ours.main_effects) == set(theirs["main_effects"])
        assert ours.n_stored == theirs["n_coef"]
        risks = expit(ours.equation.log_odds(reader(X[:25]), 25))
        np.testing.assert_allclose(risks, theirs["fitted_first25"], atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [5, 10, 15, 20])
def test_glinternet_stops_where_r_stops(kind, count):
    X, y, r, longest = glinternet_case(kind)
    theirs = r["path"][r["stop_index"][str(count)]]
    for model in GlinternetClassifier(count).fit(X, y), longest.stopped_at(count):
        assert len(model.lambdas_) == theirs["index"] + 1
        assert unordered(model.pairs_) == unordered(theirs["pairs"])
        np.testing.assert_allclose(model.risk(X[:25]), theirs["fitted_first25"], atol=1e-4)


@pytest.mark.parametrize("case", ["fullrank", "logic"])
@pytest.mark.parametrize("grid", ["shared_grid", "per_fold_grid"])
def test_cross_validated_lasso_matches_cv_glmnet(case, grid):
    X, y, results = load(f"cvglmnet_{case}")
    r, fold = results[grid], X.pop("fold").to_numpy()
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(1, 6)]
    basis = Basis([Vector.of(X[name].to_numpy()) for name in X], len(X))
    design = basis.design([(Factor(j),) for j in range(X.shape[1])])
    lambdas = np.array(r["lambda"]) if grid == "shared_grid" else None
    path, curve, converged = cross_validate_lasso(*design, y, folds, lambdas)

    assert converged
    np.testing.assert_allclose(path.lambdas, r["lambda"], rtol=1e-10)
    np.testing.assert_allclose(path.objectives, r["objective"], atol=1e-9, rtol=0)
    np.testing.assert_allclose(curve.mean, r["cvm"], atol=2e-4, rtol=0)
    np.testing.assert_allclose(curve.error, r["cvsd"], atol=2e-4, rtol=0)
    assert (path.coefficients[1:, 1:] != 0).sum(axis=1).tolist() == r["n_nonzero"][1:]
    for rule, theirs in ("opt", r["at_min"]), ("1se", r["at_1se"]):
        assert curve.choose(rule) == theirs["index"]
        intercept, *ours = path.coefficients[theirs["index"]]
        expected = np.array([theirs["coef"][name] for name in X])
        np.testing.assert_allclose(path.scales * ours, path.scales * expected, atol=1e-4, rtol=0)
        risks = expit(intercept + X[:25].to_numpy() @ ours)
        np.testing.assert_allclose(risks, theirs["fitted_first25"], atol=1e-4)
