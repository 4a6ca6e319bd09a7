"""The whole book from nothing and again unchanged, under the smoke and laptop profiles.

    python -m benchmarks.book [FOLDER]

Takes about 20 minutes, and needs both cores to itself. The sites are left in ``FOLDER``, if given.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd

from benchmarks import harness


def seconds_by_part(out: Path) -> str:
    """Add up the times that the build stored for each part's notebooks."""
    parts = Counter()
    for record in sorted(out.glob(".riskbook/executed/*/*.json")):
        parts[record.parent.name] += json.loads(record.read_bytes())["seconds"]
    return ", ".join(f"{part} {seconds:.0f}" for part, seconds in parts.items())


def main(folder: Path) -> None:
    """Build each profile twice, and write the page."""
    rows = []
    for profile in ("smoke", "laptop"):
        for state in ("from nothing", "unchanged"):
            cost = harness.watch("build", "--profile", profile, "--out", folder / profile)
            parts = seconds_by_part(folder / profile) if state == "from nothing" else ""
            rows.append({"Profile": profile, "Build": state} | cost | {"By part, s": parts})
            print(rows[-1], flush=True)
    harness.write(
        "book",
        "Building the book",
        "`riskbook build` with its default of one worker a core. Memory is the sum over its "
        "processes, which counts shared libraries once for each.",
        pd.DataFrame(rows),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
