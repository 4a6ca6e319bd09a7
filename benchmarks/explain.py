"""Speed and memory of impact scores and of the search over pairs. Takes about 2 CPU minutes."""

import resource
import tracemalloc
from functools import partial

import keras
import numpy as np
import pandas as pd
import shap
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import timed, write
from riskbook.cohorts.covid import covid_cohort
from riskbook.explain.impacts import explain
from riskbook.papers.covid.recipes import published_dnn

PATIENTS, VARIABLES = 5407, 600
SHAP_PATIENTS, SAMPLED_PAIRS = 10, 20


def patients(n, columns=None):
    """Age and the commonest indicators of the COVID-19 stand-in."""
    cohort = covid_cohort(n)
    flags = cohort.X.drop(columns=["age", "race"])
    columns = columns or ["age", *flags.sum().nlargest(VARIABLES - 1).index]
    return cohort.X[columns].copy(), cohort.y


def keras_network(X, y):
    keras.utils.set_random_seed(0)
    mean, variance = np.zeros(VARIABLES), np.ones(VARIABLES)
    mean[0], variance[0] = X["age"].mean(), X["age"].var()
    model = keras.Sequential(
        [
            keras.Input((VARIABLES,)),
            keras.layers.Normalization(mean=mean, variance=variance),
            *(keras.layers.Dense(width, "relu") for width in (50, 20, 20, 10)),
            keras.layers.Dense(1, "sigmoid"),
        ]
    )
    model.compile(keras.optimizers.SGD(0.01, 0.9, nesterov=True), "binary_crossentropy")
    model.fit(X.to_numpy(np.float32), y, batch_size=50, epochs=4, verbose=0)
    return model


def one_call_per_variable(risk, table, references):
    """The definition as a loop. Only the altered column is written between calls."""
    base, impacts = logit(risk(table)), np.empty(table.shape)
    for j, value in enumerate(references):
        if isinstance(table, pd.DataFrame):
            altered = risk(table.assign(**{table.columns[j]: value}))
        else:
            kept, table[:, j] = table[:, j].copy(), value
            altered, table[:, j] = risk(table), kept
        impacts[:, j] = base - logit(altered)
    return impacts


def working_megabytes(work, result_bytes):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - result_bytes) / 1e6


def against_loops(X, cases):
    rows = []
    for name, call, model, risk, table in cases:
        ours = timed(partial(explain, model, X), repeats=3)
        references = list(ours.result.reference.values())
        risk(table)  # compiles
        loop = timed(partial(one_call_per_variable, risk, table, references))
        gap = np.abs(loop.result - ours.result.impacts.to_numpy()).max()
        rows.append([name, call, loop.cpu, ours.cpu, loop.cpu / ours.cpu, f"{gap:.0e}"])
    columns = ["Model", "The loop calls", "Loop, s", "`rb.explain`, s", "Times faster"]
    return pd.DataFrame(rows, columns=[*columns, "Largest difference"])


def user_seconds(work):
    """Run ``work``, drop its result, and return the CPU time spent outside the kernel."""
    start = resource.getrusage(resource.RUSAGE_SELF).ru_utime
    work()
    return resource.getrusage(resource.RUSAGE_SELF).ru_utime - start


def scaling(models, tables):
    rows = []
    for name, model in models.items():
        works = [partial(explain, model, X) for X in tables]
        runs = [timed(partial(user_seconds, work), repeats=3) for work in works]
        for X, work, run in zip(tables, works, runs, strict=True):
            size = 2 * 8 * X.size
            times = run.cpu, run.cpu / runs[0].cpu, run.result / runs[0].result
            rows.append([name, len(X), *times, size / 1e6, working_megabytes(work, size)])
    columns = ["Model", "Patients", "s", "Relative time", "Relative user time"]
    return pd.DataFrame(rows, columns=[*columns, "Result, MB", "Working memory, MB"])


def searches(cases):
    rows = []
    for name, model, X, risk in cases:
        e = explain(model, X)
        found = timed(partial(e.strongest_pairs, None))
        loop = timed(lambda risk=risk: [risk() for _ in range(SAMPLED_PAIRS)]).cpu / SAMPLED_PAIRS
        pairs, evaluations = len(found.result), int(found.result["n"].sum())
        rows.append([name, len(X), pairs, evaluations, found.cpu, loop * pairs])
    columns = ["Model", "Patients", "Pairs", "Patient-pairs", "Search, s"]
    return pd.DataFrame(rows, columns=[*columns, "One call a pair, s (extrapolated)"])


def main():
    X, y = patients(PATIENTS)
    large = patients(10 * PATIENTS, list(X))[0]
    matrix, large_matrix = (np.array(t, np.float32, order="C") for t in (X, large))
    network, ours = keras_network(X, y), published_dnn().fit(X, y)
    scaled = make_pipeline(StandardScaler(), LogisticRegression(C=0.001)).fit(X, y)
    age_only = make_column_transformer((StandardScaler(), ["age"]), remainder="passthrough")
    pipeline = make_pipeline(age_only, LogisticRegression(C=0.02)).fit(X, y)

    def predict(m):
        return network.predict(m, batch_size=len(m), verbose=0)[:, 0].astype(float)

    def on_batch(m):
        return network.predict_on_batch(m)[:, 0].astype(float)

    def proba(model):
        return lambda table: model.predict_proba(table)[:, 1]

    loops = against_loops(
        X,
        [
            ("Keras", "`predict`, in one batch", network, predict, matrix),
            ("Keras", "`predict_on_batch`", network, on_batch, matrix),
            ("`DenseClassifier`", "`predict_proba`", ours, proba(ours), X),
            ("Pipeline of a scaler", "`predict_proba`", scaled, proba(scaled), X),
            ("Black-box pipeline", "`predict_proba`", pipeline, proba(pipeline), X),
        ],
    )
    sizes = scaling({"Keras": network, "Black-box pipeline": pipeline}, [X, large])
    pairs = searches(
        [
            ("Keras", network, X, partial(on_batch, matrix)),
            ("Keras", network, large, partial(on_batch, large_matrix)),
            ("Black-box pipeline", pipeline, X, partial(proba(pipeline), X)),
        ]
    )
    reference = np.array([list(explain(network, X).reference.values())], dtype=np.float32)
    peer = shap.PermutationExplainer(lambda m: logit(on_batch(m)), reference)
    permute = partial(peer, max_evals=10 * (2 * VARIABLES + 1), silent=True)
    permute(matrix[:1])  # compiles
    shap_seconds = timed(partial(permute, matrix[:SHAP_PATIENTS])).cpu * PATIENTS / SHAP_PATIENTS
    off_reference = (matrix != reference).mean()
    write(
        "explain",
        "Impact and interaction scores",
        f"All impacts and scores of {PATIENTS:,} patients and {VARIABLES} variables from the "
        f"COVID-19 stand-in, in CPU seconds. {off_reference:.1%} of the cells differ from their "
        "reference. Only those are scored, so the time grows with that share. The networks are "
        "50-20-20-10; both pipelines end in `LogisticRegression`, and the second starts with a "
        "`ColumnTransformer`, so whole rows go through it. "
        "The loop makes one call for each variable. The target is 100 times faster "
        "than a loop over Keras's `predict`.",
        loops,
        f"For scale, shap's permutation explainer takes {shap_seconds:,.0f} s on the Keras model "
        f"(one reference patient, a budget of {10 * (2 * VARIABLES + 1):,} evaluations a patient, "
        f"extrapolated from {SHAP_PATIENTS} patients). It computes another quantity.",
        "Ten times the patients. Working memory is the peak traced by `tracemalloc`, less the "
        "two result tables. User time leaves out the kernel's work, which is mostly to supply the "
        "result's memory.",
        sizes,
        "The search over all pairs that at least 20 patients have. The last column is one "
        "`predict_on_batch` or `predict_proba` call for each of those pairs, from the mean of "
        f"{SAMPLED_PAIRS} calls.",
        pairs,
    )


if __name__ == "__main__":
    main()
