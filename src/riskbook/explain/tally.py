"""Running means and spreads of scores, so that the scores need not all be held at once."""

import numpy as np


class Tally:
    """Count, mean and standard deviation of the defined scores in each of ``size`` bins."""

    def __init__(self, size: int) -> None:
        self.n = np.zeros(size, dtype=np.int64)
        # Sums are taken about one score from each bin. About zero, scores that are all alike
        # would get a spread made of rounding error.
        self._origin = np.zeros(size)
        self._sum, self._squares, self._magnitude = np.zeros((3, size))

    def add(self, bins: np.ndarray, scores: np.ndarray, effects: np.ndarray) -> None:
        """Take in scores, and the impacts or interactions behind them. NaN is left out."""
        defined = ~np.isnan(scores)
        bins, scores = bins[defined], scores[defined]
        new = self.n[bins] == 0
        self._origin[bins[new]] = scores[new]
        shifted = scores - self._origin[bins]
        np.add.at(self.n, bins, 1)
        np.add.at(self._sum, bins, shifted)
        np.add.at(self._squares, bins, shifted**2)
        np.add.at(self._magnitude, bins, np.abs(effects[defined]))

    @property
    def mean(self) -> np.ndarray:
        """The mean score; NaN in an empty bin."""
        return self._origin + _ratio(self._sum, self.n)

    @property
    def spread(self) -> np.ndarray:
        """The scores' standard deviation; NaN with fewer than two."""
        deviations = self._squares - _ratio(self._sum**2, self.n)
        return np.sqrt(_ratio(np.maximum(deviations, 0), self.n - 1))

    @property
    def magnitude(self) -> np.ndarray:
        """The mean absolute effect, in log odds."""
        return _ratio(self._magnitude, self.n)


def _ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return np.divide(total, count, out=np.full(len(total), np.nan), where=count > 0)
