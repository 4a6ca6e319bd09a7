"""Resampling patients: by refitting, or to first order through each row's influence."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from riskbook.resampling import runner
from riskbook.resampling.seeds import as_seed, derive
from riskbook.tabular.outcome import read_groups, read_outcome

T = TypeVar("T")
Rows = NDArray[np.intp]


def take(values: Any, rows: Rows) -> Any:
    """Return some rows, by position, of a frame, array or list. None stays None."""
    return None if values is None else _safe_indexing(values, rows)


def refit(model: Any, X: Any, y: Any, rows: Rows, seed: int | None, **by_row: Any) -> Any:
    """Fit a fresh copy of ``model``, with a new seed unless that is None, to some rows.

    ``by_row`` holds further arguments of ``fit`` with a value for each row. A model whose ``fit``
    takes no ``groups`` is not given them.
    """
    copy = clone(model)
    seeded = [name for name in copy.get_params() if name.split("__")[-1] == "random_state"]
    if seed is not None:
        copy.set_params(**dict.fromkeys(seeded, seed))
    prefix, last = "", copy
    if isinstance(copy, Pipeline):
        prefix, last = f"{copy.steps[-1][0]}__", copy[-1]
    given = {
        prefix + name: take(values, rows)
        for name, values in by_row.items()
        if values is not None and (name != "groups" or has_fit_parameter(last, name))
    }
    return copy.fit(take(X, rows), take(y, rows), **given)


def resample(patients: Rows, seed: int) -> Rows:
    """Draw as many patients as there are, with replacement, and return all of their rows.

    Examples
    --------
    >>> resample(np.array([0, 0, 1, 2, 2]), seed=0).tolist()
    [2, 2, 3, 4]
    """
    count = patients.max() + 1
    times = np.bincount(np.random.default_rng(seed).integers(count, size=count), minlength=count)
    return np.repeat(np.arange(len(patients)), times[patients])


def bootstrap(
    statistic: Callable[[Any, Rows], T],
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    repetitions: int = 50,
    halves: bool = False,
    random_state: Any = 0,
    **by_row: Any,
) -> list[T]:
    """Refit ``model`` to resamples of the patients, and return a statistic of each refit.

    The copies of a patient are passed to ``fit`` as one group. Otherwise they would land on both
    sides of the model's own validation split, and it would overfit. The refits go through the
    runner, so they use every core and its cache.

    Parameters
    ----------
    statistic : callable
        Called with the refitted model and the positions of the rows that it was fitted to.
    model : estimator
        Fitted or not; only its settings are used.
    groups : array, optional
        The patient of each row.
    halves : bool
        Draw half of the patients without replacement instead. A mean varies as much between such
        halves as between resamples, and a model that chooses its own shrinkage from the number of
        rows is not misled by copies.
    **by_row
        Further arguments of ``fit`` with a value for each row.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> X = np.arange(20.0)[:, None]
    >>> def slope(fitted, rows):
    ...     return round(float(fitted.coef_[0]), 6)
    >>> bootstrap(slope, LinearRegression(), X, 3 * X[:, 0], repetitions=2)
    [3.0, 3.0]
    """
    if repetitions < 2:
        raise ValueError(f"repetitions is {repetitions}. A spread needs at least 2.")
    outcome = read_outcome(y, np.shape(X)[0])
    by_row["groups"] = read_groups(groups, len(outcome))
    seed = as_seed(random_state)
    task = partial(_replicate, statistic, clone(model), X, outcome, by_row, halves)
    tasks = [partial(task, derive(seed, "bootstrap", i)) for i in range(repetitions)]
    return runner.run(tasks, label="bootstrap")


def _replicate(
    statistic: Callable[..., T], model: Any, X: Any, y: Any, by_row: dict, halves: bool, seed: int
) -> T:
    patients = by_row["groups"]
    if halves:
        rows = np.flatnonzero(
            np.random.default_rng(seed).permutation(patients.max() + 1)[patients] % 2
        )
    else:
        rows = resample(patients, seed)
    return statistic(refit(model, X, y, rows, seed, **by_row), rows)


def margin(influence: ArrayLike, groups: ArrayLike | None = None, level: float = 0.95) -> float:
    """Return the half-width of the interval for an estimate whose error is ``sum(influence)``.

    Rows of one patient are added up first, which gives the cluster-robust (sandwich) variance
    G / (G - 1) * Σ_g (Σ_{i in g} influence_i)² over G patients. The quantile is Student's.

    Examples
    --------
    >>> x = np.array([1.0, 2.0, 3.0, 6.0])
    >>> round(margin((x - x.mean()) / len(x)), 3)  # the usual t interval for a mean
    3.437
    """
    error, patients = standard_error(influence, groups)
    return error * t_quantile(level, patients - 1)


def standard_error(influence: ArrayLike, groups: ArrayLike | None = None) -> tuple[float, int]:
    """Return the standard error behind :func:`margin`, and the number of patients."""
    values = np.asarray(influence, dtype=float)
    totals = np.bincount(read_groups(groups, len(values)), values)
    if len(totals) < 2:
        return np.nan, len(totals)
    return float(np.sqrt(len(totals) * totals.var(ddof=1))), len(totals)


def t_quantile(level: float, freedom: float) -> float:
    """Return the multiple of a standard error that gives a two-sided interval."""
    if not 0 < level < 1:
        raise ValueError(f"level is {level!r}. Give a share between 0 and 1, such as 0.95.")
    return float(stats.t.ppf((1 + level) / 2, freedom))
