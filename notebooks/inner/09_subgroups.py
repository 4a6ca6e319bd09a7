# %% [markdown]
# # Subgroups, and whether to believe them
#
# Some patients may take opioids with no pain at all (a high BOT), and others may turn to them
# after only a little more pain (a high POT). A surgical team would like to know who they are.
# Section 5.3 of {cite:t}`sun2023` sorts patients into subgroups by their fitted BOT and POT. We do
# the same, and then test the procedure on cohorts where we know what it ought to find.
#
# **You will learn** what a local false discovery rate is, how to describe subgroups, and how a
# negative control exposes a finding that the method made by itself.
#
# **You need** {doc}`03_cohort` and {doc}`04_tendencies`. Allow 40 minutes.

# %% tags=["parameters"]
n_patients = 34_186
n_epochs = 200
subgroup_fits = 1  # random starts for each control
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy import stats

from riskbook.display import inner as figures
from riskbook.display import inner_tables as tables
from riskbook.display import page, theme
from riskbook.explain.characteristics import describe_groups, variance_explained
from riskbook.explain.subgroups import SUBGROUPS, crossing_points, find_subgroups, risk_curves
from riskbook.papers import published
from riskbook.papers.claims import Claim, Verdict
from riskbook.papers.inner import descriptions, subgroup_analysis

page.synthetic()

# %% [markdown]
# ## Who stands out?
#
# We fit the published INNER to the whole cohort, unbalanced so that BOT keeps its meaning, and
# take everyone's log BOT and log POT. Most scores form a bell-shaped bulk. Efron's method
# {cite:p}`efron2004` fits a normal curve $f_0$ to that bulk, called the *empirical null*, and a
# flexible curve $f$ to all the scores. If a share $p_0$ of patients belongs to the bulk, then
#
# $$\operatorname{fdr}(z) = \frac{p_0 \, f_0(z)}{f(z)}$$
#
# is the probability that a patient with score $z$ is part of the bulk: the *local false discovery
# rate*. Where the rate is below 0.2, the paper calls the score low or high.

# %%
study = subgroup_analysis.Study(n_patients, n_epochs, seed)
fits = subgroup_analysis.run(study, subgroup_fits)  # this also fits the controls, used below

scores = fits["Usual", "Published recipe", 0]
found = find_subgroups(scores, cutoff=0.2)

# %% [markdown]
# The ratio is simple enough to form by hand, from the fitted null and the smoothed histogram. We
# check the two most extreme patients; within the bulk, the library rounds the rate up to 1.

# %%
fit = found.pot
f = fit.mixture / fit.mixture.sum()
f0 = stats.norm.pdf(fit.midpoints, fit.delta, fit.sigma)
fdr = np.interp(scores["log_pot"], fit.midpoints, fit.p0 * (f0 / f0.sum()) / f)

ends = [scores["log_pot"].argmin(), scores["log_pot"].argmax()]
assert np.allclose(np.minimum(fdr[ends], 1), fit.fdr[ends], rtol=1e-6, atol=1e-300)

# %% tags=["remove-input"]
figure, (left, right) = theme.subplots(1, 2, height=3)
figures.plot_fdr(left, found.bot, "log BOT")
figures.plot_fdr(right, found.pot, "log POT")
figure.legend(*right.get_legend_handles_labels(), loc="outside upper right", ncols=3)
unusual = (found.members[["bot", "pot"]] != "Normal").mean()
rough = [name for name, each in {"BOT": found.bot, "POT": found.pot}.items() if each.misfit]
page.figure(
    figure,
    f"The procedure sets apart {unusual['bot']:.1%} of patients by BOT and {unusual['pot']:.1%} by "
    "POT.",
    "Histograms of log BOT and log POT with the fitted null; unusual bins are coloured.",
    note=f"For {' and '.join(rough)}, the smooth curve misses the histogram by more than chance, "
    "so the rates are rough."
    if rough
    else "",
)

# %% [markdown]
# ## Their risk curves
#
# Low, normal and high on two scores allow nine subgroups, and some may be empty. For each, we set
# every member's pain to each value from 0 to 10 and average the predicted risks.

# %%
subgroup = found.members["subgroup"]
curves = risk_curves(scores, subgroup, np.linspace(0, 10, 101))
crossings = crossing_points(curves, risk=0.5)

# %% tags=["remove-input"]
sizes, paper_sizes = found.sizes(), descriptions.published_sizes("Table 5")
reduced = (
    f"One fit of {n_epochs} epochs to {n_patients:,} patients "
    f"(paper: 200 and {paper_sizes.sum():,})."
)
page.figure(
    figures.plot_risk_curves(curves, sizes),
    f"Figure 2. The mean risk reaches one half in {crossings.count()} of the {len(crossings)} "
    "subgroups found.",
    "Mean predicted risk of opioid use against pain from 0 to 10, a curve for each subgroup.",
    note=reduced,
)
either = [name for name in SUBGROUPS if sizes[name] or name in paper_sizes]
paper_crossings = published.table("inner", "Figure 2", "value").iloc[0]


def summary(counts, points):
    counts = counts.reindex(either, fill_value=0)
    points = points.reindex(either).map(lambda at: "never" if np.isnan(at) else f"{at:.1f}")
    return pd.DataFrame({"Patients": counts, "Pain at risk 0.5": points.where(counts > 0)})


page.table(
    tables.side_by_side(summary(sizes, crossings), summary(paper_sizes, paper_crossings))
    .rename(tables.subgroup_name)
    .rename_axis(None),
    "The subgroups' sizes, and where their curves cross one half.",
    note="A curve that starts above one half crosses at 0.",
)

# %% [markdown]
# These curves must differ, since the groups were formed from the very intercepts and slopes that
# draw them. They describe the fitted model. They do not confirm it.
#
# ## Who is in them?
#
# As in the paper, gaps are filled before the subgroups are described. $R^2$ is the share of a
# score's variance that one characteristic explains by itself in a linear model.

# %%
cohort = study.cohort()
filled = subgroup_analysis.imputed(cohort.X).drop(columns="pain")

description = describe_groups(scores[["pot", "bot"]].join(filled), subgroup)
r2 = variance_explained(filled, scores[["log_bot", "log_pot"]])

# %% tags=["remove-input"]
true_r2 = variance_explained(filled, cohort.tendencies()[["log_bot", "log_pot"]])
paper_r2 = descriptions.published_r2()
for exhibit, columns in {
    "Table 5": "BOT, POT and eleven characteristics",
    "Table 6": "Mood, physical state and body area",
}.items():
    paper = descriptions.published_description(exhibit)
    own = description.loc[paper.index.unique("characteristic")]
    page.table(
        tables.one_above_other(
            tables.described(own, sizes[either]), tables.described(paper, paper_sizes)
        ).rename(columns=tables.subgroup_name),
        f"{exhibit}. {columns} by subgroup.",
        note=f"{reduced} Read nothing into a column with a handful of patients.",
    )
    theirs = paper_r2.loc[paper_r2.index.intersection(paper.index.unique("characteristic"))]
    leaders = [
        "{} for BOT and {} for POT".format(*table.loc[theirs.index].idxmax().map(tables.NAMES))
        for table in (theirs, r2)
    ]
    page.verdict(
        Claim(
            "inner",
            exhibit,
            "The subgroups differ in these characteristics, some of which explain BOT and POT",
            f"largest R² in this table: {leaders[0]}",
            f"{leaders[1]}, in patients whose truth we planted",
            Verdict.NEEDS_REAL_DATA,
        )
    )
page.table(
    pd.DataFrame(
        {
            (score, source): 100 * table[column]
            for column, score in {"log_bot": "log BOT", "log_pot": "log POT"}.items()
            for source, table in {"Ours": r2, "Our truth": true_r2, "Paper": paper_r2}.items()
        },
        index=r2.index,
    ).rename(tables.NAMES),
    "Table 6. The last columns of Tables 5 and 6: R² (%) of each characteristic by itself.",
    digits=1,
    note="Each score's first two columns should be close; filled gaps keep them from being equal.",
)

# %% [markdown]
# Appendix C looks the other way round: it picks three groups by their characteristics and plots
# their scores. Group (b) has a BMI of 32 or more, ASA 3-4, a fibromyalgia score above 13, a chronic
# disease and sleep apnea. Group (c) has illicit drug use, tobacco use, anxiety and depression.
# Group (a) is African American men under 20. Race and gender are recorded categories, not causes.

# %% tags=["remove-input"]
groups = subgroup_analysis.appendix_groups(filled)
logs = scores[["log_bot", "log_pot"]].set_axis(["log BOT", "log POT"], axis=1)
members = {"All patients": logs} | {name: logs[chosen] for name, chosen in groups.items()}
means = pd.DataFrame({name: own.mean() for name, own in members.items()}).T
spreads = pd.DataFrame({name: own.std() for name, own in members.items()}).T
paper_means = published.table("inner", "Figure C3")
above = (means.iloc[1:] - means.iloc[0])["log BOT"]
page.figure(
    figures.plot_groups(scores, groups),
    f"Figure C3. In {(above > 0).sum()} of the {len(above)} groups, mean log BOT lies above the "
    "cohort's.",
    "Three scatter plots of log BOT against log POT, with lines at the cohort's means.",
    note=reduced,
)
page.table(
    tables.side_by_side(
        tables.with_spread(means, spreads),
        tables.with_spread(paper_means, published.table("inner", "Figure C3", "sd")),
    ),
    "The groups of Figure C3: mean (SD).",
)
page.verdict(
    Claim(
        "inner",
        "Figure C3",
        "Poor physical condition, and substance use with low mood, go with a higher BOT",
        "log BOT {:+.2f} and {:+.2f} from the cohort's mean".format(
            *(paper_means["log BOT"].iloc[2:] - paper_means["log BOT"].iloc[0])
        ),
        "{:+.2f} and {:+.2f}, from effects that we planted".format(*above.iloc[1:]),
        Verdict.NEEDS_REAL_DATA,
    )
)

# %% [markdown]
# ## Two controls
#
# A laboratory runs an assay on a blank sample before believing it. We can do the same, with the
# same patients.
#
# 1. **One slope for all.** Every patient has the same true POT, so there are no POT subgroups. Any
#    that appear are made by the fit, and by imputation: the missing questionnaires stay missing.
# 2. **No missing questionnaires.** The paper's low-POT group has almost no fibromyalgia or
#    depression and near-perfect satisfaction, which is what filling a blank questionnaire with the
#    mode produces. Filling also sets pain to 0, where a slope has no effect on the loss. If this
#    makes the group, it should shrink once we give those patients their answers back.

# %%
controls = subgroup_analysis.controls(study, fits)
outcome = controls.groupby(["cohort", "recipe"], sort=False).mean()

# %% tags=["remove-input"]
skipped = cohort.X["pain"].isna()
headings = ["SD of log POT", "Its error", "Low POT", "High POT", "Skipped, of low POT"]
page.table(
    outcome.set_axis(headings, axis=1).rename_axis([None, None]),
    "The subgroup procedure on the true slopes and on two fits, in three cohorts.",
    formats=dict.fromkeys(headings[2:], ".1%"),
    note=f"Fits averaged: {subgroup_fits}. The error is the root mean square difference from the "
    f"true log POT. *Skipped* means that the questionnaires are missing in the usual cohort: "
    f"{skipped.mean():.1%} of all. A dash is an empty group, or scores to which no null fits.",
)
usual, blank, answered = (
    outcome.loc[name, "Published recipe"] for name in subgroup_analysis.COHORTS
)
default_blank = outcome.loc["One slope for all", "Our defaults"]
false = blank["low"] + blank["high"]
page.say(
    f"**First control.** With one true slope, the published recipe's slopes have an SD of "
    f"{blank['sd']:.3f}, against {usual['sd']:.3f} when slopes really vary. "
    + (
        f"The procedure still places {false:.0%} of patients in a low or high POT group. Finding "
        "such groups is therefore no evidence that patients differ in their response to pain. "
        if false > 0.01
        else "The procedure finds no sizeable POT subgroup, as it should. "
    )
    + f"Our defaults give an SD of {default_blank['sd']:.3f}, and the procedure flags "
    f"{np.nansum(default_blank[['low', 'high']]):.0%}. Local fdr looks only at the *shape* of the "
    "scores, so it can flag differences however small they are."
)
enriched = usual["skipped"] > 2 * skipped.mean()
shrinks = answered["low"] < usual["low"] / 2
page.say(
    f"**Second control.** The low-POT group holds {usual['low']:.1%} of patients, and "
    f"{answered['low']:.1%} once nobody's questionnaires are missing. "
    + (
        f"Of its members, {usual['skipped']:.0%} had skipped them, against {skipped.mean():.0%} of "
        "the cohort. "
        if usual["low"] > 0
        else ""
    )
    + (
        "In this run, the group is largely a product of imputation. That makes the same "
        "explanation plausible for the paper's group; only the real data could confirm it."
        if enriched and shrinks
        else "This run does not show that imputation makes the group."
    )
)
paper_share = paper_sizes[~paper_sizes.index.str.endswith("Normal POT")].sum() / paper_sizes.sum()
page.verdict(
    Claim(
        "inner",
        "Figure 2",
        "BOT and POT define subgroups of patients",
        f"{len(paper_sizes)} subgroups; {paper_share:.0%} of patients have a low or high POT",
        f"{(sizes > 0).sum()} subgroups and {unusual['pot']:.0%}; when every true POT is the same, "
        f"the procedure flags {false:.0%} (fits: {subgroup_fits})",
        Verdict.ILLUSTRATED,
        main=True,
    )
)

# %% [markdown]
# ## Strengths and limits
#
# Local fdr needs no cut-off in the score's own units, and it adapts to the bulk's centre and
# width. But it was designed for many separate test statistics, each with its own noise. Here all
# the scores come from one fitted function, whose errors are shared by similar patients, and nothing
# requires the scores of ordinary patients to be normal. Before describing POT subgroups in your own
# data, test on held-out patients whether slopes vary at all: see {doc}`/docs/uncertainty`.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: who skipped the questionnaires?** Add to Table 5 the row that the paper lacks: the
# share of each subgroup whose pain score was missing. Add each subgroup's true mean log POT too.

# %% tags=["solution"]
facts = pd.DataFrame(
    {
        "Skipped": cohort.X["pain"].isna(),
        "Fitted log POT": scores["log_pot"],
        "True log POT": cohort.tendencies()["log_pot"],
    }
)
page.table(
    facts.groupby(subgroup, observed=True).mean().rename(tables.subgroup_name).rename_axis(None),
    "Means by subgroup.",
    formats={"Skipped": ".0%"},
)

# %% [markdown] tags=["exercise"]
# **Exercise: subgroups from a change of scale.** Draw 30,000 log POTs from one normal distribution
# with SD 0.3. Run `find_subgroups` on them, and then on the POTs themselves. What changes?

# %% tags=["solution"]
drawn = np.random.default_rng(seed).normal(0.26, 0.3, 30_000)
counts = {}
for scale, values in {"log POT": drawn, "POT": np.exp(drawn)}.items():
    levels = find_subgroups(pd.DataFrame({"log_bot": 0.0, "log_pot": values})).members["pot"]
    counts[scale] = levels.value_counts(sort=False)
page.table(
    pd.DataFrame(counts).rename_axis(None),
    "Patients at each level, on two scales of the same scores.",
    note="No normal curve explains the tail of a skewed score, so the tail becomes a subgroup.",
)

# %% [markdown]
# ## Check yourself
#
# ```{dropdown} Does an fdr of 0.05 mean a 95% chance that the patient's true POT is unusual?
# No. The rate says that the *fitted* score is unlikely to come from the bulk of fitted scores. It
# knows nothing of the distance between fitted and true scores.
# ```
#
# ```{dropdown} Why does a patient with a pain score of 0 tell the model nothing about slopes?
# The slope is multiplied by pain. At 0, every slope gives the same risk and so the same loss.
# ```
