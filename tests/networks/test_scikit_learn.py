"""scikit-learn's own checks, and its tools around our estimators."""

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import riskbook as rb

WEIGHTS = "weights are relative: they add no patients, so they do not weaken the shrinkage"
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": WEIGHTS,
    "check_sample_weight_equivalence_on_sparse_data": WEIGHTS,
}


@parametrize_with_checks(
    [
        rb.InnerClassifier(exposure=0),
        rb.InnerRegressor(exposure=0),
        rb.InnerRegressor(exposure=0, family="poisson"),
        rb.DenseClassifier(),
        rb.MultiInputClassifier(),
    ],
    expected_failed_checks=lambda _: EXCEPTIONS,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_parallel_grid_search_over_a_pipeline_finds_the_better_penalty():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 25))).add_prefix("z")
    y = np.where(rng.logistic(size=200) < 2 * X["z0"], "yes", "no")
    scaler = StandardScaler().set_output(transform="pandas")
    pipeline = make_pipeline(scaler, rb.InnerClassifier("z0", hidden=()))
    grid = {"innerclassifier__penalty": [0, 1]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=3, n_jobs=2).fit(X, y)
    assert search.best_params_ == {"innerclassifier__penalty": 1}
