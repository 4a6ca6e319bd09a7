"""Figures of a model's performance. Each draws a summary table, never single patients."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from riskbook.display import theme
from riskbook.evaluate.decisions import EVERYONE, NOBODY

# Lines differ in pattern as well as in colour.
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (4, 1.2, 1, 1.2)), (0, (2.5, 1)))
_MARKERS = "osD^v"
_GUIDE = theme.COLOURS["grey"]


def _plain(label: object) -> str:
    """Stop Matplotlib from reading a label's dollar signs as mathematics."""
    return str(label).replace("$", r"\$")


def plot_roc(ax: Axes, curves: Mapping[str, pd.DataFrame]) -> None:
    """Draw each named result of :func:`riskbook.evaluate.metrics.roc_curve`."""
    ax.plot([0, 1], [0, 1], color=_GUIDE, linewidth=0.8)
    for (name, curve), dashes in zip(curves.items(), cycle(_DASHES)):
        ax.plot(1 - curve["specificity"], curve["sensitivity"], ls=dashes, label=_plain(name))
    ax.set(xlabel="1 - specificity", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.01))
    ax.legend(loc="lower right")


def plot_calibration(ax: Axes, curves: Mapping[str, pd.DataFrame], legend: bool = True) -> None:
    """Draw each named result of :func:`riskbook.evaluate.calibration.calibration_curve`.

    The intervals are drawn when there are at most two curves.
    """
    ax.axline((0, 0), slope=1, color=_GUIDE, linewidth=0.8)
    for (name, curve), marker in zip(curves.items(), cycle(_MARKERS)):
        x = curve["predicted"]
        (line,) = ax.plot(x, curve["observed"], marker=marker, ms=3.5, lw=1, label=_plain(name))
        if len(curves) <= 2:
            ax.vlines(x, curve["lower"], curve["upper"], color=line.get_color(), linewidth=1)
    top = min(1.0, max(ax.get_xlim()[1], ax.get_ylim()[1]))
    ax.set(xlabel="Predicted risk", ylabel="Observed share", xlim=(0, top), ylim=(0, top))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1))
    if legend:
        ax.legend(loc="upper left")


def plot_decisions(ax: Axes, curve: pd.DataFrame, legend: bool = True) -> None:
    """Draw the result of :func:`riskbook.evaluate.decisions.decision_curve`."""
    for name, dashes in zip(curve.columns.drop([EVERYONE, NOBODY]), cycle(_DASHES)):
        ax.plot(curve.index, 100 * curve[name], linestyle=dashes, lw=1.4, label=_plain(name))
    ax.plot(curve.index, 100 * curve[EVERYONE], color=_GUIDE, linewidth=1, label=EVERYONE)
    ax.plot(curve.index, curve[NOBODY], color=theme.INK, linewidth=0.8, label=NOBODY)
    top = 100 * max(np.nanmax(curve.to_numpy()), 0.001)
    ax.set(xlabel="Risk above which one acts", ylabel="Net benefit per 100 patients")
    ax.set(xlim=(0, None), ylim=(-0.1 * top, 1.08 * top))
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    if legend:
        ax.legend(loc="upper right")


def plot_intervals(
    ax: Axes,
    table: pd.DataFrame,
    xlabel: str,
    columns: tuple[str, str, str] = ("estimate", "lower", "upper"),
    reference: float | None = None,
) -> None:
    """Draw a forest plot: a point and an interval for each row of ``table``, from the top down.

    ``columns`` names the estimate and its limits, and ``reference`` places a vertical line.
    """
    estimate, lower, upper = (table[name].to_numpy(dtype=float) for name in columns)
    rows = np.arange(len(table))
    if reference is not None:
        ax.axvline(reference, color=_GUIDE, linewidth=0.8)
    ax.hlines(rows, lower, upper, color=theme.CYCLE[0])
    ax.plot(estimate, rows, "o", color=theme.CYCLE[0])
    labels = [", ".join(map(str, key)) if isinstance(key, tuple) else key for key in table.index]
    ax.set_yticks(rows, [_plain(label) for label in labels])
    ax.set(xlabel=_plain(xlabel), ylim=(len(table) - 0.4, -0.6))
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.grid(axis="y", visible=False)
