"""``riskbook build``: execute the chapters, render them, and publish the site."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from nbformat import NotebookNode

from riskbook import __version__
from riskbook.publish import editions, recorded, scorecard
from riskbook.publish.execution import execute
from riskbook.publish.output import Output
from riskbook.publish.parameters import Overrides, resolve
from riskbook.publish.progress import duration
from riskbook.publish.render import read_config, render, write_notebook
from riskbook.publish.source import ROOT, BuildError, Chapter, Contents

_PROSE = ("book", "docs", "benchmarks/results")


def build(
    out: Path,
    *,
    profile: str = "laptop",
    only: Sequence[str] = (),
    settings: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    record: bool = False,
    root: Path = ROOT,
) -> Path:
    """Build the book in `out`, and return its front page.

    The site that is there stays until the new one is complete. The arguments are the options of
    ``riskbook build``; `root` is the folder of ``_toc.yml``. With `record`, the build is the
    recorded run: it takes that run's repetitions, and its tables are kept in `root`.
    """
    contents = Contents(root)
    pages = contents.select(only)
    chapters = _plan(contents, pages, profile, settings, record)
    if profile == "paper":
        print(_cost(chapters), flush=True)
    run = recorded.provenance(root, only, settings, scheduler) if record else None
    output = Output(out)
    output.check("scorecard.csv")
    output.state.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(output.state / "lock").acquire(blocking=False)
    except Timeout:
        raise BuildError(
            f"Another build is writing to {output.folder}. Wait, or choose another --out."
        ) from None
    with lock, tempfile.TemporaryDirectory(prefix="riskbook-") as scratch:
        executed = execute(chapters, output.state, jobs=jobs, scheduler=scheduler)
        if run:
            print(f"Recorded in {recorded.save(executed, run, root)}")
        print("Rendering the pages.", flush=True)
        source, staged = Path(scratch).resolve() / "pages", Path(scratch) / "staged"
        for folder in _PROSE:
            if (root / folder).is_dir():
                shutil.copytree(root / folder, source / folder)
        for chapter, notebook in executed.items():
            shown = notebook if record else recorded.beside(notebook, chapter, root)
            write_notebook(editions.web_page(shown, chapter), source / f"{chapter.page}.ipynb")
        card = scorecard.gather(executed)
        scorecard.write_fragments(card, executed, source / "book" / "generated")
        config = _config(contents, pages, profile, settings)
        render(source, config, contents.toc(pages), staged / "html")
        _write_downloads(executed, staged / "html")
        for place in (staged, staged / "html"):
            scorecard.write_csv(card, place / "scorecard.csv")
        output.publish(staged)
    return output.front_page


def forecast(
    *,
    profile: str = "laptop",
    only: Sequence[str] = (),
    settings: Sequence[str] = (),
    record: bool = False,
    root: Path = ROOT,
) -> str:
    """Say what :func:`build` would cost with these options, and run nothing."""
    contents = Contents(root)
    return _cost(_plan(contents, contents.select(only), profile, settings, record))


def _plan(
    contents: Contents, pages: list[str], profile: str, settings: Sequence[str], record: bool
) -> Overrides:
    chapters = contents.chapters(pages)
    return resolve(chapters, profile, [*recorded.repetitions(chapters) * record, *settings])


def _cost(chapters: Overrides) -> str:
    from riskbook.papers.cost import estimate

    costs = estimate({c.name: c.defaults | values for c, values in chapters.items()})
    costs["In all"] = sum(costs.values())
    return "\n".join(
        [
            "Estimated CPU time of the papers' experiments, extrapolated from single fits:",
            *(f"  {label:<36}{duration(seconds):>14}" for label, seconds in costs.items()),
            "Divide by the number of workers. Whatever an earlier run finished is not run again.",
        ]
    )


def _config(
    contents: Contents, pages: list[str], profile: str, settings: Sequence[str]
) -> dict[str, Any]:
    """Adapt ``_config.yml``, so that every page says how it was built."""
    config = read_config(contents.root)
    sphinx = config["sphinx"]["config"]
    bibliographies = sorted(contents.root.glob("book/bib/*.bib"))
    sphinx["bibtex_bibfiles"] = [f"book/bib/{path.name}" for path in bibliographies]
    changed = ", with changed settings" if settings else ""
    theme = sphinx["html_theme_options"]
    theme["extra_footer"] = f"riskbook {__version__}, {profile} profile{changed}."
    remarks = []
    if profile == "smoke":
        remarks.append("A smoke build: its cohorts are too small for its numbers to mean much.")
    if absent := [page for page in contents.pages if page not in pages]:
        remarks.append("Only part of the book was built.")
        files = [file for page in absent for file in contents.root.glob(f"{page}.*")]
        labels = re.findall(r"\(([\w-]+)\)=", "".join(f.read_text("utf-8") for f in files))
        sphinx["riskbook_absent"] = absent + labels
    theme["announcement"] = " ".join(remarks)
    return config


def _write_downloads(executed: dict[Chapter, NotebookNode], html: Path) -> None:
    (html / "student").mkdir()
    for chapter, notebook in executed.items():
        for folder, solutions in {"downloads": True, "student": False}.items():
            copy = editions.download(notebook, solutions=solutions)
            write_notebook(copy, html / folder / f"{chapter.name}.ipynb")
    shutil.make_archive(str(html / "student"), "zip", html, "student")
