"""``riskbook report``: the book's pipeline, run on a user's cohort in a private folder."""

import shutil
from pathlib import Path

from riskbook.publish import editions
from riskbook.publish.execution import execute
from riskbook.publish.output import Output
from riskbook.publish.render import read_config, render, write_notebook
from riskbook.publish.source import ROOT, Chapter
from riskbook.study.options import Study
from riskbook.study.workspace import workspace


def report(study: Study, out: Path, *, jobs: int | None = None) -> Path:
    """Write the study's site to ``out/html`` and its models to ``out/models``.

    Nothing else leaves the workspace: no code, parameters, notebooks or cached results.
    Returns the front page.
    """
    output = Output(out)
    output.check()
    with workspace(study) as work:
        private = work.private.resolve()
        chapters = [
            Chapter(ROOT / "notebooks" / "report" / f"{stem}.py") for stem in work.notebooks
        ]
        executed = execute({c: c.accepts(work.parameters) for c in chapters}, private, jobs=jobs)

        print("Rendering the pages.", flush=True)
        pages, staged = private / "pages", private / "staged"
        names = ["index", *work.notebooks[1:]]
        for name, notebook in zip(names, executed.values(), strict=True):
            write_notebook(editions.outputs_only(notebook), pages / f"{name}.ipynb")
        shutil.copytree(ROOT / "book" / "static", pages / "book" / "static")
        config = read_config(ROOT) | {"title": "Cohort report"}
        config["sphinx"]["config"]["html_theme_options"]["logo"] = {"text": "Cohort report"}
        toc = {"format": "jb-book", "root": "index", "chapters": [{"file": n} for n in names[1:]]}
        render(pages, config, toc, staged / "html")

        shutil.copytree(work.tables, staged / "html" / "tables")
        shutil.copytree(work.models, staged / "models")
        (staged / "models").chmod(0o700)
        output.publish(staged)
        print(work.notice(output.folder))
    return output.front_page
