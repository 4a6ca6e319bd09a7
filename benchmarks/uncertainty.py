"""The time for the mean log POT and its interval, beside the deep-inference package.

It takes about two CPU minutes, and needs ``pip install deep-inference``, which brings PyTorch.
``--no-peer`` times riskbook alone.
"""

import argparse
import os
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import harness, truths
from riskbook.explain.uncertainty import average_log_pot
from riskbook.networks.inner import InnerClassifier

SIZES = (24_000, 2_400)


def ours(cohort: truths.Draw) -> tuple[float, ...]:
    """Return riskbook's estimate and limits, from the raw table."""
    found = average_log_pot(InnerClassifier(truths.EXPOSURE), cohort.X, cohort.y)
    return tuple(found.loc["all", ["estimate", "lower", "upper"]])


def peer(cohort: truths.Draw) -> tuple[float, ...]:
    """Return deep-inference's, with its defaults, from standardised characteristics."""
    import torch
    from deep_inference import structural_dml

    torch.set_num_threads(1)
    torch.manual_seed(0)
    np.random.seed(0)  # the peer draws from the global generator
    Z = pd.get_dummies(cohort.X.drop(columns=truths.EXPOSURE), drop_first=True).astype(float)
    found = structural_dml(
        Y=cohort.y.astype(float),
        T=cohort.X[truths.EXPOSURE].to_numpy(copy=True),
        X=((Z - Z.mean()) / Z.std()).to_numpy(copy=True),
        family="logit",
    )
    return found.mu_hat, found.ci_lower, found.ci_upper


def main() -> None:
    """Time both on each size, and write the page."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true")
    alone = parser.parse_args().no_peer
    os.environ["RISKBOOK_JOBS"] = "1"  # the stopwatch sees this process only
    os.environ.pop("RISKBOOK_CACHE", None)
    methods = {"riskbook": ours} | ({} if alone else {"deep-inference": peer})
    rows = []
    for n in SIZES:
        cohort = truths.draw("smooth", n, seed=1)
        for name, method in methods.items():
            timing = harness.timed(partial(method, cohort))
            estimate = "{:.3f} ({:.3f} to {:.3f})".format(*timing.result)
            rows.append([n, name, timing.cpu, estimate])
    harness.write(
        "uncertainty",
        "Time for the mean log POT",
        f"Defaults, on one core and the smooth truth, whose mean slope is {truths.SLOPE_MEAN}. The "
        "larger cohort runs first, so its times include loading each method's neural network "
        "library. One cohort says nothing of coverage. riskbook cross-fits in 5 folds"
        + ("." if alone else ", and deep-inference in 50."),
        pd.DataFrame(rows, columns=["Patients", "Method", "CPU seconds", "Mean (95% interval)"]),
        command="python -m benchmarks.uncertainty" + " --no-peer" * alone,
    )


if __name__ == "__main__":
    main()
