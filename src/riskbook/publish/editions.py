"""The three editions of an executed notebook: web page, download and student copy."""

import copy
import re
from collections.abc import Iterator
from itertools import count, groupby
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from riskbook.publish.source import Chapter, has_tag

_EXERCISE = re.compile(r"\A\s*\*\*Exercise\b[ \d]*[.:]?\s*(.*?)\.?\*\*\s*", re.DOTALL)
_DIRECTIVE = re.compile(
    r"(?ms)^(?P<fence>`{3,}|:{3,})\{(?P<kind>[\w-]+)\}(?P<title>[^\n]*)\n(?P<body>.*?)^(?P=fence)$"
)
_SETTINGS = {"parameters": "Settings", "injected-parameters": "Settings changed for this run"}


def web_page(notebook: NotebookNode, chapter: Chapter) -> NotebookNode:
    """Box and number the exercises, fold solutions and settings, and link the downloads."""
    cells, numbers = [], count(1)
    for is_solution, run in groupby(_cells(notebook), lambda cell: has_tag(cell, "solution")):
        group = list(run)
        if is_solution:
            opening = '<details class="rb-solution"><summary>Solution</summary>'
            group = [new_markdown_cell(opening), *group, new_markdown_cell("</details>")]
        cells += group
    for cell in cells:
        if has_tag(cell, "exercise"):
            title, text = _exercise(cell, next(numbers))
            cell.source = f":::::::{{admonition}} {title}\n:class: rb-exercise\n\n{text}\n:::::::"
        if has_tag(cell, "hide-output", "hide-cell"):
            cell.metadata.mystnb = {"code_prompt_show": "Show", "code_prompt_hide": "Hide"}
        for tag, prompt in _SETTINGS.items():
            if has_tag(cell, tag) and not has_tag(cell, "remove-input", "remove-cell"):
                cell.metadata.tags = ["hide-input"]
                cell.metadata.mystnb = {"code_prompt_show": prompt, "code_prompt_hide": prompt}
    _anchor_exhibits(cells)
    links = (
        f'<p class="rb-downloads"><a download href="../../downloads/{chapter.name}.ipynb">Notebook'
        f'</a> <a download href="../../student/{chapter.name}.ipynb">Without solutions</a></p>'
    )
    cells[0].source = re.sub(
        r"(?m)^# .*$", lambda h: f"{h[0]}\n\n{links}\n", cells[0].source, count=1
    )
    return _with_cells(notebook, cells)


def outputs_only(notebook: NotebookNode) -> NotebookNode:
    """Drop all code and parameters, which on a report's page could name the user's files."""
    cells = _cells(notebook)
    for cell in cells:
        if cell.cell_type == "code":
            cell.source = "#"  # MyST-NB drops an empty cell with its outputs
            cell.metadata.tags = [*cell.metadata.get("tags", ()), "remove-input"]
    return _with_cells(notebook, cells)


def download(notebook: NotebookNode, *, solutions: bool) -> NotebookNode:
    """Return a notebook to run in Jupyter, with this run's settings and without outputs."""
    cells, numbers = [], count(1)
    for cell in _cells(notebook):
        if has_tag(cell, "solution") and not solutions:
            continue
        cells.append(cell)
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        elif has_tag(cell, "exercise"):
            title, text = _exercise(cell, next(numbers))
            cell.source = plain_markdown(f"**{title}.** {text}")
            if not solutions:
                cells.append(new_code_cell("# Your answer"))
        else:
            cell.source = plain_markdown(cell.source)
    return _with_cells(notebook, cells)


def plain_markdown(myst: str) -> str:
    """Rewrite the MyST that Jupyter would show as noise: labels, roles and directives.

    Examples
    --------
    >>> plain_markdown("See {doc}`the primer </book/primer>` on {term}`odds`.")
    'See the primer on odds.'
    """

    def directive(found: re.Match[str]) -> str:
        kind, title = found["kind"], found["title"].strip()
        body = re.sub(r"\A(:[\w-]+:.*\n)*", "", found["body"]).strip()
        if kind == "dropdown":
            return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
        return f"$$\n{body}\n$$" if kind == "math" else f"**{title or kind.title()}**\n\n{body}"

    text, changed = myst, 1
    while changed:
        text, changed = _DIRECTIVE.subn(directive, text)
    text = re.sub(r"(?m)^\([\w-]+\)=\n", "", text)
    text = re.sub(r"\{cite:?\w*\}`([^`]*)`", r"[\1]", text)
    return re.sub(r"\{(?:doc|ref|term|eq|class|func)\}`([^`<]*?)\s*(?:<[^`]*>)?`", r"\1", text)


def records(notebook: NotebookNode, kind: str) -> Iterator[Any]:
    """Yield what the notebook recorded under `kind` through :func:`riskbook.display.page.show`."""
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            if kind in (found := output.get("metadata", {}).get("riskbook", {})):
                yield found[kind]


def exhibit_anchor(label: str) -> str:
    """Return the id of an exhibit, such as "Table 3", on its page."""
    return "exhibit-" + label.lower().replace(" ", "-")


def _anchor_exhibits(cells: list[NotebookNode]) -> None:
    """Give an id to the first table or figure under each of the paper's numbers."""
    first: dict[str, NotebookNode] = {}
    for output in (output for cell in cells for output in cell.get("outputs", ())):
        if label := output.get("metadata", {}).get("riskbook", {}).get("exhibit"):
            first.setdefault(label, output.data)
    for label, data in first.items():
        named = f'<figure id="{exhibit_anchor(label)}"'
        data["text/html"] = data["text/html"].replace("<figure", named, 1)


def _exercise(cell: NotebookNode, number: int) -> tuple[str, str]:
    """Split an exercise into its numbered title and its text."""
    heading = _EXERCISE.match(cell.source)
    topic = f": {' '.join(heading[1].split())}" if heading and heading[1] else ""
    return f"Exercise {number}{topic}", cell.source[heading.end() if heading else 0 :]


def _cells(notebook: NotebookNode) -> list[NotebookNode]:
    cells = copy.deepcopy(notebook.cells)
    for cell in cells:
        cell.metadata.pop("papermill", None)
    return cells


def _with_cells(notebook: NotebookNode, cells: list[NotebookNode]) -> NotebookNode:
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    language = {"name": "python", "pygments_lexer": "ipython3"}
    metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": language}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)
