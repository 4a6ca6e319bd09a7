"""The whole book: the build in RISKBOOK_SITE, or else a smoke build made here."""

import os
import re
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from riskbook.papers.claims import Verdict
from riskbook.papers.published import exhibits
from riskbook.publish.source import ROOT, Contents

pytestmark = [pytest.mark.site, pytest.mark.xdist_group("site")]

PAGES = ["book/index", *Contents(ROOT).pages]
CHAPTERS = [page for page in PAGES if page.startswith("notebooks/")]

# The lowest contrast ratio (WCAG) between any text on the page and what lies behind it.
LOWEST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const colour of ["white", ...layers]) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => (v / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) =>
    node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [];
  const texts = `p, li, td, th, a, small, summary, figcaption, label, .rb-badge,
    svg text:not([style*='fill'])`;
  return [...document.querySelectorAll(`article :is(${texts})`)].map((node) => {
    const style = getComputedStyle(node), layers = behind(node);
    const ink = node.tagName === "text" ? style.fill : style.color;
    const [a, b] = [luminance(layers), luminance([...layers, ink])];
    return [Math.max(a / b, b / a), node.outerHTML.slice(0, 200)];
  }).sort((a, b) => a[0] - b[0])[0];
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if "RISKBOOK_SITE" in os.environ:
        return Path(os.environ["RISKBOOK_SITE"]).resolve() / "html"
    out = tmp_path_factory.mktemp("book")
    command = [sys.executable, "-m", "riskbook", "build", "--profile", "smoke", "--out", out]
    subprocess.run(command, check=True)
    return out / "html"


@pytest.fixture
def tab(browser):
    """A tab that fails its test on a script error, or a request that fails or leaves the site."""
    tab, faults = browser.new_page(), []
    tab.route(re.compile("^https?:"), lambda route: route.abort())
    # A request is only "aborted" when the test leaves the page before it is answered.
    tab.on("requestfailed", lambda r: r.failure == "net::ERR_ABORTED" or faults.append(r.url))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield tab
    tab.close()
    assert not faults


@cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@cache
def ids(path):
    return {tag["id"] for tag in parsed(path)(id=True)}


def test_every_exhibit_has_a_verdict(site):
    card = pd.read_csv(site.parent / "scorecard.csv", keep_default_na=False)
    expected = set(zip(exhibits().paper, exhibits().exhibit, strict=True))
    assert len(expected) == 39
    assert set(zip(card.paper, card.exhibit, strict=True)) == expected
    assert set(card.verdict) <= set(Verdict)
    assert (card != "").all(axis=None)
    assert all((site / page).is_file() for page in card.page)


def test_the_front_page_has_each_papers_main_claims_and_widget(site):
    front = parsed(site / "book/index.html")
    assert len(front.select(".rb-paper")) == 3
    assert len(front.select(".rb-claim")) >= 7
    linked = {urlsplit(link["href"]).fragment for link in front.select(".rb-try a")}
    assert linked == {"try-patients", "try-impacts", "try-diagnoses"}


def test_there_are_thirty_exercises_and_students_get_no_solutions(site):
    with zipfile.ZipFile(site / "student.zip") as archive:
        names = [name for name in archive.namelist() if name.endswith(".ipynb")]
        notebooks = [nbformat.reads(archive.read(name).decode(), 4) for name in names]
    tags = [tag for book in notebooks for c in book.cells for tag in c.metadata.get("tags", ())]
    assert len(notebooks) == len(CHAPTERS)
    assert tags.count("exercise") >= 30
    assert "solution" not in tags


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_has_solved_exercises_and_no_raw_output(site, name):
    article = parsed(site / f"{name}.html").article
    assert len(article.select(".rb-exercise")) == len(article.select("details.rb-solution")) > 0
    assert not article.select("table.dataframe, .stderr, .traceback")
    assert all(svg["aria-label"] for svg in article.select(".rb-figure svg"))
    outputs = " ".join(output.get_text(" ") for output in article.select(".cell_output"))
    assert not re.findall(r"\w*Warning:|\bnan\b|np\.float64|<Axes|at 0x", outputs)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(site, name):
    path = site / f"{name}.html"
    links = {link["href"]: urlsplit(link["href"]) for link in parsed(path)("a", href=True)}
    for href, link in links.items():
        if not link.scheme:
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            assert target.is_file(), href
            assert not link.fragment or unquote(link.fragment) in ids(target), href


@pytest.mark.parametrize("name", PAGES)
def test_a_page_in_the_browser(site, tab, name):
    tab.set_viewport_size({"width": 375, "height": 700})
    tab.goto((site / f"{name}.html").as_uri())
    tab.evaluate("window.MathJax?.startup?.promise")
    assert tab.locator("article .math:not(:has(mjx-container)), mjx-merror").count() == 0
    assert tab.locator("mjx-mtext[style*='color: red']").count() == 0  # an unknown macro
    assert tab.locator(".rb-widget:not(:has(output))").count() == 0

    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert tab.locator("article details:not([open])").count() == 0
    prose = tab.evaluate(
        """() => { const copy = document.querySelector("article").cloneNode(true);
        copy.querySelectorAll("pre, code, script, style, .math, .sig").forEach((n) => n.remove());
        return copy.textContent; }"""
    )
    assert not re.findall(r"\$\S*[\\_^]\S*|\\[a-z]{3,}|\{\w+\}`|\*\*\w.*\*\*|&#\d+;|:::", prose)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375

    tab.add_style_tag(content="* { transition: none !important }")
    for scheme in ("light", "dark"):
        tab.evaluate(f"document.documentElement.dataset.theme = '{scheme}'")
        contrast, where = tab.evaluate(LOWEST_CONTRAST)
        assert contrast >= 4.5, (scheme, where)

    tab.set_viewport_size({"width": 720, "height": 1000})  # A4, less its margins
    tab.emulate_media(media="print")
    assert not tab.locator(".bd-sidebar-primary").is_visible()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 720


def test_search_finds_the_primer(site, tab):
    tab.goto((site / "index.html").as_uri())
    tab.wait_for_url("**/book/index.html")
    tab.goto((site / "search.html").as_uri() + "?q=calibration")
    tab.locator("#search-results a[href*='book/primer.html']").first.click()
    tab.wait_for_url("**/book/primer.html*")
    assert tab.inner_text("article h1").startswith("A primer")
