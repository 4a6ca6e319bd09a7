"""The five classical methods of Tables 1 and 2, with the published settings.

Each takes a :class:`Problem` and returns a score for each test row. These fits are most of the cost
of the full protocol. The module imports no network, so editing one leaves their cache valid.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from riskbook.evaluate.metrics import auc
from riskbook.papers.inner.trials import Trial

Array = NDArray[np.float64]

_TREES_AT_ONCE = 50


@dataclass(frozen=True)
class Problem:
    """One data set, exposure first. ``forest_share`` is the part of the paper's forest to grow."""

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
    from statsmodels.discrete.discrete_model import Logit

    def design(rows: Array) -> Array:
        return np.column_stack([np.ones(len(rows)), rows, rows[:, 1:] * rows[:, :1]])

    fit = Logit(problem.y, design(problem.train)).fit(disp=False)
    return np.asarray(design(problem.test) @ fit.params)


CLASSICAL: dict[str, Callable[[Problem], Array]] = {
    "Decision Trees": _tree,
    "Random Forests": _forest,
    "BART": _bart,
    "SVM": _svm,
    "Logistic Regression": _logistic,
}


def score(trial: Trial, seed: int = 0) -> dict[str, float]:
    """Return the test AUC of a classical method, as ``value``."""
    data, (train, test), seed = trial.draw(seed)
    rows, y, misspecified = data.X.to_numpy(), data.y.to_numpy(), trial.exhibit == "Table 2"
    problem = Problem(rows[train], y[train], rows[test], misspecified, seed, trial.forest_share)
    return {"value": auc(y[test], CLASSICAL[trial.method](problem))}
