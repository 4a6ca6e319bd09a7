"""The ordinary models that a new one has to beat, fitted to the same raw tables."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from riskbook.evaluate.metrics import Floats
from riskbook.resampling.seeds import as_seed
from riskbook.resampling.splits import folds, holdout
from riskbook.tabular.encoding import Encoder
from riskbook.tabular.estimator import TableClassifier

_PENALTIES = np.logspace(3.5, -1, 10)
# Too small to move a prediction, but it makes a category's redundant indicators solvable.
_NO_PENALTY = 1e-6


class LogisticBaseline(TableClassifier):
    """Logistic regression on main effects, run to convergence.

    It minimises -log likelihood + ``penalty`` * ‖β‖² / 2, with continuous columns standardised.

    Parameters
    ----------
    penalty : float or "cv"
        0 is maximum likelihood. ``"cv"`` takes the best by five-fold cross-validated log loss.
    pos_label : optional
        The event; by default the second class.
    random_state : int, optional
        Seeds the folds.

    Attributes
    ----------
    penalty_, intercept_ : float
    coef_ : ndarray
        One coefficient for each of ``encoder_.names``.

    Examples
    --------
    >>> X, y = [["a"]] * 4 + [["b"]] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> LogisticBaseline(penalty=0).fit(X, y).risk([["a"], ["b"]]).round(3).tolist()
    [0.25, 0.75]
    """

    def __init__(
        self, penalty: float | str = "cv", *, pos_label: Any = None, random_state: Any = None
    ) -> None:
        self.penalty = penalty
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> LogisticBaseline:
        """Fit the model. ``groups`` keeps a patient's rows in one fold."""
        frame = self._learn_table(X)
        event = self._learn_outcome(y, len(frame))
        self.encoder_ = Encoder.learn(self.schema_, frame)
        matrix = self.encoder_.transform(frame)
        if self.penalty == "cv":
            self.penalty_ = _best_penalty(matrix, event, groups, as_seed(self.random_state))
        elif isinstance(self.penalty, Real) and float(self.penalty) >= 0:
            self.penalty_ = float(self.penalty)
        else:
            raise ValueError(f"penalty is {self.penalty!r}. Use 'cv' or a number of 0 or more.")
        newton = LogisticRegression(solver="newton-cholesky", tol=1e-8)
        fit = _penalised(newton, matrix, event, max(self.penalty_, _NO_PENALTY))
        self.coef_, self.intercept_ = fit.coef_[0], float(fit.intercept_[0])
        return self

    def encoded_log_odds(self, matrix: Any) -> Floats:
        """Return the log odds of rows that ``encoder_`` has encoded."""
        return matrix @ self.coef_ + self.intercept_

    def log_odds(self, X: Any) -> Floats:
        """Return each row's log odds of ``event_``."""
        frame = self._read_table(X)
        return self.encoded_log_odds(self.encoder_.transform(frame))


def _penalised(model: Any, matrix: Any, event: Floats, penalty: float) -> Any:
    """Set the penalty through the rows' weights: its own parameter differs between versions."""
    return model.fit(matrix, event, sample_weight=np.full(len(event), 1 / penalty))


def _best_penalty(matrix: Any, event: Floats, groups: Any, seed: int) -> float:
    """Weaken the penalty, from warm starts, until the held-out loss rises."""
    splits = [split for split in folds(event, 5, seed, groups) if np.ptp(event[split[0]])]
    models = [LogisticRegression(warm_start=True, max_iter=1000) for _ in splits]
    best, least = _PENALTIES[0], np.inf
    for penalty in _PENALTIES:
        loss = 0.0
        for model, (train, test) in zip(models, splits, strict=True):
            _penalised(model, matrix[train], event[train], penalty)
            log_odds = model.decision_function(matrix[test])
            loss += np.sum(np.logaddexp(0, log_odds) - event[test] * log_odds)
        if loss > least:
            break
        best, least = penalty, loss
    return float(best)


class BoostingBaseline(TableClassifier):
    """Gradient-boosted trees, which find curves and interactions but do not show them.

    A fifth of the patients is held out to choose the number of trees, and that many are then
    fitted to everyone.

    Parameters
    ----------
    max_leaves : int
        The size of each tree.
    learning_rate : float
        Up to 100,000 rows. Beyond that it grows with their square root, up to fourfold, because
        more rows would otherwise call for more rounds, and time would outgrow the rows.
    pos_label : optional
        The event; by default the second class.
    random_state : int, optional

    Attributes
    ----------
    trees_ : sklearn.ensemble.HistGradientBoostingClassifier

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(1000, 2))
    >>> model = BoostingBaseline(random_state=0).fit(X, X[:, 0] * X[:, 1] > 0)
    >>> model.predict([[1, 1], [1, -1]]).tolist()
    [True, False]
    """

    def __init__(
        self,
        max_leaves: int = 8,
        learning_rate: float = 0.1,
        *,
        pos_label: Any = None,
        random_state: Any = None,
    ) -> None:
        self.max_leaves = max_leaves
        self.learning_rate = learning_rate
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> BoostingBaseline:
        """Fit the model. ``groups`` keeps a patient's rows on one side of the inner split."""
        frame = self._learn_table(X)
        event = self._learn_outcome(y, len(frame))
        self.encoder_ = Encoder.learn(self.schema_, frame)
        matrix, seed = self.encoder_.transform(frame), as_seed(self.random_state)
        train, test = holdout(event, 0.2, seed, groups)
        trees = HistGradientBoostingClassifier(
            max_leaf_nodes=self.max_leaves,
            learning_rate=self.learning_rate * np.clip(len(event) / 100_000, 1, 16) ** 0.5,
            l2_regularization=10.0,
            max_iter=1000,
            early_stopping=True,
            n_iter_no_change=20,
            random_state=seed,
        ).fit(matrix[train], event[train], X_val=matrix[test], y_val=event[test])
        rounds = max(1, int(np.argmax(trees.validation_score_)))
        self.trees_ = trees.set_params(max_iter=rounds, early_stopping=False).fit(matrix, event)
        return self

    def log_odds(self, X: Any) -> Floats:
        """Return each row's log odds of ``event_``."""
        frame = self._read_table(X)
        return self.trees_.decision_function(self.encoder_.transform(frame))
