# %% [markdown]
# # Simulations: is INNER as good as a black box?
#
# INNER is easy to read because it is restricted: each patient's log odds must be a straight line
# in the exposure. Does that restriction cost accuracy? Section 4 of {cite:t}`sun2023` answers
# with simulated data, where the truth is known. No private data are involved, so here our results
# can really agree with the paper's or differ from them.
#
# **You will learn** how to set the difficulty of a simulation, how seven methods compare with each
# other and with the best possible score, and why good predictions need not mean good explanations.
#
# **You need** {doc}`02_model`. Allow 30 minutes.

# %% tags=["parameters"]
sim_rows = ["p=16; n=5000"]  # every method runs in these settings; ["all"] for the 15
sim_repetitions = 5
sim_network_repetitions = 40  # INNER and the DNN differ least, so they get more
sim_quick_rows = ["snr=0.2", "snr=0.8", "snr=3.2"]  # these leave out forests, BART and SVM
sim_quick_repetitions = 1
sim_epochs = 60
sim_forest_share = 0.1  # of the published number of trees
sim_row_share = 1.0  # of the published number of rows
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.special import expit

from riskbook.cohorts.simulation import correct_model, signal_to_noise
from riskbook.display import inner as figures
from riskbook.display import inner_tables as tables
from riskbook.display import page
from riskbook.evaluate.metrics import auc
from riskbook.papers import published
from riskbook.papers.claims import Claim, Estimate, judge
from riskbook.papers.inner import simulations
from riskbook.papers.inner.classical import CLASSICAL, forest_size
from riskbook.papers.inner.trials import Trial

# %% [markdown]
# ## Two truths
#
# There are $p$ covariates $Z$ and an exposure $X$. In the first simulation the truth has INNER's
# form, with an intercept $a$ and a slope $b$ that oscillate:
#
# $$\operatorname{logit} P = \underbrace{\sin(Z^\top\alpha)}_{a(Z)}
#   + \underbrace{\cos(Z^\top\beta)}_{b(Z)} \, X.$$
#
# In the second it does not, because of a square root. INNER is then *misspecified*:
#
# $$\operatorname{logit} P = -X \sin(Z^\top\alpha) + \sqrt{|\cos(Z^\top\beta) \, X|}.$$
#
# The *signal-to-noise ratio* (SNR) compares the variance of the true risk $P$ with the variance of
# the outcome that is left over: $\operatorname{Var}(P) / \operatorname{E}[P(1 - P)]$.
#
# The paper does not give $\alpha$, $\beta$ or the distributions of $Z$ and $X$. We draw $Z$ and $X$
# uniformly, fix $\alpha$ and $\beta$ as random directions of length $0.625\sqrt{p}$, and widen the
# range of $X$ until the SNR is right ({doc}`/book/errata` says why). So expect the same rankings
# and trends as the paper's, but not the same numbers.

# %%
data = correct_model(20_000, snr=0.8, seed=seed)

risk = expit(data.intercept(data.X) + data.slope(data.X) * data.X["x"])
ratio = risk.var(ddof=0) / (risk * (1 - risk)).mean()
assert np.isclose(ratio, signal_to_noise(data.risk()))

# %% tags=["remove-input"]
page.say(
    f"With $X$ between 0 and {data.X['x'].max():.1f}, this sample has an SNR of {ratio:.2f}. Its "
    f"true risks score an AUC of {auc(data.y, risk):.3f}. That is the ceiling."
)

# %% [markdown]
# ## The experiment
#
# Each repetition draws new data, trains on 80% and measures the AUC (the paper's C-statistic) on
# the rest. Five methods are classical: a decision tree, a random forest, Bayesian additive
# regression trees (BART), a support vector machine (SVM), and logistic regression with every
# covariate-by-exposure product. The deep neural network (DNN) is the black box: it reads $X$ and
# $Z$ together, with no restriction. Settings follow the paper or its code (Adam, the SVM's
# constants); BART comes from the stochtree package. We add two columns: riskbook's default INNER,
# untuned, and the ceiling.

# %%
trials = simulations.plan(
    sim_rows,
    sim_repetitions,
    sim_quick_rows,
    sim_quick_repetitions,
    sim_network_repetitions,
    epochs=sim_epochs,
    forest_share=sim_forest_share,
    row_share=sim_row_share,
)
runs = simulations.run(trials, seed)


# %% tags=["remove-input"]
def show(exhibit, truth):
    """Put one table on the page: its plot, its numbers and its two verdicts."""
    own, paper = runs[runs["exhibit"] == exhibit], published.table("inner", exhibit)
    means = own.pivot_table("value", "row", "column")
    best = means.drop(columns="Ceiling").idxmax(axis=1).value_counts()
    page.figure(
        figures.plot_simulations(own, paper),
        f"{exhibit} as a plot: {truth}. {best.index[0]} has the highest AUC in {best.iloc[0]} of "
        f"the {len(means)} settings run.",
        "A panel for each setting, with each method's AUC in this run and in the paper.",
    )
    ran = paper.loc[[row for row in paper.index if row in means.index]]
    absent = [figures.setting_name(row) for row in paper.index if row not in means.index]
    ours, errors = tables.means_and_errors(own, ran)
    cells = tables.one_above_other(ours, tables.as_printed(ran), errors)
    misspecified = exhibit == "Table 2"
    note = (
        f"Repetitions: {sim_repetitions} where every method ran"
        + f", with {sim_network_repetitions} for INNER and the DNN"
        * (sim_network_repetitions > sim_repetitions)
        + (f", {sim_quick_repetitions} in the quick rows" if sim_quick_rows else "")
        + f" (paper: 500). Forests have {forest_size(misspecified, sim_forest_share):,} trees "
        f"(paper: {forest_size(misspecified):,}); networks train for {sim_epochs} epochs (authors' "
        "code: 60). Unless stated, n = 40,000, p = 16 and SNR = 3.2."
        + (f" Each n is cut to {sim_row_share:.0%} of that." if sim_row_share != 1 else "")
        + (f" Not run: {'; '.join(absent)}." if absent else "")
    )
    page.table(
        cells.rename(figures.setting_name, level=0).rename(columns=tables.SHORT),
        f"{exhibit}. Mean test AUC, with its standard error (SE), when {truth}.",
        note=note,
    )
    complete = paper.loc[means.dropna().index]
    leads = simulations.leads(runs, exhibit)
    for rival, theirs, claim, least in [
        ("DNN", complete["DNN"], "INNER predicts about as well as a DNN", -0.02),
        (
            "classical",
            complete[list(CLASSICAL)].max(axis=1),
            "INNER beats the classical methods",
            0,
        ),
    ]:
        lead = Estimate.of(leads[rival].dropna())
        page.verdict(
            Claim(
                "inner",
                exhibit,
                f"{claim} when {truth}",
                f"lead in AUC {(complete['INNER'] - theirs).mean():+.2f}",
                f"{lead:+.3f}, in {len(complete)} of 15 settings",
                judge(lead, at_least=least),
                criterion=f"INNER's lead over the {'DNN' if rival == 'DNN' else 'best of five'} "
                f"is at least {least}, averaged over the settings in which every method ran.",
                main=True,
            )
        )


# %% [markdown]
# ## When INNER is the true model

# %% tags=["remove-input"]
show("Table 1", "the truth has INNER's form")

# %% [markdown]
# Trees split on one covariate at a time, but this truth oscillates along slanted directions that
# involve all of them. A network's first layer forms such weighted sums directly. The simulation
# therefore suits networks by design, and a truth made of thresholds could rank the methods
# differently.
#
# ## When it is not

# %% tags=["remove-input"]
show("Table 2", "INNER is misspecified")
means = runs.pivot_table("value", ["exhibit", "row"], "column")
closed = (means["Default INNER"] - means["INNER"]) / (means["Ceiling"] - means["INNER"])
page.say(
    f"Over both tables, the published INNER falls short of the ceiling by "
    f"{(means['Ceiling'] - means['INNER']).mean():.3f} on average. Our default fit is ahead of it "
    f"in {(means['Default INNER'] > means['INNER']).sum()} of {len(means)} settings, and closes "
    f"a median of {closed.median():.0%} of that gap."
)

# %% [markdown]
# ## Are the intercept and slope right?
#
# The paper stops at the AUC. But INNER's purpose is $a$ and $b$, and the AUC only asks whether
# patients are ranked in the right order. In the first simulation we know both functions, so we can
# measure the root mean square error of each, divided by its true SD. An error of 0 is perfect. At
# 1, giving everyone the true mean would have done as well.

# %% tags=["remove-input"]
recipes = {"INNER": "Published recipe", "Default INNER": "Our defaults"}
fitted = runs.dropna(subset="error_a")
errors = fitted.groupby(["row", "column"], sort=False)[["value", "error_a", "error_b"]].mean()
page.table(
    errors.set_axis(["AUC", "Error of a", "Error of b"], axis=1)
    .rename(figures.setting_name, level=0)
    .rename(recipes, level=1)
    .rename_axis([None, None]),
    "Prediction and recovery in the simulation of Table 1.",
    formats={"Error of a": ".2f", "Error of b": ".2f"},
)
row = errors.xs("INNER", level="column")["value"].idxmax()
first = fitted[(fitted["row"] == row) & (fitted["repetition"] == 0)].set_index("column")
top = first.loc["INNER"]
page.figure(
    figures.plot_recovery(first["points"].rename(recipes).to_dict()),
    f"Where the published recipe predicts best ({figures.setting_name(row)}; AUC "
    f"{top['value']:.2f}), its errors are {top['error_a']:.2f} for *a* and {top['error_b']:.2f} "
    "for *b*.",
    "Scatter plots of fitted against true intercepts and slopes, for both recipes.",
    note="Test rows of the first repetition. A perfect fit would lie on the line.",
)
worse = errors["error_a"] > 1
page.say(
    f"In {worse.sum()} of the table's {len(errors)} lines, the fitted intercept is further from "
    "the truth than a constant would be"
    + (f", with AUCs as high as {errors['value'][worse].max():.2f}. " if worse.any() else ". ")
    + "A high SNR here means a wide range of $X$. The term $b X$ then decides nearly every "
    "outcome, and only the few rows with $X$ near zero say much about $a$. Where the risk is "
    "already close to 0 or 1, the size of $b$ hardly matters either, only its sign."
)

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: a model with no intercept.** At each SNR, score the "model" $b(Z) X$, which uses the
# true slope and ignores the intercept. How much AUC does knowing $a$ add?

# %% tags=["solution"]
scores = {}
for snr in (0.2, 0.8, 3.2):
    sample = correct_model(20_000, snr=snr, seed=seed)
    scores[str(snr)] = {
        "Slope only": auc(sample.y, sample.slope(sample.X) * sample.X["x"]),
        "Ceiling": auc(sample.y, sample.risk()),
    }
gains = pd.DataFrame(scores).T.rename_axis("SNR").eval("Added = Ceiling - `Slope only`")
page.table(gains, "What the intercept adds to the AUC.")

# %% [markdown] tags=["exercise"]
# **Exercise: an easier problem.** Use `Trial` to run the decision tree and logistic
# regression with 8 and with 18 covariates. Why does the number matter so much?

# %% tags=["solution"]
extra = simulations.run(
    [
        Trial("Table 1", row, method)
        for row in ("p=8; n=5000", "p=18; n=5000")
        for method in ("Decision Trees", "Logistic Regression")
    ],
    seed,
)
page.table(
    extra.pivot_table("value", "row", "column").rename(figures.setting_name).rename_axis(None),
    "Test AUC, one run each.",
    note="In our generator each covariate adds to the spread of the weighted sums, so the sine "
    "and cosine go through more cycles, in more dimensions.",
)

# %% [markdown]
# ## Check yourself
#
# ```{dropdown} Why is the ceiling below 1, although it uses the true risks?
# The outcome is still a coin toss. Some patients at low risk have the event and some at high risk
# do not, and no ranking can foresee which.
# ```
#
# ```{dropdown} A model has an AUC of 0.95. What does that tell you about its BOT?
# Very little. Doubling every log odds leaves the ranking, and so the AUC, exactly as it was, and
# squares every BOT.
# ```
