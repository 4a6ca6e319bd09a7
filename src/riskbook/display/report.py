"""The tables and figures of a cohort report. All are drawn from tables that have been filtered."""

import textwrap
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from riskbook.display import page, theme
from riskbook.display.evaluation import plot_calibration, plot_roc
from riskbook.study.methods import METHODS
from riskbook.study.table_one import MEDIAN, PARTS

WITHHELD = "withheld"
_DIRECTIONS = {"Goes with higher risk": "red", "Goes with lower risk": "blue", "Mixed": "grey"}
_COLOURS = dict(zip(METHODS, cycle(theme.CYCLE)))


def count(value: Any) -> str:
    """Write a count, or say that it is withheld."""
    return WITHHELD if pd.isna(value) else f"{value:,.0f}"


def interval(row: Any, name: str, digits: int = 3, ends: str | None = None) -> str:
    """Write ``estimate (lower to upper)``; the limits' columns start with ``ends`` or ``name_``."""
    ends = f"{name}_" if ends is None else ends
    numbers = row[name], row[f"{ends}lower"], row[f"{ends}upper"]
    if any(map(pd.isna, numbers)):
        return "–"
    return "{} ({} to {})".format(*(f"{number:z.{digits}f}" for number in numbers))


def downloads(*names: str) -> None:
    """Link to the CSV files of tables."""
    links = ", ".join(f'<a download href="tables/{name}.csv">{name}.csv</a>' for name in names)
    page.show(f'<p class="rb-note"><small>Download: {links}</small></p>')


def not_run(reasons: dict[str, str], names: Iterable[str] | None = None) -> None:
    """Say which of the named analyses did not run, and why."""
    for name in reasons if names is None else names:
        if name in reasons:
            page.notice(f"{name} was not run:", reasons[name], colour=theme.COLOURS["orange"])


def table_one(table: pd.DataFrame, whole: pd.Series) -> pd.DataFrame:
    """Lay Table 1 out for reading; ``whole`` has the cohort's ``rows`` and ``events``."""

    def cell(row: Any, part: str) -> str:
        rows, percent, *quartiles = (
            row[f"{part}_{name}"] for name in ("rows", "percent", "median", "q1", "q3")
        )
        if row["level"] == MEDIAN:
            return WITHHELD if pd.isna(quartiles[0]) else "{:g} [{:g}, {:g}]".format(*quartiles)
        return WITHHELD if pd.isna(rows) else f"{rows:,} ({percent:.1f}%)"

    sizes = whole["rows"], whole["events"], whole["rows"] - whole["events"]
    titles = "All", "Event", "No event"
    columns = {
        f"{title} (n = {count(size)})": [cell(row, part) for row in table.to_dict("records")]
        for title, size, part in zip(titles, sizes, PARTS, strict=True)
    }
    index = pd.MultiIndex.from_frame(table[["variable", "level"]], names=["Variable", ""])
    return pd.DataFrame(columns, index=index)


def curves(table: pd.DataFrame) -> Figure:
    """Draw the ROC, calibration and decision curves of each model."""
    figure, panels = theme.subplots(2, 2, height=6.2)
    (roc, calibration), (decisions, key) = panels
    models = dict(iter(table.groupby("model", sort=False)))
    end = pd.DataFrame({"sensitivity": [0.0], "specificity": [1.0]})
    for ax in (roc, calibration):
        ax.set_prop_cycle(color=[_COLOURS[str(name)] for name in models])
    plot_roc(roc, {str(name): pd.concat([rows, end]) for name, rows in models.items()})
    roc.get_legend().remove()
    plot_calibration(calibration, {str(name): rows for name, rows in models.items()}, legend=False)
    _decisions(decisions, table)
    for ax, title in zip(panels.flat, ("Discrimination", "Calibration", "Decisions"), strict=False):
        ax.set_title(title)
    key.legend(*decisions.get_legend_handles_labels(), loc="center")
    key.axis("off")
    return figure


def subgroup_curves(table: pd.DataFrame) -> Figure:
    """Draw a row with calibration and decision curves for each level of one variable."""
    levels = list(table.groupby("level", sort=False))
    figure, panels = theme.subplots(len(levels), 2, height=0.7 + 2.1 * len(levels), squeeze=False)
    for (level, rows), (left, right) in zip(levels, panels, strict=True):
        models = {str(name): bins for name, bins in rows.groupby("model", sort=False)}
        left.set_prop_cycle(color=[_COLOURS[name] for name in models])
        plot_calibration(left, models, legend=False)
        _decisions(right, rows)
        left.set_title(_label(level, 40), parse_math=False)
    figure.legend(*right.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def directions(table: pd.DataFrame) -> pd.Series:
    """Say which way each term's impact scores point, if their mean exceeds their spread."""
    higher, lower, mixed = _DIRECTIONS
    score, spread = table["impact_score"], table["spread"]
    return pd.Series(mixed, table.index).mask(score > spread, higher).mask(score < -spread, lower)


def impacts(table: pd.DataFrame) -> Figure:
    """Draw each term's share of all impact, coloured by the sign of its impact score."""
    figure, ax = theme.subplots(height=1.1 + 0.32 * len(table))
    for name, colour in _DIRECTIONS.items():
        if len(rows := table[directions(table) == name]):
            ax.barh(rows.index, rows["share_of_impact"], color=theme.COLOURS[colour], label=name)
    ax.set_yticks(table.index, [_label(term, 48) for term in table["term"]], parse_math=False)
    ax.set(xlabel="Share of all impact on the log odds", ylim=(len(table) - 0.4, -0.6))
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="y", visible=False)
    ax.legend(loc="lower right")
    return figure


def impact_shapes(table: pd.DataFrame) -> Figure:
    """Draw the mean impact in each bin of each measurement."""
    variables = list(table.groupby("variable", sort=False))
    rows = (len(variables) + 1) // 2
    figure, panels = theme.subplots(rows, 2, height=0.4 + 2.1 * rows, squeeze=False, sharey=True)
    for (name, bins), ax in zip(variables, panels.flat, strict=False):
        ax.axhline(0, color=theme.COLOURS["grey"], linewidth=0.8)
        ax.plot(bins["value"], bins["impact"], marker="o", markersize=3.5)
        ax.set_xlabel(_label(name, 40), parse_math=False)
    for ax in panels[:, 0]:
        ax.set_ylabel("Impact on the log odds")
    if len(variables) % 2:
        panels[-1, -1].axis("off")
    return figure


def _decisions(ax: Axes, table: pd.DataFrame) -> None:
    for (name, rows), marker in zip(table.groupby("model", sort=False), cycle("osD^v")):
        style: dict[str, Any] = {"color": _COLOURS[str(name)], "marker": marker, "ms": 3.5, "lw": 1}
        ax.plot(rows["threshold"], 100 * rows["net_benefit"], label=name, **style)
    everyone = table.sort_values("threshold")
    grey: dict[str, Any] = {"color": theme.COLOURS["grey"], "linewidth": 1}
    ax.plot(everyone["threshold"], 100 * everyone["net_benefit_of_all"], label="Treat all", **grey)
    ax.axhline(0, color=theme.INK, linewidth=0.8, label="Treat none")
    top = 100 * table["net_benefit"].max()
    ax.set(xlabel="Risk above which one acts", ylabel="Net benefit per 100")
    ax.set(xlim=(0, None), ylim=(-0.12 * top, 1.08 * top))
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1))


def _label(text: Any, width: int) -> str:
    """Wrap to two lines, cutting the middle: the end holds the code."""
    text = str(text)
    if len(text) > 1.7 * width:
        text = f"{text[: int(1.7 * width) - 12]}… {text[-10:]}"
    return textwrap.fill(text, width)
