"""INNER's defaults on held-out truths, beside the published recipe, EBM and logistic regression.

Takes about 8 CPU minutes, most of it the peers'.
"""

import time

import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier

from benchmarks import harness, truths
from riskbook.cohorts.public import nhefs
from riskbook.evaluate.baselines import LogisticBaseline
from riskbook.evaluate.metrics import auc
from riskbook.networks.inner import InnerClassifier
from riskbook.papers.inner import published_inner
from riskbook.resampling.splits import folds

ROWS, TEST_ROWS, DRAWS = 24_000, 10_000, 2
SIZES = {1_000: 10, 5_000: 3, 100_000: 1}  # rows: draws
OURS = "Our defaults"


def tendencies(model, X):
    """Each patient's intercept and slope. EBM has none, so it gets the line through its curve."""
    if isinstance(model, InnerClassifier):
        return model.tendencies(X)[["log_bot", "log_pot"]].to_numpy().T
    pains = np.arange(11.0)
    curves = [model.decision_function(X.assign(**{truths.EXPOSURE: pain})) for pain in pains]
    return np.polyfit(pains, curves, 1)[::-1]


def score(name, model, kind, rows, seed):
    """Fit to one draw, and score on another."""
    train, test = truths.draw(kind, rows, seed), truths.draw(kind, TEST_ROWS, 10_000 + seed)
    seconds = harness.timed(lambda: model.fit(train.X, train.y)).cpu
    intercept, slope = tendencies(model, test.X)
    return {
        "Truth": kind,
        "Model": name,
        "Rows": rows,
        "Error of log BOT": np.sqrt(np.mean((intercept - test.intercept) ** 2)),
        "Error of log POT": np.sqrt(np.mean((slope - test.slope) ** 2)),
        "AUC": auc(test.y, model.decision_function(test.X)),
        "CPU s": seconds,
    }


def leads(X, y, X_test, y_test, exposure):
    """Our AUC minus that of plain and of penalised logistic regression."""
    models = InnerClassifier(exposure), LogisticBaseline(penalty=0), LogisticBaseline()
    ours, *others = (auc(y_test, model.fit(X, y).log_odds(X_test)) for model in models)
    return [ours - other for other in others]


def against_logistic():
    """Mean leads on each truth at each size, and on NHEFS."""
    rows = []
    for kind in truths.KINDS:
        test = truths.draw(kind, TEST_ROWS, 10_000)
        for n, draws in {**SIZES, ROWS: DRAWS}.items():
            trains = (truths.draw(kind, n, seed) for seed in range(draws))
            found = [leads(t.X, t.y, test.X, test.y, truths.EXPOSURE) for t in trains]
            rows.append((kind, n, *np.mean(found, axis=0)))
    real = nhefs()
    X, y = real.X, np.asarray(real.y)
    splits = [split for seed in range(10) for split in folds(y, 5, seed)]
    found = [leads(X.iloc[a], y[a], X.iloc[b], y[b], real.exposure) for a, b in splits]
    rows.append(("NHEFS, 10 times 5 folds", len(y), *np.mean(found, axis=0)))
    table = pd.DataFrame(rows, columns=["Truth", "Rows", "Over plain", "Over penalised"])
    signed = {name: table[name].map("{:+.4f}".format) for name in table.columns[2:]}
    return table.sort_values(["Rows"], kind="stable").assign(**signed)


def main():
    """Run every comparison, and write the page."""
    start = time.process_time()
    first = truths.draw(truths.KINDS[0], 2_000, 0)
    InnerClassifier(truths.EXPOSURE).fit(first.X, first.y)
    warm_up = time.process_time() - start
    models = {
        OURS: InnerClassifier(truths.EXPOSURE),
        "EBM": ExplainableBoostingClassifier(n_jobs=1),
        "Published recipe": published_inner(truths.EXPOSURE),
    }
    runs = pd.DataFrame(
        score(name, model, kind, ROWS, seed)
        for kind in truths.KINDS
        for seed in range(DRAWS)
        for name, model in models.items()
    ).drop(columns="Rows")
    means = pd.concat([runs, runs.assign(Truth="mean of all")]).groupby(
        ["Truth", "Model"], sort=False
    )
    sizes = pd.DataFrame(
        score(OURS, models[OURS], kind, n, 0)
        for n in (1_000, 10_000, 100_000, 1_000_000)
        for kind in truths.KINDS
    )
    harness.write(
        "defaults",
        "INNER's defaults",
        f"Four known truths, written before the defaults were tuned and not used in tuning. Means "
        f"of {DRAWS} draws of {ROWS:,} patients, scored on {TEST_ROWS:,} new ones. An error is the "
        "root mean square over patients. EBM is interpret's, with its defaults; its intercept and "
        "slope are those of the least-squares line through each patient's log odds at pain 0 to "
        f"10. A process's first fit costs {warm_up:.0f} s more, to load TensorFlow and compile.",
        means.mean().reset_index(),
        "The defaults by size, as means over one draw of each truth:",
        sizes.drop(columns=["Truth", "Model"]).groupby("Rows").mean().reset_index(),
        "The defaults' lead in test AUC over logistic regression, plain and with a cross-validated "
        f"ridge penalty (draws: {', '.join(f'{d} of {n:,}' for n, d in SIZES.items())}):",
        against_logistic(),
    )


if __name__ == "__main__":
    main()
