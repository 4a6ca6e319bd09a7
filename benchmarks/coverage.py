"""Whether INNER's intervals and test keep their promises, over simulated cohorts with known truth.

It takes about 25 CPU minutes. With ``--cache FOLDER`` it resumes after an interruption, and
``--share 0.1`` runs a tenth of the cohorts. Each cohort of 10,000 is cross-fitted once, for the
mean, the subgroups and the test alike.
"""

import argparse
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks import harness, truths
from riskbook.explain.uncertainty import tendency_intervals
from riskbook.explain.uncertainty_folds import cross_fit
from riskbook.networks.inner import InnerClassifier
from riskbook.resampling import runner
from riskbook.resampling.seeds import derive

N = 10_000
NULL = "constant slope"
VARYING = [kind for kind in truths.KINDS if kind != NULL]
# The number of cohorts of each kind, by the SD of the slope.
COHORTS = (
    {(NULL, 0.0): 150}
    | {(kind, truths.SLOPE_SD): 60 for kind in VARYING}
    | {(kind, sd): 12 for sd in (0.02, 0.035, 0.05, 0.1) for kind in VARYING}
)
# The number of cohorts of each kind for the per-patient intervals, by their size.
PATIENT_COHORTS = {2_500: 10, N: 10, 30_000: 10}
SUBGROUPS = ["female", "site"]


def cross_fitted(kind: str, slope_sd: float, seed: int) -> dict:
    """Return one cohort's intervals for the mean, overall and by subgroup, and its p-value."""
    cohort = truths.draw(kind, N, seed, slope_sd)
    fits = cross_fit(InnerClassifier(truths.EXPOSURE), cohort.X, cohort.y, random_state=seed)
    means = {"all": fits.average()} | {name: fits.average(name) for name in SUBGROUPS}
    return {"means": pd.concat(means, names=["by", "level"]), "p": fits.heterogeneity().pvalue}


def per_patient(kind: str, n: int, seed: int) -> list[dict]:
    """Return how one cohort's intervals do for 2,000 new patients."""
    cohort, new = truths.draw(kind, n, seed), truths.draw(kind, 2000, derive(seed, "new"))
    inner = InnerClassifier(truths.EXPOSURE, random_state=seed).fit(cohort.X, cohort.y)
    found = tendency_intervals(inner, cohort.X, cohort.y, new.X, random_state=seed)
    return [
        {
            "kind": kind,
            "n": n,
            "tendency": name,
            "covered": np.mean((found[f"{name}_lower"] <= true) & (true <= found[f"{name}_upper"])),
            "half": np.mean(found[f"{name}_upper"] - found[name]),
            "error": np.sqrt(np.mean((found[name] - true) ** 2)),
        }
        for name, true in (("log_bot", new.intercept), ("log_pot", new.slope))
    ]


@cache
def population_means(kind: str, slope_sd: float) -> pd.Series:
    """Return the true mean slope, overall and in each subgroup."""
    everyone = truths.draw(kind, 500_000, 0, slope_sd)
    slope = pd.Series(everyone.slope)
    means = {name: slope.groupby(everyone.X[name]).mean() for name in SUBGROUPS}
    return pd.concat({"all": pd.Series({"all": slope.mean()})} | means)


def rate(by_cohort: pd.Series) -> str:
    """Show the mean of the cohorts' rates with its Monte Carlo standard error."""
    error = by_cohort.sem()
    if by_cohort.isin([0, 1]).all():  # Agresti and Coull's error, which is not zero at 0% or 100%
        share = (by_cohort.sum() + 2) / (len(by_cohort) + 4)
        error = np.sqrt(share * (1 - share) / (len(by_cohort) + 4))
    return f"{by_cohort.mean():.1%} ± {error:.1%}"


def by_kind(results: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Split the results by truth, and add all of them together."""
    return [*results.groupby("kind", sort=False), ("**all**", results)]


def mean_table(means: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the coverage, bias and width of the intervals for a mean."""
    rows = []
    for scope, chosen in (("everyone", means["by"] == "all"), ("subgroups", means["by"] != "all")):
        for kind, part in by_kind(means[chosen]):
            cohorts = part.groupby("cohort")[["covered", "error"]].mean()
            cells = part.groupby(["kind", "slope_sd", "by", "level"])["error"]
            # The width that the estimates' spread about their own mean would call for.
            squares = (part["error"] - cells.transform("mean")) ** 2
            squares *= cells.transform("size") / (cells.transform("size") - 1)
            spread = np.sqrt(squares.groupby([part["by"], part["level"]]).mean()).mean()
            ratio = part["half"].mean() / (1.96 * spread)
            rows.append(
                {
                    "Mean over": scope,
                    "Truth": kind,
                    "Cohorts": len(cohorts),
                    "Coverage": rate(cohorts["covered"]),
                    "Bias": f"{cohorts['error'].mean():+.4f} ± {cohorts['error'].sem():.4f}",
                    "Half-width": part["half"].mean(),
                    "Width / needed": f"{ratio:.2f} ± {ratio / np.sqrt(2 * len(cohorts)):.2f}",
                }
            )
    return pd.DataFrame(rows)


def power_table(tests: pd.DataFrame) -> pd.DataFrame:
    """Tabulate how often the test rejects, by the SD of the true slope."""
    return pd.DataFrame(
        {"SD of the slope": f"{sd:g}", "Cohorts": len(part), "All": rate(part["rejected"])}
        | {
            kind.capitalize(): rate(part["rejected"][part["kind"] == kind]) if sd else ""
            for kind in VARYING
        }
        for sd, part in tests.groupby("slope_sd")
    )


def patient_table(patients: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the coverage and width of the per-patient intervals."""
    rows = []
    for n, sized in patients.groupby("n"):
        for kind, part in by_kind(sized):
            row = {"Patients": int(n), "Truth": kind, "Cohorts": len(part) // 2}
            for name, one in part.groupby("tendency"):
                ratio = one["half"].mean() / one["error"].mean()
                error = (one["half"] - ratio * one["error"]).sem() / one["error"].mean()
                row[f"{name[4:].upper()} coverage"] = rate(one["covered"])
                row[f"{name[4:].upper()} half-width / RMSE"] = f"{ratio:.2f} ± {error:.2f}"
            rows.append(row)
    return pd.DataFrame(rows)


def main() -> None:
    """Run the cohorts that are not in the cache, and write the page."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache")
    parser.add_argument("--share", type=float, default=1.0)
    options = parser.parse_args()

    def seeds(count: int, *labels: str | float) -> list[int]:
        return [derive(0, *labels, i) for i in range(max(2, round(options.share * count)))]

    plan = [(*cell, seed) for cell, count in COHORTS.items() for seed in seeds(count, *cell)]
    results = runner.run([partial(cross_fitted, *cohort) for cohort in plan], cache=options.cache)
    tests = pd.DataFrame(plan, columns=["kind", "slope_sd", "cohort"])
    tests["rejected"] = [result["p"] < 0.05 for result in results]
    means = pd.concat(
        result["means"].assign(
            kind=kind, slope_sd=sd, cohort=seed, truth=population_means(kind, sd).to_numpy()
        )
        for (kind, sd, seed), result in zip(plan, results, strict=True)
        if sd in (0, truths.SLOPE_SD)
    ).reset_index()
    means["error"] = means["estimate"] - means["truth"]
    means["half"] = means["upper"] - means["estimate"]
    means["covered"] = means["error"].abs() <= means["half"]

    tasks = [
        partial(per_patient, kind, n, seed)
        for n, count in PATIENT_COHORTS.items()
        for kind in truths.KINDS
        for seed in seeds(count, kind, n)
    ]
    patients = pd.DataFrame(row for rows in runner.run(tasks, cache=options.cache) for row in rows)

    harness.write(
        "coverage",
        "Coverage of INNER's intervals",
        "INNER's defaults on the four truths of `benchmarks/truths.py`, in which pain depends on "
        "the other characteristics. Each ± is one Monte Carlo standard error over cohorts.",
        f"**The mean log POT**, with 95% intervals, in cohorts of {N:,}. The true mean is "
        f"{truths.SLOPE_MEAN}. The subgroups are the two sexes and five sites, 10% to 52% of a "
        "cohort each. The needed width is 3.92 times the SD of the estimates between cohorts.",
        mean_table(means),
        f"**The test of heterogeneity**: how often it rejects at the 5% level, in cohorts of "
        f"{N:,}. In the first row the null hypothesis is true.",
        power_table(tests),
        "**Per-patient 95% intervals** for log BOT and log POT, over 2,000 new patients a cohort. "
        "RMSE is the root mean squared error of the estimates.",
        patient_table(patients),
        command="python -m benchmarks.coverage"
        + (f" --share {options.share:g}" if options.share != 1 else ""),
    )


if __name__ == "__main__":
    main()
