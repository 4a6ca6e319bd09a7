"""Subgroups of patients whose INNER intercept or slope stands out, and their risk curves."""

import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from riskbook.explain.fdr import DensityMisfitWarning, LocalFdr, local_fdr

LEVELS = ("Low", "Normal", "High")
SUBGROUPS = tuple(f"{bot} BOT {pot} POT" for bot in LEVELS for pot in LEVELS)


@dataclass(frozen=True, eq=False)
class Subgroups:
    """The result of :func:`find_subgroups`.

    Attributes
    ----------
    members : DataFrame
        For each patient, the level of ``bot`` and of ``pot`` and the ``subgroup`` that they
        make. All are categorical, so an empty subgroup keeps its place.
    bot, pot : LocalFdr or None
        The fit behind each level; None where every patient has the same score. Check ``.misfit``.
    """

    members: pd.DataFrame = field(repr=False)
    bot: LocalFdr | None
    pot: LocalFdr | None

    def sizes(self) -> pd.Series:
        """Return the number of patients in each of the nine subgroups."""
        return self.members["subgroup"].value_counts(sort=False)


def find_subgroups(tendencies: pd.DataFrame, cutoff: float = 0.2) -> Subgroups:
    """Call each patient's log BOT and log POT low, normal or high by local fdr.

    A score is low or high if its local false discovery rate is below ``cutoff``. This describes
    the shape of the fitted scores and is not a test: fitting noise with long tails also makes
    subgroups. To ask whether slopes differ at all, use :func:`riskbook.heterogeneity_test`.

    Parameters
    ----------
    tendencies : DataFrame
        With columns ``log_bot`` and ``log_pot``, as from ``InnerClassifier.tendencies``.
    cutoff : float
        Between 0 and 1.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> scores = pd.DataFrame({"log_bot": rng.normal(-2, 0.5, 2000), "log_pot": 0.3})
    >>> scores.loc[:99, "log_bot"] += 4
    >>> find_subgroups(scores).members.loc[0, "subgroup"]
    'High BOT Normal POT'
    """
    if not 0 < cutoff < 1:
        raise ValueError(f"cutoff is {cutoff}; it is a probability between 0 and 1, such as 0.2.")
    bot, bot_fit = _levels(tendencies["log_bot"], cutoff)
    pot, pot_fit = _levels(tendencies["log_pot"], cutoff)
    subgroup = pd.Categorical.from_codes(bot.codes * len(LEVELS) + pot.codes, pd.Index(SUBGROUPS))
    members = pd.DataFrame({"bot": bot, "pot": pot, "subgroup": subgroup}, index=tendencies.index)
    return Subgroups(members, bot_fit, pot_fit)


def _levels(scores: pd.Series, cutoff: float) -> tuple[pd.Categorical, LocalFdr | None]:
    values = scores.to_numpy(float)
    side, fit = np.zeros(len(values), dtype=int), None
    constant = len(values) > 0 and np.allclose(values, values[0], rtol=1e-9, atol=0)
    if not constant:
        try:
            with warnings.catch_warnings(action="ignore", category=DensityMisfitWarning):
                fit = local_fdr(values)
        except ValueError as error:
            raise ValueError(f"No subgroups of {scores.name} can be formed. {error}") from error
        side = np.sign(values - fit.delta).astype(int) * (fit.fdr < cutoff)
    return pd.Categorical.from_codes(side + 1, pd.Index(LEVELS)), fit


def risk_curves(
    tendencies: pd.DataFrame,
    groups: pd.Series,
    exposures: ArrayLike,
    *,
    baseline: float | None = None,
) -> pd.DataFrame:
    r"""Return each group's mean risk if all its patients had each of the given exposures.

    .. math:: \bar p_g(x) = \operatorname{mean}_{i \in g} \, \sigma\{a_i + b_i (x - x_0)\}

    Parameters
    ----------
    tendencies : DataFrame
        With columns ``log_bot`` and ``log_pot``.
    groups : Series
        Each patient's group, in the order of ``tendencies``. Empty groups are left out.
    exposures : array-like
        The values :math:`x`; they index the result, which has a column for each group.
    baseline : float, optional
        The exposure :math:`x_0` at which BOT is defined. By default, the one that
        ``InnerClassifier.tendencies`` noted in the table's ``attrs``, or else zero.

    Examples
    --------
    >>> scores = pd.DataFrame({"log_bot": [-2.0], "log_pot": [0.5]})
    >>> risk_curves(scores, pd.Series(["all"]), [4])["all"].tolist()
    [0.5]
    """
    if baseline is None:
        (noted,) = tendencies.attrs.get("baseline", {"": 0}).values()
        if isinstance(noted, str):
            raise ValueError(f"BOT is at the level {noted!r}. Give its number as baseline=0 or 1.")
        baseline = noted
    grid = np.asarray(exposures, dtype=float)
    curves = {}
    for name, members in tendencies.groupby(pd.Categorical(groups), observed=True):
        a, b = members["log_bot"].to_numpy(), members["log_pot"].to_numpy()
        curves[name] = [expit(a + b * (x - baseline)).mean() for x in grid]
    return pd.DataFrame(curves, index=pd.Index(grid, name="exposure"))


def crossing_points(curves: pd.DataFrame, risk: float = 0.5) -> pd.Series:
    """Return the lowest exposure at which each of :func:`risk_curves` reaches a risk.

    It is interpolated between grid points, and NaN for a curve that stays below.

    Examples
    --------
    >>> crossing_points(pd.DataFrame({"a": [0.25, 0.75], "b": [0.1, 0.2]}, index=[0, 10])).tolist()
    [5.0, nan]
    """

    def crossing(curve: pd.Series) -> float:
        reached = np.flatnonzero(curve >= risk)
        if not len(reached):
            return np.nan
        around = curve.iloc[max(reached[0] - 1, 0) : reached[0] + 1]
        return float(np.interp(risk, around, around.index))

    return curves.sort_index().apply(crossing)
