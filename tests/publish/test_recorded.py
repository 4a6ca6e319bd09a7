"""The recorded run, on a book of one tiny chapter."""

import csv
import json
import shutil

import pytest

from riskbook.publish import recorded
from riskbook.publish.build import build, forecast
from riskbook.publish.source import ROOT, Chapter

CHAPTER = """\
# %% [markdown]
# # First

# %% tags=["parameters"]
runs = 1
trees = 1

# %%
import pandas as pd
from riskbook.display import page
from riskbook.papers.claims import Claim, Verdict

page.table(pd.DataFrame({"effort": [f"{runs} runs of {trees} trees"]}), "Table 1. Effort")
page.table(pd.DataFrame({"aside": [f"aside {runs}"]}), "Not one of the paper's tables")
page.verdict(Claim("inner", "Table 1", "It wins", "0.8", f"judged on {runs}", Verdict.AGREES))
"""
FILES = {
    "notebooks/inner/01_first.py": CHAPTER,
    "notebooks/inner/profiles.toml": "[paper]\nruns = 500\ntrees = 9\n[recorded]\nruns = 3\n",
    "book/index.md": "# Front\n",
    "_toc.yml": "format: jb-book\nroot: book/index\n"
    "parts: [{caption: All, chapters: [glob: notebooks/inner/*]}]\n",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("book")
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    shutil.copy(ROOT / "_config.yml", root)
    shutil.copytree(ROOT / "book/static", root / "book/static")
    build(root / "long", profile="paper", record=True, root=root)
    return root


def test_the_record_says_how_it_was_made(root):
    record = json.loads((root / recorded.FILE).read_text("utf-8"))["inner/01_first"]
    assert record["command"] == "riskbook record"
    assert all(record[key] for key in ("commit", "date", "hardware", "source", "versions"))
    assert list(record["exhibits"]) == ["Table 1"]
    assert str(root) not in json.dumps(record)


def test_a_later_build_shows_it_beside_the_live_run(root):
    html = build(root / "short", root=root).parent
    page = (html / "notebooks/inner/01_first.html").read_text("utf-8")
    live, _, kept = page.partition('<details class="rb-recorded">')
    assert "1 runs of 1 trees" in live and "judged on 1" in live
    assert "3 runs of 9 trees" in kept and "judged on 3" in kept
    assert "aside 3" not in page
    assert "has changed since" not in page
    with (html / "scorecard.csv").open(encoding="utf-8-sig") as file:
        assert [row["ours"] for row in csv.DictReader(file)] == ["judged on 1"]


@pytest.mark.parametrize(
    ("edit", "source", "changed"),
    [("prose", None, False), ("code", None, True), ("prose", "another library", True)],
)
def test_changed_code_is_pointed_out(root, monkeypatch, edit, source, changed):
    chapter = Chapter(root / "notebooks/inner/01_first.py")
    notebook = chapter.read()
    notebook.cells[0 if edit == "prose" else -1].source += "\n# more"
    notebook.cells[-1].outputs = [{"metadata": {"riskbook": {"claim": {"exhibit": "Table 1"}}}}]
    if source:
        monkeypatch.setattr(recorded, "source_digest", lambda: source)
    shown = recorded.beside(notebook, chapter, root).cells[-1].outputs[-1]
    assert ("has changed since" in shown["data"]["text/html"]) == changed


def test_the_real_profiles_can_be_costed_without_running():
    whole = forecast(profile="paper")
    assert all(paper in whole for paper in ("INNER", "Comorbidities", "COVID-19"))
    assert "days" in whole
    assert "days" not in forecast(profile="paper", record=True)
