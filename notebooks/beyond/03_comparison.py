# %% [markdown]
# # Which method, and when?
#
# Each paper tried its own method on its own patients. An analyst with a new cohort must choose
# between them, or decide that plain logistic regression will do. So we end by giving all three
# methods the same four cohorts, beside two ordinary models.
#
# **You will learn** to compare models on ranking, calibration, usefulness, subgroups and cost, to
# check their explanations against each other, and to choose one.
#
# **You need** {doc}`INNER </notebooks/inner/02_model>`,
# {doc}`logic features </notebooks/comorbidity/01_method>` and
# {doc}`impact scores </notebooks/covid/01_measures>`. Allow 30 minutes, and about one of computing.

# %% tags=["parameters"]
largest = 61_111
held_out = 3000
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from riskbook.display import page, theme
from riskbook.display.evaluation import plot_calibration, plot_decisions, plot_intervals
from riskbook.evaluate.calibration import calibration, calibration_curve
from riskbook.evaluate.comparison import compare
from riskbook.evaluate.decisions import decision_curve
from riskbook.evaluate.subgroups import by_subgroup
from riskbook.papers.beyond.comparison import (
    LOGISTIC,
    METHODS,
    MODELS,
    TRUTH,
    cases,
    compare_models,
    estimators,
)

page.notice(
    "Three synthetic cohorts and one real one.",
    "The stand-ins' patients are synthetic. Only NHEFS is evidence about real people.",
    colour="#d98a00",
)

# %% [markdown]
# ## The contest
#
# | Model | What it is | What you read from it |
# |---|---|---|
# | Logistic | the *penalised* logistic regression of earlier chapters | odds ratios |
# | INNER | an intercept and a slope on one exposure, for each patient | BOT and POT |
# | Network | a dense network | impact scores |
# | Logic lasso | the comorbidity paper's few main effects and pairs | the equation itself |
# | Boosting | many small decision trees | nothing directly |
#
# Every model has the library's defaults, not its published recipe, and none was tuned for this
# page. All see the same folds, in which a patient's rows stay together. Three cohorts are our
# stand-ins. The fourth is real: the smokers of {doc}`NHEFS </notebooks/inner/05_nhefs>`
# {cite:p}`hernan2020`.

# %%
cohorts = cases(largest, seed=seed)
results = {name: compare_models(case, held_out, seed) for name, case in cohorts.items()}
areas = {name: compare(r.y, r.risks, LOGISTIC, r.groups) for name, r in results.items()}

# %% tags=["hide-input"]
page.table(
    pd.DataFrame(
        {
            "Rows": len(case.cohort.X),
            "Columns": case.cohort.X.shape[1],
            "Events": case.cohort.y.mean(),
            "INNER's exposure": case.exposure,
            "Rows held out": len(results[name].y),
        }
        for name, case in cohorts.items()
    ).set_axis(list(cohorts)),
    "The four cohorts.",
    formats={"Events": ".0%"},
    note=f"Five-fold cross-validation stops once {held_out:,} rows have been held out. NHEFS: "
    + cohorts["NHEFS"].cohort.credit,
)


def panels(**options):
    fig, axes = theme.subplots(2, 2, **options)
    for ax, name in zip(axes.flat, results, strict=True):
        ax.set_title(name)
    return fig, dict(zip(results, axes.flat, strict=True))


def legend_below(fig):
    lines, labels = fig.axes[0].get_legend_handles_labels()
    fig.legend(lines, labels, loc="outside lower center", ncols=5 if len(lines) == 5 else 4)


def listed(names):
    *first, last = list(names) or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


# %% [markdown]
# ## Ranking
#
# Two models tested on the same patients share most of their luck. So the interval for the
# *difference* in {term}`AUC` is much narrower than either model's own, and it is the one to read.

# %% tags=["hide-input"]
fig, axes = panels(sharex=True, height=4.4)
for name, ax in axes.items():
    columns = ("difference", "difference_lower", "difference_upper")
    plot_intervals(ax, areas[name].drop(LOGISTIC), "AUC minus logistic's", columns, reference=0)
    ax.set_title(f"{name} (logistic: {areas[name].loc[LOGISTIC, 'auc']:.3f})")
ahead = [name for name, a in areas.items() if (a.loc[list(METHODS), "difference_lower"] > 0).any()]
page.figure(
    fig,
    "The cohorts in which one of the papers' methods is clearly ahead of logistic regression: "
    f"{listed(ahead)}.",
    "For each cohort, each model's AUC minus that of logistic regression, with an interval.",
    note="Paired 95% intervals, for these fits and not adjusted for the number of comparisons. "
    "The truth is the planted risk, which also knows the values that are missing.",
)

# %% [markdown]
# On a stand-in, a flexible model can win only as much as we planted. The first exercise varies
# that. The NHEFS panel is the one that speaks of real people.
#
# ## Calibration
#
# AUC sees only the order of the risks. Before telling a patient "20%", we need to know that about
# 20% of such patients have the event. The {doc}`primer </book/primer>` explains the curve and its
# slope.

# %% tags=["hide-input"]
fig, axes = panels()
slopes = {}
for name, r in results.items():
    curves = {model: calibration_curve(r.y, r.risks[model], r.groups) for model in MODELS}
    plot_calibration(axes[name], curves, legend=False)
    slopes |= {(name, m): calibration(r.y, r.risks[m], r.groups).loc["slope"] for m in MODELS}
legend_below(fig)
slopes = pd.DataFrame(slopes).T
off = slopes[(slopes["lower"] > 1) | (slopes["upper"] < 1)]
page.figure(
    fig,
    f"The calibration slopes run from {slopes['estimate'].min():.2f} to "
    f"{slopes['estimate'].max():.2f}. Those whose 95% interval leaves out 1: "
    f"{listed(f'{m} on {c} ({s:.2f})' for (c, m), s in off['estimate'].items())}.",
    "For each cohort and model, the observed share of events against predicted risk, in ten bins.",
)

# %% [markdown]
# ## Would it change a decision?
#
# Suppose that we act, with a review or a telephone call, whenever the risk is above some threshold.
# A {term}`decision curve` counts the events that we would reach, less the needless actions weighted
# by the odds of that threshold {cite:p}`vickers2006`. A model is useful where its curve is above
# both treating everyone and treating nobody.

# %% tags=["hide-input"]
fig, axes = panels()
gains = {}
for name, r in results.items():
    plot_decisions(axes[name], decision_curve(r.y, r.risks[list(MODELS)]), legend=False)
    at = 100 * decision_curve(r.y, r.risks[list(MODELS)], [r.y.mean()]).iloc[0]
    gains[name] = at[LOGISTIC], at[list(MODELS)].max() - at[LOGISTIC]
legend_below(fig)
first, further = np.array(list(gains.values())).T
page.figure(
    fig,
    f"At a threshold equal to the prevalence, logistic regression gains {first.min():.1f} to "
    f"{first.max():.1f} net events per 100 patients over either blanket policy. The best model of "
    f"each cohort adds {further.min():.1f} to {further.max():.1f} more.",
    "For each cohort, the net benefit of the five models and two blanket policies, by threshold.",
)

# %% [markdown]
# ## By sex and race
#
# A good average can hide a group that is served badly. Sex and race here are recorded categories,
# not causes. AUC also depends on how alike a group's patients are, so a lower value need not be the
# model's fault: on a stand-in, compare it with the truth's.

# %% tags=["hide-input"]
aucs, ratios = {}, {}
for name, r in results.items():
    for _, labels in r.recorded.items():
        tables = {m: by_subgroup(r.y, risk, labels, r.groups) for m, risk in r.risks.items()}
        for level, row in tables[LOGISTIC].dropna(subset="auc").iterrows():
            key, at = (
                (name, level[0].upper() + level[1:]),
                {m: t.loc[level] for m, t in tables.items()},
            )
            events = {"Events": int(row["events"])}
            aucs[key] = events | {"±": (row["upper"] - row["lower"]) / 2}
            aucs[key] |= {m: found["auc"] for m, found in at.items()}
            ratios[key] = events | {m: f["observed"] / f["predicted"] for m, f in at.items()}
aucs, ratios = (pd.DataFrame.from_dict(table, orient="index") for table in (aucs, ratios))
page.table(
    aucs[["Events", *MODELS, TRUTH, "±"]],
    "AUC within each recorded group.",
    digits=2,
    note="± is the half-width of logistic regression's 95% interval. Groups with under ten "
    "patients with or without the event are left out. AA is African American.",
)
page.table(
    ratios,
    "Observed events over predicted events, within each recorded group.",
    digits=2,
    note="Above 1, the group's risk is underestimated. The truth's column shows how far chance "
    "alone moves this ratio.",
)

# %% [markdown]
# ## Size and time

# %% tags=["hide-input"]
costs = pd.concat({name: r.costs for name, r in results.items()}, axis="columns")
sizes, seconds = (costs.xs(part, axis="columns", level=1).T for part in ("size", "seconds"))
page.table(
    sizes,
    f"The numbers in each fitted model. The logic lasso has {sizes['Logic lasso'].min()} to "
    f"{sizes['Logic lasso'].max()}.",
    note="Coefficients and weights that are not zero; for boosting, the leaves allowed. The "
    "default networks drop their hidden layers when held-out patients show no gain from them, "
    "which leaves curves, steps and a few products.",
)
page.table(
    seconds,
    f"CPU seconds for one fit, with its own tuning. The slowest took {seconds.max(axis=None):.0f}.",
    digits=1,
    note="On the machine that built this page. A network's first fit includes compiling it.",
)

# %% [markdown]
# ## Do they tell the same story?
#
# BOT, impact scores and logic terms cannot be compared as they stand. But any model has
# {term}`impacts <impact>`: how far each variable moves each patient's log odds from a reference.
# We compute them for the same patients under every model, and under the truth.

# %%
agreement = {name: r.impacts.corr() for name, r in results.items()}

# %% tags=["hide-input"]
first, second, third = METHODS
pairs = [(first, second), (first, third), (second, third)]
between = pd.DataFrame(
    {f"{a} and {b.lower()}": {n: t.loc[a, b] for n, t in agreement.items()} for a, b in pairs}
)
with_truth = pd.DataFrame({n: t[TRUTH][list(MODELS)] for n, t in agreement.items() if TRUTH in t}).T
page.table(
    between,
    f"The three methods' impacts correlate with each other at {between.min(axis=None):.2f} to "
    f"{between.max(axis=None):.2f}.",
    digits=2,
    note="Over all the variables of up to 500 held-out patients. INNER and the network share much "
    "of their fitting, so their agreement is weak evidence.",
)
page.table(
    with_truth,
    "Correlation with the true impacts. The closest: "
    + listed(f"{model} on {name}" for name, model in with_truth.idxmax(axis="columns").items())
    + ".",
    digits=2,
)
sizes = results["NHEFS"].impacts.abs().groupby("variable").mean()
top = {m: sizes[m][sizes[m] > 0].nlargest(5).index.str.replace("_", " ") for m in MODELS}
shared = sorted(set.intersection(*(set(top[method]) for method in METHODS)))
page.table(
    pd.DataFrame({m: pd.Series(names) for m, names in top.items()}),
    f"The five largest impacts in NHEFS. All three methods list: {listed(shared)}.",
    note="Here there is no truth to consult. Correlated variables, such as age and years of "
    "smoking, can share their credit in many ways that predict equally well.",
)

# %% [markdown]
# ## Which to use

# %% tags=["hide-input"]
real = areas["NHEFS"].loc[list(METHODS)]
best = real.loc[real["difference"].idxmax()]
reading = "a clear gain" if best["difference_lower"] > 0 else "no clear gain"
page.say(f"""
On the one real cohort here, the best of the three methods changes the AUC by
{best["difference"]:+.3f} (95% interval {best["difference_lower"]:+.3f} to
{best["difference_upper"]:+.3f}): {reading} over logistic regression.
""")

# %% [markdown]
# **Fit penalised logistic regression first.** It is enough when the paired interval shows no gain
# that matters and the decision curves lie together. Expect that when there are only a few hundred
# events, or when the risk comes from many small effects. Fit boosting too, as a probe: if it finds
# nothing more, there is probably little more to find.
#
# Then choose by the question that you need to answer.
#
# - **How does the association with one exposure differ between patients?** Use INNER. First check
#   that `heterogeneity_test` finds any difference, and that exposures near the baseline were seen.
# - **Which few diagnoses and pairs matter, in a model that fits on a card?** Use the logic lasso.
#   Check the selection frequencies, and what its brevity costs in AUC and calibration.
# - **Why does this model give this patient this risk?** Use impact scores, which work for any
#   model. Check that the model beats logistic regression, and that the scores survive refitting.
# - **What is this patient's risk?** Use the simplest model that is not clearly beaten. Check its
#   calibration in each group that it will be used on.
#
# None of these methods finds causes. And every test on this page used patients from the same
# source as the training data. Before a model guides care, test it in the place and time in which it
# will be used, and report it in full {cite:p}`collins2024`.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: take away what we planted.** Redraw the readmission stand-in with `strength=0`, so
# that its true log odds are additive, and with `strength=2`. How does the logic lasso fare?

# %% tags=["solution"]
two = {name: estimators("")[name] for name in (LOGISTIC, "Logic lasso")}
leads = {}
for strength in (0, 1, 2):
    r = compare_models(cases(min(largest, 20_000), strength, seed)["Readmission"], 1, seed, two)
    leads[str(strength)] = compare(r.y, r.risks, LOGISTIC, r.groups).loc["Logic lasso"].iloc[3:]
page.table(
    pd.DataFrame(leads)
    .T.set_axis(["Lead in AUC", "Lower", "Upper"], axis=1)
    .rename_axis("Strength"),
    "The logic lasso against logistic regression, by the strength of the planted interactions.",
    formats="+.3f",
    note="Any lead at strength 0 comes from dropping useless columns, not from finding pairs.",
)

# %% [markdown] tags=["exercise"]
# **Exercise: the same AUC, different advice.** In NHEFS, suppose that we act above a risk of 20%.
# For what share of people does each model's advice differ from logistic regression's?

# %% tags=["solution"]
acts = results["NHEFS"].risks > 0.2
page.table(
    acts.ne(acts[LOGISTIC], axis="index").mean().drop(LOGISTIC).rename("Advice differs"),
    "Models that rank about equally well can still disagree about a person near the threshold.",
    formats=".1%",
)
