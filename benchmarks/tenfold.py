"""``riskbook report`` on ten times the diabetes rows.

    python -m benchmarks.tenfold DIABETES MODEL

``MODEL`` is ``models/network.riskbook`` from a report on that file. Takes about 20 CPU minutes, and
needs 20 GB.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import write
from benchmarks.report import measure
from riskbook.study.predict import predict_file


def tenfold(stays: pd.DataFrame, risk: np.ndarray) -> pd.DataFrame:
    """Copy each patient ten times, drawing new outcomes so that no model can memorise a copy."""
    rng = np.random.default_rng(0)
    return pd.concat(
        stays.assign(
            encounter_id=stays["encounter_id"] + str(copy),
            patient_nbr=stays["patient_nbr"] + str(copy),
            readmitted=np.where(rng.random(len(stays)) < risk, "<30", "NO"),
        )
        for copy in range(10)
    )


def main(diabetes: Path, model: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        risks, file = Path(scratch, "risks.csv"), Path(scratch, "stays.csv")
        predict_file(model, diabetes, risks)
        stays = pd.read_csv(diabetes, dtype=str, keep_default_na=False)
        tenfold(stays, pd.read_csv(risks)["risk"].to_numpy()).to_csv(file, index=False)
        cost = measure(file, "diabetes", Path(scratch, "report"), jobs=None)
    write(
        "tenfold",
        "A report on ten times the rows",
        "Each diabetes patient is copied ten times, with new outcomes drawn from the fitted "
        "network. It runs in one process; compare its CPU time and memory with those above.",
        pd.DataFrame([cost]).drop(columns="Clock, s"),
        command="python -m benchmarks.tenfold DIABETES MODEL",
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
