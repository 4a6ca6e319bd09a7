"""Optimality conditions on random problems, against design matrices written out in full."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.model_selection import KFold

from riskbook.lasso import selection
from riskbook.lasso.group_path import group_path
from riskbook.lasso.lasso_path import lasso_path
from riskbook.lasso.matrix import Matrix, Vector
from riskbook.lasso.products import Basis, Factor
from riskbook.lasso.variables import Variables
from riskbook.tabular.schema import Schema

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
seeds, sizes = st.integers(0, 10_000), st.integers(12, 300)
DRAWS = {
    "common": lambda rng, n: rng.random(n) < 0.6,
    "rare": lambda rng, n: rng.random(n) < 0.06,
    "normal": lambda rng, n: rng.normal(size=n),
    "year": lambda rng, n: 2010.0 + rng.integers(0, 4, n),
    "mostly zero": lambda rng, n: rng.exponential(50, n) * (rng.random(n) < 0.12),
    "category": lambda rng, n: rng.choice(list("abcd"), n, p=[0.5, 0.3, 0.15, 0.05]),
}


def unit(v):
    length = np.linalg.norm(v - v.mean())
    return (v - v.mean()) / length if length > 1e-12 else 0 * v


def explicit_groups(X):
    """Lim and Hastie's matrices, each of Frobenius norm 1."""
    n = len(X)
    measured = [X[name].dtype == float for name in X]
    own = [
        unit(X[name].to_numpy())[:, None] if m else pd.get_dummies(X[name]).to_numpy(float)
        for name, m in zip(X, measured, strict=True)
    ]
    groups = {(j, j): G if measured[j] else G / np.sqrt(n) for j, G in enumerate(own)}
    for i, j in combinations(range(len(own)), 2):
        a, b = (own[j], own[i]) if measured[i] and not measured[j] else (own[i], own[j])
        if measured[i] and measured[j]:
            G = np.hstack([a, b, unit(a * b)]) / np.sqrt(3)
        elif measured[i] or measured[j]:
            G = np.hstack([a / np.sqrt(n), a * b]) / np.sqrt(2)
        else:
            G = (b[:, :, None] * a[:, None, :]).reshape(n, -1) / np.sqrt(n)
            if min(a.shape[1], b.shape[1]) > 2:
                G = G[:, G.any(axis=0)]  # An empty cell's coefficient is zero, and is not stored.
        groups[i, j] = G
    return groups


def outcome(rng, signal):
    y = (rng.random(len(signal)) < expit(signal)).astype(float)
    y[:2] = 0, 1
    return y


@quick
@given(seeds, sizes, st.lists(st.sampled_from(list(DRAWS)), min_size=1, max_size=6), st.booleans())
def test_every_group_meets_its_optimality_condition(seed, n, kinds, separable):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({f"v{j}": DRAWS[kind](rng, n) for j, kind in enumerate(["normal", *kinds])})
    y = outcome(rng, X["v0"].to_numpy() * (50 if separable else 1))
    variables = Variables(Schema.learn(X), X, {})
    groups = explicit_groups(X[variables.names])
    steps = list(group_path(variables.groups, variables.names, y, np.geomspace(1, 0.01, 8)))

    largest = max(np.linalg.norm(G.T @ (y - y.mean())) / n for G in groups.values())
    assert steps[0].penalty / np.sqrt(n) == pytest.approx(largest, rel=1e-9)
    for step in steps:
        products, beta = step.model(variables.groups)
        matrix, transform = variables.basis.design(products)
        eta, penalty = matrix.dot(transform @ beta), step.penalty / np.sqrt(n)
        rebuilt = sum(groups[g] @ b * np.sqrt(n) for g, b in step.betas.items())
        assert step.converged
        assert np.ptp(eta - rebuilt) < 1e-7
        residuals = y - expit(eta)
        assert abs(residuals.mean()) < 2e-6 * step.penalty
        for group, G in groups.items():
            pull = G.T @ residuals / n / penalty
            if (b := step.betas.get(group)) is None:
                assert np.linalg.norm(pull) < 1 + 1e-5
            else:
                np.testing.assert_allclose(pull, b / np.linalg.norm(b), atol=1e-5)


@quick
@given(seeds, sizes, st.integers(1, 12), st.booleans())
def test_every_lasso_coefficient_meets_its_optimality_condition(seed, n, pairs, separable):
    rng = np.random.default_rng(seed)
    kinds = ["year", "mostly zero", "normal", "common", "common", "rare", "rare"]
    raw = np.array([DRAWS[kind](rng, n) for kind in kinds], dtype=float)
    products = [(Factor(j),) for j in range(len(raw))]
    for a, b in rng.integers(0, len(raw), (pairs, 2)):
        products += [(Factor(a), Factor(b)), (Factor(a), Factor(b, 1, -1))]
    X = np.array([np.prod([o + s * raw[j] for j, o, s in p], axis=0) for p in products]).T
    y = outcome(rng, (raw[2] + raw[3] * (1 - raw[4])) * (50 if separable else 1))
    path = lasso_path(*Basis([Vector.of(x) for x in raw], n).design(products), y)

    assert path.converged
    varying = np.ptp(X, axis=0) > 0
    np.testing.assert_allclose(path.scales, X.std(axis=0), rtol=1e-7, atol=1e-9)
    assert not path.coefficients[:, 1:][:, ~varying].any()
    standard = (X - X.mean(axis=0))[:, varying] / X.std(axis=0)[varying]
    for penalty, row in zip(path.lambdas, path.coefficients, strict=True):
        residuals = y - expit(row[0] + X @ row[1:])
        pull, beta = standard.T @ residuals / n, row[1:][varying]
        assert abs(residuals.mean()) < 2e-6
        assert np.abs(pull).max() < penalty + 2e-6
        np.testing.assert_allclose(pull[beta != 0], penalty * np.sign(beta[beta != 0]), atol=2e-6)


@quick
@given(seeds, st.integers(1, 1500), st.lists(st.floats(0, 1), min_size=1, max_size=80))
def test_matrix_products_equal_the_dense_ones(seed, n, shares):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, len(shares))) * (rng.random((n, len(shares))) < shares)
    matrix, w = Matrix.of([Vector.of(x) for x in X.T]), rng.normal(size=n)
    b, rows = rng.normal(size=(3, len(shares))), rng.integers(0, n, n // 2 + 1)
    np.testing.assert_allclose(matrix.gram(w), X.T @ (w[:, None] * X), atol=1e-9)
    np.testing.assert_allclose(matrix.correlate(w), X.T @ w, atol=1e-9)
    np.testing.assert_allclose(matrix.dot(b[0]), X @ b[0], atol=1e-9)
    np.testing.assert_allclose(matrix.take(rows).dot_each(b), b @ X[rows].T, atol=1e-9)


@pytest.mark.parametrize("scoring", ["deviance", "auc"])
def test_stopping_a_wide_path_early_changes_neither_choice(monkeypatch, scoring):
    rng = np.random.default_rng(0)
    X = rng.random((2500, 450)) < 0.05
    y = (rng.logistic(size=len(X)) < X[:, :15].sum(axis=1) - 1.5).astype(float)
    matrix = Matrix.of([Vector.of(column) for column in [np.ones(len(y)), *X.T]])
    problem = matrix, np.eye(451)[:, 1:], y, list(KFold(3).split(X))

    short, short_curve, _ = selection.cross_validate_lasso(*problem, scoring=scoring)
    monkeypatch.setattr(selection, "_COSTLY_TERMS", np.inf)
    whole, curve, _ = selection.cross_validate_lasso(*problem, scoring=scoring)

    assert len(short.lambdas) < len(whole.lambdas)
    assert short_curve.mean == pytest.approx(curve.mean[: len(short.lambdas)])
    for rule in selection.RULES:
        assert short_curve.choose(rule) == curve.choose(rule)
