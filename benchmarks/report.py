"""``riskbook report`` on the public cohorts, from their files as published: cost and findings.

    python -m benchmarks.report DIABETES NHDS

About 5 CPU minutes. The study files in ``examples/`` say where to get the data.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import watch, write
from riskbook.display.report import interval

EXAMPLES = Path(__file__).parents[1] / "examples"


def measure(file: Path, study: str, out: Path, jobs: int | None) -> dict[str, float]:
    """Run the command, and return its cost."""
    options = ["--config", str(EXAMPLES / f"{study}.toml"), "--out", str(out)]
    options += ["--jobs", str(jobs)] if jobs else []
    cost = watch("report", file, *options)
    return {"Rows": int(table(out, "flow")["rows"].iloc[0])} | cost


def table(out: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(out / "html" / "tables" / f"{name}.csv")


def findings(title: str, out: Path) -> list[str | pd.DataFrame]:
    whole, _, held = table(out, "split").to_dict("records")
    models = table(out, "performance")
    shares = table(out, "impacts").groupby("variable")["share_of_impact"].sum()
    text = (
        f"**{title}.** {whole['rows']:,} rows with {whole['events']:,} events, of which "
        f"{held['rows']:,} and {held['events']:,} were held out. The logic model has "
        f"{len(table(out, 'logic_terms')) - 1} terms. The network's largest impacts: "
        f"{'; '.join(shares.nlargest(4).index)}."
    )
    if (out / "html" / "exposure.html").exists():
        average = table(out, "exposure_average").iloc[0]
        groups = table(out, "exposure_groups")
        low, high = (interval(groups.iloc[i], "odds_ratio", ends="") for i in (0, -1))
        text += (
            f" The odds ratio for one more day in hospital is "
            f"{interval(average, 'odds_ratio', ends='')}, and the heterogeneity test gives "
            f"p = {average['heterogeneity_p']:.2g}. Among the held-out rows it is {low} in the "
            f"third with the lowest fitted slopes, and {high} in the highest."
        )
    shown = {
        "Model": models["model"],
        "AUC": models.apply(interval, axis=1, name="auc"),
        "Gain in AUC": models[1:].apply(interval, axis=1, name="difference"),
        "Calibration slope": models.apply(interval, axis=1, name="slope", digits=2),
    }
    return [text, pd.DataFrame(shown).fillna("")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("diabetes", type=Path)
    parser.add_argument("nhds", type=Path)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, help="keep the reports in this folder")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, file = given.out or Path(scratch), Path(scratch, "stays.csv")
        stays = pd.read_csv(given.diabetes, dtype=str, keep_default_na=False)
        tenth = stays["patient_nbr"].drop_duplicates().sample(frac=0.1, random_state=0)
        stays[stays["patient_nbr"].isin(tenth)].to_csv(file, index=False)
        costs = {
            "NHDS": measure(given.nhds, "nhds", folder / "nhds", given.jobs),
            "Diabetes, a tenth": measure(file, "diabetes", folder / "tenth", given.jobs),
            "Diabetes": measure(given.diabetes, "diabetes", folder / "diabetes", given.jobs),
        }
        write(
            "report",
            "Reports on public cohorts",
            "The whole of `riskbook report`, with the study files in `examples/` and "
            + (f"`--jobs {given.jobs}`" if given.jobs else "the default number of workers")
            + ". Memory is the sum over its processes. The target for diabetes "
            "is 240 s and 4 GB on two cores, growing no faster than the rows. The clock also "
            "counts time spent waiting for other programs.",
            pd.DataFrame([{"Cohort": name} | cost for name, cost in costs.items()]),
            *findings("Diabetes, readmission within 30 days", folder / "diabetes"),
            *findings("NHDS 2010, death in hospital among adults", folder / "nhds"),
            command="python -m benchmarks.report DIABETES NHDS",
        )


if __name__ == "__main__":
    main()
