"""The scikit-learn behaviour that all of riskbook's estimators share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from riskbook.tabular.outcome import read_classes, read_outcome
from riskbook.tabular.schema import Schema, as_frame


class TableEstimator(BaseEstimator):
    """An estimator of DataFrames or arrays, with text, categories and missing values."""

    schema_: Schema

    def _learn_table(self, X: Any) -> pd.DataFrame:
        """Record the training table's columns, and return it as a DataFrame."""
        frame = as_frame(X)
        self.schema_ = Schema.learn(frame)
        self.n_features_in_ = frame.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = np.array(self.schema_.names, dtype=object)
        return frame

    def _read_table(self, X: Any) -> pd.DataFrame:
        """Return a table to predict for."""
        check_is_fitted(self)
        return self._align_table(X)

    def _align_table(self, X: Any) -> pd.DataFrame:
        """Return a later table under the training names: by name if both have names."""
        frame = as_frame(X)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame.set_axis(self.schema_.names, axis="columns")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


class TableClassifier(ClassifierMixin, TableEstimator):
    """A model of the risk of one event. A subclass gives ``fit`` and :meth:`log_odds`.

    Attributes
    ----------
    classes_ : ndarray
        The two labels in sorted order, which is the order of ``predict_proba``'s columns.
    event_ : object
        The label whose log odds the model describes: ``pos_label``, or else the second class.
    schema_ : Schema
        The training columns.
    """

    pos_label: Any

    def _learn_outcome(self, y: Any, n_rows: int) -> NDArray[np.float64]:
        """Record the classes, and return 1 for each row with the event and 0 for the others."""
        labels = read_outcome(y, n_rows)
        self.classes_, self.event_ = read_classes(labels, self.pos_label)
        return (labels == self.event_).astype(np.float64)

    def _read_outcome(self, y: Any, n_rows: int) -> NDArray[np.float64]:
        """Return the events among later rows."""
        labels = read_outcome(y, n_rows)
        if unknown := set(pd.unique(labels).tolist()) - set(self.classes_.tolist()):
            raise ValueError(f"The outcome {unknown.pop()!r} did not occur in the training rows.")
        return (labels == self.event_).astype(np.float64)

    def log_odds(self, X: Any) -> NDArray[np.float64]:
        """Return each row's log odds of ``event_``."""
        raise NotImplementedError

    def risk(self, X: Any) -> NDArray[np.float64]:
        """Return each row's probability of ``event_``."""
        return expit(self.log_odds(X))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return the log odds of ``classes_[1]``, as scikit-learn expects."""
        log_odds = self.log_odds(X)
        return log_odds if self.event_ == self.classes_[1] else -log_odds

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the probability of each of ``classes_``."""
        score = self.decision_function(X)
        return np.column_stack([expit(-score), expit(score)])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the more probable label."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(np.intp)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
