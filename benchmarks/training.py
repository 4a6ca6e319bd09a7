"""The training loop beside ``keras.Model.fit``, the runner beside a plain loop, memory, start-up.

Takes about 4 minutes, and needs both cores to itself.
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks import harness
from riskbook.networks.backend import keras
from riskbook.networks.inner import InnerClassifier
from riskbook.networks.training import train
from riskbook.resampling.runner import run

CASES = {  # rows, optimizer, and each network's (width, dropout rate) by layer
    "Cohort recipe": (23_930, "sgd", [(250, 0), (125, 0)], [(250, 0), (125, 0)]),
    "Simulation recipe, with dropout": (
        32_000,
        "adam",
        [(200, 0.5), (10, 0.3)],
        [(100, 0), (90, 0)],
    ),
    "Cohort recipe, small": (1_000, "sgd", [(250, 0), (125, 0)], [(250, 0), (125, 0)]),
}
TUNINGS = [{"steps_per_execution": 128, "jit_compile": jit} for jit in (True, False)]
FITS, EPOCHS = 6, 50


def problem(case, seed=0):
    """A plain Keras INNER, the name of its optimizer, and rows for it."""
    n, optimizer, *shapes = CASES[case]
    keras.utils.set_random_seed(seed)
    z, x, ends = keras.Input((15,)), keras.Input((1,)), []
    for shape in shapes:
        units = z
        for width, rate in shape:
            units = keras.layers.Dense(width, "relu")(units)
            units = keras.layers.Dropout(rate)(units) if rate else units
        ends.append(keras.layers.Dense(1)(units))
    model = keras.Model([z, x], keras.layers.Activation("sigmoid")(ends[0] + ends[1] * x))
    rng = np.random.default_rng(seed)
    inputs = [rng.normal(size=(n, width)).astype("float32") for width in (15, 1)]
    return model, optimizer, inputs, (rng.logistic(size=n) < inputs[1][:, 0]).astype("float32")


def with_fit(case, seed=0, **tuning):
    """Return a function that trains for some epochs with ``fit``."""
    model, optimizer, x, y = problem(case, seed)
    model.compile(optimizer, "binary_crossentropy", **tuning)
    return lambda epochs: model.fit(x, y, batch_size=64, epochs=epochs, verbose=0).history["loss"]


def with_train(case, seed=0):
    """Return a function that trains for some epochs with our loop."""
    model, optimizer, x, y = problem(case, seed)
    return lambda epochs: train(model, optimizer, x, y, epochs=epochs).history["loss"]


def epoch_seconds(case):
    """Time each way's epochs in turn, after a first call that compiles."""
    ways = [with_train(case), with_fit(case), *(with_fit(case, **tuning) for tuning in TUNINGS)]
    first = [harness.timed(partial(way, 1)).cpu for way in ways]
    rounds = [[harness.timed(partial(way, 8)).cpu / 8 for way in ways] for _ in range(2)]
    ours, plain, *tuned = np.min(rounds, axis=0)
    return {
        "Model": case,
        "Rows": CASES[case][0],
        "Ours, s an epoch": ours,
        "`fit`": plain,
        "`fit`, tuned": min(tuned),
        "Times `fit`": plain / ours,
        "Times tuned": min(tuned) / ours,
        "First call, ours / `fit`, s": f"{first[0]:.1f} / {first[1]:.1f}",
    }


def experiment(seed, epochs=EPOCHS):
    """One repetition of the repeated experiment."""
    return with_train("Cohort recipe", seed)(epochs)


def repeated():
    """Wall seconds for the same fits by a plain loop and by the runner, new and already started."""
    from benchmarks.training import experiment  # by name, so that workers import it

    tasks = [partial(experiment, seed) for seed in range(FITS)]
    cold, warm = (harness.timed(partial(run, tasks, jobs=2)).wall for _ in range(2))
    loop = harness.timed(lambda: [with_fit("Cohort recipe", s)(EPOCHS) for s in range(FITS)]).wall
    rows = {
        "Plain loop over `fit`": loop,
        "Runner": warm,
        "Runner, with starting its workers": cold,
    }
    return pd.DataFrame({"Way": rows.keys(), "Seconds": rows.values()}).assign(
        **{"Times the loop": lambda table: loop / table["Seconds"]}
    )


def memory():
    """Resident memory along 200 default fits to tables of changing length."""
    rng, used = np.random.default_rng(0), {}
    for count in range(1, 201):
        X = rng.normal(size=(int(rng.integers(1500, 2500)), 8))
        InnerClassifier(0, random_state=count).fit(X, rng.logistic(size=len(X)) < X[:, 1])
        used[count] = psutil.Process().memory_info().rss // 2**20
    return ", ".join(f"{used[count]:,} MB after {count}" for count in (10, 50, 100, 200))


def start_up(*command):
    """The least of five wall times of a command."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    """Measure everything, and write the page."""
    command = Path(sys.executable).with_name("riskbook")
    harness.write(
        "training",
        "Training",
        "The same Keras model, optimizer and batches of 64, on one core. Tuned is the quicker of "
        "`steps_per_execution=128` with and without `jit_compile`.",
        pd.DataFrame(map(epoch_seconds, CASES)),
        f"A repeated experiment on two cores: {FITS} fits of the cohort recipe, "
        f"{EPOCHS} epochs each. Workers start once in a session.",
        repeated(),
        f"Memory over 200 default fits in one process: {memory()}.",
        f"`import riskbook` takes {start_up(sys.executable, '-c', 'import riskbook'):.2f} s and "
        f"`riskbook --help` {start_up(command, '--help'):.2f} s, "
        "with Python's own start.",
    )


if __name__ == "__main__":
    main()
