"""The five classical methods of Tables 1 and 2, with the published settings.

Each takes the training rows, the test rows and whether this is the misspecified simulation, and
returns a score for each test row. The first column is the exposure.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

Array = NDArray[np.float64]

_TREES_AT_ONCE = 50


@dataclass(frozen=True)
class Problem:
    """One simulated data set. ``forest_share`` is the part of the published forest to grow."""

    train: Array
    y: NDArray[np.int64]
    test: Array
    misspecified: bool
    seed: int
    forest_share: float = 1.0


def forest_size(misspecified: bool, share: float = 1.0) -> int:
    """Return the number of trees: a share of the paper's 1,000 or 2,500."""
    return max(1, round((2500 if misspecified else 1000) * share))


def _tree(problem: Problem) -> Array:
    tree = DecisionTreeClassifier(
        max_depth=10,
        min_samples_split=10 if problem.misspecified else 2,
        min_samples_leaf=4,
        random_state=problem.seed,
    )
    return np.asarray(tree.fit(problem.train, problem.y).predict_proba(problem.test)[:, 1])


def _forest(problem: Problem) -> Array:
    """Grow the forest a few trees at a time, since 2,500 of them fill over a gigabyte."""
    size = forest_size(problem.misspecified, problem.forest_share)
    rng, votes = np.random.RandomState(problem.seed), np.zeros(len(problem.test))
    for grown in range(0, size, _TREES_AT_ONCE):
        forest = RandomForestClassifier(
            min(_TREES_AT_ONCE, size - grown),
            max_depth=50 if problem.misspecified else None,
            min_samples_leaf=2,
            max_features="sqrt",
            random_state=rng,
        ).fit(problem.train, problem.y)
        votes += len(forest) * forest.predict_proba(problem.test)[:, 1]
    return votes / size


def _bart(problem: Problem) -> Array:
    """Probit BART with k = 5, sampled by stochtree's default warm start and 100 draws."""
    from stochtree import BARTModel, OutcomeModel

    trees, model = 90 if problem.misspecified else 80, BARTModel()
    model.sample(
        problem.train,
        problem.y,
        general_params={
            "outcome_model": OutcomeModel(outcome="binary", link="probit"),
            "sample_sigma2_global": False,
            "random_seed": problem.seed,
        },
        mean_forest_params={
            "num_trees": trees,
            "sample_sigma2_leaf": False,
            "sigma2_leaf_init": (3 / 5) ** 2 / trees,
        },
    )
    return np.asarray(model.predict(problem.test, type="mean", terms="y_hat", scale="probability"))


def _svm(problem: Problem) -> Array:
    machine = SVC(C=0.1 if problem.misspecified else 10, gamma=0.1, cache_size=500)
    return np.asarray(machine.fit(problem.train, problem.y).decision_function(problem.test))


def _logistic(problem: Problem) -> Array:
    """Equation 3 of the paper, by maximum likelihood."""

    def with_products(rows: Array) -> Array:
        return np.hstack([rows, rows[:, 1:] * rows[:, :1]])

    model = LogisticRegression(C=np.inf, solver="newton-cholesky")
    model.fit(with_products(problem.train), problem.y)
    return np.asarray(model.decision_function(with_products(problem.test)))


CLASSICAL: dict[str, Callable[[Problem], Array]] = {
    "Decision Trees": _tree,
    "Random Forests": _forest,
    "BART": _bart,
    "SVM": _svm,
    "Logistic Regression": _logistic,
}
