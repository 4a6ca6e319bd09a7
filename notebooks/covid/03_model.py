# %% [markdown]
# # The network against logistic regression
#
# Before we ask what a model has learned, we should know that it has learned something. Can a
# network tell, on the day of a positive test, who will be admitted or die? And does it do so better
# than logistic regression?
#
# **You will learn** how {cite:t}`shao2021` trained their network, and how to judge its
# {term}`calibration` and {term}`AUC`. We reproduce Figures 2 and 3 and Table 3.
#
# **You need** the {doc}`cohort </notebooks/covid/02_cohort>` and
# {doc}`/notebooks/inner/01_networks`. Allow 25 minutes.

# %% tags=["parameters"]
n_veterans = 5407
strength = 1.0
seed = 0

# %% tags=["hide-input"]
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

import riskbook as rb
from riskbook.display import evaluation, page, theme
from riskbook.evaluate.calibration import calibration, calibration_curve
from riskbook.evaluate.comparison import auc_difference
from riskbook.evaluate.metrics import auc, roc_curve
from riskbook.papers.claims import Claim, Verdict
from riskbook.papers.covid import tables
from riskbook.papers.covid.experiments import Design, held_out_metrics
from riskbook.papers.covid.recipes import LOGISTIC, NETWORK, REFERENCE

page.synthetic()

# %% [markdown]
# ## The published recipe
#
# The patients are split at random: 80% to train on, 10% to decide when to stop, and 10% to test.
# The network has ReLU layers of 50, 20, 20 and 10 units and one sigmoid output. It minimises
# cross-entropy by Nesterov's gradient descent, which carries a share of each step (the *momentum*)
# into the next, in {term}`batches <batch>` of 50. After each {term}`epoch` it is scored on the
# validation patients. When ten epochs pass without a better AUC, training stops and the best
# weights are kept.
#
# The paper gives no learning rate, momentum or starting weights. We use 0.01, 0.9 and Keras's
# default. Race enters as four indicators where the paper has three. The baseline is logistic
# regression with no penalty, since the paper mentions none. `published_dnn()` in
# `riskbook.papers.covid.recipes` returns this network, ready to fit to other data.

# %%
design = Design(n_veterans, strength, seed)
cohort, split = design.cohort, design.split
network, logistic = design.fit(NETWORK, LOGISTIC)

X_test, y_test = cohort.X.iloc[split.test], cohort.y.iloc[split.test]
risks = {NETWORK: network.risk(X_test), LOGISTIC: logistic.risk(X_test)}

# %% tags=["hide-input"]
history = network.history_
best = history["val_auc"].idxmax()
fig, (left, right) = theme.subplots(1, 2, height=2.8)
left.plot(history["loss"], label="Training")
left.plot(history["val_loss"], "--", label="Validation")
left.set(xlabel="Epoch", ylabel="Cross-entropy")
left.legend()
right.plot(history["val_auc"], "--", color=theme.CYCLE[1])
right.plot(best, history["val_auc"][best], "o", color=theme.INK)
right.set(xlabel="Epoch", ylabel="Validation AUC")
for ax in (left, right):
    ax.locator_params(axis="x", integer=True)
page.figure(
    fig,
    f"Training ran for {len(history)} epochs, and the weights of epoch {best} were kept.",
    "Training and validation loss by epoch, and validation AUC with its best epoch marked.",
    note=f"{len(split.train):,} training patients and {network.n_features_in_} predictors. Where "
    "training loss falls and validation loss rises, the network is memorising its patients.",
)

# %% [markdown]
# ## Figure 2: are the risks right?
#
# Impact scores are differences in log odds, so they mean little unless the risks can be taken at
# face value. We sort the test patients into ten groups by predicted risk and count the outcomes.

# %%
curve = calibration_curve(y_test, risks[NETWORK], bins=10)
slope = calibration(y_test, risks[NETWORK]).loc["slope"]

# %% tags=["hide-input"]
fig, ax = theme.subplots(width=4.4, height=4)
evaluation.plot_calibration(ax, {NETWORK: curve})
ours = (
    f"slope is {slope['estimate']:.2f} (95% interval {slope['lower']:.2f} to {slope['upper']:.2f})"
)
reading = "is compatible with" if slope["lower"] <= 1 <= slope["upper"] else "departs from"
page.figure(
    fig,
    f"Figure 2. The network {reading} a calibration slope of 1: its {ours}.",
    "Observed share of cases against predicted risk in ten groups, with the diagonal.",
    note="The paper does not say which patients or groups it used. Bars are 95% intervals.",
)
page.verdict(
    Claim(
        "covid",
        "Figure 2",
        "The network's risks need no further calibration.",
        "A curve close to the diagonal",
        f"The calibration {ours}",
        Verdict.ILLUSTRATED,
    )
)

# %% [markdown]
# ## Table 3 and Figure 3: do they rank patients well?
#
# Accuracy, {term}`sensitivity` and {term}`specificity` need a threshold, and the paper takes the
# most accurate one. Its Figure 3 suggests that this was found on the test patients, which flatters
# the result. We show that, and also the threshold found on the validation patients.

# %%
rows = {}
for name, model in {NETWORK: network, LOGISTIC: logistic}.items():
    rows[name, "published"] = tables.published_table_3().loc[name]
    for label, chosen_on in {"validation": split.validation, "test": split.test}.items():
        metrics = held_out_metrics(model, cohort, split, chosen_on)
        rows[name, f"threshold from {label}"] = pd.Series(metrics).rename(tables.METRICS)
table_3 = pd.DataFrame(rows).T[list(tables.METRICS.values())]
gain = auc_difference(y_test, risks[NETWORK], risks[LOGISTIC])

# %% tags=["hide-input"]
page.table(
    table_3,
    f"Table 3. Performance on the {len(y_test)} test patients.",
    note="One split, as in the paper. The stand-in's signal was set to give an AUC near 0.76, so "
    "that agreement is no evidence. On these test patients the true risks have an AUC of "
    f"{auc(y_test, cohort.risk()[split.test]):.3f}.",
)
chosen = table_3.loc[NETWORK, "threshold from test"]
fig, ax = theme.subplots(width=4.4, height=4)
evaluation.plot_roc(ax, {name: roc_curve(y_test, r, len(y_test)) for name, r in risks.items()})
ax.plot(1 - chosen["Specificity"], chosen["Sensitivity"], "s", color=theme.INK, markersize=7)
page.figure(
    fig,
    f"Figure 3. The network's test AUC is {chosen['AUC']:.3f}. The square marks its most accurate "
    f"threshold on these patients, with accuracy {chosen['Accuracy']:.3f}.",
    "ROC curves of the network and of logistic regression, with one threshold marked.",
)
page.verdict(
    Claim(
        "covid",
        "Figure 3",
        "The network separates cases from controls moderately well.",
        f"AUC {table_3.loc[(NETWORK, 'published'), 'AUC']:.3f}",
        f"AUC {chosen['AUC']:.3f}",
        Verdict.BY_CONSTRUCTION,
    )
)
decided = (
    "cannot say which model is better"
    if gain.lower < 0 < gain.upper
    else (f"favours {'the network' if gain.estimate > 0 else 'logistic regression'}")
)
page.say(f"""
The network's AUC minus the logistic model's is {gain.estimate:+.3f}, with a 95% interval from
{gain.lower:+.3f} to {gain.upper:+.3f}, so this test set {decided}. The paper's gain of 0.030 comes
from one test set and has no interval. A {{doc}}`later chapter </notebooks/covid/08_baselines>`
repeats the split, adds a stronger baseline, and gives the verdict.
""")

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: calibrate, then explain.** The paper says that a poorly calibrated model should be
# corrected first. Apply Platt scaling, which is a logistic regression on the model's log odds, to
# both models on the validation patients. What happens to the impact score of age?

# %% tags=["solution"]
held = cohort.X.iloc[split.validation], cohort.y.iloc[split.validation]
found = {}
for name, model in {NETWORK: network, LOGISTIC: logistic}.items():
    platt = CalibratedClassifierCV(FrozenEstimator(model), method="sigmoid").fit(*held)
    for stage, fitted in {"As fitted": model, "Calibrated": platt}.items():
        e = rb.explain(fitted, cohort.X, REFERENCE, variables=["age"])
        found.setdefault(stage, {})[name] = e.impact_scores["age"].mean()
page.table(
    pd.DataFrame(found),
    "Platt scaling multiplies all of a model's scores by one number, which is below 1 if the "
    "model was too confident.",
)

# %% [markdown] tags=["exercise"]
# **Exercise: memory or skill?** Compare each model's AUC on its own training patients with its AUC
# on the test patients, and with that of the true risks.

# %% tags=["solution"]
everyone = {NETWORK: network.risk(cohort.X), LOGISTIC: logistic.risk(cohort.X)}
everyone["The true risks"] = cohort.risk()
aucs = {
    part: {name: auc(cohort.y.iloc[rows], risk[rows]) for name, risk in everyone.items()}
    for part, rows in {"Training": split.train, "Test": split.test}.items()
}
page.table(
    pd.DataFrame(aucs), "A model that beats the truth on its training patients has learned noise."
)
