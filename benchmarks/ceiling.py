"""How much of the gap between the published recipe and the truth the defaults close in simulation.

Takes about 4 CPU minutes.
"""

import pandas as pd

from benchmarks import harness
from riskbook.papers.inner.simulations import run
from riskbook.papers.inner.trials import Trial

METHODS = {"INNER": "Published recipe", "Default INNER": "Our defaults", "Ceiling": "Ceiling"}
DRAWS, SEED = 3, 100  # the defaults were tuned on other draws of the first generator


def main():
    """Run both generators at the three signal-to-noise ratios, and write the page."""
    trials = [
        Trial(exhibit, f"snr={snr}", method, repetition)
        for exhibit in ("Table 1", "Table 2")
        for snr in (0.2, 0.8, 3.2)
        for method in METHODS
        for repetition in range(DRAWS)
    ]
    runs = run(trials, SEED)
    aucs = runs.pivot_table("value", ["exhibit", "row", "repetition"], "column")[list(METHODS)]

    def closed(table: pd.DataFrame) -> pd.Series:
        return (table["Default INNER"] - table["INNER"]) / (table["Ceiling"] - table["INNER"])

    means = aucs.groupby(["exhibit", "row"]).mean()
    table = means.rename(columns=METHODS).map("{:.3f}".format)
    table["Gap closed"] = closed(means).map("{:.0%}".format)
    table["In the worst draw"] = closed(aucs).groupby(["exhibit", "row"]).min().map("{:.0%}".format)
    harness.write(
        "ceiling",
        "The INNER paper's simulations",
        f"Test AUC at 40,000 rows and 16 covariates, as the mean of {DRAWS} draws. INNER is the "
        "true model in Table 1 and not in Table 2. The ceiling is the AUC of the true risks. The "
        "defaults were tuned with other draws of Table 1's generator in view, but not Table 2's.",
        table.rename_axis(["Generator", "Setting"]).reset_index(),
    )


if __name__ == "__main__":
    main()
