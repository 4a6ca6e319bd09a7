"""One look for every figure: legible on light and dark pages, and to colour-blind readers.

Figures are drawn in black on nothing. :func:`riskbook.display.page.figure` then turns black into
the page's text colour and white into its background, so one drawing serves both modes.
"""

from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.figure import Figure

#: Okabe and Ito's hues, moved to a middle lightness that stands out on white and on near-black.
COLOURS = {
    "blue": "#2b83c6",
    "orange": "#d98a00",
    "green": "#009e73",
    "red": "#d9541e",
    "purple": "#c46ba3",
    "sky": "#56b4e9",
    "grey": "#868e96",
}
#: The colours in the order in which series take them.
CYCLE = tuple(COLOURS.values())
#: Becomes the page's text colour.
INK = "#000000"
#: Becomes the page's background colour.
PAPER = "#ffffff"
#: For magnitudes.
SEQUENTIAL = mpl.colormaps["viridis"]
#: The width of the page's text column, in inches.
WIDTH = 7.2

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.facecolor": "none",
    "axes.grid": True,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=CYCLE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "figure.facecolor": "none",
    "font.size": 9.5,
    "grid.alpha": 0.2,
    "grid.color": COLOURS["grey"],
    "grid.linewidth": 0.6,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "xtick.labelsize": 9,
    "xtick.major.width": 0.6,
    "ytick.labelsize": 9,
    "ytick.major.width": 0.6,
}


def subplots(
    nrows: int = 1,
    ncols: int = 1,
    *,
    width: float = WIDTH,
    height: float | None = None,
    **options: Any,
) -> tuple[Figure, Any]:
    """Start a figure in the book's style, which stays in force for what is drawn on it.

    Parameters
    ----------
    nrows, ncols
        The grid of panels.
    width, height
        In inches. The default fills the text column, with a height that suits the rows.
    **options
        Passed to :func:`matplotlib.pyplot.subplots`.

    Examples
    --------
    >>> figure, (left, right) = subplots(1, 2, sharey=True)
    """
    mpl.rcParams.update(_STYLE)
    size = (width, height or 1.0 + 2.4 * nrows)
    return plt.subplots(nrows, ncols, **{"figsize": size, "layout": "constrained", **options})
