"""Verdicts on the papers' claims, computed by rules that are the same for all."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


class Verdict(StrEnum):
    """What a run can say about a claim."""

    AGREES = "agrees"
    DIFFERS = "differs"
    BY_CONSTRUCTION = "by construction"
    ILLUSTRATED = "illustrated"
    TOO_FEW_RUNS = "too few runs to say"
    NEEDS_REAL_DATA = "needs the real data"


CRITERIA = {
    Verdict.AGREES: "Mathematics or the paper's own simulation: our 95% Monte Carlo interval lies "
    "wholly inside the range that the claim allows.",
    Verdict.DIFFERS: "The same kinds of claim: the interval lies wholly outside that range.",
    Verdict.TOO_FEW_RUNS: "The interval crosses an end of the range, or there was only one run.",
    Verdict.BY_CONSTRUCTION: "We built it to match, so the match is no evidence.",
    Verdict.ILLUSTRATED: "The result depends on the truth that we planted in a stand-in.",
    Verdict.NEEDS_REAL_DATA: "A fact about the real patients, which no stand-in can test.",
}


@dataclass(frozen=True)
class Claim:
    """One line of the scorecard.

    ``published``, ``ours`` and ``criterion`` (the range that the claim allows) are text, ready to
    print. ``main`` marks one of a paper's headline claims.
    """

    paper: str
    exhibit: str
    claim: str
    published: str
    ours: str
    verdict: Verdict
    criterion: str = ""
    main: bool = False


@dataclass(frozen=True)
class Estimate:
    """A mean over independent runs, with its Monte Carlo error.

    Examples
    --------
    >>> f"{Estimate.of([0.70, 0.72, 0.74]):.3f}"
    '0.720 ± 0.012 (3 runs)'
    """

    mean: float
    error: float
    runs: int

    @classmethod
    def of(cls, values: ArrayLike) -> Estimate:
        """Summarise one value from each run."""
        runs = np.asarray(values, dtype=np.float64).ravel()
        error = stats.sem(runs) if len(runs) > 1 else np.nan
        return cls(float(runs.mean()), float(error), len(runs))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Student interval; all numbers, if there was one run."""
        half = stats.t.ppf(0.975, self.runs - 1) * self.error if self.runs > 1 else np.inf
        return self.mean - half, self.mean + half

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        if self.runs == 1:
            return f"{self.mean:{spec}} (1 run)"
        return f"{self.mean:{spec}} ± {self.error:{spec.lstrip('+')}} ({self.runs} runs)"


def judge(ours: Estimate | float, *, at_least: float = -np.inf, at_most: float = np.inf) -> Verdict:
    """Judge the claim that a quantity lies in a range, fixed before the run.

    A plain number is exact, as in a check of mathematics.

    Examples
    --------
    >>> str(judge(Estimate.of([0.05, 0.06, 0.07]), at_least=0))
    'agrees'
    >>> str(judge(Estimate.of([-0.05, 0.06, 0.07]), at_least=0))
    'too few runs to say'
    """
    lower, upper = ours.interval if isinstance(ours, Estimate) else (ours, ours)
    if np.isnan([lower, upper]).any():
        raise ValueError("A claim cannot be judged on a result that is not a number.")
    if at_least <= lower and upper <= at_most:
        return Verdict.AGREES
    if upper < at_least or at_most < lower:
        return Verdict.DIFFERS
    return Verdict.TOO_FEW_RUNS
