# %% [markdown]
# # Are the scores right, and do they hold still?
#
# An explanation can be faithful to a model and still be wrong about patients. With real records
# nobody can check, since the true risks are unknown. With a {term}`stand-in` we can. We can also do
# something that needs no truth at all: fit the model again, and see whether it tells the same
# story.
#
# **You will learn** how near the scores come to the true ones, how much they move between seeds and
# between samples, and how to tell real differences between patients from noise.
#
# **You need** the chapters on {doc}`age </notebooks/covid/04_age>` and on
# {doc}`sex and race </notebooks/covid/05_sex_race>`. Allow 35 minutes.

# %% tags=["parameters"]
n_veterans = 5407
strength = 1.0
strengths = [0, 1, 3]
n_refits = 10
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import riskbook as rb
from riskbook.display import page, theme
from riskbook.papers.claims import Claim, Verdict
from riskbook.papers.covid import tables
from riskbook.papers.covid.experiments import MODELS, Design, individual_scores, refits
from riskbook.papers.covid.recipes import DEMOGRAPHICS, NETWORK, REFERENCE

page.synthetic()

# %% [markdown]
# ## Against the true scores
#
# The true log odds are a function, so `rb.explain` can explain them like any model. Beside the
# paper's two models we fit logistic regression with a penalty on large coefficients, and
# `DenseClassifier` with this library's defaults.

# %%
design = Design(n_veterans, strength, seed)
X = design.cohort.X
fitted = zip(MODELS, design.fit(*MODELS), strict=True)
explained = {name: rb.explain(model, X, REFERENCE) for name, model in fitted}
truth = design.true_explanation()

scores = pd.DataFrame({name: e.summary()["impact_score"] for name, e in explained.items()})
scores.insert(0, "Truth", truth.summary()["impact_score"])
clinical = scores.drop(list(tables.TERMS))
error = clinical[list(MODELS)].sub(clinical["Truth"], axis="index").pow(2).mean() ** 0.5

# %% tags=["hide-input"]
page.table(
    scores.loc[list(tables.TERMS)].rename(tables.TERMS),
    "The population's impact scores: the truth, and one fit of each model.",
)
fig, axes = theme.subplots(2, 2, height=5.2, sharex=True, sharey=True)
for ax, name in zip(axes.flat, MODELS, strict=True):
    ax.axline((0, 0), slope=1, color=theme.COLOURS["grey"], linewidth=0.8)
    ax.plot(clinical["Truth"], clinical[name], ".", alpha=0.5, markersize=4)
    ax.set(title=f"{name}: error {error[name]:.2f}", ylim=(-1.5, 1.5))
fig.supxlabel("True impact score (log odds)", fontsize="medium")
fig.supylabel("Fitted impact score", fontsize="medium")
page.figure(
    fig,
    f"Over {len(clinical)} diagnoses and drugs, the root mean square error of the scores is least "
    f"for *{error.idxmin()}* and greatest for *{error.idxmax()}*.",
    "Four scatter plots of fitted against true impact scores.",
    note="Most true scores are near zero, which makes the vertical stripe. Calling every score "
    f"zero would have an error of {clinical['Truth'].pow(2).mean() ** 0.5:.2f}. Scores beyond ±1.5 "
    "are off the plot and count in the error.",
)

# %% [markdown]
# The paper's case for a network rests on *individual* scores. So we compare them patient by
# patient, at several strengths of the nonlinear truth. A model that has found real differences
# should be nearer the true scores than it would be if it gave everyone its own mean score.

# %%
rows = {}
for s in strengths:
    other = Design(n_veterans, float(s), seed)
    ours = individual_scores(
        rb.explain(other.fit(NETWORK)[0], X, REFERENCE, variables=DEMOGRAPHICS)
    )
    true = individual_scores(other.true_explanation(DEMOGRAPHICS))
    for term in ("age", "female", "race=AA"):
        rows[tables.TERMS[term], f"strength {s:g}"] = {
            "True SD": true[term].std(),
            "Fitted SD": ours[term].std(),
            "Error, own score": np.sqrt(np.mean((ours[term] - true[term]) ** 2)),
            "Error, mean score": np.sqrt(np.mean((ours[term].mean() - true[term]) ** 2)),
        }
individual = pd.DataFrame.from_dict(rows, orient="index").loc[list(dict(rows.keys()))]

# %% tags=["hide-input"]
page.table(
    individual,
    "The published network's individual scores against the true ones.",
    note="SD is the standard deviation among patients, and errors are root mean squares. One fit "
    "at each strength.",
)
age = individual.loc[tables.TERMS["age"]]
helps = age.index[age["Error, own score"] < age["Error, mean score"]]
page.say(f"""
For age, a patient's own score is the better guess at
{" and ".join(helps) if len(helps) else "none of these strengths"}. For sex and race it cannot be,
because their true scores do not vary.
""")

# %% [markdown]
# ## Fit it again
#
# A network depends on its random starting weights and on the order of its batches. We refit it in
# two ways. With a **new seed**, the training patients are the same. In a **bootstrap** refit they
# are also drawn again with replacement, which mimics a new sample. Every fit then explains the same
# patients.

# %%
again = {
    "New seed": refits(design, n_refits, bootstrap=False),
    "Bootstrap": refits(design, n_refits, bootstrap=True),
}
variation = pd.concat({kind: found.variation() for kind, found in again.items()})

# %% tags=["hide-input"]
fig, axes = theme.subplots(1, 2, height=3.2, sharey=True)
for ax, (kind, found) in zip(axes, again.items(), strict=True):
    women = found.scores["female"]
    ax.plot(women.iloc[:12].to_numpy(), "_", color=theme.CYCLE[0], markersize=9, alpha=0.8)
    ax.axhline(scores.loc["female", "Truth"], color=theme.INK, linestyle="--", linewidth=1)
    ax.set(title=kind, xlabel="Twelve women", xticks=[])
axes[0].set_ylabel("Impact score of female (log odds)")
own_sd = {kind: found.scores["female"].var(axis=1).mean() ** 0.5 for kind, found in again.items()}
page.figure(
    fig,
    f"One woman's score has a standard deviation of {own_sd['New seed']:.2f} between seeds, and "
    f"{own_sd['Bootstrap']:.2f} between bootstrap refits.",
    "For each of twelve women, a column of her impact scores in different fits.",
    note=f"Each mark is one of {n_refits} fits. The dashed line is the true score.",
)

# %% [markdown]
# How much of the span in Figure 9 would a second fit repeat? Write a patient's score in one fit as
#
# $$\text{score} = \text{the fit's mean} + \text{her own part} + \text{the rest},$$
#
# where her own part is the same in every fit. The covariance of two fits' scores, taken over
# patients, estimates the variance of that part. Divided by the variance within a fit, it is the
# *repeatable share* of the span.

# %% tags=["hide-input"]
columns = {"mean": "Mean score", "mean_sd": "Its SD over fits", "span": "SD over patients"}
shown = variation.rename(index=tables.TERMS, columns=columns | {"repeatable": "Repeatable share"})
page.table(
    shown,
    "Table 4. The impact scores again, over refits of the published network.",
    formats={"Repeatable share": ".0%"},
    note=f"{n_refits} refits of each kind; the paper has one fit. A share near zero can come out "
    "negative by chance.",
)
shares = variation.loc["Bootstrap", "repeatable"].drop("age")
signs = again["New seed"].interactions
unsettled = ((signs.min(axis=1) < 0) & (signs.max(axis=1) > 0)).sum()
page.say(f"""
For sex and race, between {shares.min():.0%} and {shares.max():.0%} of the variance among patients
survives a bootstrap refit. What survives need not be true: every fit shares the same architecture,
and so the same bias. Here the true spread is zero. Of the seven interaction scores in Table 5,
{unsettled} change sign with the seed alone.
""")
female = individual.loc[tables.TERMS["female"], "Fitted SD"]
page.verdict(
    Claim(
        "covid",
        "Figure 9",
        "Individual impact scores vary widely between patients.",
        "A span much larger than the mean score, for sex and each race",
        f"The score of sex has an SD of {female.min():.2f} to {female.max():.2f} among women "
        f"whose true scores are identical; {shares['female']:.0%} of that variance repeats over "
        f"{n_refits} bootstrap refits. A wide span alone is no evidence of real differences",
        Verdict.ILLUSTRATED,
        main=True,
    )
)

# %% [markdown]
# None of this shows that the real veterans were all alike. It shows that histograms like the
# paper's can arise when they are. On your own data, refit before you interpret: the
# {doc}`manual </docs/uncertainty>` says how to put intervals on the population's scores.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: average the fits.** Average each woman's score over the refits with new seeds. This is
# her score under the model that averages those networks' log odds. How much nearer the truth is it?

# %% tags=["solution"]
miss = again["New seed"].scores["female"] - scores.loc["female", "Truth"]
page.say(f"""
The root mean square error is {miss.pow(2).mean(axis=None) ** 0.5:.3f} for one fit and
{miss.mean(axis=1).pow(2).mean() ** 0.5:.3f} for the average. Averaging removes the noise of the
seed. It leaves the error that all the fits share.
""")

# %% [markdown] tags=["exercise"]
# **Exercise: a tempting standard error.** Divide the standard deviation of one fit's scores for
# African American race by the square root of their number. Compare that with the standard deviation
# of the mean score over the bootstrap refits.

# %% tags=["solution"]
one = explained[NETWORK].summary().loc["race=AA"]
tempting = one["spread"] / np.sqrt(one["n"])
page.say(f"""
It is {tempting:.4f}, against {variation.loc[("Bootstrap", "race=AA"), "mean_sd"]:.4f}.
The patients' scores are not independent measurements: they all come from one fitted model, and
share its error.
""")
