"""Interactions of pairs of variables: for each patient, on average, and the strongest of all."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from riskbook.explain.measures import Interactions, Measurer
from riskbook.explain.tally import Tally
from riskbook.explain.variables import row_blocks

MAX_TERMS = 3000
"""The most variables and levels among which pairs are summarised in one call."""

Contrast = Callable[[np.ndarray], np.ndarray]


def by_patient(measurer: Measurer, contrast: Contrast, log_odds: np.ndarray) -> pd.DataFrame:
    """Each patient's interaction and interaction score, for a measurer of two variables."""
    interaction = np.where(np.isnan(log_odds), np.nan, 0.0)
    score = np.full(len(log_odds), np.nan)
    owner = _owners(measurer)
    for rows, pairs in _walk(measurer, contrast, log_odds, owner[:, None] != owner):
        values = contrast(pairs.interaction)
        interaction[rows][pairs.row] = values
        score[rows][pairs.row] = values / pairs.step
    columns = {"interaction": interaction, "interaction_score": score}
    return pd.DataFrame(columns, index=measurer.X.index)


def of_variables(measurer: Measurer, pairs: list[tuple[int, int]]) -> np.ndarray:
    """The pairs of terms, as rows of an array, that belong to these pairs of variables."""
    owner = _owners(measurer)
    found = [
        (s, t)
        for a, b in pairs
        for s in np.flatnonzero(owner == a)
        for t in np.flatnonzero(owner == b)
    ]
    return np.array(list(dict.fromkeys(found)), dtype=int).reshape(-1, 2)


def common(measurer: Measurer, min_patients: int, max_evaluations: int) -> np.ndarray:
    """The pairs of terms that at least ``min_patients`` patients have together."""
    size = len(_owners(measurer))
    counts = np.zeros((size, size), dtype=np.int64)
    for rows in row_blocks(measurer.X):
        patients = measurer.X.iloc[rows]
        cells = measurer.layout.departures(patients)
        known = ~np.isnan(cells.step)
        # Single precision is exact here: a block's counts are far below 2**24.
        flags = np.zeros((len(patients), size), dtype=np.float32)
        flags[cells.row[known], cells.term[known]] = 1
        counts += (flags.T @ flags).astype(np.int64)
    wanted = np.triu(counts >= max(min_patients, 1), 1)
    if counts[wanted].sum() > max_evaluations:
        raise ValueError(
            f"The search needs {counts[wanted].sum():,} evaluations of the model, and the limit "
            f"is {max_evaluations:,}. Choose fewer with variables=, explain a sample of the "
            "patients, or raise max_evaluations."
        )
    return np.argwhere(wanted)


def summarise(
    measurer: Measurer, contrast: Contrast, log_odds: np.ndarray, pairs: np.ndarray
) -> pd.DataFrame:
    """The population's interaction score for each pair of terms."""
    size = len(_owners(measurer))
    bins = np.full((size, size), -1, dtype=np.int32)
    bins[pairs[:, 0], pairs[:, 1]] = bins[pairs[:, 1], pairs[:, 0]] = np.arange(len(pairs))
    tally = Tally(len(pairs))
    for _, found in _walk(measurer, contrast, log_odds, bins >= 0):
        values = contrast(found.interaction)
        tally.add(bins[found.first, found.second], values / found.step, values)
    terms = measurer.layout.terms
    first, second = terms.iloc[pairs[:, 0]], terms.iloc[pairs[:, 1]]
    own = bins[pairs[:, 0], pairs[:, 1]]
    return pd.DataFrame(
        {
            "interaction_score": tally.mean[own],
            "n": tally.n[own],
            "spread": tally.spread[own],
            "mean_abs_interaction": tally.magnitude[own],
            "first_reference": first["reference"].to_numpy(),
            "second_reference": second["reference"].to_numpy(),
        },
        index=pd.MultiIndex.from_arrays([first.index, second.index], names=["first", "second"]),
    )


def _owners(measurer: Measurer) -> np.ndarray:
    owner = measurer.layout.owner
    if len(owner) > MAX_TERMS:
        raise ValueError(
            f"These variables have {len(owner):,} terms, counting each level, and pairs are "
            f"computed among at most {MAX_TERMS:,}. Choose fewer variables."
        )
    return owner


def _walk(
    measurer: Measurer, contrast: Contrast, log_odds: np.ndarray, wanted: np.ndarray
) -> Iterator[tuple[slice, Interactions]]:
    for single in measurer.impacts():
        now, then = contrast(single.log_odds), log_odds[single.rows]
        if not np.allclose(now, then, rtol=1e-4, atol=1e-4, equal_nan=True):
            raise ValueError(
                "The model no longer gives the risks that it gave when it was explained: it has "
                "been refitted, or it is random. Call explain again, on a model that is fixed."
            )
        for pairs in measurer.interactions(single, wanted):
            yield single.rows, pairs
