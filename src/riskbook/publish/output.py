"""The output folder, where riskbook replaces only its own files, and only if unchanged."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

from riskbook.publish.source import BuildError

#: The one hidden folder that riskbook keeps in an output folder.
STATE = ".riskbook"


class Output:
    """A folder for one `kind` of site, a book or a report. It may hold the user's files too."""

    def __init__(self, folder: Path, kind: str = "book") -> None:
        self.kind = kind
        self.folder = folder.expanduser().resolve()
        self.state = self.folder / STATE
        self.front_page = self.folder / "html" / "index.html"
        self._ledger = self.state / "written.json"

    def check(self, *names: str) -> None:
        """Refuse, before any work, a folder where the front page or `names` are not ours."""
        if self.folder.exists() and not self.folder.is_dir():
            raise BuildError(f"--out {self.folder} is a file. Name a folder.")
        written = self._written()
        self._refuse_foreign({"html/index.html", *names, *written}, written)

    def publish(self, staged: Path) -> None:
        """Move the files under `staged` in, and remove those of the last run that are now stale."""
        new = {
            path.relative_to(staged).as_posix(): _digest(path)
            for path in staged.rglob("*")
            if path.is_file()
        }
        old = self._written()
        self._refuse_foreign(set(new), old)
        # Either version of a file counts as ours until all are in place, in case we are killed.
        self._record({name: [*old.get(name, []), new.get(name, "")] for name in old | new})
        for folder in sorted(path for path in staged.rglob("*") if path.is_dir()):
            target = self.folder / folder.relative_to(staged)
            target.mkdir(mode=folder.stat().st_mode & 0o777, exist_ok=True)
        for name in new:
            shutil.move(staged / name, self.folder / name)
        for name in old.keys() - new.keys():
            stale = self.folder / name
            if stale.is_file() and _digest(stale) in old[name]:
                stale.unlink()
                with suppress(OSError):  # not empty
                    stale.parent.rmdir()
        self._record({name: [digest] for name, digest in new.items()})

    def _refuse_foreign(self, names: set[str], written: dict[str, list[str]]) -> None:
        for name in sorted(names):
            path = self.folder / name
            if path.is_symlink() or (
                path.exists() and (path.is_dir() or _digest(path) not in written.get(name, []))
            ):
                how = (
                    "has changed since riskbook wrote it"
                    if name in written
                    else "is not riskbook's"
                )
                raise BuildError(
                    f"{path} {how}, and would be overwritten. Move it, or choose another --out."
                )

    def _written(self) -> dict[str, list[str]]:
        if not self._ledger.exists():
            return {}
        ledger = json.loads(self._ledger.read_bytes())
        if ledger["kind"] != self.kind:
            raise BuildError(
                f"{self.folder} holds a {ledger['kind']}, which this {self.kind} would replace. "
                f"Choose another folder, as in --out _{self.kind}."
            )
        return dict(ledger["files"])

    def _record(self, digests: dict[str, list[str]]) -> None:
        self.state.mkdir(parents=True, exist_ok=True)
        draft = self._ledger.with_suffix(".draft")
        draft.write_text(json.dumps({"kind": self.kind, "files": digests}), "utf-8")
        draft.replace(self._ledger)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
