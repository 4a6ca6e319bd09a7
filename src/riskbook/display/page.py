"""What a notebook puts on its page: prose, tables, figures, notices and verdicts.

Every output is self-contained, so it looks right in JupyterLab as well as on the website.
"""

import html
import re
from collections.abc import Hashable, Mapping
from dataclasses import asdict
from textwrap import dedent
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from riskbook.display.svg import inline_svg
from riskbook.display.tables import Format, html_table
from riskbook.display.verdicts import MARKS, anchor, badge
from riskbook.papers.claims import Claim
from riskbook.papers.scorecard import check_exhibit

_MARKDOWN = MarkdownIt("commonmark", {"html": False})
_EXHIBIT = re.compile(r"^((?:Table|Figure|Algorithm) [A-Z]?\d+[a-z]?|S1 File)[.:]")
#: Classes that keep MathJax away from dollar signs and backslashes in a user's labels.
NO_MATHS = "tex2jax_ignore mathjax_ignore"


def say(markdown: str) -> None:
    """Write prose that holds computed numbers. Pass a user's text through :func:`literal`.

    Examples
    --------
    >>> say(f"The test AUC is **{0.7712:.3f}**.")  # doctest: +SKIP
    """
    display({"text/markdown": dedent(markdown).strip()}, raw=True)


def literal(text: object) -> str:
    """Escape text so that prose, a caption or a note shows it as it is, never as markup.

    Examples
    --------
    >>> literal("<b>")
    '&#60;b&#62;'
    """
    one_line = " ".join(str(text).split())
    return re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"&#{ord(mark[0])};", one_line)


def table(
    frame: pd.DataFrame | pd.Series,
    caption: str,
    *,
    digits: int = 3,
    formats: Format | Mapping[Hashable, Format] = "",
    index: bool | None = None,
    note: str = "",
) -> None:
    """Show a table. Cells and labels are always escaped; missing values show as a dash.

    Parameters
    ----------
    frame
        Rows and columns may have several levels.
    caption
        Inline Markdown without maths. A leading "Table 3." is set in bold.
    digits
        Decimals of the floating-point cells.
    formats
        A format such as ``".1%"`` or a function of the value, for all columns or by column.
    index
        Whether to show the row labels; by default, unless they are unnamed row numbers.
    note
        Inline Markdown under the table: a caveat, or how the run was reduced.
    """
    frame = pd.DataFrame(frame)
    if len(frame) and frame.index.nlevels == 1 and all(isinstance(i, tuple) for i in frame.index):
        frame = frame.set_axis(pd.MultiIndex.from_tuples(frame.index))
    if index is None:
        index = frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)
    show(
        f'<figure class="rb-table {NO_MATHS}" style="margin:1em 0">{_caption(caption)}'
        f'<div class="rb-scroll" tabindex="0">{html_table(frame, digits, formats, index)}</div>'
        f"{_note(note)}</figure>",
        **_labelled(caption),
    )


def figure(fig: Figure, caption: str, alt: str, *, note: str = "") -> None:
    """Show a figure and close it.

    Parameters
    ----------
    fig
        From :func:`riskbook.display.theme.subplots`.
    caption
        Inline Markdown without maths that states the finding. A leading "Figure 2." is set in bold.
    alt
        Plain text that says what is drawn, for a reader who cannot see it.
    note
        Inline Markdown under the caption.
    """
    drawing = inline_svg(fig, alt)
    plt.close(fig)
    show(
        f'<figure class="rb-figure {NO_MATHS}" style="margin:1em 0">'
        f"{drawing}{_caption(caption)}{_note(note)}</figure>",
        **_labelled(caption),
    )


def notice(title: str, markdown: str, colour: str = "#2b83c6") -> None:
    """Show a short boxed remark, in inline Markdown."""
    show(
        f'<aside class="rb-notice" style="{box_style(colour)}">'
        f"<strong>{html.escape(title)}</strong> {inline(markdown)}</aside>"
    )


def synthetic() -> None:
    """Say that the page's patients are not real. Every page on a stand-in starts with this."""
    notice(
        "Synthetic patients.",
        "The paper's cohort is not public, so this page uses a generated stand-in. It shows how "
        "the method behaves; it is no evidence about real people.",
        colour="#d98a00",
    )


def verdict(claim: Claim) -> None:
    """Show a judged claim, whose texts are inline Markdown, and record it for the scorecard."""
    check_exhibit(claim)
    facts = {"Published": claim.published, "Ours": claim.ours, "Criterion": claim.criterion}
    lines = "".join(
        f'<span style="opacity:.8">{name}</span><span>{inline(text)}</span>'
        for name, text in facts.items()
        if text
    )
    show(
        f'<aside class="rb-verdict {NO_MATHS}" id="{anchor(claim)}" '
        f'style="{box_style(MARKS[claim.verdict][0])}">{badge(claim.verdict)} '
        f"<strong>{inline(claim.claim)}</strong>"
        '<div style="display:grid;grid-template-columns:auto 1fr;gap:0 1em;margin-top:.3em">'
        f"{lines}</div></aside>",
        claim={**asdict(claim), "anchor": anchor(claim)},
    )


def show(markup: str, **records: Any) -> None:
    """Show trusted HTML. `records` travel in the output's metadata, for the build to collect."""
    display({"text/html": markup}, raw=True, metadata={"riskbook": records} if records else {})


def inline(markdown: str) -> str:
    """Render inline Markdown as HTML; any HTML in it stays text."""
    return _MARKDOWN.renderInline(" ".join(markdown.split()))


def box_style(colour: str) -> str:
    """Return the CSS of a box tinted with a ``#rrggbb`` colour."""
    return f"border-left:3px solid {colour};background:{colour}14;padding:.6em .9em;margin:.8em 0"


def _labelled(caption: str) -> dict[str, str]:
    """Record which of the paper's exhibits this is, so that the scorecard can link to it."""
    label = _EXHIBIT.match(caption.strip())
    return {"exhibit": label[1].rstrip("abcd")} if label else {}


def _caption(markdown: str) -> str:
    labelled = _EXHIBIT.sub(r"**\1.**", markdown.strip())
    return f"<figcaption>{inline(labelled)}</figcaption>"


def _note(markdown: str) -> str:
    return f'<p class="rb-note"><small>{inline(markdown)}</small></p>' if markdown else ""
