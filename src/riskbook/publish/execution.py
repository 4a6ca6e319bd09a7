"""Execute chapters in order, reusing those whose code, parameters and library are unchanged."""

import hashlib
import json
import sys
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from riskbook.publish.kernel import shared_kernel
from riskbook.publish.parameters import Overrides
from riskbook.publish.progress import Progress
from riskbook.publish.source import PACKAGE, Chapter, has_tag


def execute(
    chapters: Overrides,
    work: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    alike: bool = True,
) -> dict[Chapter, NotebookNode]:
    """Run each chapter with its parameters, and return the executed notebooks.

    Parameters
    ----------
    chapters
        The notebooks, in order, each with its overrides.
    work
        Where executed notebooks and the results of experiments are kept for the next run.
    jobs, scheduler
        For the runner of experiments. Neither changes a result.
    alike
        Whether the time that some notebooks took says anything of the others.
    """
    work.mkdir(parents=True, exist_ok=True)
    library = _library_digest()
    stored = {
        chapter: _Stored(chapter, values, library, work) for chapter, values in chapters.items()
    }
    done = {chapter: found for chapter in chapters if (found := stored[chapter].load())}
    waiting = [chapter for chapter in chapters if chapter not in done]
    expected = {c.name: stored[c].seconds for c in waiting if stored[c].seconds}
    progress = Progress(
        [chapter.name for chapter in waiting], expected, work / "progress.jsonl", alike
    )
    if done:
        progress.say(f"Unchanged, so not run again: {len(done)} of {len(chapters)} notebooks.")
    environment = {
        "RISKBOOK_CACHE": work / "cache",
        "RISKBOOK_PROGRESS": work / "progress.jsonl",
        "RISKBOOK_JOBS": jobs,
        "RISKBOOK_SCHEDULER": scheduler,
    }
    with shared_kernel(work, {k: str(v) for k, v in environment.items() if v}) as kernel:
        for chapter in waiting:
            with progress.step(chapter.name):
                done[chapter] = kernel.execute(chapter, chapters[chapter])
            for line in _take_warnings(done[chapter]):
                progress.say(f"    {line}")
            stored[chapter].save(done[chapter], progress.seconds[chapter.name])
    return {chapter: done[chapter] for chapter in chapters}


class _Stored:
    """The last run of a chapter with given parameters: its code cells, and how long it took."""

    def __init__(self, chapter: Chapter, values: dict[str, Any], library: str, work: Path) -> None:
        self._notebook = chapter.read()
        code = [cell.source for cell in self._notebook.cells if cell.cell_type == "code"]
        self._key = _digest([library, code])
        self._file = work / "executed" / f"{chapter.name}-{_digest(values)[:16]}.json"
        try:
            self._record = json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):
            self._record = {}
        self.seconds: float = self._record.get("seconds", 0)

    def load(self) -> NotebookNode | None:
        """Return today's prose and tags around the stored outputs, if the code is the same."""
        if self._record.get("key") != self._key:
            return None
        ran = [nbformat.from_dict(cell) for cell in self._record["cells"]]
        injected = [cell for cell in ran if has_tag(cell, "injected-parameters")]
        own = (cell for cell in ran if not has_tag(cell, "injected-parameters"))
        cells = []
        for cell in self._notebook.cells:
            cells.append(cell)
            if cell.cell_type == "code":
                cell.outputs = next(own).outputs
            if has_tag(cell, "parameters"):
                cells += injected
        return nbformat.from_dict({**self._notebook, "cells": cells})

    def save(self, executed: NotebookNode, seconds: float) -> None:
        cells = [cell for cell in executed.cells if cell.cell_type == "code"]
        # Keyed by the code that ran, in case the file was edited after it was first read.
        code = [cell.source for cell in cells if not has_tag(cell, "injected-parameters")]
        if code == [cell.source for cell in self._notebook.cells if cell.cell_type == "code"]:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            record = {"key": self._key, "seconds": seconds, "cells": cells}
            self._file.write_text(json.dumps(record), "utf-8")


def _take_warnings(notebook: NotebookNode) -> list[str]:
    """Remove what the notebook wrote to standard error, and return its distinct lines."""
    lines = []
    for cell in notebook.cells:
        for output in [o for o in cell.get("outputs", ()) if o.get("name") == "stderr"]:
            cell.outputs.remove(output)
            lines += output.text.splitlines()
    return list(dict.fromkeys(filter(str.strip, lines)))


def _library_digest() -> str:
    """Digest all that a notebook can import: riskbook's code and data, and every version."""
    skipped = {"__pycache__", "_book", "publish", "cli.py"}
    files = {
        name.as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in PACKAGE.rglob("*")
        if path.is_file() and skipped.isdisjoint((name := path.relative_to(PACKAGE)).parts)
    }
    versions = sorted({f"{package.name} {package.version}" for package in distributions()})
    return _digest([sys.version, versions, files])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()
