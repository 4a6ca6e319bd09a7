"""Boosted trees as plain arrays, which a saved model holds in place of scikit-learn's objects."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FIELDS = ("feature_idx", "num_threshold", "left", "right", "is_leaf", "value")


@dataclass(frozen=True, eq=False)
class Trees:
    """Log odds as ``start`` plus one leaf of each tree. A tree has an array for each node field."""

    start: float
    trees: tuple[tuple[NDArray[Any], ...], ...]

    @classmethod
    def of(cls, fitted: Any) -> "Trees":
        """Copy a two-class ``HistGradientBoostingClassifier`` fitted to a matrix without gaps."""
        nodes = [tree.nodes for (tree,) in fitted._predictors]
        trees = tuple(tuple(tree[field].copy() for field in _FIELDS) for tree in nodes)
        return cls(fitted._baseline_prediction.item(), trees)

    def decision_function(self, matrix: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return each row's log odds."""
        total = np.full(len(matrix), self.start)
        for column, threshold, left, right, is_leaf, value in self.trees:
            pending = [(0, np.arange(len(matrix)))]
            while pending:
                node, rows = pending.pop()
                if is_leaf[node]:
                    total[rows] += value[node]
                else:
                    low = matrix[rows, column[node]] <= threshold[node]
                    pending += [(left[node], rows[low]), (right[node], rows[~low])]
        return total
