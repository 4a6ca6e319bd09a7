# %% [markdown]
# # The readmission cohort
#
# Which children will be back in hospital within 30 days? {cite:t}`stiglic2015` studied discharges
# of children up to ten years old from the California State Inpatient Databases, 2009 to 2011.
# Those records come with a data-use agreement, so we work on a {term}`stand-in` of the same size
# and shape, in which we know the truth.
#
# **You will learn** what a discharge record looks like to a model, which effects we planted, and
# how well any model could do.
#
# **You need** the four cells of {doc}`01_method`. Allow 15 minutes.

# %% tags=["parameters"]
n_discharges = 61_111
strength = 1.0
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from riskbook.cohorts import readmission
from riskbook.display import page, theme
from riskbook.evaluate.metrics import auc
from riskbook.papers import published

page.synthetic()

# %% [markdown]
# ## The records
#
# The generator first draws children, some with a long-term condition such as leukaemia or a heart
# defect. Sicker children have more stays. Each stay has a reason, such as chemotherapy or a chest
# infection, that brings its own cluster of codes. The codes are real {term}`ICD`-9 codes and
# include all that the paper names. How often they occur is our invention.

# %%
cohort = readmission.readmission_cohort(n_discharges, strength, seed)
X, y, labels = cohort.X, cohort.y, readmission.column_labels()
codes = X.drop(columns=list(readmission.GENERAL))

sizes = published.table("comorbidity", "Text Results", "count")["Cohort"].dropna()
ours = [len(X), y.sum(), (1 - y).sum(), codes.shape[1]]
page.table(
    pd.DataFrame({"Ours": ours, "Published": sizes.astype(int)}).rename_axis(None),
    "The size of the cohort.",
    note="The generator aims at these numbers, so any agreement is by construction.",
)

# %% [markdown]
# Beside the diagnoses there are eight general columns. The paper includes length of stay and
# charges both as they are and as logarithms. For the stay we use $\log(1 + \text{days})$, since a
# stay can end on the day that it began.

# %%
general = X[list(readmission.GENERAL)].rename(columns=labels)
summary = general.groupby(y.map({0: "Not readmitted", 1: "Readmitted"})).mean().T
page.table(
    summary.rename_axis(columns=None),
    "Means of the general columns. Stays are in days and charges in US dollars.",
    formats=",.2f",
)

# %%
common = codes.mean().nlargest(12).index[::-1]
fig, (left, right) = theme.subplots(1, 2, height=3.6, sharey=True)
names = [
    labels[code] if len(labels[code]) < 42 else f"{labels[code][:30]}… ({code})" for code in common
]
left.barh(names, 100 * codes[common].mean())
right.barh(names, [100 * y[codes[code] == 1].mean() for code in common], color=theme.CYCLE[1])
right.axvline(100 * y.mean(), color=theme.INK, linestyle="--", linewidth=1)
left.set_xlabel("Discharges (%)")
right.set_xlabel("Readmitted (%)")
page.figure(
    fig,
    f"The 12 commonest codes. A record has {codes.sum(axis=1).mean():.1f} codes on average, so "
    f"{1 - codes.mean().mean():.0%} of the table is zeros. The dashed line is the overall risk.",
    "Bars of how common each of twelve diagnoses is, and of the share readmitted with each.",
)

# %% [markdown]
# ## What we planted
#
# The true log odds are a sum of main effects and of the products below, chosen to echo the paper's
# Tables 1 and 2. The product of two diagnoses undoes part of their main effects, which suits terms
# such as "A without B". The parameter `strength` multiplies every product; at 0 there are no
# interactions. The previous chapter's four cells ignored all other diagnoses, so their numbers
# differ from these.

# %%
planted = pd.DataFrame(
    [
        (
            labels[a],
            labels[b],
            readmission.MAIN_EFFECTS[a],
            readmission.MAIN_EFFECTS[b],
            strength * t,
        )
        for (a, b), t in readmission.INTERACTIONS.items()
    ],
    columns=["A", "B", "Effect of A", "Effect of B", "Product"],
)
page.table(
    planted,
    "The planted pairs, in log odds.",
    formats=dict.fromkeys(planted.columns[2:], "+.4g"),
    note=f"Measurements are centred near their means. In all, {len(readmission.MAIN_EFFECTS)} of "
    f"the {X.shape[1]} columns have an effect.",
)

# %% tags=["hide-input"]
stays = cohort.groups.map(cohort.groups.value_counts())
page.say(f"""
Ranking the discharges by their true risk gives an AUC of **{auc(y, cohort.risk()):.3f}**. A fitted
model can beat that on new children only by luck. We sized the effects so that fitted models come
near the paper's AUC, and so the *level* of our AUCs says nothing about the paper.

The discharges belong to {cohort.groups.nunique():,} children, and {(stays > 1).mean():.0%} of them
to a child with more than one stay. A child's outcomes are correlated beyond what the columns
explain. The paper splits by discharge, so one child can be on both sides of a split;
{{doc}}`06_checks` asks whether that matters.
""")

# %% [markdown]
# Real records are harder in ways that the stand-in leaves out. Coding habits differ between
# hospitals. Many returns after chemotherapy are planned, and predicting those helps nobody. And
# our stays are not a timeline: a readmission does not add a row.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: how many pairs can be seen?** An interaction rests on the patients who have both
# diagnoses. What share of all pairs of codes occur together in at least 30 discharges?

# %% tags=["solution"]
matrix = codes.to_numpy(np.float32)
together = (matrix.T @ matrix)[np.triu_indices(codes.shape[1], 1)]
page.say(f"""
Of {len(together):,} pairs, {np.mean(together >= 30):.1%} occur together 30 times or more, and
{np.mean(together == 0):.1%} never do.
""")

# %% [markdown] tags=["exercise"]
# **Exercise: the most that pairs can give.** Rank the discharges by the planted main effects
# alone, with `ReadmissionRisk(strength=0)`. How much AUC is lost? Would a fitted model without
# pairs lose as much?

# %% tags=["solution"]
additive = auc(y, readmission.ReadmissionRisk(strength=0)(X))
page.say(f"""
The AUC is {additive:.3f}, against {auc(y, cohort.risk()):.3f}. A fitted model is free to choose
other main effects, which can absorb part of each interaction, so it can lose less.
""")
