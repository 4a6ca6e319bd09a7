# %% [markdown]
# # Do the risk factors interact?
#
# If age counted for more in men than in women, one rule for both would mislead.
# {cite:t}`shao2021` checked the pairs among age, sex and race, and found almost nothing. Is that
# because there was nothing, or because the network would not have found it?
#
# **You will learn** to compute interaction scores, to search all pairs of variables, and to check a
# search against a known answer. We reproduce Table 5.
#
# **You need** the {doc}`four measures </notebooks/covid/01_measures>`. Allow 25 minutes.

# %% tags=["parameters"]
n_veterans = 5407
strength = 1.0
strengths = [0, 1, 3]
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import riskbook as rb
from riskbook.cohorts.covid import PAIRS
from riskbook.display import impacts, page, theme
from riskbook.papers.claims import Claim, Verdict
from riskbook.papers.covid import tables
from riskbook.papers.covid.experiments import Design
from riskbook.papers.covid.recipes import DEFAULTS, NETWORK, REFERENCE
from riskbook.resampling import runner

page.synthetic()

# %% [markdown]
# ## Table 5: the demographic pairs
#
# Each interaction takes four predictions, and only a patient who differs from both references has a
# score. Nobody has two races, so the levels of race are not paired with each other.

# %%
design = Design(n_veterans, strength, seed)
X = design.cohort.X
(network,) = design.fit(NETWORK)
e = rb.explain(network, X, REFERENCE)

f = network.log_odds
by_hand = f(X) - f(X.assign(age=63)) - f(X.assign(female=0)) + f(X.assign(age=63, female=0))
np.testing.assert_allclose(e.interaction("age", "female")["interaction"], by_hand, atol=1e-9)
table_5 = tables.table_5(e)

# %% tags=["hide-input"]
page.table(
    table_5,
    "Table 5. Interaction scores of the demographic variables.",
    digits=5,
    note="One fit, as in the paper. References: age 63, male, White. Scores with age are per year. "
    "In the stand-in, the true value of all seven is zero.",
)
share = table_5.loc["age", "ours"].abs().max() / abs(e.impact_scores["age"].mean())
page.verdict(
    Claim(
        "covid",
        "Table 5",
        "Age, sex and race hardly interact.",
        "The largest interaction with age is 2% of the impact score of age",
        f"{share:.0%}, with none planted; whether real patients have any, a stand-in cannot say",
        Verdict.NEEDS_REAL_DATA,
    )
)

# %% [markdown]
# ## Searching all pairs
#
# Hundreds of variables make more than a hundred thousand pairs. But an interaction is zero unless a
# patient differs from both references, and each patient differs from few, so the search is quick.
# Pairs are ranked by the mean size of the interaction in log odds, because their scores have
# different units.


# %%
def search(network, design):
    found = rb.explain(network, design.cohort.X, REFERENCE)
    return found.strongest_pairs(top=None, min_patients=20)


pairs = runner.once(search, network=network, design=design)

# %% tags=["hide-input"]
fig, ax = theme.subplots(height=3.4)
impacts.plot_pairs(ax, pairs, top=10)
with_age = sum("age" in pair for pair in pairs.index[:10])
page.figure(
    fig,
    f"Age is in {with_age} of the ten strongest pairs, among the {len(pairs):,} that at least 20 "
    "patients have.",
    "Bars of the ten largest mean absolute interactions.",
    note="Beside each bar are the interaction score and the number of patients behind it. "
    "A long bar with a small score means that patients' interactions differ in sign. Diagnoses go "
    "by their ICD-10 codes.",
)

# %% [markdown]
# ## Would it find a real one?
#
# The stand-in has three interacting pairs of diagnoses: diabetes with obesity, hypertension with
# sleep apnoea, and coronary disease with COPD. We compare the network's scores for them with the
# true scores, at several strengths, and with those of *our defaults*, `DenseClassifier()`. These
# first fit a penalised regression that searches for products, which suits the planted truth, and
# add a small network if that helps.

# %%
planted, names = {}, list(np.ravel(list(PAIRS)))
for s in strengths:
    other = Design(n_veterans, float(s), seed)
    explained = {"truth": other.true_explanation(names)}
    for source, model in zip(["network", "defaults"], other.fit(NETWORK, DEFAULTS), strict=True):
        explained[source] = rb.explain(model, X, REFERENCE, variables=names)
    for source, found in explained.items():
        planted[f"Strength {s:g}", source] = found.interaction_summary(PAIRS)["interaction_score"]
planted = pd.DataFrame(planted)

# %% tags=["hide-input"]
page.table(
    planted.T,
    "Interaction scores of the three planted pairs.",
    digits=2,
    note="One fit at each strength of the published network, and of our defaults.",
)
strongest = planted[f"Strength {max(strengths):g}"]
recovered = strongest.div(strongest["truth"], axis="index").mean()
lesson = (
    "The published recipe can miss a real interaction, so a small score in Table 5 is weak "
    "evidence that the patients have no interaction."
    if recovered["network"] < 0.5
    else "So the published recipe does register interactions of that size."
)
page.say(f"""
At strength {max(strengths):g}, the published network's scores are on average
{recovered["network"]:.0%} of the true ones, and those of our defaults {recovered["defaults"]:.0%}.
{lesson}
""")

# %% [markdown]
# A search also selects. The top of a long list owes part of its place to chance, so a pair found in
# this way is a hypothesis to test in other patients.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: search the truth.** Run the search on the true log odds, among the diagnoses of the
# planted pairs and ten others. Is it the search or the model that limits what we find?

# %% tags=["solution"]
among = list(dict.fromkeys([*names, *X.iloc[:, 3:].sum().nlargest(10).index]))
top = design.true_explanation(among).strongest_pairs(top=5, min_patients=5)
hits = sum(pair in PAIRS or pair[::-1] in PAIRS for pair in top.index[:3])
page.table(
    top[["interaction_score", "n"]].set_axis(["Interaction score", "Patients"], axis="columns"),
    f"Given the true function, the search puts {hits} of the three planted pairs in its top three."
    + " So the model is the limit, not the search." * (hits == 3),
)

# %% [markdown] tags=["exercise"]
# **Exercise: read a score.** Use the published Tables 4 and 5. Roughly how much do 20 years of age
# add to the log odds of a man, and of a woman?

# %% tags=["solution"]
per_year, change = 0.045, table_5.loc[("age", "female"), "published"]
page.say(f"""
Nine in ten patients are men, so the population's score is nearly theirs: about
{20 * per_year:.3f} for a man, and {20 * (per_year + change):.3f} for a woman. The interaction score
is the change in the impact score of one variable for each unit of the other.
""")
