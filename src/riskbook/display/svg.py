"""A Matplotlib figure as inline SVG that takes its ink, background and font from the page."""

import hashlib
import html
import io
import re

import matplotlib as mpl
from matplotlib.collections import Collection
from matplotlib.figure import Figure

from riskbook.display.theme import INK, PAPER

# The website's background, else JupyterLab's.
_BACKGROUND = "var(--pst-color-background, var(--jp-layout-color0, white))"
# Beyond this many marks, a layer is smaller and quicker to draw as pixels.
_MOST_VECTOR_MARKS = 1500
_PIXELS_PER_INCH = 104


def inline_svg(figure: Figure, alt: str) -> str:
    """Return an ``<svg>`` element for `figure`, described to screen readers by `alt`."""
    for layer in figure.findobj(Collection):
        if max(len(layer.get_paths()), len(layer.get_offsets())) > _MOST_VECTOR_MARKS:  # type: ignore[arg-type]
            layer.set_rasterized(True)
    buffer = io.StringIO()
    # The salt keeps the ids of two figures on one page apart, and the same from run to run.
    salt = hashlib.sha256(alt.encode()).hexdigest()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": salt}):
        figure.savefig(buffer, format="svg", dpi=170, bbox_inches="tight", facecolor="none")
    drawing = buffer.getvalue()
    box = re.findall(r'viewBox="([^"]+)"', drawing)[0]
    body = drawing.split("</style>", 1)[1].replace("</defs>", "", 1)
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    body = re.sub(r' style="[^"<>]*"', lambda style: _inherit(style[0]), body)
    body = re.sub(r">\n\s*<", "><", body)
    width = float(box.split()[2]) / 72 * _PIXELS_PER_INCH
    return (
        f'<svg role="img" aria-label="{html.escape(alt)}" viewBox="{box}" fill="currentColor" '
        f'stroke-linejoin="round" style="width:100%;max-width:{width:.0f}px">{body}'
    )


def _inherit(style: str) -> str:
    style = re.sub(r"font-family: [^;\"]*;?", "", style)
    return style.replace(INK, "currentColor").replace(PAPER, _BACKGROUND)
