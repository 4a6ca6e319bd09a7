"""Figures of the INNER paper's simulations, sensitivity analyses and subgroups."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from riskbook.display import theme
from riskbook.display.inner_tables import subgroup_name
from riskbook.explain.fdr import LocalFdr

_BLUE, _ORANGE, _GREY = (theme.COLOURS[name] for name in ("blue", "orange", "grey"))
_MOST_POINTS = 400
# A subgroup's colour tells its POT and its dashes its BOT, so nine curves need three hues.
_POT_COLOURS = {"Low": _BLUE, "Normal": _GREY, "High": theme.COLOURS["red"]}
_BOT_DASHES = {"Low": ":", "Normal": "-", "High": "--"}


def setting_name(row: str) -> str:
    """Write a row of Tables 1-2 in words.

    Examples
    --------
    >>> setting_name("p=8; n=5000"), setting_name("snr=0.2")
    ('p=8, n=5,000', 'SNR 0.2')
    """
    values = dict(part.split("=") for part in row.split("; "))
    if "p" in values:
        return f"p={values['p']}, n={int(values['n']):,}"
    return f"SNR {values['snr']}" if "snr" in values else f"{values['noise']} noise columns"


def plot_simulations(runs: pd.DataFrame, paper: pd.DataFrame) -> Figure:
    """Plot one of Tables 1-2: a panel for each setting that was run, and a line for each method."""
    means = runs.pivot_table("value", "row", "column")
    rows = [row for row in paper.index if row in means.index]
    methods = [*paper.columns, "Default INNER"]
    across = len(rows) if len(rows) <= 4 else 3
    down = -(-len(rows) // across)
    figure, axes = theme.subplots(
        down, across, height=0.8 + 1.9 * down, sharex=True, sharey=True, squeeze=False
    )
    for ax, row in zip(axes.flat, rows, strict=False):
        ours, theirs = means.loc[row].reindex(methods), paper.loc[row].reindex(methods)
        lines = np.arange(len(methods))
        ax.plot(theirs, lines, "D", color=_ORANGE, mfc="none", label="Paper")
        ax.plot(ours, lines, "o", color=_BLUE, label="This run")
        ax.axvline(means.loc[row, "Ceiling"], color=theme.INK, lw=0.9, ls="--", label="Ceiling")
        ax.set(title=setting_name(row), xlim=(0.44, 1.02), ylim=(len(methods) - 0.5, -0.5))
        ax.set(xticks=[0.5, 0.75, 1], yticks=lines, yticklabels=methods)
    for ax in axes.flat[len(rows) :]:
        ax.set_axis_off()
    figure.supxlabel("Test AUC", size="medium")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def plot_recovery(points: Mapping[str, pd.DataFrame]) -> Figure:
    """Plot fitted against true intercepts and slopes, with a column for each recipe."""
    figure, axes = theme.subplots(2, len(points), height=4.8, sharey="row", squeeze=False)
    for column, (recipe, frame) in zip(axes.T, points.items(), strict=True):
        for ax, score, name in zip(column, ("log_bot", "log_pot"), "ab", strict=True):
            ax.plot(frame[score], frame[f"{score}_fitted"], ".", ms=3, alpha=0.5, color=_BLUE)
            ax.plot([-1, 1], [-1, 1], color=theme.INK, lw=0.9)
            ax.set(xlabel=f"True {name}", ylabel=f"Fitted {name}")
        column[0].set(title=recipe)
    return figure


def plot_learning_curve(history: pd.DataFrame) -> Figure:
    """Plot the training and validation loss of each epoch after the first."""
    figure, ax = theme.subplots()
    shown = history.iloc[1:] if len(history) > 2 else history
    ax.plot(shown["val_loss"], color=_ORANGE, lw=1, label="Validation")
    ax.plot(shown["loss"], color=_BLUE, label="Training")
    ax.set(xlabel="Epoch", ylabel="Mean cross-entropy")
    ax.legend()
    return figure


def plot_fdr(ax: Axes, fit: LocalFdr, xlabel: str, cutoff: float = 0.2) -> None:
    """Draw the scores' histogram and null, colouring the bins whose fdr is below the cut-off."""
    width = fit.midpoints[1] - fit.midpoints[0]
    edges = np.append(fit.midpoints - width / 2, fit.midpoints[-1] + width / 2)
    apart = (fit.null < cutoff * fit.mixture) & (np.abs(fit.midpoints - fit.delta) > fit.sigma)
    ax.stairs(fit.counts * ~apart, edges, fill=True, color=_GREY, alpha=0.5, label="Normal")
    ax.stairs(fit.counts * apart, edges, fill=True, color=_ORANGE, label="Low or high")
    ax.plot(fit.midpoints, fit.null, color=_BLUE, lw=1.3, label="Fitted null")
    ax.set(xlabel=xlabel, ylabel="Patients")


def plot_risk_curves(curves: pd.DataFrame, sizes: pd.Series) -> Figure:
    """Plot each subgroup's mean risk against pain: Figure 2."""
    figure, ax = theme.subplots(height=3.6)
    for name in curves.mean().sort_values(ascending=False).index:
        bot, _, pot, _ = name.split()
        label = f"{subgroup_name(name)} ({sizes[name]:,})"
        ax.plot(curves[name], color=_POT_COLOURS[pot], ls=_BOT_DASHES[bot], label=label)
    ax.axhline(0.5, color=theme.INK, lw=0.6)
    ax.set(xlabel="Pain score", ylabel="Mean risk of opioid use", xlim=(0, 10), ylim=(0, 1))
    ax.legend(loc="center left", bbox_to_anchor=(1.01, 0.5), title="Subgroup (patients)")
    return figure


def plot_groups(tendencies: pd.DataFrame, groups: Mapping[str, pd.Series]) -> Figure:
    """Plot each group's log BOT against its log POT, with the cohort's means: Figure C3."""
    figure, axes = theme.subplots(1, len(groups), height=3.1, sharex=True, sharey=True)
    for ax, (name, members) in zip(axes, groups.items(), strict=True):
        own = tendencies[members]
        shown = own.head(_MOST_POINTS)
        ax.plot(shown["log_pot"], shown["log_bot"], ".", ms=4, alpha=0.6, color=_BLUE)
        ax.plot(own["log_pot"].mean(), own["log_bot"].mean(), "D", color=_ORANGE, ms=7)
        ax.axvline(tendencies["log_pot"].mean(), color=theme.INK, lw=0.7)
        ax.axhline(tendencies["log_bot"].mean(), color=theme.INK, lw=0.7)
        ax.set(title=f"{name[:3]} {len(own):,} patients", xlabel="log POT")
    axes[0].set(ylabel="log BOT")
    keys = {
        "Group mean": Line2D([], [], marker="D", ls="", color=_ORANGE),
        "Cohort mean": Line2D([], [], color=theme.INK, lw=0.7),
    }
    figure.legend(keys.values(), keys.keys(), loc="outside upper right", ncols=2)
    return figure
