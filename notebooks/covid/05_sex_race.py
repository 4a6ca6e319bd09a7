# %% [markdown]
# # Sex, race, and one patient at a time
#
# On average, the paper's model gives women a lower risk than men with the same record. Is that so
# for every woman? {cite:t}`shao2021` found that the individual scores of sex and race spread far on
# both sides of zero.
#
# **You will learn** how a categorical variable is explained, and how to read the figures for all
# variables and for one patient. We reproduce Figure 9.
#
# **You need** the {doc}`four measures </notebooks/covid/01_measures>`. Allow 25 minutes.

# %% tags=["parameters"]
n_veterans = 5407
strength = 1.0
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import riskbook as rb
from riskbook.display import impacts, page, theme, widgets
from riskbook.papers.claims import Claim, Verdict
from riskbook.papers.covid import tables
from riskbook.papers.covid.experiments import Design, individual_scores
from riskbook.papers.covid.recipes import NETWORK, REFERENCE
from riskbook.tabular import codes

page.synthetic()

# %% [markdown]
# Sex and race here are categories in a health record. A model that uses them picks up whatever
# goes with them and is not otherwise recorded, such as work, housing and access to testing. A score
# is an association within the model, and says nothing about biology or cause.
#
# ## A category moves as a whole
#
# Race has four levels. Its impact is the change in log odds when a patient's level is replaced by
# the reference level. There is no distance to divide by, so the score equals the impact. We never
# switch on one level's indicator while another is on: that would ask the model about a patient who
# cannot exist.

# %%
design = Design(n_veterans, strength, seed)
X = design.cohort.X
(network,) = design.fit(NETWORK)
e = rb.explain(network, X, REFERENCE)

by_hand = network.log_odds(X) - network.log_odds(X.assign(race="White"))
np.testing.assert_allclose(e.impacts["race"], by_hand, atol=1e-9)

# %% [markdown]
# ## Figure 9: the spread of individual scores

# %%
scores = individual_scores(e)
del scores["age"]
both_signs = sum(s.min() < 0 < s.max() for s in scores.values())
against = [min((s < 0).mean(), (s > 0).mean()) for s in scores.values()]

# %% tags=["hide-input"]
fig, axes = theme.subplots(2, 2, height=4.4, sharex=True)
for ax, (term, values) in zip(axes.flat, scores.items(), strict=True):
    ax.hist(values, bins=30)
    ax.axvline(0, color=theme.COLOURS["grey"], linewidth=0.8)
    ax.axvline(values.mean(), color=theme.INK, linestyle="--", linewidth=1)
    ax.set(title=tables.TERMS[term], ylabel="Patients")
    ax.locator_params(axis="x", nbins=5)
fig.supxlabel("Impact score (log odds)", fontsize="medium")
ours = (
    f"Scores take both signs for {both_signs} of the 4 terms. At most {max(against):.0%} of a "
    "term's patients have the rarer sign"
)
page.figure(
    fig,
    f"Figure 9. {ours}.",
    "Four histograms of individual impact scores, for female sex and three categories of race.",
    note="One fit, as in the paper. Each panel holds the patients in that category, and the dashed "
    "line is their mean.",
)
page.verdict(
    Claim(
        "covid",
        "Figure 9",
        "Sex and race raise some patients' predicted risk and lower that of others.",
        "Both signs for all four terms",
        ours,
        Verdict.ILLUSTRATED,
    )
)

# %% [markdown]
# It is tempting to read this as "sex matters differently for different women". In our stand-in it
# does not: the true score is one number, the same for every woman, and likewise for each race. The
# whole width of these histograms is the model's error. We
# {doc}`measure that error </notebooks/covid/07_truth>` two chapters on.
#
# ## All the variables
#
# The paper stops at the demographic variables, but the same call has scored every diagnosis and
# drug.


# %% tags=["hide-input"]
def label(name):
    return (
        tables.TERMS[name].split(" (")[0].split(",")[0]
        if name in tables.TERMS
        else (codes.label(name, 10) if codes.is_code(name) else name)
    )


summary = e.summary()
fig, ax = theme.subplots(height=4.4)
impacts.plot_summary(ax, summary, top=15, label=label)
page.figure(
    fig,
    f"The largest mean impact of the {len(summary)} terms is that of "
    f"{page.literal(label(summary['mean_abs_impact'].idxmax()))}.",
    "Bars of the fifteen largest mean absolute impacts.",
    note="Beside each bar are the impact score and the number of patients behind it. Red raises "
    "the risk and blue lowers it.",
)
widgets.impacts(e, labels={name: label(name) for name in summary.index})

# %% [markdown]
# ## One patient
#
# For one person the impact is more use than the score, because it says how much this value moves
# this risk.

# %%
patient = e.log_odds.sort_values().index[int(0.9 * len(X))]  # at the 90th percentile of risk
fig, ax = theme.subplots(height=3.8)
impacts.plot_patient(ax, e, patient, label=label)
page.figure(
    fig,
    f"The largest impacts for a patient with a risk of {network.risk(X.loc[[patient]])[0]:.0%}.",
    "Bars of one patient's twelve largest impacts.",
    note="Each bar resets one variable alone, so the bars need not add up to the risk.",
)

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: whose reference?** The paper compares with White patients, although they are not the
# largest group. Explain race with the default reference, the most common level. Is the score of
# White against African American just the negative of the score in Table 4?

# %% tags=["solution"]
flipped = rb.explain(network, X, variables=["race"]).summary()
page.say(f"""
It is {flipped.loc["race=White", "impact_score"]:+.3f}, against
{summary.loc["race=AA", "impact_score"]:+.3f} the other way round. Only in an additive model must
the two mirror each other: one is a mean over White patients, and the other over African American
patients, whose records differ.
""")

# %% [markdown] tags=["exercise"]
# **Exercise: who gets a small score?** Split the women into thirds by their predicted log odds, and
# average the score of sex in each. Remember that the true score is the same in all three.

# %% tags=["solution"]
third = pd.qcut(e.log_odds[scores["female"].index], 3, labels=["Low", "Middle", "High"])
page.table(
    scores["female"].groupby(third).mean().rename("Score of female").rename_axis("Predicted risk"),
    "Any difference between these comes from the shape of the network.",
)

# %% [markdown]
# ## Check yourself
#
# ```{dropdown} Is the range of individual scores a confidence interval?
# No, and the paper says so too. It shows how one fitted model treats different patients. How far
# the mean would move in another sample is a separate question, which needs refits.
# ```
#
# ```{dropdown} A drug has a positive impact score. Should the patient stop it?
# The score cannot say. A drug marks the illness for which it was given, and the model may be
# reading it as a sign of that illness.
# ```
