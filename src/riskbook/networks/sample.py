"""The rows that a network is fitted to."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from riskbook.networks.families import Family
from riskbook.networks.network import Array


@dataclass(frozen=True)
class Sample:
    """Encoded rows with their outcomes, weights, offsets and patients.

    ``exposures`` are the columns of ``matrix`` that have a slope.
    """

    matrix: Array
    y: Array
    weight: Array
    offset: Array
    patient: Array
    exposures: tuple[int, ...]
    family: Family

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Array | slice) -> Sample:
        names = ("matrix", "y", "weight", "offset", "patient")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @property
    def has_repeats(self) -> bool:
        """Whether any patient has several rows."""
        return bool(np.bincount(self.patient).max() > 1)

    @property
    def covariates(self) -> Array:
        """The columns that the coefficients depend on."""
        return np.setdiff1d(np.arange(self.matrix.shape[1]), self.exposures)

    @property
    def multipliers(self) -> Array:
        """What each coefficient multiplies: one for the intercept, then each exposure."""
        columns = np.ones((len(self), 1 + len(self.exposures)), self.matrix.dtype, order="F")
        columns[:, 1:] = self.matrix[:, list(self.exposures)]
        return columns
