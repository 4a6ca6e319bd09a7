# %% [markdown]
# # Are BOT and POT right?
#
# INNER hands a clinician two numbers for each patient. Can they be believed? On real patients
# nobody can tell, because the true numbers are never seen; the paper scores its predictions, and
# compares its subgroups with earlier studies. On our stand-in we wrote the truth ourselves, so we
# can score the explanation too.
#
# **You will learn** to fit INNER to a table, to score BOT and POT against their truth, and why a
# good AUC says little about either.
#
# **You need** {doc}`02_model` and {doc}`03_cohort`. Allow 30 minutes.

# %% tags=["parameters"]
n_patients = 34_186
n_epochs = 200
tendency_strengths = [0.0, 2.0]
seed = 0

# %% tags=["hide-input"]
from functools import partial

import numpy as np
import pandas as pd

from riskbook.cohorts.opioid import opioid_cohort
from riskbook.cohorts.opioid_patients import LABELS
from riskbook.display import page, theme, widgets
from riskbook.evaluate.metrics import auc
from riskbook.networks.inner import InnerClassifier
from riskbook.papers.inner import published_inner
from riskbook.resampling.runner import once, run
from riskbook.resampling.splits import holdout

page.synthetic()

# %% [markdown]
# ## Two ways to fit one model
#
# The **published recipe** is the paper's, completed from its code: two networks of about 35,000
# weights each, unscaled inputs, and 200 epochs of SGD with nothing to hold the weights back.
#
# **Our defaults** fit the same equation, $a(Z) + b(Z) \cdot \text{pain}$, with more caution. They
# first solve a penalised regression for both functions, with curves, steps and products where the
# data clearly call for them. Then they train small networks on what is left, and keep only as much
# of these as helps on held-out patients. Where the data show no differences in slope, the penalty
# shrinks $b$ towards one number. {doc}`/docs/networks` has the details.
#
# For comparison we add the plainest INNER of all: no hidden layers and no penalty, which is
# logistic regression with a product of pain and each characteristic.

# %%
recipes = {
    "Published recipe": published_inner("pain", epochs=n_epochs, random_state=seed),
    "Logistic with products": InnerClassifier(exposure="pain", hidden=(), penalty=0),
    "Our defaults": InnerClassifier(exposure="pain", random_state=seed),
}


def fit(model, **truth):
    """Fit a model to 70% of a stand-in."""
    cohort = opioid_cohort(n_patients, seed=seed, **truth)
    train, _ = holdout(cohort.y, test_size=0.3, seed=seed)
    return model.fit(cohort.X.iloc[train], cohort.y.iloc[train])


# %% [markdown]
# We fit each to the stand-in of the previous chapter, and to variants with other truths, since a
# result on one planted truth may be a fact about that truth alone. `run` spreads the fits over the
# cores.

# %%
truths = {"The stand-in": {}, "One slope for all": {"constant_slope": True}}
truths |= {f"Curves and interactions times {s:g}": {"nonlinearity": s} for s in tendency_strengths}

cases = [(truth, recipe) for truth in truths for recipe in recipes]
fits = run(partial(fit, recipes[recipe], **truths[truth]) for truth, recipe in cases)
fitted = dict(zip(cases, fits, strict=True))

# %% [markdown]
# ## Scoring the explanation
#
# An *error* here is the root mean squared difference between fitted and true values. We take it
# over the test patients who have no missing value, so every model sees their true inputs.
#
# Two choices of ours still favour the defaults. The planted truth is made of curves and products,
# which is what they search for. And some training patients lack a pain score, which we infer and
# the paper does not report. The published recipe reads those gaps as a pain of 0;
# {doc}`09_subgroups` shows its error in log POT when no pain score is missing.


# %%
def test_patients(**truth):
    cohort = opioid_cohort(n_patients, seed=seed, **truth)
    _, test = holdout(cohort.y, test_size=0.3, seed=seed)
    test = test[cohort.X.iloc[test].notna().all(axis=1)]
    return cohort.X.iloc[test], cohort.y.iloc[test], cohort.tendencies().iloc[test]


def score(found, X, y, true):
    error = np.sqrt(((found - true) ** 2).mean())
    return {
        "AUC": auc(y, found["log_bot"] + found["log_pot"] * X["pain"]),
        "Error of log BOT": error["log_bot"],
        "Error of log POT": error["log_pot"],
        "SD of log POT": found["log_pot"].std(),
    }


# %%
tests = {name: test_patients(**truth) for name, truth in truths.items()}
scores = {}
for truth, (X, y, true) in tests.items():
    for recipe in recipes:
        scores[truth, recipe] = score(fitted[truth, recipe].tendencies(X), X, y, true)
    scores[truth, "The truth"] = score(true, X, y, true)
scores = pd.DataFrame(scores).T

# %% tags=["remove-input"]
X, y, true = tests["The stand-in"]
main = scores.loc["The stand-in"]
fig, axes = theme.subplots(2, 3, height=5.2, sharex="row", sharey="row")
for row, (column, name) in zip(
    axes, {"log_bot": "log BOT", "log_pot": "log POT"}.items(), strict=True
):
    found = {recipe: fitted["The stand-in", recipe].tendencies(X)[column] for recipe in recipes}
    ends = np.quantile(np.concatenate([true[column], *found.values()]), [0.002, 0.998])
    for ax, colour, (recipe, values) in zip(row, theme.CYCLE, found.items(), strict=False):
        ax.plot(true[column][:500], values[:500], ".", color=colour, markersize=3, alpha=0.6)
        ax.plot(ends, ends, color=theme.INK, linewidth=0.8)
        ax.set(xlim=ends, ylim=ends, xlabel=f"True {name}")
        ax.set_title(recipe if column == "log_bot" else "")
    row[0].set_ylabel(f"Fitted {name}")
closest = {
    name: main.loc[list(recipes), f"Error of log {name}"].idxmin() for name in ("BOT", "POT")
}
page.figure(
    fig,
    f"Fitted against true tendencies for {min(500, len(X))} test patients; a perfect fit lies on "
    f"the line. Closest for BOT: {closest['BOT'].lower()}. For POT: {closest['POT'].lower()}.",
    "Six scatter plots: log BOT above and log POT below, for each of the three fits.",
)
reduced = [f"{n_patients:,} patients, not 34,186"] * (n_patients != 34_186)
reduced += [f"{n_epochs} epochs, not 200"] * (n_epochs != 200)
page.table(
    scores.rename_axis(["Planted truth", "Fit"]),
    "Risks and explanations, scored against the truth.",
    note="One split and one fit for each row."
    + (f" This run is reduced: {'; '.join(reduced)}." if reduced else ""),
)

# %% [markdown]
# ## What it shows

# %% tags=["remove-input"]
paper, ours, best = (main.loc[name] for name in ("Published recipe", "Our defaults", "The truth"))
flat = scores.loc["One slope for all", "SD of log POT"]


def against_constant(row):
    return "better" if row["Error of log POT"] < best["SD of log POT"] else "worse"


page.say(
    f"""
    **Ranking and BOT.** The published recipe's AUC is {paper["AUC"]:.3f}, where the truth
    itself reaches {best["AUC"]:.3f}. Its typical BOT is off by a factor of
    {np.exp(paper["Error of log BOT"]):.2f}. With our defaults the factor is
    {np.exp(ours["Error of log BOT"]):.2f}.

    **Slopes are hard.** Giving every patient the true average slope would make an error of
    {best["SD of log POT"]:.3f}, the SD of the true slopes. The published recipe's error is
    {paper["Error of log POT"]:.3f}, which is {against_constant(paper)} than that. Our defaults' is
    {ours["Error of log POT"]:.3f}, which is {against_constant(ours)}.

    **Spread is not evidence.** Where every patient has the same true slope, the published recipe's
    slopes still have an SD of {flat["Published recipe"]:.3f}, and our defaults' one of
    {flat["Our defaults"]:.3f}. All of that is noise. To ask whether slopes really differ, use the
    test in {{doc}}`/docs/uncertainty`.
    """
)

# %% [markdown]
# None of this shows that the paper's own BOT and POT are wrong. The real cohort may hold stronger
# differences than we planted. It shows that a good AUC cannot vouch for them.
#
# ## Try a patient
#
# Choose a synthetic patient to see the risk that our defaults fit at each pain score, beside the
# truth.

# %% tags=["remove-input"]
widgets.patients(fitted["The stand-in", "Our defaults"], X, truth=true, labels=LABELS)

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: errors that cancel.** How can BOT and POT both be off while the risks are good?
# Find the correlation between the published recipe's errors in log BOT and in log POT, and the pain
# score at which its log odds are most accurate.

# %% tags=["solution"]
wrong = fitted["The stand-in", "Published recipe"].tendencies(X) - true
by_pain = pd.Series(
    {x: np.mean((wrong.log_bot + wrong.log_pot * x) ** 2) ** 0.5 for x in range(11)}
)
page.say(
    f"The correlation is {wrong.log_bot.corr(wrong.log_pot):.2f}. The error in log odds is "
    f"smallest at a pain of {by_pain.idxmin()} ({by_pain.min():.2f}, against {by_pain[0]:.2f} at 0 "
    f"and {by_pain[10]:.2f} at 10), and the mean pain is {X.pain.mean():.1f}. Data pin a line down "
    "where they lie. A line that starts too high and rises too slowly still passes through them."
)

# %% [markdown] tags=["exercise"]
# **Exercise: a pain clinic.** Keep only the patients with a pain of 5 or more, and fit our
# defaults. What can BOT mean in this cohort? Look at `baseline_`.


# %% tags=["solution"]
def fit_in_clinic(model):
    cohort = opioid_cohort(n_patients, seed=seed)
    severe = cohort.X["pain"] >= 5
    return model.fit(cohort.X[severe], cohort.y[severe])


clinic = once(fit_in_clinic, model=InnerClassifier(exposure="pain", random_state=seed))
page.say(
    "Nobody here is free of pain, so the odds at a pain of 0 would come from extending a line far "
    "beyond the data. The model reports BOT at the lowest scores that it saw instead, a pain of "
    f"{clinic.baseline_['pain']:g}. With `baseline=0` you can ask for the extrapolation."
)
