"""``riskbook report``: the book's pipeline, run on a user's cohort in a private folder."""

import shutil
from pathlib import Path

from riskbook.publish import editions
from riskbook.publish.execution import execute
from riskbook.publish.output import Output
from riskbook.publish.render import read_config, render, write_notebook
from riskbook.publish.source import ROOT, Chapter
from riskbook.study.methods import METHODS
from riskbook.study.options import Study
from riskbook.study.workspace import workspace


def report(study: Study, out: Path, *, jobs: int | None = None) -> Path:
    """Write the study's site to ``out/html`` and its models to ``out/models``.

    Nothing else leaves the workspace: no code, parameters, notebooks or cached results.
    Returns the front page.
    """
    output = Output(out, "report")
    output.check(*(f"models/{method.file}" for method in METHODS.values()))
    if study.file.resolve().is_relative_to(output.front_page.parent):
        raise ValueError(f"{study.file} would be inside the site. Choose another --out.")
    with workspace(study) as work:
        paths = sorted((ROOT / "notebooks" / "report").glob("*.py"))
        paths = [path for path in paths if study.exposure or "exposure" not in path.stem]
        jobs = jobs or (1 if work.large else None)
        parameters = {"workspace": str(work.private)}
        chapters = {Chapter(path): parameters for path in paths}
        executed = execute(chapters, work.private, jobs=jobs, alike=False)

        print("Rendering the pages.", flush=True)
        pages, staged = work.private / "pages", work.private / "staged"
        names = ["index", *(path.stem.partition("_")[2] for path in paths[1:])]
        for name, notebook in zip(names, executed.values(), strict=True):
            write_notebook(editions.outputs_only(notebook), pages / f"{name}.ipynb")
        shutil.copytree(ROOT / "book" / "static", pages / "book" / "static")
        config = read_config(ROOT)
        config["title"] = "Cohort report"
        config["sphinx"]["config"]["html_theme_options"]["logo"] = {"text": "Cohort report"}
        config["sphinx"]["config"]["smartquotes"] = False  # Labels keep their quotes and hyphens.
        toc = {"format": "jb-book", "root": "index", "chapters": [{"file": n} for n in names[1:]]}
        render(pages, config, toc, staged / "html")

        shutil.copytree(work.tables, staged / "html" / "tables")
        shutil.copytree(work.models, staged / "models")
        (staged / "models").chmod(0o700)
        output.publish(staged)
        if any(work.models.iterdir()):
            print(
                f"The models in {output.folder / 'models'} derive from patient data and are not "
                "part of the site. Share only the html folder."
            )
    return output.front_page
