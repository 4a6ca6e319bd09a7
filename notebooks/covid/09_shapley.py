# %% [markdown]
# # Impacts and SHAP values
#
# Many clinical papers explain a model with SHAP values. They too give each patient a number for
# each variable. Are they impacts under another name, and if not, which should you report?
#
# **You will learn** what a Shapley value is, when it equals the impact, and what lies between the
# two when it does not.
#
# **You need** the {doc}`four measures </notebooks/covid/01_measures>`. Allow 25 minutes.

# %% tags=["parameters"]
n_veterans = 5407
strength = 1.0
n_shapley = 60
seed = 0

# %% tags=["hide-input"]
from itertools import permutations

import numpy as np
import pandas as pd

import riskbook as rb
from riskbook.display import page, theme
from riskbook.papers.covid.experiments import Design
from riskbook.papers.covid.recipes import LOGISTIC, NETWORK, REFERENCE
from riskbook.papers.covid.shapley import beside_impacts, shapley_values
from riskbook.resampling import runner

page.synthetic()

# %% [markdown]
# ## Last in, or in every order
#
# Start from the reference patient: 63, male, White, with no diagnoses or drugs. Give him a real
# patient's values one at a time, and note how much each step moves the log odds. In a nonlinear
# model that depends on the order.
#
# The **impact** is a variable's step when it comes *last*. Its **Shapley value** is its step
# averaged over *all orders*. SHAP is the use of Shapley values to explain predictions.

# %%
design = Design(n_veterans, strength, seed)
network, logistic = design.fit(NETWORK, LOGISTIC)
X = design.cohort.X[network.feature_names_in_]
e = rb.explain(network, X, REFERENCE)

differs = X.ne(pd.Series(e.reference))
who = (differs.sum(axis=1) - 4).abs().idxmin()  # someone who differs in about four variables
patient, names = X.loc[[who]], list(X.columns[differs.loc[who]])

# %%
orders = list(permutations(names))
stages = pd.DataFrame(
    e.reference | patient.loc[who, list(order[:k])].to_dict()
    for order in orders
    for k in range(len(names) + 1)
)
path = network.log_odds(stages).reshape(len(orders), -1)
steps = pd.DataFrame(
    dict(zip(o, s, strict=True)) for o, s in zip(orders, np.diff(path), strict=True)
)

shapley = shapley_values(network.log_odds, patient, e.reference)
np.testing.assert_allclose(steps.mean(), shapley, atol=1e-9)

# %% tags=["hide-input"]
one = pd.DataFrame({"Impact": e.impacts.loc[who, names], "Shapley value": shapley})
one.loc["Sum"] = one.sum()
page.table(
    one,
    f"One patient, whose log odds are {path[0, -1] - path[0, 0]:+.3f} from the reference "
    "patient's. The Shapley values add up to that; the impacts need not.",
)

# %% [markdown]
# ## The gap is interaction
#
# If a model only adds, the order is irrelevant and the two are equal. If variables interact in
# pairs, the impact of each includes their whole interaction, so it is counted twice. The Shapley
# value gives each a half:
#
# $$\phi_i = \text{impact}_i - \tfrac12 \sum_{j \ne i} \text{interaction}_{ij}.$$
#
# Interactions among three or more variables add further terms. We check this on patients who differ
# from the reference in at most eight variables, for whom every order can be covered exactly.

# %%
few = X[differs.sum(axis=1).between(2, 8)]
sample = few.sample(min(n_shapley, len(few)), random_state=seed)
found = {
    name: runner.once(beside_impacts, model=model, patients=sample, reference=e.reference)
    for name, model in {NETWORK: network, LOGISTIC: logistic}.items()
}
ours = found[NETWORK]
np.testing.assert_allclose(ours["impact"], e.impacts.stack()[ours.index], atol=1e-9)
corrected = ours["impact"] - ours["interactions"] / 2

# %% tags=["hide-input"]
fig, axes = theme.subplots(1, 2, height=3.4, sharex=True, sharey=True)
panels = {"Impact": ours["impact"], "Impact minus half the interactions": corrected}
gaps = []
for ax, (title, values) in zip(axes, panels.items(), strict=True):
    ax.axline((0, 0), slope=1, color=theme.COLOURS["grey"], linewidth=0.8)
    ax.plot(ours["shapley"], values, ".", alpha=0.5)
    ax.set(title=title, xlabel="Shapley value (log odds)")
    gaps.append((values - ours["shapley"]).pow(2).mean() ** 0.5)
axes[0].set_ylabel("Log odds")
page.figure(
    fig,
    f"In the network, impacts and Shapley values have a correlation of "
    f"{ours['impact'].corr(ours['shapley']):.3f}. Their root mean square difference is "
    f"{gaps[0]:.3f}, and {gaps[1]:.3f} after allowing for pairs.",
    "Two scatter plots against the Shapley value: the impact, and the impact corrected for pairs.",
    note=f"{len(ours)} values from {len(sample)} patients with short records. Longer records have "
    "more interactions, so the two can differ more.",
)
additive = (found[LOGISTIC]["impact"] - found[LOGISTIC]["shapley"]).abs().max()
page.say(f"In the logistic model, the largest difference between the two is {additive:.0e}.")

# %% [markdown]
# ## Which to report
#
# | | Impact | Shapley value |
# |---|---|---|
# | Answers | What if this one value were typical? | How should the whole gap be shared out? |
# | Adds up to the prediction's gap | Only in an additive model | Always |
# | Patients that the model is asked about | One change from a real one | Mixtures of all kinds |
# | Predictions for $k$ differing variables | $k + 1$ | $2^k$, or a sample of them |
# | Form per unit | The impact score, a log odds ratio | None is standard |
#
# One more difference is a matter of habit. SHAP software usually compares with a *sample* of
# patients, where we used one reference patient. Then the absence of a diagnosis has a value too,
# because it sets the patient apart from the average.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: either is enough.** Let the log odds be 1 if a patient has diagnosis A, or B, or both,
# and 0 otherwise. Work out the impacts and Shapley values of a patient who has both.


# %% tags=["solution"]
def either(p):
    return p[["A", "B"]].max(axis=1)


both, neither = pd.DataFrame({"A": [1], "B": [1]}), {"A": 0, "B": 0}
answers = {
    "Impact": rb.explain(either, both, neither, log_odds=True).impacts.iloc[0],
    "Shapley value": shapley_values(either, both, neither),
}
page.table(
    pd.DataFrame(answers),
    "Removing either diagnosis alone changes nothing. Impacts can hide variables that stand in for "
    "each other, and only their interaction shows it.",
    digits=1,
)

# %% [markdown] tags=["exercise"]
# **Exercise: against the average.** For a logistic model and a sample of comparison patients, the
# SHAP value is $\beta_i (x_i - \bar x_i)$. Obtain it for hypertension (I10) from the impacts alone.

# %% tags=["solution"]
impact = rb.explain(logistic, X, variables=["I10"]).impacts["I10"]
page.table(
    pd.DataFrame({"Impact": impact, "SHAP value": impact - impact.mean()}).groupby(X["I10"]).mean(),
    "In an additive model, the SHAP value is the impact minus its mean over the sample.",
)
