# %% [markdown]
# # Five checks that the paper lacks
#
# Before using a method on your own patients you would want to know more than Figures 1 and 2 say.
# Is the model really that much smaller? Would a plain lasso do? Are the differences larger than
# chance? Does it matter that a child can be on both sides of a split, or that the search was
# screened?
#
# **You will learn** to count parameters alike, and to compare methods on the same splits.
#
# **You need** {doc}`03_performance`. Allow 30 minutes, and about three of computing.

# %% tags=["parameters"]
n_discharges = 61_111
strength = 1.0
repetitions = 30
check_repetitions = 10
trees = "boosting"
seed = 0

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd

import riskbook as rb
from riskbook.cohorts.readmission import readmission_cohort
from riskbook.display import page, theme
from riskbook.display.evaluation import plot_intervals
from riskbook.evaluate.calibration import calibration
from riskbook.papers.claims import Claim, Estimate, Verdict, judge
from riskbook.papers.comorbidity import tables
from riskbook.papers.comorbidity.experiment import TEST_SIZE, Protocol, repeat_holdout
from riskbook.papers.comorbidity.trees import NAMES
from riskbook.resampling.splits import holdout

page.synthetic()

# %% [markdown]
# Each check changes one thing in the published design.

# %%
protocol = Protocol(n=n_discharges, strength=strength, seed=seed, trees=trees)
results = repeat_holdout(protocol, repetitions)

base = replace(protocol, trees=None, counts=(20,))
with_plain = repeat_holdout(replace(base, plain=True), check_repetitions)
by_child = repeat_holdout(replace(base, by_patient=True), check_repetitions)
all_pairs = repeat_holdout(replace(base, screen=None, counts=protocol.counts), check_repetitions)
note = tables.reduction_note(check_repetitions, n_discharges)

# %% [markdown]
# ## 1. Count the sizes alike
#
# Glinternet stores four numbers for a pair of diagnoses, one for each cell, and two for a
# diagnosis on its own. Many are redundant. If chemotherapy is in six pairs, its main effect is
# stored six times. The same predictions can be written with one coefficient for each column and
# one for each pair. We call these the *free parameters*. The lasso's count is already of that kind.

# %% tags=["hide-input"]
measures = {"size": "Authors' count", "free": "Free parameters", "columns": "Columns read"}
counts = pd.DataFrame({name: results.by_method(m).mean() for m, name in measures.items()})
counts = counts.loc[["GLI", "OPT", "1SE"]].rename_axis(None)
cut = 1 - counts.loc["1SE"] / counts.loc["GLI"]
shown = counts.map("{:.1f}".format)
shown.loc["Reduction, GLI to 1SE"] = cut.map("{:.0%}".format)
page.table(
    shown,
    "Mean model size at NDI 20, counted three ways.",
    note=tables.reduction_note(repetitions, n_discharges),
)
page.say(f"""
A reduction of {cut["Authors' count"]:.0%} becomes **{cut["Free parameters"]:.0%}** when both models
are counted in free parameters. In the columns that someone must look up for each patient, it is
{cut["Columns read"]:.0%}.
""")
excess = results.by_method("size")["GLI"] - results.by_method("free")["GLI"]
page.verdict(
    Claim(
        "comorbidity",
        "Figure 2",
        "The sizes of glinternet and of the lasso count the same thing.",
        "Both are called selected features; the rules of counting are in the authors' code",
        f"Glinternet's count exceeds its free parameters by {Estimate.of(excess):.1f}",
        judge(float(excess.min()), at_most=0),
        criterion="Glinternet's two counts are equal in at least one run. This is arithmetic: "
        "the size of the excess depends on the stand-in, but its sign does not.",
    )
)

# %% [markdown]
# ## 2. A plain lasso
#
# The paper compares its method with its own first step and with trees, but not with the obvious
# rival: a lasso on all the columns, with no pairs at all.

# %% tags=["hide-input"]
names = {"auc": "Test AUC", "free": "Free parameters", "columns": "Columns read"}
rivals = pd.DataFrame({name: with_plain.by_method(m).mean() for m, name in names.items()})
page.table(
    rivals.loc[["OPT", "Plain OPT", "1SE", "Plain 1SE", "Truth"]].rename_axis(None),
    "The logic-feature lasso at NDI 20 and the plain lasso, on the same splits.",
    formats={"Test AUC": ".4f", "Free parameters": ".1f", "Columns read": ".1f"},
    note=note,
)

# %% [markdown]
# ## 3. Paired differences
#
# The paper says that GLI, OPT and 1SE do not differ significantly in AUC, and that the trees do. It
# names no test and quotes each method's own range. But an easy test set lifts every method at once.
# Subtracting within each split removes that shared luck. The splits reuse the same patients, so
# more of them cannot shrink the uncertainty to zero, and our intervals are widened for that.

# %%
areas, plain = results.by_method("auc"), with_plain.by_method("auc")
differences = tables.paired(
    {
        "OPT − GLI": areas["OPT"] - areas["GLI"],
        "1SE − GLI": areas["1SE"] - areas["GLI"],
        "OPT − 1SE": areas["OPT"] - areas["1SE"],
        f"OPT − {NAMES[trees]}": areas["OPT"] - areas[NAMES[trees]],
        "OPT − plain OPT": plain["OPT"] - plain["Plain OPT"],
        "1SE − plain 1SE": plain["1SE"] - plain["Plain 1SE"],
    }
)

# %% tags=["hide-input"]
fig, ax = theme.subplots(height=2.8)
plot_intervals(ax, differences, "Difference in test AUC at NDI 20", reference=0)
clear = ((differences["lower"] > 0) | (differences["upper"] < 0)).sum()
page.figure(
    fig,
    f"Paired differences with 95% intervals; {clear} of the {len(differences)} exclude zero.",
    "A point and an interval for each of six differences in AUC between methods.",
    note=f"{repetitions} splits, or {check_repetitions} for the plain lasso.",
)
over_gli, over_plain = differences.loc["OPT − GLI"], differences.loc["OPT − plain OPT"]
page.say(f"""
The AUC of OPT is {tables.in_words(over_gli)} that of GLI, and OPT wins in {over_gli["wins"]:.0%} of
the splits. It is {tables.in_words(over_plain)} that of the plain lasso, with a difference of
{over_plain["estimate"]:+.4f}. That last figure is the net gain from looking for pairs. It depends
on what we planted: {{doc}}`07_planted` varies that.
""")
page.verdict(
    Claim(
        "comorbidity",
        "Figure 1",
        "Do OPT and glinternet differ in AUC?",
        "Not significantly; only each method's own range is quoted",
        f"Paired, OPT is {tables.in_words(over_gli)} GLI: {over_gli['estimate']:+.4f} (95% "
        f"interval {over_gli['lower']:+.4f} to {over_gli['upper']:+.4f})",
        Verdict.ILLUSTRATED,
    )
)

# %% [markdown]
# ## 4. Split by child
#
# When one child's stays fall on both sides, a model can be rewarded for recognising the child.
# That is a form of {term}`leakage`. We repeat the experiment with each child wholly on one side,
# in the cross-validation too. The test sets now differ, so we compare each design's distance from
# the true risks on its own test sets.

# %% tags=["hide-input"]
designs = {"By discharge": areas, "By child": by_child.by_method("auc")}
gaps = tables.paired({name: table["Truth"] - table["OPT"] for name, table in designs.items()})
summary = pd.DataFrame({name: table.mean() for name, table in designs.items()}).T
summary = summary[["GLI", "OPT", "1SE", "Truth"]].rename_axis(columns=None)
summary["Truth − OPT"] = gaps.apply(
    "{0[estimate]:.4f} ({0[lower]:.4f} to {0[upper]:.4f})".format, axis=1
)
page.table(
    summary,
    "Mean test AUC at NDI 20 under the two kinds of split, with a 95% interval for the distance.",
    digits=4,
    note=f"{repetitions} splits by discharge and {check_repetitions} by child.",
)
page.say(f"""
Splitting by child changes OPT's distance from the truth by {gaps["estimate"].diff().iloc[1]:+.4f}.
A model of a few dozen terms has little room to memorise children. A flexible model has more, so
split by patient whenever you can.
""")

# %% [markdown]
# ## 5. Screened against all pairs
#
# Screening saved the authors time, at the risk of missing a pair whose members are unremarkable
# alone. It may also favour pairs around one prominent code, as chemotherapy is in Table 1. Our
# solver has no need of it.

# %% tags=["hide-input"]
shared = min(repetitions, check_repetitions)
searches = pd.concat({"Screened": results.scores, "All pairs": all_pairs.scores}, names=["search"])
means = searches.query("run < @shared").groupby(["method", "ndi", "search"])
means = means[["auc", "planted", "false"]].mean()
compared = pd.concat(
    {
        "Planted pairs in step 1": means.loc["GLI", "planted"].unstack(),
        "False pairs in step 1": means.loc["GLI", "false"].unstack(),
        "Test AUC of OPT": means.loc["OPT", "auc"].unstack(),
    },
    axis="columns",
).rename_axis(index="NDI", columns=[None, None])
page.table(
    compared,
    "The authors' screening and the full search, on the same splits.",
    formats={column: ".4f" if "AUC" in column[0] else ".1f" for column in compared},
    note=tables.reduction_note(shared, n_discharges),
)
gain = compared["Test AUC of OPT"].eval("`All pairs` - Screened")
page.say(f"""
Over the four NDIs, searching all pairs changes the mean AUC by {gain.min():+.4f} to
{gain.max():+.4f}. Most of our planted pairs share a column with another, which suits screening.
The first exercise plants one that does not.
""")

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: hide a pair from the screen.** Make an outcome that depends on `a` and, more strongly,
# on exactly one of `b` and `c` being present. Ask for one interaction, with and without `screen=1`.

# %% tags=["solution"]
rng = np.random.default_rng(seed)
toy = pd.DataFrame(rng.random((4000, 6)) < 0.5, columns=list("abcdef"))
event = rng.random(4000) < 0.1 + 0.2 * toy["a"] + 0.4 * (toy["b"] ^ toy["c"])
found = [rb.GlinternetClassifier(1, screen=s).fit(toy, event).pairs_ for s in (None, 1)]
page.say(f"""
The full search finds `{found[0]}` and the screened one `{found[1]}`. Neither `b` nor `c` has an
effect on its own, so neither is likely to be the column that the screen searches around.
""")

# %% [markdown] tags=["exercise"]
# **Exercise: are the risks right?** The AUC sees only ranks. Fit 1SE with `scoring="auc"`, as the
# paper does, and with the library's default, `"deviance"`, which scores the risks themselves.
# Compare their {term}`calibration` slopes on held-out children. A slope above 1 means that the
# risks are too close to the average.

# %% tags=["solution"]
cohort = readmission_cohort(n_discharges, strength, seed)
train, test = holdout(cohort.y, TEST_SIZE, seed, cohort.groups)
slopes = {}
for scoring in ("auc", "deviance"):
    model = rb.LogicLassoClassifier(scoring=scoring, random_state=seed)
    model.fit(cohort.X.iloc[train], cohort.y.iloc[train], cohort.groups.iloc[train])
    slopes[scoring] = calibration(cohort.y.iloc[test], model.risk(cohort.X.iloc[test])).loc["slope"]
page.table(
    pd.DataFrame(slopes).T,
    "Calibration slopes of the 1SE model, with 95% intervals. An interval that holds 1 shows no "
    "miscalibration.",
)

# %% [markdown]
# ## Check yourself
#
# ```{dropdown} Two methods' ranges of AUC overlap widely. Can one still win on every split?
# Yes, when both rise and fall together with the test set. Look at the differences within splits.
# ```
#
# ```{dropdown} Step 3 is cross-validated on rows that step 1 saw. Which AUC does that flatter?
# The cross-validated one, so the chosen penalty may be too small. The test AUC is not affected,
# because neither step saw the test rows.
# ```
