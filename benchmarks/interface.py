"""Every public name and command, on a small and a large table that nothing was tuned to.

python -m benchmarks.interface [NAME ...]

With names, it times those alone and writes no page.
"""

import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import riskbook as rb
from benchmarks.harness import timed, watch, write

SMALL, LARGE = 600, 60_000


def admissions(n):
    """Return 30 mixed columns with gaps, among them categories of 12, 40 and 60 levels."""
    rng = np.random.default_rng(n)

    def category(name, levels):
        share = 1 / np.arange(2, levels + 2)
        return rng.choice([f"{name} {i}" for i in range(levels)], n, p=share / share.sum())

    X = pd.DataFrame(
        {
            "dose": rng.gamma(3, 1, n).round(1),
            "age": rng.integers(18, 95, n),
            "sex": rng.choice(["F", "M"], n),
            "ward": category("ward", 12),
            "surgeon": category("surgeon", 40),
            "procedure": category("procedure", 60),
            **{f"lab{j}": rng.lognormal(1, 0.5, n).round(j % 4 + 1) for j in range(10)},
            **{f"flag{j}": rng.choice(["Yes", "No"], n, p=[0.15, 0.85]) for j in range(14)},
        }
    )
    teams = rng.normal(0, 0.5, (40, 60))
    team = teams[tuple(X[name].str.split().str[1].astype(int) for name in ("surgeon", "procedure"))]
    log_odds = -2.6 + 0.02 * (X["age"] - 55) + np.sin(X["lab0"]) / 2 + team
    log_odds += (0.2 + 0.2 * (X["sex"] == "F")) * X["dose"]
    log_odds += (X["flag0"] == "Yes") & (X["flag1"] == "Yes")
    labs = [f"lab{j}" for j in range(5, 10)]
    X[labs] = X[labs].mask(rng.random((n, 5)) < 0.1)
    y = (rng.logistic(size=n) < log_odds).astype(int)
    return X, y, rng.poisson(np.exp(log_odds.clip(upper=3) / 2))


class Case:
    """A table, and the models and files made from it when first needed."""

    def __init__(self, n, folder):
        self.X, self.y, self.days = admissions(n)
        self.folder = Path(folder, str(n))
        self.folder.mkdir(exist_ok=True)
        self.z = np.random.default_rng(n).standard_t(10, n)

    @cached_property
    def csv(self):
        self.X.assign(died=self.y).to_csv(self.folder / "stays.csv", index=False)
        return self.folder / "stays.csv"

    def saved(self, name):
        file = self.folder / f"{name}.riskbook"
        if not file.exists():
            rb.save(ESTIMATORS[name]().fit(self.X, self.y), file)
        return file

    @cached_property
    def inner(self):
        return rb.load(self.saved("InnerClassifier"))

    @cached_property
    def logic(self):
        return rb.load(self.saved("LogicLassoClassifier"))

    @cached_property
    def explanation(self):
        return rb.explain(self.inner, self.X)

    @cached_property
    def peer(self):
        return perceptron("MLPClassifier").fit(self.X, self.y)


def perceptron(kind, **options):
    """scikit-learn's network behind its own imputation, scaling and indicators."""
    from sklearn import compose, impute, neural_network, pipeline, preprocessing

    numbers = pipeline.make_pipeline(
        impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler()
    )
    labels = preprocessing.OneHotEncoder(sparse_output=False)
    columns = compose.make_column_transformer(
        (numbers, compose.make_column_selector(dtype_include="number")), remainder=labels
    )
    network = getattr(neural_network, kind)(early_stopping=True, random_state=0, **options)
    return pipeline.make_pipeline(columns, network)


BRANCHES = {"patient": [0, 1, 2, *range(6, 30)], "care": [3, 4, 5]}
ESTIMATORS = {
    "InnerClassifier": lambda: rb.InnerClassifier("dose", random_state=0),
    "DenseClassifier": lambda: rb.DenseClassifier(random_state=0),
    "MultiInputClassifier": lambda: rb.MultiInputClassifier(BRANCHES, random_state=0),
    "GlinternetClassifier": lambda: rb.GlinternetClassifier(random_state=0),
    "LogicLassoClassifier": lambda: rb.LogicLassoClassifier(random_state=0),
}
CALLS = {
    "read_table": lambda c: rb.read_table(c.csv),
    **{
        f"{name}.fit": lambda c, make=make: make().fit(c.X, c.y)
        for name, make in ESTIMATORS.items()
    },
    "InnerRegressor.fit": lambda c: rb.InnerRegressor("dose", family="poisson", random_state=0).fit(
        c.X, c.days
    ),
    "InnerClassifier.predict_proba": lambda c: c.inner.predict_proba(c.X),
    "InnerClassifier.tendencies": lambda c: c.inner.tendencies(c.X),
    "LogicLassoClassifier.predict_proba": lambda c: c.logic.predict_proba(c.X),
    "LogicLassoClassifier.to_keras": lambda c: c.logic.to_keras(),
    "average_log_pot": lambda c: rb.average_log_pot(c.inner, c.X, c.y),
    "heterogeneity_test": lambda c: rb.heterogeneity_test(c.inner, c.X, c.y),
    "tendency_intervals": lambda c: rb.tendency_intervals(c.inner, c.X, c.y, c.X[:100]),
    "explain": lambda c: rb.explain(c.inner, c.X).summary(),
    "Explanation.interaction": lambda c: c.explanation.interaction("age", "lab0"),
    "local_fdr": lambda c: rb.local_fdr(c.z),
    "save": lambda c: rb.save(c.inner, c.folder / "copy.riskbook"),
    "load": lambda c: rb.load(c.saved("InnerClassifier")),
}
PEERS = {
    "read_table": ("pandas.read_csv", lambda c: pd.read_csv(c.csv)),
    "DenseClassifier.fit": ("MLPClassifier", lambda c: perceptron("MLPClassifier").fit(c.X, c.y)),
    "InnerRegressor.fit": (
        "MLPRegressor",
        lambda c: perceptron("MLPRegressor", loss="poisson").fit(c.X, c.days),
    ),
    "InnerClassifier.predict_proba": ("MLPClassifier", lambda c: c.peer.predict_proba(c.X)),
}


def first_call(name, case):
    """Return the seconds from starting Python to the end of one call."""
    start = time.perf_counter()
    code = (
        "import sys, benchmarks.interface as b; b.CALLS[sys.argv[1]](b.Case(b.SMALL, sys.argv[2]))"
    )
    subprocess.run([sys.executable, "-c", code, name, case.folder.parent], check=True)
    return time.perf_counter() - start


def later_call(call, case):
    """Return the CPU seconds of a call. A quick one is repeated, to leave out compiling."""
    once = timed(lambda: call(case))
    return once.cpu if once.cpu > 6 else timed(lambda: call(case)).cpu


def library(name, cases):
    small, large = (later_call(CALLS[name], case) for case in cases)
    row = {"Call": f"`{name}`", "First, s": first_call(name, cases[0])}
    row |= {"Small, s": small, "Large, s": large, "Peer, small and large": ""}
    if name in PEERS:
        peer, call = PEERS[name]
        seconds = " and ".join(f"{later_call(call, case):.2g}" for case in cases)
        row["Peer, small and large"] = f"`{peer}`: {seconds}"
    print(row, file=sys.stderr, flush=True)
    return row


def commands(case):
    study = case.csv, "--outcome", "died", "--exposure", "dose"
    risks = case.folder / "risks.csv"
    arguments = {
        "check": study,
        "predict": (case.saved("InnerClassifier"), case.csv, "--out", risks),
        "report": (*study, "--out", case.folder / "report"),
    }
    return {name: watch(name, *each)["Clock, s"] for name, each in arguments.items()}


def main(names):
    with tempfile.TemporaryDirectory() as folder:
        cases = [Case(n, folder) for n in (SMALL, LARGE)]
        for case in cases:
            case.csv, case.logic, case.explanation, case.peer  # noqa: B018
        calls = pd.DataFrame(library(name, cases) for name in names or CALLS)
        if names:
            return
        small, large = map(commands, cases)
    write(
        "interface",
        "Every public name and command",
        f"A table of 30 mixed columns with gaps and three categories of 12 to 60 levels, at "
        f"{SMALL:,} and {LARGE:,} rows, with default settings. *First* is the clock time of a new "
        "Python process that makes one call on the small table, imports and the loading of its "
        "model included. The other columns are CPU seconds of a later call, on one thread. The "
        "peers do less: pandas checks nothing, and scikit-learn's networks are single fits.",
        calls,
        "The commands, in seconds on the clock, to the nearest half second:",
        pd.DataFrame(
            {"Command": f"`riskbook {name}`", "Small, s": small[name], "Large, s": large[name]}
            for name in small
        ),
    )


if __name__ == "__main__":
    main(sys.argv[1:])
