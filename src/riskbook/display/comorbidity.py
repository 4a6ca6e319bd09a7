"""Figures of the comorbidity paper."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from riskbook.display import theme
from riskbook.papers.comorbidity.experiment import Results
from riskbook.papers.comorbidity.tables import published_ranges
from riskbook.papers.comorbidity.trees import NAMES

COLOURS = {
    "1SE": theme.COLOURS["blue"],
    "OPT": theme.COLOURS["green"],
    "GLI": theme.COLOURS["orange"],
    **dict.fromkeys(NAMES.values(), theme.COLOURS["purple"]),
}


def method_boxes(results: Results, measure: str, ylabel: str) -> Figure:
    """Draw Figure 1 ("auc") or 2 ("size"): a panel for each NDI, with the published ranges."""
    scores, theirs = results.scores, published_ranges(measure)
    methods = sorted(set(scores["method"]) & set(COLOURS))
    counts = scores["ndi"].unique()
    figure, axes = theme.subplots(1, len(counts), height=3.7, sharey=True, squeeze=False)
    for ax, ndi in zip(axes[0], counts, strict=True):
        table = results.by_method(measure, ndi)
        for place, method in enumerate(methods):
            line = {"color": COLOURS[method], "linewidth": 1.2}
            ax.boxplot(
                table[method],
                positions=[place],
                widths=0.45,
                patch_artist=True,
                boxprops={"facecolor": COLOURS[method] + "55", "edgecolor": COLOURS[method]},
                medianprops=line,
                whiskerprops=line,
                capprops=line,
                flierprops={"markeredgecolor": COLOURS[method], "markersize": 3},
            )
            # Only the real C5.0 is set beside the published C5.0.
            if (ndi, method) in theirs.index:
                mean, lower, upper = theirs.loc[ndi, method]
                ax.plot([place + 0.4] * 2, [lower, upper], color=theme.INK, linewidth=0.8)
                ax.plot(place + 0.4, mean, "D", color=theme.INK, markersize=3)
        if measure == "auc":
            ax.axhline(table["Truth"].mean(), color=theme.COLOURS["grey"], linestyle="--", lw=1)
        ax.set_xticks(range(len(methods)), methods, rotation=45, ha="right", rotation_mode="anchor")
        ax.set(title=f"NDI {ndi}", xlim=(-0.5, len(methods) - 0.3))
        ax.grid(axis="x", visible=False)
    axes[0, 0].set_ylabel(ylabel)
    handles = [
        Patch(
            facecolor=theme.COLOURS["grey"] + "55", edgecolor=theme.COLOURS["grey"], label="Ours"
        ),
        Line2D([], [], color=theme.INK, marker="D", markersize=3, lw=0.8, label="Published"),
    ]
    if measure == "auc":
        handles.append(Line2D([], [], color=theme.COLOURS["grey"], ls="--", lw=1, label="Truth"))
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure


def risk_surfaces(stay: NDArray, chronic: NDArray, risks: Mapping[str, NDArray]) -> Figure:
    """Draw Figure 3: one labelled surface for each model, over a grid of the two columns."""
    figure, axes = theme.subplots(1, len(risks), height=3.6, subplot_kw={"projection": "3d"})
    top = max(risk.max() for risk in risks.values())
    for ax, (title, risk) in zip(np.atleast_1d(axes), risks.items(), strict=True):
        ax.plot_surface(stay, chronic, risk, cmap=theme.SEQUENTIAL, vmin=0, vmax=top, linewidth=0)
        ax.set(xlabel="Length of stay (log)", ylabel="Chronic conditions")
        ax.set_zlabel("Risk", labelpad=12)
        ax.set(title=title, zlim=(0, top))
        ax.view_init(elev=22, azim=-128)
        ax.set_box_aspect(None, zoom=0.85)
        for axis in ax.xaxis, ax.yaxis, ax.zaxis:
            axis.pane.set_visible(False)
            axis.set_major_locator(MaxNLocator(4))
    return figure


def discoveries(scores: pd.DataFrame, planted: int) -> Figure:
    """Draw the planted and false pairs of each method against the planted ``strength``."""
    figure, axes = theme.subplots(1, 2, height=3.1, sharey=True)
    titles = {"planted": f"Planted pairs found, of {planted}", "false": "False pairs"}
    for ax, (measure, title) in zip(axes, titles.items(), strict=True):
        for method, marker in zip(("GLI", "OPT", "1SE"), "os^", strict=True):
            runs = scores[scores["method"] == method].groupby("strength")[measure]
            mean, colour = runs.mean(), COLOURS[method]
            ax.plot(mean.index, mean, marker=marker, color=colour, label=method)
            ax.fill_between(mean.index, runs.min(), runs.max(), color=colour, alpha=0.15, lw=0)
        ax.set(title=title, xlabel="Strength of the planted interactions", xticks=mean.index)
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes[0].set_ylabel("Pairs in the model")
    axes[0].legend(loc="upper left")
    return figure
