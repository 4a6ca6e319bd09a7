"""How the exposure varies among similar patients, which is what a slope is learned from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor, Ridge

from riskbook.resampling.splits import Split, holdout

Floats = NDArray[np.float64]

# No patient's information is taken to be below this share of the average, or one would dominate.
# For a treatment, that is about the usual trimming of propensities at 5% and 95%.
_LEAST_INFORMATION = 0.2
_PATIENTS_FOR_TREES = 500


@dataclass(frozen=True)
class Features:
    """What is known of each row apart from its exposure x and its outcome.

    Attributes
    ----------
    columns : ndarray
        The encoded characteristics, and what the outcome model makes of them.
    others : ndarray
        The other exposures and their products with the characteristics; often no columns.
    patient : ndarray
    """

    columns: Floats
    others: Floats
    patient: NDArray[np.intp]


def exposure_moments(
    features: Features, x: Floats, weight: Floats, split: Split, seed: int
) -> tuple[Floats, Floats]:
    r"""Learn two functions of the characteristics from the training rows, for the test rows.

    With :math:`w` the variance of the outcome, they are the expected exposure
    :math:`m(z) = E[w x \mid z] / E[w \mid z]` and the information
    :math:`v(z) = E[w (x - m)^2 \mid z]`. Other exposures enter :math:`m` but not :math:`v`: a slope
    depends on :math:`z` alone, so it can be learned at any values of theirs that let x vary.
    """
    train, test = split
    centre, scale, unit = x[train].mean(), x[train].std(), weight[train].mean()
    x, weight = (x - centre) / scale, weight / unit
    columns, others = _standardised(features.columns, train), _standardised(features.others, train)
    expected = _expected(np.c_[columns, others], x, weight, train, features.patient[train], seed)

    if not others.size:
        # An exposure expected near either end of its range has little room to vary. For a
        # treatment, this product is exactly its variance.
        low, high = x[train].min(), x[train].max()
        share = np.clip((expected - low) / (high - low), 0.01, 0.99)
        columns = np.c_[columns, _standardised(np.log(share * (1 - share))[:, None], train)]
    squares = (weight * (x - expected) ** 2)[train]
    model = PoissonRegressor(alpha=200 / len(train), max_iter=1000)
    relative = model.fit(columns[train], squares / squares.mean()).predict(columns[test])
    information = squares.mean() * np.maximum(relative, _LEAST_INFORMATION)
    return centre + scale * expected[test], unit * scale**2 * information


def _expected(
    columns: Floats, x: Floats, weight: Floats, train: NDArray, patient: NDArray, seed: int
) -> Floats:
    """A weighted linear regression, and trees for whatever curves it leaves."""
    line = Ridge(alpha=columns.shape[1]).fit(columns[train], x[train], weight[train])
    expected = line.predict(columns)
    if len(np.unique(patient)) < _PATIENTS_FOR_TREES:
        return expected
    fitted, held = (train[rows] for rows in holdout(np.zeros(len(train)), 0.2, seed, patient))
    columns, rest = np.c_[columns, expected], x - expected
    trees = HistGradientBoostingRegressor(
        learning_rate=0.15,
        max_iter=200,
        max_leaf_nodes=8,
        min_samples_leaf=40,
        max_bins=32,
        early_stopping=True,
        n_iter_no_change=5,
        tol=1e-4,
        random_state=seed,
    ).fit(
        columns[fitted],
        rest[fitted],
        weight[fitted],
        X_val=columns[held],
        y_val=rest[held],
        sample_weight_val=weight[held],
    )
    helped = np.argmax(trees.validation_score_) > 0
    return expected + trees.predict(columns) if helped else expected


def _standardised(columns: Floats, train: NDArray) -> Floats:
    """Scale by the training rows, and stay within their range."""
    seen = columns[train]
    spread = seen.std(axis=0)
    inside = np.clip(columns, seen.min(axis=0), seen.max(axis=0))
    return (inside - seen.mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
