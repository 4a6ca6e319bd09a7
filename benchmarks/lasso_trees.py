"""How far the default boosted trees are from the paper's C5.0. About 2 CPU minutes.

Needs an ``Rscript`` with the C50 package (conda-forge's ``r-c50``) first on the PATH.
"""

import pandas as pd

from benchmarks.harness import write
from riskbook.papers.claims import Estimate
from riskbook.papers.comorbidity.experiment import Protocol, repeat_holdout
from riskbook.papers.comorbidity.trees import NAMES

SPLITS, COUNTS = 8, (5, 20)


def main():
    runs = {
        name: repeat_holdout(Protocol(trees=trees, counts=COUNTS), SPLITS)
        for trees, name in NAMES.items()
    }
    rows = []
    for ndi in COUNTS:
        areas = {name: run.by_method("auc", ndi)[name] for name, run in runs.items()}
        row = {"Interactions": ndi} | {f"AUC, {name}": areas[name].mean() for name in runs}
        row["AdaBoost minus C5.0"] = f"{Estimate.of(areas['AdaBoost'] - areas['C5.0']):+.4f}"
        for name, run in runs.items():
            row[f"Rules, {name}"] = run.by_method("size", ndi)[name].mean()
        rows.append(row)
    write(
        "lasso_trees",
        "AdaBoost against C5.0",
        "Ten rounds of each on the terms of step 2, over the same splits of the full readmission "
        "stand-in. ± is the standard error over splits.",
        pd.DataFrame(rows),
    )


if __name__ == "__main__":
    main()
