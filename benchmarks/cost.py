"""What the paper profile and the recorded run would cost, and a check of the estimate.

Times a few full-size fits of the INNER paper, which has nearly all the cost. About 2 CPU minutes.
"""

from functools import partial

import pandas as pd

from benchmarks import harness
from riskbook.papers.inner import cost, prediction, simulations
from riskbook.papers.inner.prediction_tables import FITS
from riskbook.papers.inner.trials import Trial
from riskbook.publish.build import forecast

TRIALS = [
    Trial("Table 1", "snr=3.2", "Random Forests", forest_share=0.05),
    Trial("Table 2", "snr=3.2", "Random Forests", forest_share=0.02),
    Trial("Table 1", "p=16; n=20000", "SVM"),
    Trial("Table 2", "p=16; n=20000", "SVM"),
    Trial("Table 1", "snr=3.2", "BART"),
    Trial("Table 1", "snr=3.2", "INNER"),
]


def forecasts() -> pd.DataFrame:
    """Lay the two forecasts side by side."""
    columns = {}
    for name, record in {"`paper` profile": False, "Recorded run": True}.items():
        lines = forecast(profile="paper", record=record).splitlines()[1:-1]
        columns[name] = dict(map(str.strip, line.strip().split("  ", 1)) for line in lines)
    return pd.DataFrame(columns).rename_axis("CPU time, extrapolated").reset_index()


def main() -> None:
    protocol = prediction.Protocol()
    prediction.predict(FITS["INNER"], prediction.Protocol(500, epochs=1))  # loads TensorFlow
    checks = {
        f"{trial.method}{', 50 trees' * (trial.forest_share < 1)} ({trial.exhibit}, "
        f"n = {trial.setting.n:,})": (
            simulations.task(trial),
            cost.trial_seconds(trial),
        )
        for trial in TRIALS
    } | {
        f"{name} (opioid cohort)": (
            partial(prediction.predict, FITS[name], protocol),
            cost.fit_seconds(FITS[name], protocol),
        )
        for name in ("INNER balanced", "DNN balanced")
    }
    rows = [(name, guess, harness.timed(work).cpu) for name, (work, guess) in checks.items()]
    harness.write(
        "cost",
        "The cost of the full protocols",
        "These totals are extrapolated from single fits; they are not timings of whole runs. "
        "Divide by the number of workers. `--dry-run` gives them for other settings.",
        forecasts(),
        "The rates come from fits like these, here timed again. The SVMs at n = 40,000 are "
        "extrapolated from smaller ones.",
        pd.DataFrame(rows, columns=["One fit", "Estimated CPU s", "Measured CPU s"]),
    )


if __name__ == "__main__":
    main()
