"""The lasso models on real readmissions, against boosting. 4 CPU minutes, mostly boosting.

Usage: ``python -m benchmarks.lasso_diabetes diabetic_data.csv``. The file is "Diabetes 130-US
Hospitals for Years 1999-2008" (Clore, Cios, DeShazo and Strack, doi:10.24432/C5230J; CC BY 4.0).
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from benchmarks.harness import timed, write
from riskbook.evaluate.baselines import BoostingBaseline
from riskbook.evaluate.metrics import auc
from riskbook.lasso.glinternet import GlinternetClassifier
from riskbook.lasso.logic import LogicLassoClassifier
from riskbook.resampling.splits import folds

DIED_OR_HOSPICE = [11, 13, 14, 19, 20, 21]
DIAGNOSES = ["diag_1", "diag_2", "diag_3"]
MODELS = {
    "Boosting": BoostingBaseline(),
    "Logic lasso, OPT": LogicLassoClassifier(rule="opt"),
    "Logic lasso, 1SE (the default)": LogicLassoClassifier(),
    "Glinternet": GlinternetClassifier(),
    "Plain lasso, OPT": LogicLassoClassifier(0, rule="opt"),
}


def read(path):
    """Return the columns, with an indicator for every diagnosis; the outcome; and the patients."""
    stays = pd.read_csv(path, na_values="?", keep_default_na=False, low_memory=False)
    stays = stays[~stays["discharge_disposition_id"].isin(DIED_OR_HOSPICE)].reset_index(drop=True)
    X = stays.drop(columns=["encounter_id", "patient_nbr", "readmitted", *DIAGNOSES])
    labels = [name for name in X if name.endswith("_id") or X[name].dtype == "str"]
    codes = stays[DIAGNOSES].stack().dropna()
    flags = pd.get_dummies(codes, prefix="dx").groupby(level=0).any()
    X = X.astype(dict.fromkeys(labels, "category")).join(flags.reindex(X.index, fill_value=False))
    return X, (stays["readmitted"] == "<30").to_numpy(), stays["patient_nbr"].to_numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="the publisher's diabetic_data.csv, gzipped or not")
    X, y, patient = read(parser.parse_args().file)
    runs, codes = [], X.filter(like="dx_")
    for fold, (train, test) in enumerate(folds(y, 5, seed=0, groups=patient)):
        table = X.drop(columns=codes.columns[codes.iloc[train].mean() < 0.005])
        for name, model in MODELS.items():
            fit = timed(partial(clone(model).fit, table.iloc[train], y[train], patient[train]))
            area = auc(y[test], fit.result.risk(table.iloc[test]))
            runs.append((name, fold, area, len(getattr(fit.result, "terms_", [])), fit.cpu))
    runs = pd.DataFrame(runs, columns=["model", "fold", "auc", "terms", "cpu"])
    areas = runs.pivot(index="fold", columns="model", values="auc")
    gaps, means = areas.sub(areas["Boosting"], axis=0), runs.groupby("model").mean()
    rows = [
        (
            name,
            f"{areas[name].mean():.4f}",
            f"{gaps[name].mean():+.4f} ± {gaps[name].sem():.4f}" if name != "Boosting" else "",
            round(means.loc[name, "terms"]) or np.nan,
            means.loc[name, "cpu"],
        )
        for name in MODELS
    ]
    table = pd.DataFrame(rows, columns=["Model", "AUC", "Minus boosting", "Terms", "CPU s a fit"])
    write(
        "lasso_diabetes",
        "The lasso models on real readmissions",
        f"Readmission within 30 days after {len(X):,} stays of {len(set(patient)):,} patients in "
        "the Diabetes 130-US Hospitals data (Clore, Cios, DeShazo and Strack, "
        "doi:10.24432/C5230J), without those who died or went to a hospice. Five folds by "
        "patient. Every model gets the same columns: all but the identifiers, with an indicator "
        "for each diagnosis on at least 0.5% of the training stays. The target is an AUC within "
        "0.01 of boosting; ± is the standard error over folds.",
        table,
        command="python -m benchmarks.lasso_diabetes diabetic_data.csv.gz",
    )


if __name__ == "__main__":
    main()
