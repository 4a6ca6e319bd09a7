# %% [markdown]
# # Predicting opioid use
#
# A clinician could predict opioid use with a logistic regression, which everyone can read, or with
# a deep neural network (DNN), which nobody can. Section 5.2 of {cite:t}`sun2023` reports that INNER
# predicts as well as the DNN and better than logistic regression. This chapter repeats that
# comparison, and then asks whether the logistic regression was given a fair chance.
#
# **You will learn** what balancing the classes does and does not change, how a threshold trades
# sensitivity for specificity, and how a weak baseline can flatter a new method.
#
# **You need** {doc}`02_model` and {doc}`03_cohort`. Allow 30 minutes.

# %% tags=["parameters"]
n_patients = 34_186
n_splits = 1
n_members = 2  # balanced subsamples whose risks are averaged
n_epochs = 200
natural_dnn = False  # whether to train the DNN on all the rows too, the slowest fit here
regression_splits = 10  # for the quick comparison of the two logistic regressions
planted_strengths = [0.0, 1.0, 2.0]
seed = 0

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from riskbook.display import inner_tables as tables
from riskbook.display import page, theme
from riskbook.display.architecture import boxes, diagram
from riskbook.evaluate.comparison import auc_difference
from riskbook.evaluate.metrics import threshold_metrics
from riskbook.papers import published
from riskbook.papers.claims import Claim, Verdict
from riskbook.papers.inner import prediction, prediction_tables
from riskbook.resampling import runner

page.synthetic()

# %% [markdown]
# ## The black box
#
# The paper's DNN sorts the 16 characteristics into three groups: those that cannot be changed,
# those that can, and those about pain. Each group has its own hidden layers before they meet. In
# riskbook this is a `MultiInputClassifier`, and the diagram is drawn from its Keras model.

# %% tags=["remove-input"]
config = runner.once(prediction.dnn_config)
page.figure(
    diagram(config, {"encoded": "characteristics", "risk": "risk of opioid use"}),
    "Figure A1. The DNN: three branches that meet in one small layer.",
    "Three groups of columns each pass through two dense layers, are joined, and pass through one "
    "more dense layer to a sigmoid output.",
    note=" ".join(
        f"*{branch.capitalize()}*: {', '.join(tables.NAMES[column] for column in columns)}."
        for branch, columns in prediction.BRANCHES.items()
    )
    + " The paper names only some members of each group; the rest is our reading.",
)
widths = dict.fromkeys(box.text.split()[0] for box in boxes(config) if box.kind == "Dense")
page.verdict(
    Claim(
        "inner",
        "Figure A1",
        "The DNN has three branches of two layers, joined by a third",
        "widths 500, 250, 15, 1 in section 5.2; the caption has 125 for 250",
        f"widths {', '.join(widths)}, read from the model",
        Verdict.BY_CONSTRUCTION,
    )
)

# %% [markdown]
# ## The protocol
#
# Each repetition splits the patients at random, 70% to train and 30% to test. Fewer than a quarter
# use opioids, so the paper also trains on *balanced* subsamples: all the users, and as many
# non-users drawn at random. It averages the risks from five such fits.
#
# A patient is predicted to use opioids if the risk exceeds a *threshold*, either 0.50 or the
# prevalence, 0.23. *Balanced accuracy* is the mean of {term}`sensitivity` and {term}`specificity`.
# The C-statistic, or AUC, needs no threshold.
#
# The authors fitted their logistic regression as they did INNER: by SGD on unscaled inputs. We add
# the same equation on the same inputs solved to *convergence*, where no further step lowers the
# loss, and a logistic regression on pain alone.

# %%
protocol = prediction.Protocol(n_patients, epochs=n_epochs, seed=seed)
fits = prediction_tables.comparison(natural_dnn)

results = prediction_tables.run(fits, protocol, splits=n_splits, members=n_members)
aucs = results.aucs().mean()

# %% tags=["remove-input"]
reduced = tables.reductions(protocol, n_splits, n_members)
page.table(
    tables.prediction_table(results, "Table 4"),
    "Table 4. Test performance with balanced training and a threshold of 0.50.",
    note=f"{reduced} Gaps are filled from the training rows. The paper's Table B4 gives other "
    "values for two of these cells: the logistic C-statistic and the DNN's accuracy.",
)
paper = published.table("inner", "Table 4").loc["C-statistic"]
gap = auc_difference(results.y, results.risks["INNER balanced"], results.risks["DNN balanced"])
page.verdict(
    Claim(
        "inner",
        "Table 4",
        "The paper finds that INNER predicts as well as the DNN on its cohort",
        f"AUC {paper['INNER']:.2f} against {paper['Deep Neural Network']:.2f}",
        f"{aucs['INNER balanced']:.3f} against {aucs['DNN balanced']:.3f} (splits: {n_splits}); "
        f"on the first split INNER's lead is {gap.lower:+.3f} to {gap.upper:+.3f} (95% interval)",
        Verdict.ILLUSTRATED,
    )
)

# %% [markdown]
# ## What balancing does
#
# Keeping a share $k$ of the non-users multiplies everyone's odds by $1/k$. It adds a constant to
# the log odds and leaves the ranking alone. So a balanced model at threshold 0.50 should act like
# a *natural* one, trained on all the patients, at threshold 0.23. We can check this by shifting the
# natural model's risks by hand.

# %%
prevalence = results.y.mean()
natural = results.risks["Converged logistic"]

shifted = expit(logit(natural) - logit(prevalence))
by_hand = threshold_metrics(results.y, shifted, 0.5)
assert by_hand == threshold_metrics(results.y, natural, prevalence)

# %% tags=["remove-input"]
retrained = threshold_metrics(results.y, results.risks["Converged logistic balanced"], 0.5)
page.say(
    f"The shifted risks have a sensitivity of {by_hand['sensitivity']:.3f} and a specificity of "
    f"{by_hand['specificity']:.3f}. Training again on balanced subsamples gives "
    f"{retrained['sensitivity']:.3f} and {retrained['specificity']:.3f}. The price is that the "
    f"balanced INNER's numbers are no longer risks: they average "
    f"{results.risks['INNER balanced'].mean():.0%} where {prevalence:.0%} of patients use opioids."
)
page.table(
    tables.prediction_table(results, "Table B4"),
    "Table B4. Natural and balanced training, at both thresholds.",
    note=reduced,
)
b4 = published.table("inner", "Table B4")
ours = results.cells("Table B4").query("column == 'INNER'").groupby("row")["value"].mean()
pair = [f"prevalence=0.{p}; threshold=0.50; Sensitivity" for p in (23, 50)]
page.verdict(
    Claim(
        "inner",
        "Table B4",
        "Balanced training raises sensitivity at a threshold of 0.50",
        "INNER: from {:.2f} to {:.2f}".format(*b4.loc[pair, "INNER"]),
        "from {:.2f} to {:.2f}; ".format(*ours[pair])
        + f"the AUC goes from {aucs['INNER']:.3f} to {aucs['INNER balanced']:.3f}",
        Verdict.ILLUSTRATED,
    )
)

# %% [markdown]
# ## How much of INNER's lead is left?
#
# Table B4 holds a clue. The paper's logistic regression changes its AUC a great deal when the
# classes are balanced, although balancing should move little but the intercept. A fit that has
# converged does not behave like that. Both regressions are quick, so we can watch them over
# several splits.

# %%
regressions = prediction_tables.run(prediction_tables.REGRESSIONS, protocol, regression_splits)
spread = regressions.aucs().agg(["mean", "std", "min", "max"]).T

# %% tags=["remove-input"]
printed = {
    statistic: published.value(
        "inner", "Table B4", "prevalence=0.23; C-statistic", "Logistic Regression", statistic
    )
    for statistic in ("mean", "se")
}
n_published = published.value("inner", "Text 5.2", "Random splits", "AOS", "count")
spread.loc["The paper's, by SGD"] = {
    "mean": printed["mean"],
    "std": printed["se"] * n_published**0.5,
}
page.table(
    spread.set_axis(["Mean", "SD", "Lowest", "Highest"], axis=1).rename_axis(None),
    f"Test AUC of one logistic regression over {regression_splits} splits, fitted in two ways.",
    note="The paper's SD is recovered from its standard error. With steps this large, SGD's "
    "weights depend on the last few batches, so one split of it says little, here or above. "
    "It can even score below 0.5.",
)

# %% [markdown]
# Now the published INNER meets six rivals, all at the natural prevalence.

# %% tags=["remove-input"]
rivals = {
    "SGD logistic": "Logistic regression by SGD (the paper's)",
    "Pain alone": "Pain alone",
    "Converged logistic": "The paper's logistic regression, converged",
    "Encoded logistic": "Main effects, with indicators for levels and gaps",
    "Default INNER": "INNER with our defaults",
    "Ceiling": "The truth, with nothing missing",
}
leads = pd.DataFrame(
    [auc_difference(results.y, results.risks["INNER"], results.risks[name]) for name in rivals],
    index=list(rivals),
)
page.table(
    pd.DataFrame(
        {
            "AUC": aucs[list(rivals)],
            "INNER's lead": aucs["INNER"] - aucs[list(rivals)],
            "95% interval, first split": leads.apply(
                lambda lead: f"{lead['lower']:+.3f} to {lead['upper']:+.3f}", axis=1
            ),
        }
    ).rename(rivals),
    f"The published INNER, with an AUC of {aucs['INNER']:.3f}, against six rivals.",
    formats={"INNER's lead": "+.3f"},
    note=f"{reduced} The intervals (DeLong's) allow for the choice of test patients, not for "
    "training again.",
)


def standing(name):
    lower, upper = leads.loc[name, ["lower", "upper"]]
    return "ahead of" if lower > 0 else "behind" if upper < 0 else "not clearly different from"


page.say(
    f"On the first split, INNER is {standing('SGD logistic')} the regression fitted by SGD, and "
    f"{standing('Converged logistic')} the same regression once converged. It is "
    f"{standing('Encoded logistic')} an ordinary regression that treats body area as a category "
    "and knows which values were missing. Pain alone provides "
    f"{(aucs['Pain alone'] - 0.5) / (aucs['INNER'] - 0.5):.0%} of INNER's margin over chance."
)

# %% [markdown]
# All this depends on the truth that we planted. So we repeat it with less nonlinearity and with
# more. At zero, a logistic regression with products is the true model, provided that categories
# are treated as categories and nothing is missing.

# %%
contenders = prediction_tables.CONTENDERS
by_strength = pd.DataFrame(
    {
        strength: prediction_tables.run(
            contenders, replace(protocol, nonlinearity=float(strength)), splits=n_splits
        )
        .aucs()
        .mean()
        for strength in sorted(planted_strengths)
    }
).T

# %% tags=["remove-input"]
figure, ax = theme.subplots()
names = {"INNER": "Published INNER", "Ceiling": "The truth"}
for name, marker in zip(contenders, "osD^*", strict=True):
    style = {"color": theme.INK, "ls": "--", "lw": 1} if name == "Ceiling" else {"marker": marker}
    ax.plot(by_strength[name], label=names.get(name, name), **style)
ax.set(xlabel="Planted nonlinearity", ylabel="Test AUC", xticks=by_strength.index)
ax.legend(loc="center left", bbox_to_anchor=(1.01, 0.5))
over_converged = by_strength["INNER"] - by_strength["Converged logistic"]
page.figure(
    figure,
    f"The published INNER's lead over the converged regression is {over_converged.iloc[0]:+.3f} "
    f"at strength {by_strength.index[0]:g} and {over_converged.iloc[-1]:+.3f} at strength "
    f"{by_strength.index[-1]:g}.",
    "Test AUC of four models and of the truth, against the strength of the planted nonlinearity.",
    note=f"{reduced} The truth also knows the missing values, so no model can quite reach it.",
)
page.verdict(
    Claim(
        "inner",
        "Table 4",
        "INNER predicts opioid use better than logistic regression",
        f"AUC {paper['INNER']:.2f} against {paper['Logistic Regression']:.2f} (Table B4: "
        f"{b4.loc['prevalence=0.50; C-statistic', 'Logistic Regression']:.2f})",
        f"lead of {aucs['INNER balanced'] - aucs['SGD logistic balanced']:+.3f} over the paper's "
        f"SGD regression and {aucs['INNER balanced'] - aucs['Converged logistic balanced']:+.3f} "
        f"over the converged one; unbalanced, the latter runs from {over_converged.min():+.3f} to "
        f"{over_converged.max():+.3f} with the planted strength (splits: {n_splits}; "
        f"balanced fits averaged: {n_members})",
        Verdict.ILLUSTRATED,
        main=True,
    )
)

# %% [markdown]
# The stand-in cannot say which model is better on the real patients. It can show that a lead over
# an unconverged regression is weak evidence of nonlinearity.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: choose a threshold.** A clinic wants to identify 90% of opioid users. Find the
# threshold on `results.risks["Default INNER"]` that does so. What share of all patients is flagged?

# %% tags=["solution"]
risk = results.risks["Default INNER"]
threshold = np.quantile(risk[results.y == 1], 0.1)
page.say(
    f"A threshold of {threshold:.2f} flags {np.mean(risk > threshold):.0%} of patients. In "
    "practice, choose it on other patients than those on whom you then report it."
)

# %% [markdown] tags=["exercise"]
# **Exercise: what averaging buys.** Run `"SGD logistic balanced"` and
# `"Converged logistic balanced"` with one member and with five. Which gains more, and why?

# %% tags=["solution"]
balanced = ["SGD logistic balanced", "Converged logistic balanced"]
by_size = {
    f"{size} averaged": prediction_tables.run(balanced, protocol, 1, size).aucs().iloc[0]
    for size in (1, 5)
}
page.table(
    pd.DataFrame(by_size).rename_axis(None),
    "Test AUC on one split.",
    note="Averaging removes noise. A converged fit has only its subsample's; SGD adds its own.",
)

# %% [markdown]
# ## Check yourself
#
# ```{dropdown} What are the accuracy and balanced accuracy of always predicting "no opioids"?
# Its accuracy is the share of non-users, about three quarters. Its sensitivity is 0 and its
# specificity 1, so its balanced accuracy is 0.5.
# ```
#
# ```{dropdown} Why does plain SGD struggle with unscaled inputs?
# One learning rate serves all the weights. Age times pain runs into the hundreds while an indicator
# is 0 or 1, so a step that is small enough for the first barely moves the second.
# ```
