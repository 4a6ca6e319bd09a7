"""Gather the chapters' verdicts into the scorecard page, the front page and ``scorecard.csv``."""

import html
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from nbformat import NotebookNode

from riskbook.display.page import inline
from riskbook.display.verdicts import MARKS, badge
from riskbook.papers.claims import CRITERIA, Verdict
from riskbook.papers.scorecard import COLUMNS, scorecard
from riskbook.publish.editions import exhibit_anchor, records
from riskbook.publish.source import Chapter

PAPERS = {"inner": "INNER", "comorbidity": "Comorbidities", "covid": "Impact scores"}
_INVITATIONS = {
    "patients": "choose a patient",
    "diagnoses": "tick diagnoses",
    "impacts": "choose a variable",
}


def gather(executed: Mapping[Chapter, NotebookNode]) -> pd.DataFrame:
    """Return the scorecard, with the address of each claim and of its exhibit."""
    shown: dict[tuple[str, str], str] = {}
    claims = []
    for chapter, notebook in executed.items():
        for label in records(notebook, "exhibit"):
            shown.setdefault((chapter.part, label), f"{chapter.page}.html#{exhibit_anchor(label)}")
        for claim in records(notebook, "claim"):
            claims.append({**claim, "page": f"{chapter.page}.html#{claim['anchor']}"})
    card = scorecard(claims)
    card["address"] = [shown.get((row.paper, row.exhibit), row.page) for row in card.itertuples()]
    return card


def write_csv(card: pd.DataFrame, path: Path) -> None:
    """Write the judged claims, each with its page's path within the site."""
    judged = card.dropna(subset="verdict")
    pages = [page.partition("#")[0] for page in judged.page]
    judged.assign(page=pages).to_csv(path, columns=COLUMNS, index=False)


def write_fragments(
    card: pd.DataFrame, executed: Mapping[Chapter, NotebookNode], folder: Path
) -> None:
    """Write the HTML that ``book/index.md`` and ``book/scorecard.md`` include."""
    main = card[card.main.eq(True)]
    fragments = {
        "tally": _tally(card),
        "criteria": _criteria(),
        "widgets": _widget_links(executed),
        "headlines": _by_paper(main, detail=False),
        "main": _by_paper(main, detail=True),
        **{paper: _exhibits(card[card.paper == paper]) for paper in PAPERS},
    }
    folder.mkdir()
    for name, markup in fragments.items():
        (folder / f"{name}.html").write_text(markup, "utf-8")


def _tally(card: pd.DataFrame) -> str:
    """Draw a bar for each paper, divided by verdict."""
    bars = ""
    for paper, title in PAPERS.items():
        counts = card.verdict[card.paper == paper].value_counts()
        pieces = "".join(
            f'<span style="flex:{counts[verdict]};--rb-mark:{colour}" title="{verdict}">'
            f"{sign} {counts[verdict]}</span>"
            for verdict, (colour, sign) in MARKS.items()
            if verdict in counts
        )
        bars += f'<span>{title}</span><div class="rb-bar">{pieces or "not in this build"}</div>'
    key = " ".join(map(badge, MARKS))
    return f'<div class="rb-tally">{bars}</div><p class="rb-key">{key}</p>'


def _widget_links(executed: Mapping[Chapter, NotebookNode]) -> str:
    links = [
        f'<a href="../{chapter.page}.html#try-{name}">{_INVITATIONS[name]}</a>'
        for chapter, notebook in executed.items()
        for name in records(notebook, "widget")
    ]
    return f'<p class="rb-try"><strong>Try it:</strong> {" · ".join(links)}</p>' if links else ""


def _criteria() -> str:
    rows = "".join(
        f"<dt>{badge(v)}</dt><dd>{html.escape(text)}</dd>" for v, text in CRITERIA.items()
    )
    return f'<dl class="rb-criteria">{rows}</dl>'


def _by_paper(claims: pd.DataFrame, *, detail: bool) -> str:
    return "".join(
        f'<p class="rb-paper">{PAPERS[paper]}</p>'
        + "".join(_claim(row, detail) for row in rows.itertuples())
        for paper, rows in claims.groupby("paper", sort=False)
    )


def _exhibits(card: pd.DataFrame) -> str:
    sections = ""
    for exhibit, rows in card.groupby("exhibit", sort=False):
        first = rows.iloc[0]
        if pd.isna(first.verdict):
            name, claims = exhibit, '<p class="rb-note">Not in this build.</p>'
        else:
            name = f'<a href="../{first.address}">{exhibit}</a>'
            claims = "".join(_claim(row, detail=True) for row in rows.itertuples())
        sections += (
            f'<div class="rb-exhibit"><p><strong>{name}.</strong> {html.escape(first.shows)}</p>'
            f"{claims}</div>"
        )
    return sections


def _claim(row: Any, detail: bool) -> str:
    facts = {"Published": row.published, "Ours": row.ours, "Criterion": row.criterion}
    lines = "".join(
        f"<small><span>{name}</span> {inline(text)}</small>"
        for name, text in facts.items()
        if text and (detail or name != "Criterion")
    )
    return (
        f'<div class="rb-claim"><div>{badge(Verdict(row.verdict))}</div>'
        f'<div><a href="../{row.page}">{inline(row.claim)}</a>{lines}</div></div>'
    )
