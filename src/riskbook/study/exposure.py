"""How the association of an exposure with the outcome differs between patients."""

from typing import Any

import numpy as np
import pandas as pd

from riskbook.explain.uncertainty import tendency_intervals
from riskbook.explain.uncertainty_folds import cross_fit
from riskbook.resampling.seeds import derive
from riskbook.study.cohort import Cohort
from riskbook.study.disclosure import SMALLEST, safe_groups
from riskbook.study.features import FEWEST_PATIENTS

# Beyond this, two thirds of the patients are plenty for a fit, and three folds halve the time.
_MANY_PATIENTS = 30_000
_THIRDS = ("lowest", "middle", "highest")


class Exposure:
    """The analyses of an INNER model that was fitted to the training rows."""

    def __init__(self, cohort: Cohort, inner: Any) -> None:
        self.cohort, self.inner = cohort, inner
        self.patient = cohort.patient[cohort.test]
        self.held_out = inner.tendencies(cohort.X[cohort.test])
        self.varies = bool(np.ptp(self.held_out["log_pot"]) > 1e-9)
        self.folds = 5 if cohort.patient.max() < _MANY_PATIENTS else 3
        self.fits = cross_fit(
            inner,
            cohort.X,
            cohort.event.astype(int),
            groups=cohort.patient,
            folds=self.folds,
            random_state=derive(cohort.study.seed, "cross-fit"),
        )

    @property
    def baseline(self) -> str:
        """The exposure at which BOT is taken."""
        (value,) = self.inner.baseline_.values()
        return value if isinstance(value, str) else f"{value:.4g}"

    @property
    def contrast(self) -> str:
        """What one unit of the exposure is, in words."""
        column = self.inner.schema_[self.cohort.study.exposure]
        if column.kind == "binary":
            return f"{column.name} = {column.levels[1]} against {column.levels[0]}"
        return f"one more unit of {column.name}"

    def average(self) -> pd.DataFrame:
        """Return the odds ratio at the mean slope of all rows, and the test of heterogeneity."""
        test = self.fits.heterogeneity()
        table = _odds_ratios(self.fits.average()).reset_index(drop=True)
        return table.assign(heterogeneity_z=test.statistic, heterogeneity_p=test.pvalue)

    def tendencies(self) -> pd.DataFrame:
        """Return the percentiles of BOT and POT that have enough held-out patients beyond them."""
        patients = len(np.unique(self.patient))
        shares = [s for s in (5, 25, 50, 75, 95) if min(s, 100 - s) * patients >= 100 * SMALLEST]
        table = self.held_out[["bot", "pot"]].quantile(np.array(shares) / 100)
        return table.set_axis(pd.Index(shares, name="percentile")).reset_index()

    def groups(self) -> pd.DataFrame:
        """Return a debiased odds ratio for each third of the held-out rows by fitted slope.

        The slopes come from the training rows alone, so the groups owe nothing to their outcomes.
        """
        slope, test = self.held_out["log_pot"].round(9).to_numpy(), self.cohort.test
        third = np.searchsorted(np.quantile(slope, [1 / 3, 2 / 3]), slope)
        group = safe_groups(third, self.patient, self.cohort.event[test], ordered=True)
        labels = np.full(len(test), -1)
        labels[test] = group
        table = _odds_ratios(self.fits.average(labels).drop(index=-1))
        names = [
            " and ".join(_THIRDS[i] for i in np.unique(third[group == g])) for g in table.index
        ]
        table.insert(0, "fitted_pot", np.exp(pd.Series(slope).groupby(group).mean()))
        table.insert(0, "rows", pd.Series(group).value_counts())
        table.insert(0, "group", [f"{name.capitalize()} slopes" for name in names])
        return table.reset_index(drop=True)

    def correlates(self, top: int = 8) -> pd.DataFrame:
        """Return the characteristics that go most closely with the fitted slope."""
        X = self.cohort.X[self.cohort.test]
        names = np.delete(self.inner.encoder_.names, self.inner.network_.exposures)
        slope, found = self.held_out["log_pot"].to_numpy(), []
        for name, values in zip(names, self.inner.covariates(X).T, strict=True):
            differing = np.unique(self.patient[values != np.median(values)])
            if len(differing) >= FEWEST_PATIENTS:
                found.append((str(name), np.corrcoef(values, slope)[0, 1]))
        found.sort(key=lambda pair: -abs(pair[1]))
        return pd.DataFrame(found[:top], columns=["characteristic", "correlation"])

    def patient_intervals(self) -> pd.DataFrame:
        """Return BOT and POT with intervals for each row used. These are patients' data."""
        cohort, train = self.cohort, ~self.cohort.test
        table = tendency_intervals(
            self.inner,
            cohort.X[train],
            cohort.event[train].astype(int),
            cohort.X,
            groups=cohort.patient[train],
            random_state=derive(cohort.study.seed, "intervals"),
        )
        table.insert(0, "row", cohort.position + 1)
        return table


def _odds_ratios(slopes: pd.DataFrame) -> pd.DataFrame:
    ratios = slopes[["estimate", "lower", "upper"]].apply(np.exp)
    return ratios.rename(columns={"estimate": "odds_ratio"})
