"""The book's source: where it lies, its chapters, and its table of contents."""

import ast
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

import jupytext
import yaml
from nbformat import NotebookNode

PACKAGE = Path(__file__).parents[1]
#: The folder of ``_toc.yml``: inside the package in a wheel, else the root of the checkout.
ROOT = PACKAGE / "_book" if (PACKAGE / "_book").is_dir() else PACKAGE.parents[1]


class BuildError(ValueError):
    """The build cannot go on. The message says why, and is all that the user needs to see."""


def unknown(kind: str, name: str, known: Iterable[str]) -> BuildError:
    """Return the error for a mistyped name, with the nearest one that exists."""
    nearest = get_close_matches(name, sorted(known), n=1, cutoff=0.5)
    return BuildError(
        f"There is no {kind} {name!r}." + "".join(f" Did you mean {n!r}?" for n in nearest)
    )


def has_tag(cell: NotebookNode, *tags: str) -> bool:
    """Tell whether the cell carries any of the tags."""
    return not set(tags).isdisjoint(cell.metadata.get("tags", ()))


@dataclass(frozen=True)
class Chapter:
    """A Jupytext notebook, ``notebooks/PART/STEM.py``."""

    path: Path

    @property
    def part(self) -> str:
        return self.path.parent.name

    @property
    def name(self) -> str:
        return f"{self.part}/{self.path.stem}"

    @property
    def page(self) -> str:
        """The page's address in the site, without ``.html``."""
        return f"notebooks/{self.name}"

    def read(self) -> NotebookNode:
        """Return a fresh copy of the notebook, without outputs."""
        notebook = jupytext.read(self.path, fmt="py:percent")
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook.metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
        for number, cell in enumerate(notebook.cells):
            cell.id = f"cell-{number}"
        return notebook

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The values in the cell tagged ``parameters``.

        Only literals are allowed: a value derived there would ignore every override.
        """
        cells = [cell for cell in self.read().cells if has_tag(cell, "parameters")]
        values = {}
        for statement in ast.parse("\n".join(cell.source for cell in cells), self.path).body:
            try:
                match statement:
                    case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                        ast.Name(name), _, ast.expr() as value
                    ):
                        values[name] = ast.literal_eval(value)
                    case _:
                        raise ValueError
            except ValueError:
                raise BuildError(
                    f"{self.page}.py: the parameters cell may hold only NAME = literal. "
                    f"Move `{ast.unparse(statement)}` to a later cell."
                ) from None
        return values

    def accepts(self, values: dict[str, Any]) -> dict[str, Any]:
        """Return those of `values` that this notebook declares."""
        return {name: value for name, value in values.items() if name in self.defaults}


class Contents:
    """``_toc.yml`` with its globs expanded, so that a build can keep some of its pages."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._toc = yaml.safe_load((root / "_toc.yml").read_text("utf-8"))
        listed = {e["file"] for part in self._toc["parts"] for e in part["chapters"] if "file" in e}
        for part in self._toc["parts"]:
            part["chapters"] = [
                page for entry in part["chapters"] for page in self._expand(entry, listed)
            ]
        #: Every page but the front page, in reading order.
        self.pages: list[str] = [page for part in self._toc["parts"] for page in part["chapters"]]

    def _expand(self, entry: dict[str, str], listed: set[str]) -> list[str]:
        if "file" in entry:
            return [entry["file"]]
        found = sorted(self.root.glob(f"{entry['glob']}.*"))
        pages = [
            path.relative_to(self.root).with_suffix("").as_posix()
            for path in found
            if path.suffix in (".md", ".py")
        ]
        return [page for page in pages if page not in listed]

    def select(self, only: Collection[str]) -> list[str]:
        """Return the pages that `only` names, as parts or as single pages; all if it is empty."""
        names: dict[str, list[str]] = {}
        for page in self.pages:
            short = page.removeprefix("notebooks/")
            for name in (short, short.partition("/")[0]):
                names.setdefault(name, []).append(page)
        chosen = set()
        for given in only:
            name = given.removeprefix("notebooks/").removesuffix(".py").removesuffix(".md")
            if name.rstrip("/") not in names:
                raise unknown("part or page", given, names)
            chosen.update(names[name.rstrip("/")])
        # The front page, glossary and bibliography serve every part.
        return [p for p in self.pages if not only or p in chosen or p.startswith("book/")]

    def chapters(self, pages: Iterable[str]) -> list[Chapter]:
        """Return the notebooks among `pages`."""
        return [Chapter(self.root / f"{p}.py") for p in pages if p.startswith("notebooks/")]

    def toc(self, pages: Collection[str]) -> dict[str, Any]:
        """Return a table of contents that lists only `pages`."""
        parts = [
            {**part, "chapters": [{"file": page} for page in part["chapters"] if page in pages]}
            for part in self._toc["parts"]
        ]
        return {**self._toc, "parts": [part for part in parts if part["chapters"]]}
