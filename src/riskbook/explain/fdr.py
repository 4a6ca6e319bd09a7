"""Efron's local false discovery rate with an empirical null."""

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import interpolate, optimize, special, stats

Array = NDArray[np.float64]

FEWEST_VALUES = 200
_LARGEST_TIE = 0.1
_BINS = 119
_KNOTS = 8
_NO_PEAK = (
    "The empirical null could not be fitted: the central scores do not form one bell-shaped "
    "peak. Look at their histogram; a skewed score may need a logarithm, and separate clusters "
    "need separate analyses."
)


class DensityMisfitWarning(UserWarning):
    """The smooth density does not follow the histogram, so the rates are rough."""


@dataclass(frozen=True, eq=False)
class LocalFdr:
    """The result of :func:`local_fdr`.

    Attributes
    ----------
    fdr : ndarray
        For each value, the estimated probability that it comes from the null.
    delta, sigma : float
        Mean and SD of the null.
    p0 : float
        Estimated share of null values. It is not capped, and can exceed 1.
    misfit : bool
        Whether the smooth density departs from the histogram by more than chance.
    midpoints, counts, mixture, null : ndarray
        The histogram, its smooth fit, and the part of the fit that the null explains.
    """

    fdr: Array = field(repr=False)
    delta: float
    sigma: float
    p0: float
    misfit: bool
    midpoints: Array = field(repr=False)
    counts: NDArray[np.int64] = field(repr=False)
    mixture: Array = field(repr=False)
    null: Array = field(repr=False)


def local_fdr(z: ArrayLike) -> LocalFdr:
    r"""Estimate, for each of many scores, the probability that it belongs to the common bulk.

    .. math:: \operatorname{fdr}(z) = p_0 \, f_0(z) / f(z)

    The density :math:`f` of all scores is a Poisson spline fit to their histogram. The null
    :math:`f_0` is a normal density fitted by maximum likelihood to the central scores alone, so
    the result does not depend on the scores' location or unit. The choices are the defaults of
    R's locfdr (Efron, 2004, 2007).

    Parameters
    ----------
    z : array-like of shape (n,)
        At least 200 finite scores, no one value making up more than a tenth of them.

    Raises
    ------
    ValueError
        If the scores are too few, tied, stretched by an outlier, or have no bell-shaped centre.

    Warns
    -----
    DensityMisfitWarning
        If the spline does not follow the histogram.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> result = local_fdr(np.r_[rng.normal(0, 1, 4750), rng.normal(4, 1, 250)])
    >>> flagged = result.fdr < 0.2
    >>> bool(flagged[-250:].mean() > 0.7), bool(flagged[:-250].mean() < 0.01)
    (True, True)
    """
    scores = _checked(z)
    delta, sigma, p0 = _empirical_null(scores)
    midpoints, counts = _histogram(scores, delta, sigma)
    mixture = _smooth(counts)
    null = p0 * mixture.sum() * special.softmax(stats.norm.logpdf(midpoints, delta, sigma))
    core = np.abs(midpoints - delta) <= sigma / 4
    if counts[core].sum() < null[core].sum() / 3:
        raise ValueError(_NO_PEAK)

    rate = np.minimum(1, null / mixture)
    certain = np.append(midpoints[rate == 1], delta)
    rate[(midpoints >= certain.min()) & (midpoints <= certain.max())] = 1
    rate[np.abs(midpoints - delta) <= sigma] = 1

    dispersion = ((counts - mixture) ** 2 / (mixture + 1))[1:-1].sum() / (_BINS - _KNOTS - 1)
    misfit = bool(dispersion > 1.5)
    if misfit:
        warnings.warn(
            f"The fitted density misses the histogram (dispersion {dispersion:.1f}, where 1 is "
            "expected), so the rates are rough. Plot .counts and .mixture against .midpoints.",
            DensityMisfitWarning,
            stacklevel=2,
        )
    fdr = np.interp(scores, midpoints, rate)
    return LocalFdr(fdr, delta, sigma, p0, misfit, midpoints, counts, mixture, null)


def _checked(z: ArrayLike) -> Array:
    scores = np.asarray(z, dtype=float)
    if scores.ndim != 1:
        raise ValueError(f"The scores have shape {scores.shape}; pass one column of them.")
    if not np.isfinite(scores).all():
        position = int(np.flatnonzero(~np.isfinite(scores))[0])
        raise ValueError(
            f"The score at position {position} is {scores[position]}; "
            "drop missing and infinite scores first."
        )
    if len(scores) < FEWEST_VALUES:
        raise ValueError(
            f"There are {len(scores)} scores, too few to estimate their density; "
            f"local fdr needs at least {FEWEST_VALUES}."
        )
    values, repeats = np.unique(scores, return_counts=True)
    if repeats.max() > _LARGEST_TIE * len(scores):
        raise ValueError(
            f"{repeats.max():,} of {len(scores):,} scores are tied at "
            f"{values[repeats.argmax()]:.6g}. Local fdr needs continuous scores: pass them "
            "unrounded, or set the tied ones aside."
        )
    return scores


def _empirical_null(scores: Array) -> tuple[float, float, float]:
    """Fit a truncated normal to the central scores, then again around that first fit."""
    reach = 1 if len(scores) > 500_000 else 4.3 * np.exp(-0.26 * np.log10(len(scores)))
    delta, sigma = float(np.median(scores)), float(stats.iqr(scores, scale="normal"))
    for _ in range(2):
        centre, half_width = delta, reach * sigma
        central = scores[np.abs(scores - centre) <= half_width]
        mean, sd = _truncated_normal((central - centre) / half_width)
        delta, sigma = centre + half_width * mean, half_width * sd
    covered = special.ndtr((1 - mean) / sd) - special.ndtr((-1 - mean) / sd)
    return float(delta), float(sigma), float(len(central) / len(scores) / covered)


def _truncated_normal(values: Array) -> tuple[float, float]:
    """Return the maximum-likelihood mean and SD of a normal truncated to [-1, 1].

    In the natural parameters the likelihood is concave, and its maximum matches two moments.
    """
    nodes, weights = special.roots_legendre(96)
    gaps = np.column_stack([nodes - values.mean(), nodes**2 - np.mean(values**2)])
    solved = optimize.root(lambda at: special.softmax(np.log(weights) + gaps @ at) @ gaps, [0, -1])
    linear, quadratic = solved.x
    if np.abs(solved.fun).max() > 1e-8 or abs(linear) >= -2 * quadratic:
        raise ValueError(_NO_PEAK)
    return float(-linear / (2 * quadratic)), float(np.sqrt(-1 / (2 * quadratic)))


def _histogram(scores: Array, delta: float, sigma: float) -> tuple[Array, NDArray[np.int64]]:
    edges, width = np.linspace(scores.min(), scores.max(), _BINS + 1, retstep=True)
    if width > sigma:
        farthest = scores[np.abs(scores - delta).argmax()]
        raise ValueError(
            f"The score {farthest:.6g} lies {abs(farthest - delta) / sigma:,.0f} SDs from the "
            "centre, which squeezes the bulk into a few histogram bins. Clip such outliers first."
        )
    bins = np.searchsorted(edges[1:-1] + 1e-7 * width, scores)
    return edges[:-1] + width / 2, np.bincount(bins, minlength=_BINS)


def _smooth(counts: NDArray[np.int64]) -> Array:
    """Fit the counts by Poisson regression on a natural cubic spline."""
    spline = interpolate.CubicSpline(np.linspace(0, 1, _KNOTS), np.eye(_KNOTS), bc_type="natural")
    basis = spline(np.linspace(0, 1, _BINS))
    shares = counts / counts.sum()
    fit = optimize.minimize(
        lambda at: np.exp(basis @ at).sum() - shares @ basis @ at,
        np.linalg.lstsq(basis, np.log(shares + 0.1 / counts.sum()))[0],
        jac=lambda at: (np.exp(basis @ at) - shares) @ basis,
        hess=lambda at: basis.T * np.exp(basis @ at) @ basis,
        method="trust-exact",
        options={"gtol": 1e-11},
    )
    return np.asarray(np.maximum(counts.sum() * np.exp(basis @ fit.x), np.finfo(float).eps))
