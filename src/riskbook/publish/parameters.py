"""The values that each chapter runs with: its own, then its profile's, then ``--set``."""

import ast
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from riskbook.publish.source import BuildError, Chapter, unknown

Overrides = dict[Chapter, dict[str, Any]]


def resolve(chapters: Sequence[Chapter], profile: str, settings: Sequence[str]) -> Overrides:
    """Return, for each chapter, the parameters that differ from its ``parameters`` cell.

    Parameters
    ----------
    chapters
        The notebooks to run.
    profile
        A table of each part's ``profiles.toml``; ``laptop`` is the notebooks' own values.
    settings
        Each ``NAME=VALUE`` or ``PART.NAME=VALUE``. Later ones win.
    """
    tables = {folder: read_profile(folder, profile) for folder in {c.path.parent for c in chapters}}
    values = {chapter: chapter.accepts(tables[chapter.path.parent]) for chapter in chapters}
    for setting in settings:
        name, equals, text = map(str.strip, setting.partition("="))
        if not equals:
            raise BuildError(f"--set {setting} has no value. Write --set {setting}=VALUE.")
        part, _, bare = name.rpartition(".")
        takers = [c for c in chapters if bare in c.defaults and part in ("", c.part)]
        if not takers:
            known = {f"{c.part}.{n}" if part else n for c in chapters for n in c.defaults}
            raise unknown("parameter", name, known)
        for chapter in takers:
            values[chapter][bare] = _parse(text, bare, chapter)
    return {
        chapter: {name: value for name, value in given.items() if value != chapter.defaults[name]}
        for chapter, given in values.items()
    }


def read_profile(folder: Path, profile: str) -> dict[str, Any]:
    """Return a part's overrides, each of which some notebook of the part must declare."""
    file = folder / "profiles.toml"
    table = tomllib.loads(file.read_text("utf-8")).get(profile, {}) if file.exists() else {}
    declared = {name for path in folder.glob("*.py") for name in Chapter(path).defaults}
    for name in sorted(table.keys() - declared):
        problem = unknown("parameter", name, declared)
        raise BuildError(f"notebooks/{folder.name}/profiles.toml, [{profile}]: {problem}")
    return table


def _parse(text: str, name: str, chapter: Chapter) -> Any:
    """Read `text` as a value of the same kind as the parameter's default."""
    default = chapter.defaults[name]
    try:
        value = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError):
        value = text
    if isinstance(default, str):
        return value if isinstance(value, str) else text
    if isinstance(default, list | tuple) and not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple) else [value]
    if default is None or value is None or type(value) is type(default):
        return value
    if type(default) is float and type(value) is int:
        return float(value)
    raise BuildError(
        f"--set {name}={text}: {chapter.name} expects a value like its default, {default!r}."
    )
