"""A synthetic cohort as an analyst would receive it: ``python -m riskbook.study.example FILE``."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from riskbook.cohorts.readmission import GENERAL, readmission_cohort
from riskbook.study.options import Study


def example_table(n: int = 12_000, seed: int = 0) -> pd.DataFrame:
    """Return the readmission stand-in with record numbers, and its codes in ten columns.

    Examples
    --------
    >>> list(example_table(100))[:5]
    ['stay_id', 'patient_id', 'age_months', 'sex', 'length_of_stay']
    """
    cohort = readmission_cohort(n, seed=seed)
    X, flags = cohort.X, cohort.X.drop(columns=list(GENERAL))
    first = np.argsort(flags.to_numpy() == 0, axis=1, kind="stable")[:, :10]
    codes = np.where(
        np.take_along_axis(flags.to_numpy(), first, 1), np.array(flags.columns)[first], ""
    )
    table = {
        "stay_id": [f"S{number:07}" for number in range(n)],
        "patient_id": [f"P{number:07}" for number in np.asarray(cohort.groups)],
        "age_months": X["age_months"],
        "sex": np.where(X["female"], "Female", "Male"),
        "length_of_stay": X["los"],
        "chronic_conditions": X["n_chronic"],
        "procedures": X["n_procedures"],
        **{f"dx{i + 1:02}": column for i, column in enumerate(codes.T)},
        "readmitted": np.where(cohort.y, "Yes", "No"),
    }
    return pd.DataFrame(table)


def example_study(folder: Path) -> Study:
    """Write the stand-in into a folder, and return its study."""
    example_table().to_csv(file := folder / "stays.csv", index=False)
    return Study(
        file=file,
        outcome="readmitted",
        patient="patient_id",
        codes=("dx*",),
        exposure="chronic_conditions",
    )


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("Name one new file, as in: python -m riskbook.study.example stays.csv")
    example_table().to_csv(sys.argv[1], index=False)
