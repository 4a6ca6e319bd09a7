"""Speed and memory of the group lasso and the cross-validated lasso. About 2 CPU minutes.

The peers are glum and R's glmnet (Debian's ``r-cran-glmnet``, with ``Rscript`` on the PATH).
"""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from benchmarks.harness import timed, write
from riskbook.cohorts.readmission import readmission_cohort
from riskbook.lasso.glinternet import GlinternetClassifier
from riskbook.lasso.logic import LogicLassoClassifier
from riskbook.lasso.matrix import Vector
from riskbook.lasso.products import Basis, Factor
from riskbook.lasso.selection import cross_validate_lasso
from riskbook.papers.comorbidity.experiment import Protocol, one_holdout
from riskbook.resampling.splits import folds

TRAINING_ROWS = 40_740
GLMNET = """
suppressMessages(library(glmnet))
table <- as.matrix(read.csv("table.csv"))
x <- table[, -(1:2)]
for (input in list(x, Matrix(x, sparse = TRUE))) {
  time <- system.time(fit <- cv.glmnet(
    input, table[, 1], family = "binomial", type.measure = "auc", foldid = table[, 2]))
  cat(time[["user.self"]] + time[["sys.self"]], max(fit$cvm), "\\n")
}
"""
FIRST_FIT = """
import time, numpy as np
from riskbook.lasso.logic import LogicLassoClassifier
X = np.random.default_rng(0).random((200, 4)) < 0.15
start = time.process_time()
LogicLassoClassifier(1, scoring="auc").fit(X, X[:, 0] ^ X[:, 1])
print(time.process_time() - start)
"""


def ours(X, y, splits):
    basis = Basis([Vector.of(column) for column in X.T], len(X))
    return cross_validate_lasso(*basis.design([(Factor(j),) for j in range(X.shape[1])]), y, splits)


def glmnet(X, y, splits):
    fold = np.zeros(len(y))
    for number, (_, test) in enumerate(splits, start=1):
        fold[test] = number
    with TemporaryDirectory() as folder:
        pd.DataFrame(np.column_stack([y, fold, X])).to_csv(Path(folder, "table.csv"), index=False)
        Path(folder, "fit.R").write_text(GLMNET)
        single = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        lines = subprocess.check_output(["Rscript", "fit.R"], cwd=folder, env=single, text=True)
    return dict(zip(["dense", "sparse"], np.loadtxt(lines.splitlines()), strict=True))


def glum(X, y, splits, lambdas):
    import tabmat
    from glum import GeneralizedLinearRegressorCV

    model = GeneralizedLinearRegressorCV(
        family="binomial", l1_ratio=1, alphas=lambdas, scale_predictors=True, cv=splits
    )
    columns = sparse.csc_matrix(X)
    formats = {"dense": np.asfortranarray(X), "sparse": columns, "split": tabmat.from_csc(columns)}
    with warnings.catch_warnings(action="ignore"):
        return {name: timed(partial(model.fit, table, y)).cpu for name, table in formats.items()}


def against_peers():
    rows = []
    for n in 2_000, TRAINING_ROWS:
        cohort = readmission_cohort(n)
        X = LogicLassoClassifier().fit(cohort.X, cohort.y).candidates(cohort.X).to_numpy()
        X, y = np.asfortranarray(X), cohort.y.to_numpy(float)
        splits = folds(y, 5, seed=0)
        own = timed(partial(ours, X, y, splits), repeats=3)
        path, curve, _ = own.result
        results = [("riskbook", own.cpu, f"{curve.mean.max():.4f}")]
        for name, (cpu, area) in glmnet(X, y, splits).items():
            results.append((f"cv.glmnet, {name}", cpu, f"{area:.4f}"))
        for name, cpu in glum(X, y, splits, path.lambdas).items():
            results.append((f"glum, {name}", cpu, ""))
        size = f"{n:,} × {X.shape[1]}"
        rows += [(size, name, cpu, cpu / own.cpu, area) for name, cpu, area in results]
    return pd.DataFrame(rows, columns=["Table", "Solver", "CPU s", "Times ours", "Best CV AUC"])


def table_of(kind, n, p):
    """Return columns and an outcome. The synthetic kinds have ten planted pairs."""
    if kind == "stand-in":
        cohort = readmission_cohort(n)
        return cohort.X, cohort.y
    rng = np.random.default_rng(0)
    if kind == "dense continuous":
        X = rng.normal(size=(n, p))
        first = 0.5 * X[:, :20]
    else:
        counts = rng.binomial(n, 0.25 * np.arange(1, p + 1) ** -0.6)
        rows = np.concatenate([rng.choice(n, count, replace=False) for count in counts])
        X = sparse.csc_array((np.ones(len(rows)), rows, np.r_[0, counts.cumsum()]), shape=(n, p))
        first = X[:, :20].toarray()
    log_odds = -2 + 0.5 * first.sum(axis=1) - (first[:, ::2] * first[:, 1::2]).sum(axis=1)
    return X, rng.random(n) < expit(log_odds)


def measure(kind, n, p):
    """Run in a new process, whose peak memory is then that of this case."""
    LogicLassoClassifier(1).fit(*table_of("sparse codes", 300, 20))
    X, y = table_of(kind, n, p)
    first, whole = (
        timed(partial(model.fit, X, y))
        for model in (GlinternetClassifier(), LogicLassoClassifier())
    )
    status = Path("/proc/self/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    return kind, n, p, p * (p - 1) // 2, first.cpu, whole.cpu, peak


def scaling():
    cases = [("stand-in", n, 221) for n in (4_074, TRAINING_ROWS, 407_400)]
    cases += [("sparse codes", TRAINING_ROWS, p) for p in (200, 2_000)]
    cases += [("dense continuous", n, p) for n, p in [(4_074, 50), (40_740, 50), (40_740, 221)]]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure, *zip(*cases, strict=True)))
    names = ["Columns", "Rows", "Width", "Pairs", "Step 1, CPU s", "All steps, CPU s", "Peak GB"]
    return pd.DataFrame(rows, columns=names)


def first_fits():
    with TemporaryDirectory() as folder:
        command, empty = [sys.executable, "-c", FIRST_FIT], os.environ | {"NUMBA_CACHE_DIR": folder}
        return [float(subprocess.check_output(command, env=empty)) for _ in range(2)]


def main():
    repetition = timed(partial(one_holdout, Protocol(trees=None, screen=None), 0), repeats=3)
    compiling, cached = first_fits()
    write(
        "lasso",
        "The group lasso and the logic-feature lasso",
        f"One repetition of the comorbidity experiment takes **{repetition.cpu:.2f} CPU seconds** "
        "(best of three; the target is 3). That is one split of 61,111 discharges, all pairs of "
        "221 columns, four interaction counts, four cross-validated lassos and the test AUCs, "
        f"without trees. The first fit after installing spends {compiling:.1f} s compiling; a "
        f"later process spends {cached:.1f} s loading the compiled code.",
        "A five-fold cross-validated lasso on the terms of step 2, with the same folds, one thread "
        "and each solver's default tolerance. glum is given our penalties; it scores by deviance, "
        "and fits one model on all rows where the others fit the whole path. Our time is the best "
        "of three and includes converting the input; the peers' are single runs and do not. The "
        "target is 5 times the speed of each peer's best format.",
        against_peers(),
        "Whole fits with the default settings, 20 interactions over all pairs. Memory is the peak "
        "of the whole process, with the interpreter and the making of the table.",
        scaling(),
    )


if __name__ == "__main__":
    main()
