"""Turn a folder of pages into a website with Jupyter Book, treating warnings as errors."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbformat import NotebookNode

from riskbook.publish.source import BuildError

_JUPYTER_BOOK = [sys.executable, "-P", "-c", "from jupyter_book.cli.main import main; main()"]


def read_config(root: Path) -> dict[str, Any]:
    """Return the book's ``_config.yml``, for the caller to adapt."""
    return yaml.safe_load((root / "_config.yml").read_text("utf-8"))


def write_notebook(notebook: NotebookNode, path: Path) -> None:
    """Write `notebook`, making its folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def render(pages: Path, config: dict[str, Any], toc: dict[str, Any], html: Path) -> None:
    """Render the folder `pages` from scratch, and put the website at `html`."""
    for name, content in {"_config.yml": config, "_toc.yml": toc}.items():
        (pages / name).write_text(yaml.safe_dump(content), "utf-8")
    options = ["--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    result = subprocess.run(
        [*_JUPYTER_BOOK, "build", str(pages), *options],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "PYTHONUTF8": "1", "NO_COLOR": "1", "TF_CPP_MIN_LOG_LEVEL": "3"},
    )
    if result.returncode:
        # Jupyter Book follows Sphinx's messages with a traceback of its own, which says nothing.
        messages = re.split(r'Traceback [^\n]*\n  File "<string>"', result.stderr)[0]
        messages = messages.replace(f"{pages}{os.sep}", "").strip()
        # A place in a generated notebook means nothing to the author of its source.
        messages = re.sub(r"\.ipynb:\d+", ".py", messages)
        raise BuildError(f"The pages did not render:\n\n{messages or result.stderr}")
    html.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(pages / "_build" / "html", html)
