"""What notebooks show, read back with an HTML parser."""

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbook.display import page, theme
from riskbook.papers.claims import Claim, Verdict


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(page, "display", lambda data, **_: outputs.append(data["text/html"]))
    return lambda: BeautifulSoup(outputs[-1], "html.parser")


@settings(derandomize=True, deadline=None)
@given(st.text("<>&*_`[](){}$\\#!|~:/\"'ab1é \n"))
def test_literal_text_stays_text(text):
    rendered = BeautifulSoup(page.inline(page.literal(text)) + "<br>", "html.parser")
    assert [tag.name for tag in rendered.find_all()] == ["br"]
    assert rendered.get_text() == " ".join(text.split())


def test_a_table_is_formatted_escaped_and_grouped(shown):
    frame = pd.DataFrame(
        {("Ours", "n"): [12345, 2], ("Ours", "AUC"): [-0.0001, None], ("<i>", "share"): [0.25, 1]},
        index=[("race", "<b>"), ("race", "other")],
    )
    page.table(frame, "Table 3. Who", formats={("<i>", "share"): ".0%"})
    assert [[cell.get_text() for cell in row("td") + row("th")] for row in shown()("tr")] == [
        ["", "", "Ours", "<i>"],
        ["", "", "n", "AUC", "share"],
        ["12,345", "0.000", "25%", "race", "<b>"],
        ["2", "–", "100%", "", "other"],
    ]
    assert shown().figcaption.strong.get_text() == "Table 3."


def test_a_figure_takes_the_pages_colours_and_keeps_labels_as_text(shown):
    figure, axes = theme.subplots()
    axes.scatter(range(5000), range(5000))
    axes.axhline(0, color=theme.INK)
    axes.set_xlabel('<script> style="#000000"')
    page.figure(figure, "Caption", alt='Dots "rise"')
    svg = shown().svg
    assert svg["aria-label"] == 'Dots "rise"'
    assert not svg("script")
    assert "<script>" in svg.get_text()
    assert not any(theme.INK in tag["style"] for tag in svg(style=True))
    assert len(svg("image")) == 1


def test_a_verdict_on_an_unknown_exhibit_is_refused():
    with pytest.raises(ValueError, match="no exhibit 'Table 9'"):
        page.verdict(Claim("covid", "Table 9", "claim", "1", "1", Verdict.AGREES))
