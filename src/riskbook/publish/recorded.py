"""The recorded run: one long run's tables and verdicts, kept and shown beside the live ones."""

import copy
import hashlib
import html
import json
import platform
import re
import shlex
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_output

from riskbook.publish.parameters import read_profile
from riskbook.publish.source import Chapter, has_tag
from riskbook.resampling.fingerprint import source_digest, versions

FILE = "book/recorded.json"


def repetitions(chapters: Sequence[Chapter]) -> list[str]:
    """Return what the chapters take from ``[recorded]`` in ``profiles.toml``, as for ``--set``."""
    return [
        f"{chapter.part}.{name}={value!r}"
        for chapter in chapters
        for name, value in chapter.accepts(read_profile(chapter.path.parent, "recorded")).items()
    ]


def provenance(
    root: Path, only: Sequence[str], settings: Sequence[str], scheduler: str | None
) -> dict[str, Any]:
    """Describe the run that is about to start. Nothing here names a machine or a person."""
    from cpuinfo import get_cpu_info

    cpu = get_cpu_info()
    hardware = f"{cpu.get('brand_raw', platform.machine())}, {cpu['count']} cores"
    options = [f"--only={part}" for part in only]
    options += [f"--set={setting}" for setting in settings]
    return {
        "command": shlex.join(["riskbook", "record", *options]),
        "commit": _commit(root),
        "date": datetime.now(UTC).date().isoformat(),
        "hardware": f"a Dask cluster, driven from {hardware}" if scheduler else hardware,
        "source": source_digest(),
        "versions": versions(),
    }


def _commit(root: Path) -> str:
    if not (root / ".git").exists() or not shutil.which("git"):
        return "unknown"

    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
        return done.stdout.strip()

    edited = git("status", "--porcelain", "--", "src", "notebooks")
    return git("rev-parse", "--short=12", "HEAD") + (" with uncommitted edits" if edited else "")


def save(executed: dict[Chapter, NotebookNode], run: dict[str, Any], root: Path) -> Path:
    """Keep the chapters' numbered tables and verdicts. Other chapters' records stay."""
    records = _load(root)
    for chapter, notebook in executed.items():
        exhibits = defaultdict(list)
        for exhibit, _, output in _exhibits(notebook):
            # An anchor belongs to the live verdict, to which the scorecard links.
            exhibits[exhibit].append(re.sub(r' id="[^"]*"', "", _markup(output), count=1))
        records[chapter.name] = {**run, "code": _code_digest(notebook), "exhibits": exhibits}
    file, partial = root / FILE, root / f"{FILE}.partial"
    partial.write_text(json.dumps(records, indent=1, ensure_ascii=False) + "\n", "utf-8")
    return partial.replace(file)


def beside(notebook: NotebookNode, chapter: Chapter, root: Path) -> NotebookNode:
    """Return the notebook with each recorded exhibit folded under the end of the live one."""
    record = _load(root).get(chapter.name)
    if record is None:
        return notebook
    notebook = copy.deepcopy(notebook)
    changed = (record["source"], record["code"]) != (source_digest(), _code_digest(notebook))
    about = html.escape(
        f"Recorded on {record['date']} with “{record['command']}” at commit {record['commit']}, "
        f"on {record['hardware']}. Source digest {record['source'][:12]}."
    )
    warning = " (the code has changed since, so a rerun may differ)" if changed else ""
    last = {exhibit: (cell, output) for exhibit, cell, output in _exhibits(notebook)}
    for exhibit, (cell, output) in last.items():
        if parts := record["exhibits"].get(exhibit):
            markup = (
                f'<details class="rb-recorded"><summary>{exhibit} in the recorded long run{warning}'
                f'</summary>{"".join(parts)}<p class="rb-note"><small>{about}</small></p></details>'
            )
            position = next(i for i, each in enumerate(cell.outputs) if each is output)
            cell.outputs.insert(position + 1, new_output("display_data", {"text/html": markup}))
    return notebook


def _load(root: Path) -> dict[str, Any]:
    return dict(json.loads((root / FILE).read_bytes())) if (root / FILE).exists() else {}


def _markup(output: NotebookNode) -> str:
    return str(output.get("data", {}).get("text/html", ""))


def _exhibits(notebook: NotebookNode) -> Iterator[tuple[str, NotebookNode, NotebookNode]]:
    """Yield the exhibit, cell and output of each numbered table and each verdict."""
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            noted = output.get("metadata", {}).get("riskbook", {})
            if "claim" in noted:
                yield noted["claim"]["exhibit"], cell, output
            elif "exhibit" in noted and "<table" in _markup(output):
                yield noted["exhibit"], cell, output


def _code_digest(notebook: NotebookNode) -> str:
    cells = [cell for cell in notebook.cells if not has_tag(cell, "injected-parameters")]
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    return hashlib.sha256(json.dumps(code).encode()).hexdigest()
