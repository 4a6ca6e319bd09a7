# %% [markdown]
# # Held-out performance
#
# Every figure here comes from patients whom no model saw in training. The **AUC** is the chance
# that a patient with the event gets a higher risk than one without. **Observed/expected** events
# and the calibration **slope** are both 1 when the risks can be taken at face value; a slope
# below 1 means that they are too extreme. The **Brier score** is the mean squared error of the
# risks. **Net benefit** is the events caught by acting above a risk, less the false alarms, each
# weighted by the odds of that risk.

# %% tags=["parameters"]
workspace = ""  # Set by `riskbook report`. Left empty, the page is about synthetic patients.

# %%
import pandas as pd

from riskbook.display import page
from riskbook.display import report as show
from riskbook.study.report import open_report

report = open_report(workspace)
evaluated = report.evaluated
show.not_run(report.skipped)

# %%
if evaluated:
    rows = report.table("performance").set_index("model").rename_axis("Model")
    first = rows.index[0]
    shown = {
        "AUC": rows.apply(show.interval, axis=1, name="auc"),
        "Gain in AUC": rows.iloc[1:].apply(show.interval, axis=1, name="difference")
        if len(rows) > 1
        else None,
    }
    page.table(
        pd.DataFrame(shown, index=rows.index),
        "Discrimination, with 95% intervals.",
        note=f"The gain is over {first.lower()}, on the same patients. The intervals hold for "
        "these fitted models; another training set would give somewhat different ones.",
    )
    shown = {
        "Observed/expected": rows.apply(show.interval, axis=1, name="observed_expected", digits=2),
        "Slope": rows.apply(show.interval, axis=1, name="slope", digits=2),
        "Brier score": rows["brier"],
    }
    few = "With under 100 held-out events, calibration is poorly measured."
    note = few if rows["events"].iloc[0] < 100 else ""
    page.table(pd.DataFrame(shown), "Calibration, with 95% intervals.", digits=4, note=note)

# %%
if evaluated:
    page.figure(
        show.curves(report.table("curves")),
        "Each model on the held-out rows. A well calibrated one follows the diagonal, and a "
        "useful one lies above both treating all and treating none.",
        "ROC curves, calibration curves and decision curves, with a line for each model.",
        note="Each point is a bin of risk. Bins are merged until none has 1 to 10 patients with "
        "the event or without, so a small cohort has few points. The AUC above is not binned.",
    )
    show.downloads("performance", "curves")

# %% [markdown]
# ## By subgroup
#
# Subgroups are recorded categories. A difference between them may come from who is in each, or
# from how they were recorded, as well as from the model.

# %%
groups = report.table("subgroup_performance") if evaluated else pd.DataFrame()
if not report.cohort.subgroups:
    page.say("No subgroups were chosen. List columns under `subgroups` in a study file.")
for variable in report.cohort.subgroups:
    name = page.literal(variable)
    if groups.empty or variable not in set(groups["variable"]):
        page.say(f"There are too few held-out events to compare the levels of {name}.")
        continue
    rows = groups[groups["variable"] == variable]
    labels = [f"{r.level} ({r.events:,} events in {r.rows:,})" for r in rows.itertuples()]
    rows.index = pd.MultiIndex.from_arrays([labels, rows["model"]], names=[variable, "Model"])
    shown = {
        "AUC": rows.apply(show.interval, axis=1, name="auc"),
        "Observed/expected": rows.apply(show.interval, axis=1, name="observed_expected", digits=2),
    }
    note = "Levels with too few events are merged. The CSV file also has slopes and Brier scores."
    page.table(pd.DataFrame(shown), f"Performance by {name}.", note=note)
    curves = report.table("subgroup_curves")
    curves = curves[curves["variable"] == variable]
    curves = curves[curves["level"].isin(curves["level"][curves["threshold"] > 0])]
    if len(curves):
        page.figure(
            show.subgroup_curves(curves),
            f"Calibration and decision curves by {name}, where there are events enough to draw.",
            f"A calibration curve and a decision curve for each model in each level of {variable}.",
        )
if not groups.empty:
    show.downloads("subgroup_performance", "subgroup_curves")
