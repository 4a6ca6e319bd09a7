"""The readmission stand-in against the paper's description and its own truth."""

import numpy as np
import pytest
import statsmodels.api as sm

from riskbook.cohorts.readmission import (
    GENERAL,
    INTERACTIONS,
    MAIN_EFFECTS,
    column_labels,
    readmission_cohort,
)
from riskbook.tabular.codes import describe

NAMED = [
    "288.00",
    "204.00",
    "V58.11",
    "194.0",
    "284.1",
    "780.60",
    "780.61",
    "486",
    "327.23",
    "382.9",
    "799.02",
    "493.00",
]


@pytest.fixture(scope="module")
def cohort():
    return readmission_cohort()


def test_it_has_the_published_shape_and_real_codes(cohort):
    codes = cohort.X.columns.difference(list(GENERAL))
    assert cohort.X.shape == (61_111, 221)
    assert len(codes) == 213
    assert set(NAMED) <= set(codes)
    assert all(describe(code) for code in codes)
    assert cohort.X[codes].sum().min() > 50
    assert cohort.risk().sum() == pytest.approx(10_675)
    assert cohort.y.sum() == pytest.approx(10_675, abs=400)
    assert len(set(column_labels().values())) == 221


def test_children_come_back_and_share_their_luck(cohort):
    assert cohort.groups.value_counts().max() > 10
    assert cohort.X["female"].groupby(cohort.groups).nunique().max() == 1
    residuals, again = (cohort.y - cohort.risk()).to_numpy(), np.diff(cohort.groups) == 0
    assert np.corrcoef(residuals[1:][again], residuals[:-1][again])[0, 1] > 0.05


@pytest.mark.parametrize("strength", [0, 1])
def test_a_regression_finds_the_planted_products(strength):
    cohort = readmission_cohort(strength=strength, seed=1)
    products = {f"{a} {b}": cohort.X[a] * cohort.X[b] for a, b in INTERACTIONS}
    design = sm.add_constant(cohort.X[list(MAIN_EFFECTS)].assign(**products).astype(float))
    fit = sm.Logit(cohort.y, design).fit(disp=0)
    errors = fit.params[list(products)] - strength * np.array(list(INTERACTIONS.values()))
    assert (errors / fit.bse[list(products)]).abs().max() < 4
    assert len(cohort.pairs) == strength * len(INTERACTIONS)


def test_strength_changes_outcomes_but_not_children():
    weak, strong = (readmission_cohort(500, strength) for strength in (0, 2))
    assert weak.X.equals(strong.X)
    assert not weak.y.equals(strong.y)
