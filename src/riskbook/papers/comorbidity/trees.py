"""The boosted trees that the paper compares with: scikit-learn's by default, or the real C5.0."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

ROUNDS = 10
NAMES = {"boosting": "AdaBoost", "c50": "C5.0"}
"""What each setting of ``trees`` is called in tables and figures."""

_NO_C50 = (
    "trees=c50 needs R with the C50 package, and {problem}. Install it with `conda install -c "
    "conda-forge r-c50` and put that Rscript first on the PATH, or use trees=boosting."
)
# The authors ran rule sets, with every other setting at its default.
_SCRIPT = f"""
if (!requireNamespace("C50", quietly = TRUE)) quit(status = 3)
train <- read.csv("train.csv")
model <- C50::C5.0(train[-1], factor(train[[1]]), trials = {ROUNDS}, rules = TRUE)
risk <- predict(model, read.csv("test.csv"), type = "prob")[, "1"]
rules <- sum(startsWith(strsplit(model$rules, "\\n")[[1]], "conds="))
writeLines(format(c(rules, risk), digits = 15), "result.txt")
"""


@dataclass(frozen=True, eq=False)
class Boosted:
    """Scores for the test rows, and the rules (leaves) of all rounds together."""

    scores: NDArray[np.float64]
    rules: int


def check_trees(trees: str) -> None:
    """Refuse an unknown kind of trees, or C5.0 without R, before any work starts."""
    if trees not in NAMES:
        raise ValueError(f"trees is {trees!r}. Give 'boosting' or 'c50'.")
    if trees == "c50" and shutil.which("Rscript") is None:
        raise RuntimeError(_NO_C50.format(problem="there is no Rscript on the PATH"))


def boost(trees: str, train: pd.DataFrame, y: ArrayLike, test: pd.DataFrame, seed: int) -> Boosted:
    """Fit ten rounds of boosted trees to a 0/1 outcome, and score the test rows.

    Parameters
    ----------
    trees : {"boosting", "c50"}
        scikit-learn's AdaBoost of pruned trees at most four deep, or C5.0 through R.
    """
    check_trees(trees)
    if trees == "c50":
        return _c50(train, y, test)
    tree = DecisionTreeClassifier(max_depth=4, min_impurity_decrease=5e-4)
    model = AdaBoostClassifier(tree, n_estimators=ROUNDS, random_state=seed)
    model.fit(np.asfortranarray(train, dtype=np.float32), y)
    leaves = sum(member.get_n_leaves() for member in model.estimators_)
    return Boosted(model.decision_function(test.to_numpy(np.float32)), int(leaves))


def _c50(train: pd.DataFrame, y: ArrayLike, test: pd.DataFrame) -> Boosted:
    names = [f"f{j}" for j in range(train.shape[1])]  # C5.0 cannot read most punctuation.
    with TemporaryDirectory() as name:
        folder = Path(name)
        labelled = train.set_axis(names, axis="columns").assign(y=np.asarray(y, dtype=int))
        labelled[["y", *names]].to_csv(folder / "train.csv", index=False)
        test.to_csv(folder / "test.csv", header=names, index=False)
        (folder / "fit.R").write_text(_SCRIPT)
        done = subprocess.run(["Rscript", "fit.R"], cwd=folder, capture_output=True, text=True)
        if done.returncode == 3:
            raise RuntimeError(_NO_C50.format(problem=f"{shutil.which('Rscript')} lacks it"))
        if done.returncode:
            raise RuntimeError(f"C5.0 failed in R: {done.stderr.strip()}")
        result = np.loadtxt(folder / "result.txt")
    return Boosted(result[1:], int(result[0]))
