import numpy as np
import pandas as pd
import pytest

from riskbook.study.cohort import prepare
from riskbook.study.options import Study


@pytest.fixture(scope="session")
def make_stays():
    def make(n=1500, patients=600, seed=0):
        """Stays whose log odds rise by 0.3 with each unit of dose and by 1.5 with heart failure."""
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(
            {
                "mrn": [f"ZQ{number:05}" for number in rng.permutation(n) % patients],
                "age": rng.integers(30, 90, n),
                "sex": rng.choice(["Female", "Male"], n),
                "ward": rng.choice(["North", "South", "East"], n),
                "dose": rng.integers(0, 8, n),
                "dx1": rng.choice(["428.0", "250.00", "038.9", "486"], n),
                "dx2": rng.choice(["401.9", "V58.11", ""], n),
            }
        )
        log_odds = -2.2 + 0.3 * table["dose"] + 1.5 * (table["dx1"] == "428.0")
        return table.assign(died=(rng.logistic(size=n) < log_odds).astype(int))

    return make


@pytest.fixture
def stays(make_stays):
    return make_stays()


@pytest.fixture
def cohort_of(tmp_path):
    def cohort_of(table, **options):
        table.to_csv(file := tmp_path / "stays.csv", index=False)
        usual = {"outcome": "died", "codes": ["dx*"], "patient": "mrn"}
        return prepare(Study(file=file, **usual | options))

    return cohort_of
