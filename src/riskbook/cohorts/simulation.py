r"""The two simulations of section 4 of Sun et al. (2023).

The paper gives the formulas but not the distributions. Here the covariates are independent and
uniform with unit variance, :math:`\alpha` and :math:`\beta` are fixed random directions of length
:math:`0.625\sqrt{p}`, and the exposure is uniform from 0 to the limit that gives the requested
signal-to-noise ratio.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, stats
from scipy.special import expit

from riskbook.cohorts.stand_in import InnerStandIn, StandIn

Array = NDArray[np.float64]
Formula = Callable[[Array, Array, Array], Array]

_HALF_WIDTH = np.sqrt(3)
_WIDEST_EXPOSURE = 1000.0


def _correct(first: Array, second: Array, x: Array) -> Array:
    return np.asarray(np.sin(first) + np.cos(second) * x)


def _misspecified(first: Array, second: Array, x: Array) -> Array:
    return np.asarray(-x * np.sin(first) + np.sqrt(np.abs(np.cos(second) * x)))


@dataclass(frozen=True)
class _Truth:
    formula: Formula
    p: int

    def indices(self, covariates: Array) -> tuple[Array, Array]:
        directions = np.random.default_rng(self.p).standard_normal((2, self.p))
        directions *= 0.625 * np.sqrt(self.p) / np.linalg.norm(directions, axis=1, keepdims=True)
        first, second = directions @ covariates.T
        return first, second

    def _of(self, patients: pd.DataFrame) -> tuple[Array, Array]:
        return self.indices(patients[_names("z", self.p)].to_numpy(float))

    def intercept(self, patients: pd.DataFrame) -> Array:
        return np.sin(self._of(patients)[0])

    def slope(self, patients: pd.DataFrame) -> Array:
        return np.cos(self._of(patients)[1])

    def log_odds(self, patients: pd.DataFrame) -> Array:
        return self.formula(*self._of(patients), patients["x"].to_numpy(float))


def signal_to_noise(risk: Array) -> float:
    r"""Return :math:`\operatorname{Var}(P) / (\operatorname{Var}(Y) - \operatorname{Var}(P))`.

    Examples
    --------
    >>> signal_to_noise(np.array([0.25, 0.75]))
    0.3333333333333333
    """
    return float(risk.var() / np.mean(risk * (1 - risk)))


def correct_model(
    n: int = 40_000, *, p: int = 16, snr: float = 3.2, noise: int = 0, seed: int = 0
) -> InnerStandIn:
    r"""Draw the simulation of Table 1, in which INNER is the true model.

    .. math:: \operatorname{logit} P(Y = 1) = \sin(Z^\top\alpha) + \cos(Z^\top\beta) \, X

    Parameters
    ----------
    n : int
        Number of rows.
    p : int
        Number of covariates that matter, named ``z1``, ``z2``, ... The exposure is ``x``.
    snr : float
        The population's :func:`signal_to_noise` ratio.
    noise : int
        Number of covariates that do not matter, named ``noise1``, ``noise2``, ...
    seed : int
        Chooses the rows. The truth is the same for every seed.

    Examples
    --------
    >>> list(correct_model(100, p=2, noise=1).X)
    ['x', 'z1', 'z2', 'noise1']
    """
    truth = _Truth(_correct, p)
    X, y = _draw(truth, n, snr, noise, seed)
    return InnerStandIn(
        X=X,
        y=y,
        log_odds=truth.log_odds,
        exposure="x",
        intercept=truth.intercept,
        slope=truth.slope,
    )


def misspecified_model(
    n: int = 40_000, *, p: int = 16, snr: float = 3.2, noise: int = 0, seed: int = 0
) -> StandIn:
    r"""Draw the simulation of Table 2, whose log odds are not linear in the exposure.

    .. math:: \operatorname{logit} P(Y = 1) = -X \sin(Z^\top\alpha) + \sqrt{|\cos(Z^\top\beta) X|}

    It has no true intercept or slope. The parameters are those of :func:`correct_model`.

    Examples
    --------
    >>> misspecified_model(100).risk().shape
    (100,)
    """
    truth = _Truth(_misspecified, p)
    X, y = _draw(truth, n, snr, noise, seed)
    return StandIn(X=X, y=y, log_odds=truth.log_odds)


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{j + 1}" for j in range(count)]


def _draw(
    truth: _Truth, n: int, snr: float, noise: int, seed: int
) -> tuple[pd.DataFrame, pd.Series]:
    if n < 1 or truth.p < 1 or noise < 0:
        raise ValueError(
            f"n and p must be at least 1 and noise at least 0; got {n}, {truth.p} and {noise}."
        )
    for_signal, for_noise = np.random.default_rng(seed).spawn(2)
    values = np.hstack(
        [
            for_signal.uniform(0, _exposure_limit(truth, snr), (n, 1)),
            for_signal.uniform(-_HALF_WIDTH, _HALF_WIDTH, (n, truth.p)),
            for_noise.uniform(-_HALF_WIDTH, _HALF_WIDTH, (n, noise)),
        ]
    )
    X = pd.DataFrame(values, columns=["x", *_names("z", truth.p), *_names("noise", noise)])
    return X, pd.Series((for_signal.logistic(size=n) < truth.log_odds(X)).astype(int), name="y")


@cache
def _exposure_limit(truth: _Truth, snr: float) -> float:
    points = stats.qmc.Sobol(truth.p + 1, seed=0).random(2**16)
    indices = truth.indices((2 * points[:, 1:] - 1) * _HALF_WIDTH)

    def ratio(limit: float) -> float:
        return signal_to_noise(expit(truth.formula(*indices, limit * points[:, 0])))

    lowest, highest = ratio(0), ratio(_WIDEST_EXPOSURE)
    if not lowest < snr < highest:
        raise ValueError(
            f"snr is {snr}, but with p={truth.p} this simulation can only reach ratios between "
            f"{lowest:.3g} and {highest:.3g}. Choose one in that range."
        )
    root = optimize.brentq(lambda limit: ratio(limit) - snr, 0, _WIDEST_EXPOSURE, xtol=1e-6)
    return round(float(root), 4)
