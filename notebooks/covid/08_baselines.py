# %% [markdown]
# # Does the network still win?
#
# {cite:t}`shao2021` report an AUC of 0.762 for the network and 0.732 for logistic regression, and
# put the gain down to the network's grasp of nonlinear effects. There are two other explanations.
# One is luck, in a test set of about 540 patients. The other is that the network was protected from
# overfitting by {term}`early stopping`, while the logistic model, with hundreds of predictors,
# seems to have had no protection.
#
# **You will learn** to compare models over repeated splits, and to choose a fair baseline.
#
# **You need** the {doc}`chapter on the model </notebooks/covid/03_model>`. Allow 25 minutes.

# %% tags=["parameters"]
n_veterans = 5407
strengths = [0, 1, 3]
splits = 5
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from riskbook.display import page, theme
from riskbook.evaluate.comparison import over_splits
from riskbook.papers.claims import Claim, Estimate, Verdict
from riskbook.papers.covid import tables
from riskbook.papers.covid.experiments import MODELS, TRUTH, Design, repeated_splits
from riskbook.papers.covid.recipes import DEFAULTS, LOGISTIC, NETWORK, PENALISED

page.synthetic()

# %% [markdown]
# ## A fair baseline
#
# *Penalised* logistic regression adds a price for large coefficients to its loss,
#
# $$-\log \text{likelihood} + \tfrac{\lambda}{2} \sum_j \beta_j^2,$$
#
# with $\lambda$ chosen by {term}`cross-validation` among the training patients. It is still a
# straight line in every variable. If it matches the network, nonlinearity is not the reason for the
# network's lead.
#
# We fit four models on each of several random splits. The `strength` of the stand-in's nonlinear
# part runs from zero, where logistic regression is the true model, to well above our default of 1.
# Each model is scored on its test patients, as in the paper, and on a large sample of new patients,
# which only a stand-in can supply. One of the four is our defaults, which start from a regression
# that searches for products; that suits the truth that we planted.

# %%
results = repeated_splits(Design(n_veterans, seed=seed), strengths, splits)
usual = min(strengths, key=lambda s: abs(s - 1))
test_auc, new_auc = results["auc"].unstack("model"), results["new_auc"].unstack("model")

# %% tags=["hide-input"]
means = results.loc[usual].groupby("model", sort=False)[list(tables.METRICS)].agg(["mean", "std"])
table = pd.DataFrame(
    {
        title: [f"{m:.3f} ({sd:.3f})" if m == m else None for m, sd in means[key].to_numpy()]
        for key, title in tables.METRICS.items()
    },
    index=means.index,
)
theirs = tables.published_table_3().map("{:.3f}".format).rename("{}, in the paper".format)
reduced = f"{splits} splits of one cohort at each strength; the paper has one split."
page.table(
    pd.concat([table, theirs]),
    f"Table 3. Test performance over repeated splits at strength {usual:g}: mean (SD).",
    note=f"{reduced} Thresholds are chosen on the validation patients.",
)

fig, ax = theme.subplots()
for k, (name, marker) in enumerate(zip((*MODELS, TRUTH), "osD^_", strict=True)):
    place = np.repeat(np.arange(len(strengths)), splits) + 0.13 * (k - 2)
    ax.plot(place, new_auc.loc[strengths, name], marker, alpha=0.75, label=name)
ax.set_xticks(range(len(strengths)), [f"{s:g}" for s in strengths])
ax.set(xlabel="Strength of the nonlinear truth", ylabel="AUC on new patients")
fig.legend(loc="outside upper center", ncols=3)
best = new_auc[list(MODELS)].groupby("strength").mean().idxmax(axis=1)
page.figure(
    fig,
    "The best fitted model on new patients is "
    + "; ".join(f"*{name}* at strength {s:g}" for s, name in best.items())
    + ".",
    "AUC of four models and of the true risks, at each planted strength.",
    note=f"Each mark is one split, scored on {2 * n_veterans:,} new patients.",
)

# %% [markdown]
# ## Paired differences
#
# As in {doc}`the comorbidity checks </notebooks/comorbidity/06_checks>`, we subtract within each
# split, and widen the test sets' intervals because the splits share patients.

# %%
rows = {}
for first, second in [(NETWORK, LOGISTIC), (NETWORK, PENALISED), (DEFAULTS, PENALISED)]:
    for s in strengths:
        on_test = over_splits((test_auc[first] - test_auc[second])[s], test_size=0.1)
        on_new = Estimate.of((new_auc[first] - new_auc[second])[s])
        rows[f"{first} minus {second.lower()}", f"{s:g}"] = {
            "Test sets": on_test["mean"],
            "95% interval": f"{on_test['lower']:+.3f} to {on_test['upper']:+.3f}",
            "New patients": on_new.mean,
            "Monte Carlo error": on_new.error,
        }
gains = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["Comparison", "Strength"])

# %% tags=["hide-input"]
page.table(
    gains,
    "Table 3. Differences in AUC, at each strength.",
    formats={"Test sets": "+.3f", "New patients": "+.3f"},
    note=f"{reduced} The paper's network led logistic regression by 0.030.",
)
plain = gains.loc["Network minus logistic", "New patients"]
fair = gains.loc["Network minus penalised logistic", "New patients"]
if "0" in plain.index and plain["0"] > 0:
    page.say(f"""
    **At strength 0 there is nothing nonlinear to find, and the network still leads unpenalised
    logistic regression by {plain["0"]:.3f}** on new patients. So a lead like the paper's need not
    come from nonlinearity.
    """)
page.say(f"""
Against the penalised model, the published network is ahead on average at {(fair > 0).sum()} of the
{len(fair)} strengths. This does not tell us how the two would compare on the real veterans. It
tells us that the paper's comparison cannot separate its explanation from the simpler one.
""")
page.verdict(
    Claim(
        "covid",
        "Table 3",
        "The network predicts better than logistic regression.",
        "AUC 0.762 against 0.732, in one split",
        f"At planted strengths {', '.join(plain.index)}, its lead in AUC on new patients is "
        f"{', '.join(map('{:+.3f}'.format, plain))} without a penalty on the logistic model, and "
        f"{', '.join(map('{:+.3f}'.format, fair))} with one ({splits} splits; Monte Carlo error at "
        f"most {gains['Monte Carlo error'].max():.3f})",
        Verdict.ILLUSTRATED,
        main=True,
    )
)

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: the luck of one test set.** For the network, subtract the AUC on new patients from the
# test AUC of the same fit. How does the spread of that difference compare with the paper's 0.030?

# %% tags=["solution"]
luck = (test_auc - new_auc)[NETWORK][usual]
page.say(f"""
It runs from {luck.min():+.3f} to {luck.max():+.3f}, with a standard deviation of {luck.std():.3f}.
That is roughly how far one reported AUC can be from the model's real one.
""")

# %% [markdown] tags=["exercise"]
# **Exercise: room to improve.** How far is each model below the true risks? No method, however
# deep, can expect to gain more than that from these predictors.

# %% tags=["solution"]
shortfall = new_auc[list(MODELS)].rsub(new_auc[TRUTH], axis="index").groupby("strength").mean()
page.table(
    shortfall.rename("{:g}".format), "The true risks' AUC minus each model's, on new patients."
)

# %% [markdown]
# ## Check yourself
#
# ```{dropdown} How can a network beat logistic regression when logistic regression is true?
# The right form is not enough: the coefficients must be estimated. With only a few cases for each
# predictor, the unpenalised estimates are mostly noise. Stopping early keeps a network's weights
# small, which does much the same as a penalty.
# ```
#
# ```{dropdown} Would a thousand splits make the comparison certain?
# They would make it certain for this cohort. They reuse the same patients, so they cannot remove
# the chance in who came to be in it.
# ```
