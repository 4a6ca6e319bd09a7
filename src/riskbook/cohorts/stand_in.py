"""A synthetic cohort that knows its own truth."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

Truth = Callable[[pd.DataFrame], NDArray[np.float64]]
"""A planted function of patients: a frame goes in, one number for each row comes out."""


@dataclass(frozen=True, eq=False, kw_only=True)
class StandIn:
    """Synthetic patients, their outcomes, and the model that the outcomes were drawn from.

    Attributes
    ----------
    X : DataFrame
        What an analyst would see, missing values included.
    y : Series
        The outcome, 0 or 1.
    log_odds : callable
        The true log odds of ``y = 1`` for the rows of any complete frame like ``X``.
    groups : Series, optional
        The patient of each row, where a patient can have several.
    unmasked : DataFrame, optional
        ``X`` before any value was hidden. Read it through :attr:`complete`.

    Examples
    --------
    >>> cohort = StandIn(
    ...     X=pd.DataFrame({"age": [50.0, 50.0]}),
    ...     y=pd.Series([0, 1]),
    ...     log_odds=lambda patients: (patients["age"].to_numpy() - 50) / 10,
    ... )
    >>> cohort.risk()
    array([0.5, 0.5])
    """

    X: pd.DataFrame = field(repr=False)
    y: pd.Series = field(repr=False)
    log_odds: Truth
    groups: pd.Series | None = field(default=None, repr=False)
    unmasked: pd.DataFrame | None = field(default=None, repr=False)

    @property
    def complete(self) -> pd.DataFrame:
        """The patients with nothing missing: the frame to give to the true functions."""
        return self.X if self.unmasked is None else self.unmasked

    def risk(self) -> NDArray[np.float64]:
        """Return each row's true probability of the outcome, which no model can beat."""
        return np.asarray(expit(self.log_odds(self.complete)))


@dataclass(frozen=True, eq=False, kw_only=True)
class InnerStandIn(StandIn):
    """A stand-in whose true log odds are ``intercept(Z) + slope(Z) * exposure``.

    Attributes
    ----------
    exposure : str
        The column that the slope multiplies.
    intercept, slope : callable
        The true log BOT and log POT for the rows of a complete frame.
    """

    exposure: str
    intercept: Truth
    slope: Truth

    def tendencies(self) -> pd.DataFrame:
        """Return the true ``log_bot``, ``log_pot``, ``bot`` and ``pot`` of every row."""
        a, b = self.intercept(self.complete), self.slope(self.complete)
        return pd.DataFrame(
            {"log_bot": a, "log_pot": b, "bot": np.exp(a), "pot": np.exp(b)}, index=self.X.index
        )
