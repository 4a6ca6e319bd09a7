"""The three kinds of outcome, each with its canonical link."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from riskbook.networks.network import Array


@dataclass(frozen=True)
class Family:
    """A distribution for the outcome, given the linear predictor.

    Attributes
    ----------
    mean, variance : callable
        The mean from the predictor, and the variance from the mean.
    cumulant : callable
        A row's loss is ``cumulant(predictor) - y * predictor``.
    dispersions : (float, float)
        The least and greatest factor by which the real variance is taken to exceed ``variance``.
    activation, loss, output : str
        In Keras: the inverse link, the loss, and what to call the output.
    """

    mean: Callable[[Array], Array]
    variance: Callable[[Array], Array]
    cumulant: Callable[[Array], Array]
    dispersions: tuple[float, float]
    activation: str
    loss: str
    output: str

    def losses(self, y: Array, predictor: Array) -> Array:
        """Return each row's negative log likelihood, up to a constant."""
        return self.cumulant(predictor) - y * predictor

    def dispersion(self, y: Array, mean: Array, weight: Array) -> float:
        """Return the factor by which the outcomes vary more than ``variance`` says."""
        excess = weight @ (y - mean) ** 2 / max(weight @ self.variance(mean), 1e-300)
        return float(np.clip(excess, *self.dispersions))


def _exp(predictor: Array) -> Array:
    return np.exp(np.minimum(predictor, 500))


FAMILIES = {
    "binomial": Family(
        expit,
        lambda mean: mean * (1 - mean),
        lambda predictor: np.logaddexp(0, predictor),
        (1, 1),
        *("sigmoid", "binary_crossentropy", "risk"),
    ),
    "gaussian": Family(
        lambda predictor: predictor,
        np.ones_like,
        lambda predictor: predictor**2 / 2,
        (1e-4, np.inf),  # the outcome is standardised first
        *("linear", "mean_squared_error", "mean"),
    ),
    "poisson": Family(
        _exp, lambda mean: mean, _exp, (1e-4, np.inf), *("exponential", "poisson", "rate")
    ),
}
