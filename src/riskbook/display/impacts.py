"""Figures of an explanation: all variables, one variable, one patient, and the strongest pairs.

:func:`plot_summary`, :func:`plot_pairs` and :func:`plot_binned` draw summary tables, so they can
go in a shared report. :func:`plot_variable` and :func:`plot_patient` show single patients.
"""

from collections.abc import Callable, Hashable
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from riskbook.display import theme
from riskbook.explain.explanation import Explanation

Measure = Literal["impact", "impact_score"]
Label = Callable[[Any], str]

_UP, _DOWN, _GUIDE = (theme.COLOURS[name] for name in ("red", "blue", "grey"))
_AXES = {"impact": "Impact (log odds)", "impact_score": "Impact score (log odds per unit)"}


def plot_summary(ax: Axes, summary: pd.DataFrame, top: int = 15, label: Label = str) -> None:
    """Draw the variables with the largest mean absolute impact.

    Scores have different units, so the bars are impacts, in log odds, among the patients who
    differ from the reference. The score and the number of those patients are written beside each.

    Parameters
    ----------
    summary
        From :meth:`Explanation.summary`, or some of its rows.
    label
        Turns a variable's name into the text to show.
    """
    rows = summary.dropna(subset="impact_score").nlargest(top, "mean_abs_impact")
    names = [
        f"{_short(label(name))} (vs {_short(_value(reference), 16)})"
        for name, reference in rows["reference"].items()
    ]
    _ranked(ax, names, rows["mean_abs_impact"], rows["impact_score"], rows["n"])
    ax.set_xlabel(f"Mean absolute impact\n({_odds_of(rows)})")


def plot_pairs(ax: Axes, pairs: pd.DataFrame, top: int = 10, label: Label = str) -> None:
    """Draw the result of :meth:`Explanation.strongest_pairs`, as :func:`plot_summary` does."""
    rows = pairs.dropna(subset="interaction_score").nlargest(top, "mean_abs_interaction")
    names = [" and ".join(_short(label(name), 24) for name in pair) for pair in rows.index]
    _ranked(ax, names, rows["mean_abs_interaction"], rows["interaction_score"], rows["n"])
    ax.set_xlabel(f"Mean absolute interaction\n({_odds_of(rows)})")


def binned(
    explanation: Explanation, variable: Hashable, min_patients: int = 11, bins: int = 20
) -> pd.DataFrame:
    """Summarise one variable's impacts in groups, none of which describes a single patient.

    A quantity is cut into at most ``bins`` groups of similar size, and equal values stay together.
    An indicator or a category has a group for each level; a level that is too rare is left out.
    Patients at the reference have no score, and are in no group.

    Returns
    -------
    DataFrame
        A row for each group of at least ``min_patients`` rows of the explanation: ``value`` (the
        mean, or the level), ``n``, and the mean and standard deviation of ``impact`` and of
        ``impact_score``. There are no minima, maxima or quantiles, which are patients' own values.

    Examples
    --------
    >>> from riskbook.explain.impacts import explain
    >>> X = pd.DataFrame({"age": range(20, 61)})
    >>> binned(explain(lambda p: p["age"] / 10, X, log_odds=True), "age", bins=2)["value"].tolist()
    [29.5, 50.5]
    """
    scored = _by_patient(explanation, variable).dropna()
    continuous = explanation.is_continuous(variable)
    if continuous:
        size = max(min_patients, len(scored) // bins, 1)
        keys: Any = _groups_of_at_least(scored["value"].to_numpy(dtype=float), size)
    else:
        keys = scored["value"].to_numpy()
    table = scored.groupby(keys).agg(
        value=("value", "mean" if continuous else "first"),
        n=("impact", "size"),
        impact=("impact", "mean"),
        impact_sd=("impact", "std"),
        impact_score=("impact_score", "mean"),
        impact_score_sd=("impact_score", "std"),
    )
    return (
        table[table["n"] >= min_patients]
        .reset_index(drop=True)
        .assign(
            variable=str(variable),
            reference=explanation.reference[variable],
            continuous=continuous,
            event=explanation.event,
        )
    )


def plot_binned(ax: Axes, table: pd.DataFrame, measure: Measure = "impact") -> None:
    """Draw the result of :func:`binned`: each group's mean, and one standard deviation about it."""
    if table.empty:
        ax.text(0.5, 0.5, "Too few patients to show", ha="center", transform=ax.transAxes)
        return
    mean, sd = table[measure], table[f"{measure}_sd"]
    ax.axhline(0, color=_GUIDE, linewidth=0.8)
    if table["continuous"].iloc[0]:
        x = table["value"].astype(float)
        ax.fill_between(x, mean - sd, mean + sd, color=_DOWN, alpha=0.2, linewidth=0)
        ax.plot(x, mean, "o-", color=_DOWN, markersize=3)
    else:
        ax.errorbar(range(len(table)), mean, sd, fmt="o", color=_DOWN, capsize=3)
        _level_axis(ax, table["value"])
    _name_axes(ax, table["variable"].iloc[0], table["reference"].iloc[0], measure)


def plot_variable(
    ax: Axes,
    explanation: Explanation,
    variable: Hashable,
    measure: Measure = "impact",
    patients: int = 300,
    seed: int = 0,
) -> None:
    """Draw a dot for each of a sample of patients, and the means of all of them.

    Parameters
    ----------
    patients
        How many to draw; ``seed`` picks them.
    """
    scored = _by_patient(explanation, variable).dropna()
    sample = scored.sample(min(patients, len(scored)), random_state=seed)
    means = binned(explanation, variable, min_patients=1)
    continuous = explanation.is_continuous(variable)
    if continuous:
        x, centres = sample["value"].astype(float), means["value"].astype(float)
    else:
        centres = np.arange(len(means))
        jitter = np.random.default_rng(seed).uniform(-0.25, 0.25, len(sample))
        x = pd.Index(means["value"]).get_indexer(sample["value"]) + jitter
        _level_axis(ax, means["value"])
    ax.axhline(0, color=_GUIDE, linewidth=0.8)
    ax.plot(x, sample[measure], ".", color=_DOWN, alpha=0.45, markersize=4, label="One patient")
    style = "-" if continuous else "D"
    ax.plot(centres, means[measure], style, color=theme.COLOURS["orange"], label="Mean")
    _name_axes(ax, variable, explanation.reference[variable], measure)


def plot_patient(
    ax: Axes, explanation: Explanation, patient: Hashable, top: int = 12, label: Label = str
) -> None:
    """Draw one patient's largest impacts, by the patient's label in the table's index.

    Each bar resets one variable alone. Unless the model is additive the bars do not add up to
    the patient's log odds, so they are not stacked.
    """
    found = np.flatnonzero(explanation.impacts.index.to_flat_index().isin([patient]))
    if len(found) != 1:
        raise ValueError(
            f"{len(found)} rows have the index label {patient!r}. Give the label of one row."
        )
    impacts = explanation.impacts.iloc[found[0]].dropna()
    impacts = impacts.loc[impacts[impacts != 0].abs().nlargest(top).index]
    reference = explanation.reference
    names = [
        f"{_short(label(name))}: {_short(_value(explanation.values(name).iloc[found[0]]), 16)} "
        f"(vs {_short(_value(reference[name]), 16)})"
        for name in impacts.index
    ]
    _bars(ax, names, impacts, impacts)
    ax.set_xlabel(f"Impact ({_log_odds_of(explanation.event)})")


def _by_patient(explanation: Explanation, variable: Hashable) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "value": explanation.values(variable).to_numpy(),
            "impact": explanation.impacts[variable].to_numpy(),
            "impact_score": explanation.impact_scores[variable].to_numpy(),
        }
    )


def _groups_of_at_least(values: np.ndarray, size: int) -> np.ndarray:
    """Number runs of neighbouring values, closing each once it is large enough."""
    ordered = np.sort(values)
    tops, start = [], 0
    while start + size <= len(ordered):
        tops.append(ordered[start + size - 1])
        start = int(np.searchsorted(ordered, tops[-1], side="right"))
    return np.searchsorted(tops[:-1], values)  # the last group takes what is left over


def _ranked(ax: Axes, names: list[str], sizes: pd.Series, scores: pd.Series, n: pd.Series) -> None:
    bars = _bars(ax, names, sizes, scores)
    notes = [f"{score:+.2g}, n = {count:,}" for score, count in zip(scores, n, strict=True)]
    ax.bar_label(bars, notes, padding=3, fontsize=8)
    ax.set_xlim(0, 1.55 * sizes.max() if sizes.max() > 0 else 1)


def _bars(ax: Axes, names: list[str], lengths: pd.Series, signs: pd.Series) -> Any:
    rows = np.arange(len(names))
    bars = ax.barh(rows, lengths, 0.7, color=[_UP if sign > 0 else _DOWN for sign in signs])
    ax.axvline(0, color=_GUIDE, linewidth=0.8)
    ax.set_yticks(rows, names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.grid(axis="y", visible=False)
    return bars


def _level_axis(ax: Axes, levels: pd.Series) -> None:
    slanted: dict[str, Any] = {"rotation": 40, "ha": "right"} if len(levels) > 4 else {}
    ax.set_xticks(range(len(levels)), [_short(_value(level), 18) for level in levels], **slanted)
    ax.set_xlim(-0.6, len(levels) - 0.4)


def _name_axes(ax: Axes, variable: Hashable, reference: Any, measure: Measure) -> None:
    ax.set_xlabel(f"{_short(variable)} (reference: {_short(_value(reference), 16)})")
    ax.set_ylabel(_AXES[measure])


def _odds_of(rows: pd.DataFrame) -> str:
    return _log_odds_of(rows["event"].iloc[0]) if "event" in rows and len(rows) else "log odds"


def _log_odds_of(event: Any) -> str:
    return (
        f"log odds of {_short(event)}" if isinstance(event, str) else f"log odds of outcome {event}"
    )


def _value(value: Any) -> str:
    if pd.isna(value):
        return "missing"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _short(text: Any, width: int = 44) -> str:
    """Fit a label, keeping its end, and stop Matplotlib from reading its dollars as maths."""
    words = " ".join(str(text).split())
    if len(words) > width:
        tail = min(10, width // 3)
        words = f"{words[: width - tail - 1]}…{words[-tail:]}"
    return words.replace("$", r"\$")
