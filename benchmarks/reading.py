"""Reading a cohort, beside pandas, which checks and normalises nothing. About 30 CPU seconds."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import timed, write
from riskbook.study.example import example_table
from riskbook.tabular.reading import read_table


def main() -> None:
    stays = example_table(50_000)
    measurements = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 20)).round(6))
    cases = {
        "Stays with ten columns of codes": (stays, "dx*"),
        "The same, ten times over": (pd.concat([stays] * 10), "dx*"),
        "Measurements, nearly all distinct": (measurements.add_prefix("x"), ()),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (table, codes) in cases.items():
            table.to_csv(file := Path(folder, "cohort.csv"), index=False)
            as_text = dict.fromkeys(table.filter(like="dx"), str)
            ours = timed(partial(read_table, file, codes), repeats=2)
            plain = timed(partial(pd.read_csv, file, dtype=as_text), repeats=2)
            rows.append((name, *table.shape, ours.cpu, plain.cpu))
    columns = ["CSV file", "Rows", "Columns", "`read_table`, s", "`pandas.read_csv`, s"]
    write(
        "reading",
        "Reading a cohort",
        "CPU seconds, after the code lists are loaded. `read_table` also tidies and checks every "
        "distinct value and normalises the codes, which pandas does not.",
        pd.DataFrame(rows, columns=columns),
    )


if __name__ == "__main__":
    main()
