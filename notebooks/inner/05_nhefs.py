# %% [markdown]
# # INNER on real patients
#
# Stand-ins are kind to the people who write them. So here is a real cohort, with a question of the
# same shape: does each further cigarette a day go with the same rise in a smoker's risk of dying,
# or with a greater rise in some smokers than in others? It is also small, as most clinical cohorts
# are, and that is a hard test for a neural network.
#
# **You will learn** to compare models by repeated cross-validation, and to read INNER when the data
# are too few to say much.
#
# **You need** {doc}`04_tendencies`. Allow 20 minutes.

# %% tags=["parameters"]
nhefs_repetitions = 4
n_epochs = 200
seed = 0

# %% tags=["hide-input"]
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from riskbook.cohorts.public import nhefs
from riskbook.display import page, theme
from riskbook.display.evaluation import plot_calibration
from riskbook.evaluate.baselines import LogisticBaseline
from riskbook.evaluate.calibration import calibration, calibration_curve
from riskbook.evaluate.comparison import over_splits
from riskbook.evaluate.metrics import auc, brier
from riskbook.networks.inner import InnerClassifier
from riskbook.papers.inner import published_inner
from riskbook.resampling.runner import once, run
from riskbook.resampling.seeds import derive
from riskbook.resampling.splits import folds

# %% [markdown]
# ## The cohort
#
# The NHANES I Epidemiologic Follow-up Study (NHEFS) followed adults in the United States from a
# health survey in 1971-75. This extract, from {cite:t}`hernan2020`, holds smokers who were
# interviewed again in 1982. The outcome is death by 1992, and the exposure is cigarettes a day at
# the first survey.

# %%
cohort = nhefs()
X, y = cohort.X, cohort.y.to_numpy()

# %% tags=["remove-input"]
page.notice("Real patients.", cohort.credit)
page.say(
    f"There are {len(X):,} smokers, of whom {y.sum()} died, and {X.shape[1] - 1} characteristics "
    f"beside the exposure. The median smoker had {X.cigarettes.median():.0f} cigarettes a day. The "
    "table holds text and missing values, and the estimators take it as it is."
)

# %% [markdown]
# ## The published recipe, as it stands
#
# The authors' code leaves the inputs unscaled. In their cohort the largest is age. Here
# cholesterol is in the hundreds and the exposure reaches 80, which makes each step of SGD much
# larger than intended.


# %%
def try_recipe(train, test):
    model = published_inner("cigarettes", epochs=n_epochs, random_state=seed)
    try:
        model.fit(X.iloc[train], y[train])
    except FloatingPointError:  # the loss has become infinite
        return np.nan
    return auc(y[test], model.risk(X.iloc[test]))


raw = pd.Series(run(partial(try_recipe, *split) for split in folds(y, 5, derive(seed, 0))))

# %% tags=["remove-input"]
page.say(
    f"Of five fits, each to four fifths of the patients, {raw.isna().sum()} diverged."
    + f" Those that finished reach a mean test AUC of {raw.mean():.2f}." * bool(raw.notna().any())
)

# %% [markdown]
# For the rest of this chapter we change one thing in it, and standardise the inputs.
#
# ## Does INNER predict better?
#
# We repeat five-fold {term}`cross-validation` with fresh folds. The *penalised* logistic regression
# is charged for large coefficients. All models get the same folds, so their differences are more
# precise than their separate scores.

# %%
paper = published_inner("cigarettes", epochs=n_epochs, raw_inputs=False, random_state=seed)
models = {
    "Logistic": LogisticBaseline(penalty=0),
    "Penalised logistic": LogisticBaseline(),
    "INNER, published recipe": paper,
    "INNER, our defaults": InnerClassifier(exposure="cigarettes", random_state=seed),
}
splits = [split for r in range(nhefs_repetitions) for split in folds(y, 5, derive(seed, r))]


def test_risks(model, train, test):
    return clone(model).fit(X.iloc[train], y[train]).risk(X.iloc[test])


risks = {name: run(partial(test_risks, m, *s) for s in splits) for name, m in models.items()}

# %% tags=["remove-input"]
outcomes = [y[test] for _, test in splits]
aucs = pd.DataFrame({name: list(map(auc, outcomes, found)) for name, found in risks.items()})
leads = {name: over_splits(aucs[name] - aucs["Logistic"], test_size=0.2) for name in models}
page.table(
    pd.DataFrame(
        {
            "AUC": aucs.mean(),
            "Lead over logistic (95% interval)": {
                name: "{mean:+.3f} ({lower:+.3f} to {upper:+.3f})".format(**lead)
                for name, lead in list(leads.items())[1:]
            },
            "Brier score": {n: np.mean(list(map(brier, outcomes, r))) for n, r in risks.items()},
        }
    ).loc[list(models)],
    f"Death by 1992: means over {len(splits)} test folds.",
    index=True,
    note="The Brier score is the mean squared difference between risk and outcome. "
    "The intervals allow for the overlap between training sets. The published recipe has "
    "standardised inputs." + (f" It ran {n_epochs} epochs, not 200." if n_epochs != 200 else ""),
)
fig, ax = theme.subplots(height=3.8, width=5)
first_round = np.concatenate(outcomes[:5])
curves = {n: calibration_curve(first_round, np.concatenate(r[:5])) for n, r in risks.items()}
plot_calibration(ax, curves)
slopes = {n: calibration(first_round, np.concatenate(r[:5])) for n, r in risks.items()}
slopes = {name: table.loc["slope", "estimate"] for name, table in slopes.items()}
worst = min(slopes, key=slopes.get)
page.figure(
    fig,
    "Calibration in the first round of cross-validation. A calibration slope below 1 means that "
    f"the risks are too extreme; the lowest is {slopes[worst]:.2f}, for “{worst}”.",
    "Observed death rate against predicted risk for the four models, with the diagonal.",
)


def finding(name, other):
    lead = over_splits(aucs[name] - aucs[other], test_size=0.2)
    word = "better than" if lead["lower"] > 0 else "worse than" if lead["upper"] < 0 else ""
    return f"{word or 'about as well as'} {other.lower()} regression"


page.say(
    f"The published recipe ranks these patients {finding('INNER, published recipe', 'Logistic')}. "
    f"Our defaults rank them {finding('INNER, our defaults', 'Penalised logistic')}. "
    "The recipe was made for a cohort twenty times as large, so this is no test of the paper. It "
    "is a test of carrying its settings elsewhere."
)

# %% [markdown]
# ## What INNER says about smoking
#
# Now we fit both recipes to all patients and look at POT, here the odds ratio of death for ten more
# cigarettes a day.


# %%
def fit(model):
    return model.fit(X, y)


inners = {name: once(fit, model=model) for name, model in models.items() if "INNER" in name}
per_ten = pd.DataFrame({name: m.tendencies(X)["pot"] ** 10 for name, m in inners.items()})

# %% tags=["remove-input"]
spread = per_ten.quantile([0.05, 0.5, 0.95]).T
spread.columns = ["5th percentile", "Median", "95th percentile"]
spread["Patients below 1"] = (per_ten < 1).mean().map("{:.0%}".format)
page.table(spread, "Each patient's odds ratio for ten more cigarettes a day.", digits=2, index=True)
baseline = inners["INNER, our defaults"].baseline_["cigarettes"]
page.say(
    "An odds ratio below 1 says that smoking more goes with *less* risk for that patient. Before "
    f"believing any such number, remember that it rests on {y.sum()} deaths in all. Our defaults "
    f"report BOT at {baseline:g} cigarettes a day; the lightest smokers here had "
    f"{X.cigarettes.min():g}. That is the low end of a line through smokers, and not the risk of "
    "somebody who never smoked."
)

# %% [markdown]
# These are associations among people who survived to 1982. People who fall ill often cut down, and
# that alone can make light smoking look dangerous.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: another seed.** Fit the published recipe again with another `random_state`. The data
# are the same. How well do the two fits agree on who has a high POT? Try our defaults too.

# %% tags=["solution"]
for name, model in inners.items():
    again = once(fit, model=clone(model).set_params(random_state=seed + 1))
    one, two = (m.tendencies(X)["log_pot"] for m in (model, again))
    change = np.exp(10 * (one - two).abs().median())
    page.say(
        f"{name}: the two fits' slopes have a correlation of {one.corr(two):.2f}, and the median "
        f"patient's odds ratio for ten cigarettes changes by a factor of {change:.2f}."
    )

# %% [markdown] tags=["solution"]
# What changes with the seed cannot be a fact about the patients. The reverse does not follow: a fit
# that ignores the seed can still follow the luck of this one sample.

# %% [markdown] tags=["exercise"]
# **Exercise: a humbler rival.** How much of the best AUC above does age alone give?

# %% tags=["solution"]
by_age = np.mean([auc(y[test], X["age"].iloc[test]) for _, test in splits])
page.say(
    f"Ranking by age gives an AUC of {by_age:.3f}, against {aucs.mean().max():.3f} for the best "
    f"model: {(by_age - 0.5) / (aucs.mean().max() - 0.5):.0%} of its lead over a coin toss. Always "
    "put the simplest credible rival in the table."
)
