"""What the two lasso classifiers share: reading tables, sparse ones too, and predicting."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, check_random_state

from riskbook.lasso.matrix import Floats
from riskbook.lasso.selection import RULES, Folds, usable
from riskbook.lasso.terms import Equation, reader
from riskbook.lasso.variables import MAX_COLUMNS
from riskbook.resampling.splits import folds
from riskbook.tabular.estimator import TableClassifier


class TermClassifier(TableClassifier):
    """A logistic regression on a few named terms, held in ``equation_``."""

    equation_: Equation
    labels: Mapping[str, str] | None
    random_state: Any
    rule: str
    tol: float

    @property
    def terms_(self) -> pd.Series:
        """The coefficients, in the columns' own units, under readable names."""
        return self.equation_.series()

    @property
    def intercept_(self) -> float:
        """The log odds when every term is zero."""
        return self.equation_.intercept

    def log_odds(self, X: Any) -> Floats:
        """Return each row's log odds of ``event_``. Only the model's own columns are read."""
        frame = self._read_table(X)
        return self.equation_.log_odds(reader(frame), len(frame))

    def _learn_table(self, X: Any) -> pd.DataFrame:
        if not sparse.issparse(X):
            return super()._learn_table(X)
        frame = super()._learn_table(_sparse_frame(X))
        del self.feature_names_in_
        return frame

    def _read_table(self, X: Any) -> pd.DataFrame:
        if not sparse.issparse(X):
            return super()._read_table(X)
        # An empty row has the shared checks made, and gives the training names.
        names = super()._read_table(np.zeros((1, X.shape[-1]))).columns
        return _sparse_frame(X).set_axis(names, axis="columns")

    def _check_settings(self, **least: int) -> None:
        """Check ``rule``, ``tol``, and that each named setting is a large enough whole number."""
        for name, smallest in least.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or int(value) < smallest:
                raise ValueError(f"{name} is {value!r}. Give a whole number, {smallest} or more.")
        if self.rule not in RULES:
            raise ValueError(f"rule is {self.rule!r}. Give 'opt' or '1se'.")
        if not isinstance(self.tol, Real) or not 0 < self.tol < 1:
            raise ValueError(f"tol is {self.tol!r}. Give a small positive number, such as 1e-6.")

    def _folds(self, y: Floats, k: int, groups: Any) -> Folds:
        seed = int(check_random_state(self.random_state).randint(2**31))
        return usable(folds(y, k, seed, groups), y)


def _sparse_frame(X: Any) -> pd.DataFrame:
    """Give a sparse matrix column names. Later, one column at a time is made dense."""
    if X.shape[-1] > MAX_COLUMNS:
        raise ValueError(
            f"X has {X.shape[-1]:,} columns; the limit is {MAX_COLUMNS:,}. Leave out the rarest."
        )
    matrix = check_array(
        X, accept_sparse="csc", dtype=np.float64, ensure_all_finite=False, copy=True
    )
    matrix.sum_duplicates()
    columns = (matrix[:, j : j + 1] for j in range(matrix.shape[1]))
    return pd.DataFrame(
        {f"x{j}": pd.arrays.SparseArray.from_spmatrix(column) for j, column in enumerate(columns)}
    )
