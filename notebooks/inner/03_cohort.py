# %% [markdown]
# # The opioid cohort
#
# Who is already taking opioids when they arrive for surgery? {cite:t}`sun2023` asked this of the
# Analgesic Outcomes Study, which enrolled surgical patients at the University of Michigan and
# recorded their pain and 15 other characteristics. Those records are not public. What is public
# is the paper's Table 3, and this chapter builds a synthetic cohort from it.
#
# **You will learn** how a stand-in is made from a published table, what such a table cannot tell
# us, and how missing questionnaires distort a score once they are filled in.
#
# **You need** the INNER model of {doc}`02_model`. Allow 20 minutes.

# %% tags=["parameters"]
n_patients = 34_186
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.special import expit

from riskbook.cohorts.opioid import opioid_cohort
from riskbook.display import inner_tables as tables
from riskbook.display import page, theme
from riskbook.evaluate.metrics import auc
from riskbook.explain.characteristics import describe_groups, two_group_pvalues
from riskbook.papers import published
from riskbook.papers.claims import Claim, Verdict, judge
from riskbook.papers.inner import descriptions

page.synthetic()

# %% [markdown]
# ## From a table to patients
#
# The generator takes three steps.
#
# 1. **Characteristics.** Each has the mean and standard deviation (SD), or the percentages, of
#    Table 3. The table does not say how they go together, so we chose plausible correlations:
#    depression with anxiety, fibromyalgia with pain, BMI with sleep apnea.
# 2. **Outcome.** Opioid use is a coin toss whose log odds are $a(Z) + b(Z) \cdot \text{pain}$,
#    where $Z$ is the other 15 characteristics. We planted some interactions and curves in $a$ and
#    $b$, and solved for the remaining coefficients so that the users resemble those of Table 3.
# 3. **Gaps.** Values are hidden at random, as often as the table's totals imply.
#
# Because we wrote $a$ and $b$, every patient's true risk is known. Here is step 2 by hand.

# %%
cohort = opioid_cohort(n_patients, seed=seed)
patients = cohort.complete  # before any value was hidden

a, b = cohort.intercept(patients), cohort.slope(patients)
risk = expit(a + b * patients["pain"])
assert np.allclose(risk, cohort.risk())

# %% tags=["remove-input"]
page.say(
    f"The mean true risk is {risk.mean():.1%}, and {cohort.y.mean():.1%} of these "
    f"{n_patients:,} patients drew opioid use. Ranking them by true risk gives an AUC of "
    f"{auc(cohort.y, risk):.3f}: the *ceiling*, which no model can beat except by luck. "
    "Models see less than this, because they are given `cohort.X`, with its gaps."
)

# %% [markdown]
# ## Table 3
#
# The pain score comes from the Brief Pain Inventory and runs from 0 to 10. The Charlson index
# counts chronic diseases, weighted by severity. The ASA score is the anaesthetist's grade of
# physical state, in which 3 and 4 mean severe systemic disease. Gender and race are recorded
# categories; any difference between them here is an association, not a cause.

# %%
use = cohort.y.map({1: "Opioid Use", 0: "No Opioid Use"})
everyone = pd.Series("Overall", index=use.index)

table3 = describe_groups(cohort.X, everyone).join(describe_groups(cohort.X, use))
pvalues = two_group_pvalues(cohort.X, cohort.y)

# %% tags=["remove-input"]
paper, paper_sizes = (
    descriptions.published_description("Table 3"),
    descriptions.published_sizes("Table 3"),
)
sizes = pd.concat([everyone, use]).value_counts()[paper_sizes.index]
reduced = (
    "" if n_patients == paper_sizes["Overall"] else f" This run has only {n_patients:,} patients."
)
page.table(
    tables.side_by_side(tables.described(table3, sizes), tables.described(paper, paper_sizes)),
    "Table 3. The patients, overall and by opioid use: means, SDs and percentages.",
    note=f"Missing values are left out of each row, as in the paper.{reduced}",
)
gaps = descriptions.standardised_gaps(table3, paper).to_numpy()
page.verdict(
    Claim(
        "inner",
        "Table 3",
        "Opioid users report more pain, more fibromyalgia symptoms and less satisfaction",
        "pain {:.2f} in users and {:.2f} in others".format(
            *paper.loc[("pain", "")].xs("mean", level="statistic")[["Opioid Use", "No Opioid Use"]]
        ),
        "pain {:.2f} and {:.2f}; ".format(*cohort.X["pain"].groupby(cohort.y).mean()[[1, 0]])
        + f"{np.mean(np.abs(gaps) < 1.96):.0%} of all {gaps.size} means and percentages lie within "
        "1.96 standard errors of the paper's, where chance alone gives 95%",
        Verdict.BY_CONSTRUCTION,
    )
)

# %% [markdown]
# The match is no evidence for the paper, since we solved for it. The paper's p-values are a
# different matter: they follow from its own counts, means and SDs, so we can check them. We use
# Welch's t test for the scores and the chi-square test for the categories.

# %% tags=["remove-input"]
printed, recomputed = descriptions.published_pvalues(), descriptions.recomputed_pvalues()
page.table(
    pd.DataFrame(
        {
            "Paper": printed.map(tables.pvalue),
            "From the paper's summaries": recomputed.map(tables.pvalue).apply(
                lambda limits: " to ".join(limits.unique()), axis=1
            ),
            "Stand-in": pvalues.map(tables.pvalue),
        },
        index=pvalues.index,
    ).rename(tables.NAMES),
    "Table 3. Its last column: p-values for the difference between users and non-users.",
    note="A range allows for the rounding of the printed means. Where the groups barely differ, "
    "the stand-in's p-value changes freely from one seed to the next.",
)
consistent = (recomputed["lower"].round(4) <= printed[recomputed.index]) & (
    printed[recomputed.index] <= recomputed["upper"].round(4).clip(lower=0.0001)
)
page.verdict(
    Claim(
        "inner",
        "Table 3",
        "The p-values follow from the table's own numbers",
        f"{len(printed)} p-values",
        f"{consistent.sum()} recompute",
        judge(float(consistent.mean()), at_least=1),
        criterion="Every one, to four decimals, given the rounding of the means.",
    )
)

# %% [markdown]
# ## What is missing
#
# The paper's percentages leave out missing values, so its counts reveal how many there were.
# More than one patient in nine has no answer on depression or anxiety. We infer that the same
# patients lack the other self-reported scores, pain among them ({doc}`/book/errata` gives the
# reasoning). The paper says that such a gap is filled with the mean; its code uses the *mode*, the
# most common value.

# %%
scores = ["pain", "fibromyalgia", "satisfaction"]
filled = cohort.X[scores].fillna(cohort.X[scores].mode().iloc[0])

# %% tags=["remove-input"]
figure, axes = theme.subplots(1, 3, height=2.7, sharey=True)
for ax, score in zip(axes, scores, strict=True):
    seen = cohort.X[score].value_counts() / n_patients * 100
    added = filled[score][cohort.X[score].isna()].value_counts() / n_patients * 100
    ax.bar(seen.index, seen, label="reported")
    ax.bar(added.index, added, bottom=seen[added.index], label="filled in")
    ax.set(xlabel=tables.NAMES[score])
    ax.locator_params(axis="x", integer=True)
axes[0].set(ylabel="Patients (%)")
axes[1].legend()
modes = cohort.X[scores].mode().iloc[0]
page.figure(
    figure,
    f"Filling gaps with the mode gives {cohort.X['pain'].isna().mean():.0%} of patients a pain "
    f"score of {modes['pain']:.0f}, a fibromyalgia score of {modes['fibromyalgia']:.0f} and a "
    f"satisfaction of {modes['satisfaction']:.0f}, whatever their state.",
    "Histograms of three scores. In each, the filled-in values are stacked on the tallest bar.",
)
incomplete = published.value(
    "inner", "Text 5.1", "Patients with a missing value", "Overall", "percent"
)
page.say(
    f"In all, {cohort.X.isna().any(axis=1).mean():.1%} of our patients lack some value (the "
    f"paper: {incomplete:.2f}%). Pain alone has an AUC of {auc(cohort.y, patients['pain']):.3f} "
    f"when it is known for everyone, and {auc(cohort.y, filled['pain']):.3f} after filling. The "
    "filled-in patients also form an artificial cluster, which {doc}`09_subgroups` looks for "
    "among the paper's subgroups."
)

# %% [markdown]
# ## What a stand-in cannot show
#
# Many different cohorts share one Table 3. In some a logistic regression is the best possible
# model, and in others a network is far better; the table cannot tell them apart. The generator's
# `nonlinearity` sets how far ours departs from a regression, and later chapters vary it, down to
# zero. {doc}`/book/stand_ins` lists the other limits, such as gaps that are purely random.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: one table, several truths.** Draw cohorts with `nonlinearity` 0, 1 and 2. Compare
# the prevalence, the users' mean pain and the ceiling. Which could you read off Table 3?

# %% tags=["solution"]
rows = {}
for strength in (0, 1, 2):
    other = opioid_cohort(n_patients, nonlinearity=strength, seed=seed)
    rows[strength] = {
        "Prevalence": other.y.mean(),
        "Users' mean pain": other.X["pain"][other.y == 1].mean(),
        "Ceiling AUC": auc(other.y, other.risk()),
    }
page.table(
    pd.DataFrame(rows).T.rename_axis("Nonlinearity"),
    "The first two columns are in Table 3, and are held fixed. The ceiling is not.",
)

# %% [markdown] tags=["exercise"]
# **Exercise: crude and true slopes.** Estimate the log odds ratio of opioid use per point of pain
# from pain alone, as the slope of the observed log odds. Compare it with the mean of the true
# $b(Z)$. Why need they not agree?

# %% tags=["solution"]
by_pain = cohort.y.groupby(patients["pain"]).agg(["mean", "size"])
odds = by_pain["mean"] / (1 - by_pain["mean"])
precision = by_pain["size"] * by_pain["mean"] * (1 - by_pain["mean"])
crude = np.polyfit(by_pain.index, np.log(odds), 1, w=np.sqrt(precision))[0]
page.say(
    f"The crude slope is {crude:.3f} and the mean true slope is {b.mean():.3f}. Patients in pain "
    "also have more fibromyalgia and depression, and the crude slope takes the credit for those "
    "(confounding). Averaging over patients with different baselines flattens it in turn."
)
