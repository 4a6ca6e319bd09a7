"""Cross-fitting: INNER's slope for each patient, from a fit that never saw that patient."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone, is_classifier
from threadpoolctl import threadpool_limits

from riskbook.explain.uncertainty_exposure import Features, Floats, exposure_moments
from riskbook.networks.exposures import InnerEstimator
from riskbook.networks.families import FAMILIES
from riskbook.resampling import runner, splits
from riskbook.resampling.bootstrap import refit, standard_error, t_quantile
from riskbook.resampling.seeds import as_seed, derive
from riskbook.tabular.outcome import read_classes, read_groups, read_outcome
from riskbook.tabular.schema import as_frame, find_column

MIN_PATIENTS, MIN_EVENTS = 50, 10
"""The least that a cohort or subgroup needs: patients, and those with and without the event."""
_JACKKNIFE_CAP = 4


@dataclass(frozen=True)
class HeterogeneityTest:
    """A one-sided test of "the exposure has the same slope for every patient".

    Attributes
    ----------
    statistic : float
        Large when the slopes that INNER found in some patients hold in the others.
    pvalue : float
        The standard normal tail above it.
    """

    statistic: float
    pvalue: float


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Held-out results, which the mean slope and the test of heterogeneity share.

    Attributes
    ----------
    rows : DataFrame
        For each row with a known exposure, indexed by its position in ``X``: its ``fold`` and
        ``patient``; ``y`` and the exposure ``x``; the fitted ``predictor`` and ``slope``; the
        ``noise`` (an SD) in that predictor; and the ``expected`` exposure and ``information`` of
        :func:`~riskbook.explain.uncertainty_exposure.exposure_moments`.
    """

    rows: pd.DataFrame = field(repr=False)
    X: pd.DataFrame = field(repr=False)
    family: str
    exposure: str
    event: Any

    def average(self, by: Any = None, level: float = 0.95) -> pd.DataFrame:
        """See :func:`riskbook.explain.uncertainty.average_log_pot`."""
        labels = subgroup_labels(self.X, by, self.exposure)
        parts = self.rows.groupby([label[self.rows.index] for label in labels], dropna=False)
        table = pd.DataFrame([self._mean(rows, level) for _, rows in parts], parts.size().index)
        table.attrs = {"exposure": self.exposure, "event": self.event}
        return table

    def _mean(self, rows: pd.DataFrame, level: float) -> dict[str, float]:
        estimate = error = np.nan
        patients = rows["patient"].nunique()
        if _enough(rows["y"], rows["patient"], self.family) and rows["x"].nunique() > 1:
            family, (predictor, noise) = (
                FAMILIES[self.family],
                rows[["predictor", "noise"]].T.values,
            )
            weight = family.variance(family.mean(predictor))
            # The link curves, so noise in the predictor pulls mean risks towards a half and would
            # flatten the slope. Averaging over that noise removes this second-order bias.
            mean = (family.mean(predictor + noise) + family.mean(predictor - noise)) / 2
            residual = rows["y"] - mean
            surprise = rows["x"] - rows["expected"]
            # Centring and scaling within the subgroup removes the errors in the exposure's model
            # that would otherwise pass on a share of the network's shrinkage.
            lever = surprise / rows["information"]
            lever -= np.average(lever, weights=weight)
            lever /= np.mean(lever * weight * surprise)
            correction = np.mean(lever * residual)
            estimate = rows["slope"].mean() + correction
            left = residual - weight * surprise * correction
            influence = (rows["slope"] - rows["slope"].mean() + lever * left) / len(rows)
            error, _ = standard_error(influence, rows["patient"])
        half = error * t_quantile(level, patients - 1)
        limits = {"estimate": estimate, "lower": estimate - half, "upper": estimate + half}
        return limits | {"se": error, "n": len(rows), "patients": patients}

    def heterogeneity(self) -> HeterogeneityTest:
        """See :func:`riskbook.explain.uncertainty.heterogeneity_test`."""
        from statsmodels.genmod import families
        from statsmodels.genmod.generalized_linear_model import GLM

        rows = self.rows
        by_fold = rows.groupby("fold")["slope"]
        varies = by_fold.transform("std") > 1e-9 * rows["slope"].abs().max()
        if not varies.any():
            return HeterogeneityTest(0.0, 0.5)
        slope = ((rows["slope"] - by_fold.transform("mean")) / by_fold.transform("std")).where(
            varies, 0.0
        )
        centre, scale = rows["x"].mean(), rows["x"].std()
        level = rows["predictor"] - rows["slope"] * (rows["x"] - centre)
        expected = (rows["expected"] - centre) / scale
        surprise = (rows["x"] - rows["expected"]) / scale
        # Without the terms in the expected exposure, an error in the intercept would pass for a
        # difference in slope wherever the exposure depends on the characteristics.
        standard = (level - level.mean()) / (level.std() or 1.0)
        null = np.c_[np.ones(len(rows)), standard, slope, expected, expected * slope, surprise]
        family = getattr(families, self.family.title())()
        mean = GLM(rows["y"].to_numpy(), null, family, offset=level.to_numpy()).fit().mu
        root, tested = np.sqrt(family.variance(mean)), (surprise * slope).to_numpy()
        tested = tested - null @ np.linalg.lstsq(root[:, None] * null, root * tested)[0]
        scores = tested * (rows["y"] - mean)
        # Each pair of patients from different folds counts twice, with either as the one held
        # out. That doubles the variance of the sum.
        statistic = scores.sum() / (np.sqrt(2) * standard_error(scores, rows["patient"])[0])
        return HeterogeneityTest(float(statistic), float(stats.norm.sf(statistic)))


def subgroup_labels(X: pd.DataFrame, by: Any, exposure: str | None) -> list[pd.Series]:
    """Read ``by`` as columns of ``X`` or as a label for each row; None is one group, "all"."""
    if by is None:
        return [pd.Series("all", range(len(X)))]
    keys = [by] if np.ndim(by) == 0 else by
    if len(keys) == len(X):
        return [pd.Series(by).reset_index(drop=True)]
    if not isinstance(keys, list | tuple) or not keys:
        raise ValueError(f"by has {len(keys):,} labels for {len(X):,} rows. Give one for each row.")
    names = [find_column(key, X.columns) for key in keys]
    if exposure in names:
        raise ValueError(
            f"by names the exposure {exposure!r}, which cannot vary within such subgroups. "
            "Choose other columns."
        )
    return [X[name].reset_index(drop=True) for name in names]


def cross_fit(
    inner: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    exposure: str | int | None = None,
    offset: Any = None,
    folds: int = 5,
    random_state: Any = 0,
) -> CrossFit:
    """Refit INNER without each fold of patients in turn, and keep what it says of that fold.

    Parameters
    ----------
    inner : InnerClassifier or InnerRegressor
        Fitted or not; only its settings are used.
    groups : array, optional
        The patient of each row.
    exposure : str or int, optional
        Which exposure, if the model has several. Rows in which it is missing help to fit the
        networks but are left out of the results.
    offset : array, optional
        As in ``InnerRegressor.fit``.

    Examples
    --------
    >>> from riskbook.networks.inner import InnerClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"smoker": rng.integers(0, 2, 3000), "pain": rng.integers(0, 11, 3000)})
    >>> y = rng.logistic(size=3000) < -2 + (0.1 + 0.3 * X["smoker"]) * X["pain"]
    >>> fits = cross_fit(InnerClassifier("pain", hidden=()), X, y)
    >>> fits.average(by="smoker")["estimate"].round(1).tolist()
    [0.1, 0.4]
    >>> fits.heterogeneity().pvalue < 0.001
    True
    """
    frame, family = as_frame(X), family_of(inner, offset)
    name = chosen_exposure(inner, frame, exposure)
    labels, patient = read_outcome(y, len(frame)), read_groups(groups, len(frame))
    event = read_classes(labels, inner.pos_label)[1] if family == "binomial" else None
    outcome = labels == event if family == "binomial" else labels
    known = frame[name].notna().to_numpy()
    if not _enough(outcome[known], patient[known], family):
        raise ValueError(
            f"There are too few patients with a known {name!r}: at least {MIN_PATIENTS} are "
            f"needed, among them {MIN_EVENTS} with an event and {MIN_EVENTS} without."
        )
    if offset is not None and np.shape(offset) != outcome.shape:
        raise ValueError(f"offset has shape {np.shape(offset)}. Give one number for each row.")
    seed = as_seed(random_state)
    task = partial(_fold, clone(inner), frame, labels, patient, offset, name)
    parts = splits.folds(labels, folds, derive(seed, "cross-fit"), patient)
    tasks = [partial(task, part, derive(seed, "fold", i)) for i, part in enumerate(parts)]
    held, predictors = zip(*runner.run(tasks, label="cross-fitting"), strict=True)
    # Fits that share most of their rows differ less than independent ones would, which the
    # jackknife's factor makes up for. That factor would also multiply the noise from the seed, so
    # it is capped, and a recipe's single network, which is mostly such noise, gets none.
    factor = min(folds - 1, _JACKKNIFE_CAP) if inner.recipe is None else 1
    noise = np.sqrt(factor * np.var(predictors, axis=0, ddof=1))
    rows = pd.concat([part.assign(fold=i) for i, part in enumerate(held)]).sort_index()
    rows = rows.assign(y=outcome[rows.index].astype(float), patient=patient[rows.index])
    rows["noise"] = noise[rows.index]
    return CrossFit(rows, frame, family, name, event)


def family_of(inner: Any, offset: Any) -> str:
    """Return the name of an INNER model's family, and refuse any other model."""
    if not isinstance(inner, InnerEstimator):
        raise TypeError(
            f"The model is a {type(inner).__name__}. Give an InnerClassifier or an InnerRegressor."
        )
    if not is_classifier(inner):
        return str(inner.get_params()["family"])
    if offset is not None:
        raise ValueError("offset is for an InnerRegressor. Leave it out for a classifier.")
    return "binomial"


def chosen_exposure(inner: Any, frame: pd.DataFrame, exposure: str | int | None) -> str:
    """Return the name of the exposure to study."""
    if inner.exposure is None:
        raise ValueError("The model has no exposure. Name its column, as in exposure='pain'.")
    keys = [inner.exposure] if np.ndim(inner.exposure) == 0 else inner.exposure
    names = [find_column(key, frame.columns) for key in keys]
    if exposure is None and len(names) == 1:
        return names[0]
    if exposure is None or (name := find_column(exposure, frame.columns)) not in names:
        raise ValueError(f"exposure is {exposure!r}. Choose one of the model's: {names}.")
    return name


def linear_predictor(fitted: Any, X: Any, offset: Any) -> Floats:
    """Return each row's fitted mean on the scale of the link."""
    return fitted.log_odds(X) if is_classifier(fitted) else fitted.linear_predictor(X, offset)


def exposure_values(fitted: Any, frame: pd.DataFrame, name: str) -> Floats:
    """Return an exposure as numbers in its own units, a treatment as 0 or 1, and gaps as NaN."""
    return fitted.schema_[name].read(frame[name])


def _enough(y: Any, patient: Any, family: str) -> bool:
    y, patient = np.asarray(y), np.asarray(patient)
    counted = {"binomial": (y != 0, y == 0), "poisson": (y != 0,)}.get(family, ())
    return len(np.unique(patient)) >= MIN_PATIENTS and all(
        len(np.unique(patient[rows])) >= MIN_EVENTS for rows in counted
    )


def _fold(
    inner: Any,
    frame: pd.DataFrame,
    y: Any,
    patient: Any,
    offset: Any,
    name: str,
    split: splits.Split,
    seed: int,
) -> tuple[pd.DataFrame, Floats]:
    fitted = refit(inner, frame, y, split[0], seed, groups=patient, offset=offset)
    exposures = np.column_stack([exposure_values(fitted, frame, e) for e in fitted.exposures_])
    slopes = fitted.tendencies(frame).to_numpy()[:, 1 : 1 + exposures.shape[1]]
    k = fitted.exposures_.index(name)
    x, slope = exposures[:, k], slopes[:, k]
    train, test = (rows[~np.isnan(x[rows])] for rows in split)
    predictor = linear_predictor(fitted, frame, offset)
    centred = np.nan_to_num(exposures - np.nanmean(exposures[train], axis=0))
    level = predictor - np.sum(slopes * centred, axis=1)
    family = FAMILIES[family_of(fitted, offset)]
    typical, weight = (family.variance(family.mean(eta)) + 1e-12 for eta in (level, predictor))

    Z = fitted.covariates(frame)
    others = np.delete(centred, k, axis=1)[:, :, None] * np.c_[np.ones(len(Z)), Z][:, None]
    columns = np.column_stack([Z, level, slope, np.log(typical)])
    features = Features(columns, others.reshape(len(Z), others[0].size), patient)
    with threadpool_limits(1):
        expected, information = exposure_moments(features, x, weight, (train, test), seed)
    held = {"x": x[test], "predictor": predictor[test], "slope": slope[test]}
    held |= {"expected": expected, "information": information}
    return pd.DataFrame(held, index=test), predictor
