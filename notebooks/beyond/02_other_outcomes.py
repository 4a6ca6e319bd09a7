# %% [markdown]
# # Counts, measurements and treatments
#
# Do people see a doctor less often when they must pay part of the bill? And do the sick cut back
# as much as the well? The outcome here is a count, not an event. The INNER paper sketches an
# extension to such outcomes {cite:p}`sun2023`, and this chapter tries it on real people: the RAND
# Health Insurance Experiment, which assigned American families to insurance plans in the 1970s.
#
# **You will learn** to fit INNER to a count with an offset, to a measurement, and to a treatment
# or several exposures, and to ask whether it found more than an ordinary regression.
#
# **You need** {doc}`01_uncertainty`. Allow 25 minutes, and under one of computing.

# %% tags=["parameters"]
n_families = 1806
seed = 0

# %% tags=["hide-input"]
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

from riskbook.cohorts.public import rand
from riskbook.display import page, theme
from riskbook.display.evaluation import plot_intervals
from riskbook.explain.uncertainty import average_log_pot
from riskbook.explain.uncertainty_folds import cross_fit
from riskbook.networks.regressor import InnerRegressor
from riskbook.resampling import runner
from riskbook.resampling.bootstrap import margin
from riskbook.resampling.splits import folds

# %% [markdown]
# ## The experiment
#
# Some plans gave free care. Others left the patient a share of each bill, the *coinsurance* rate,
# up to a yearly limit. We set aside the plans with a deductible for each person, whose rate the
# source records inconsistently. A row is one person in one year, and whole families were assigned
# together, so every split and interval below keeps a family's rows together. Otherwise a model
# could recognise a family by its income, and pass off its habits as a finding.

# %%
study = rand()
families = study.groups.drop_duplicates().sample(n_families, random_state=seed)
used = study.groups.isin(families) & (study.X["individual_deductible"] == 0)
X = study.X[used].drop(columns="individual_deductible")
visits, years, family = study.y[used], study.years[used], study.groups[used]
offset = np.log(years)

# %% tags=["hide-input"]
rates = X["coinsurance"].map("{:.0%}".format).rename("Coinsurance")
page.table(
    pd.DataFrame(
        {
            "Families": family.groupby(rates).nunique(),
            "Person-years": years.groupby(rates).sum().round().astype(int),
            "Visits a year": visits.groupby(rates).sum() / years.groupby(rates).sum(),
        }
    ),
    "Visits to a doctor, by the share of the bill that the patient paid.",
    digits=2,
    note=study.credit,
)

# %% [markdown]
# ## The model
#
# Only the link between the mean outcome and INNER's straight line changes. For a count over $t$
# years, with exposures $x_1, \dots, x_K$,
#
# $$\log E[y] = a(z) + \sum_k b_k(z)\,x_k + \log t.$$
#
# The last term is the *offset*: twice the time gives twice the visits. Now $e^{a(z)}$ is a
# person's yearly visits with free care, and $e^{b(z)}$ is a rate ratio. For a measurement such as
# blood pressure, drop the logarithm and use `family="gaussian"`.
#
# Without hidden layers or a penalty, $a$ and $b$ are linear in $z$. That is an ordinary Poisson
# regression with product terms, so statsmodels must give the same answer.

# %%
small = X[["age", "chronic_diseases", "sex", "coinsurance"]]
linear = InnerRegressor("coinsurance", family="poisson", hidden=(), penalty=0)
linear.fit(small, visits, offset=offset)

formula = "visits ~ (age + chronic_diseases + sex) * coinsurance"
glm = smf.glm(formula, small.join(visits), family=sm.families.Poisson(), offset=offset).fit()
gap = np.abs(linear.predict(small, offset=offset) - glm.fittedvalues).max()
assert gap < 1e-4
page.say(f"The two models' predictions differ by at most {gap:.0e} visits.")

# %% [markdown]
# ## A treatment: paying, or free care
#
# An exposure can have two levels. Its slope is then the log rate ratio between them, and INNER
# gives each person their own. We start there, because it assumes nothing about the shape of the
# response to price. The functions of the previous chapter work unchanged.

# %%
arms = X.drop(columns="coinsurance").assign(plan=np.where(X["coinsurance"] > 0, "paying", "free"))
inner = InnerRegressor("plan", family="poisson", baseline="free")
fits = cross_fit(inner, arms, visits, groups=family, offset=offset, random_state=seed)

bands = {
    "Everyone": None,
    "Age": pd.cut(X["age"], [0, 18, 40, np.inf], right=False, labels=["under 18", "18-39", "40+"]),
    "Sex": "sex",
    "Health": X["self_rated_health"].replace(["fair", "poor"], "fair or poor"),
}
effects = pd.concat({name: fits.average(by) for name, by in bands.items()})
ratios = np.exp(effects[["estimate", "lower", "upper"]])
test = fits.heterogeneity()

# %% tags=["hide-input"]
overall = ratios.iloc[0]
fig, ax = theme.subplots()
labelled = ratios.set_axis(["Everyone", *(f"{name}: {level}" for name, level in ratios.index[1:])])
plot_intervals(ax, labelled, "Visits when paying, relative to free care", reference=1)
page.figure(
    fig,
    f"People who paid made {overall['estimate']:.2f} times as many visits as those with free care "
    f"(95% interval {overall['lower']:.2f} to {overall['upper']:.2f}).",
    "A forest plot of the rate ratio of visits, overall and by age, sex and self-rated health.",
    note="Each is the geometric mean of the people's own rate ratios.",
)
reading = (
    "So there is evidence that people differ in how much they cut back."
    if test.pvalue < 0.05
    else "So these data do not show that people differ in how much they cut back. A ranking of "
    "people by their fitted ratios would have no support."
)
low, high = np.exp(fits.rows["slope"].quantile([0.05, 0.95]))
page.say(f"""
The middle 90% of the fitted rate ratios run from {low:.2f} to {high:.2f}. The test of heterogeneity
gives p = {test.pvalue:.2g}. {reading}
""")

# %% [markdown]
# ## Did the flexibility help?
#
# We compare three models on people they never saw. The score is the Poisson deviance, which is to
# counts what squared error is to measurements: lower is better.


# %%
def held_out_deviance(model, X, y, offset, family, seed):
    mean = np.empty(len(y))
    for train, test in folds(y, 5, seed, family):
        model.fit(X.iloc[train], y[train], groups=family[train], offset=offset[train])
        mean[test] = model.predict(X.iloc[test], offset=offset[test])
    return 2 * (y * np.log(np.maximum(y, 1) / mean) - y + mean)


models = {
    "Poisson regression with products": {"hidden": (), "penalty": 0},
    "INNER without hidden layers": {"hidden": ()},
    "INNER": {},
}
data = arms, visits.to_numpy(), offset.to_numpy(), family.to_numpy(), seed
deviances = runner.run(
    partial(held_out_deviance, InnerRegressor("plan", family="poisson", **settings), *data)
    for settings in models.values()
)

# %% tags=["hide-input"]
rows = {}
for name, deviance in zip(models, deviances, strict=True):
    change = deviance - deviances[0]
    half = margin((change - change.mean()) / len(change), family)
    rows[name] = [deviance.mean(), change.mean(), change.mean() - half, change.mean() + half]
scores = pd.DataFrame(rows, ["Deviance", "Change", "Lower", "Upper"]).T
scores.iloc[0, 1:] = np.nan
finding = (
    "INNER predicts better than the Poisson regression."
    if scores.loc["INNER", "Upper"] < 0
    else "INNER predicts worse than the Poisson regression."
    if scores.loc["INNER", "Lower"] > 0
    else "INNER and the Poisson regression cannot be told apart."
)
page.table(
    scores.rename_axis("Model"),
    f"Mean held-out deviance, and its paired change with a 95% interval. {finding}",
    note="INNER drops its hidden layers when they show no gain. Where the last two rows agree, any "
    "change is due to its curves and its shrinkage, not to a deep network.",
)

# %% [markdown]
# ## Several exposures
#
# A straight line in the coinsurance rate says that going from 0% to 25% matters as much as going
# from 25% to 50%. Two exposures relax that: one for paying anything, and one for the rate beyond
# 25%. Each gets its own slope for each person.

# %%
both = arms.assign(beyond_25=(X["coinsurance"] - 0.25).clip(lower=0) / 0.25)
stepped = InnerRegressor(["plan", "beyond_25"], family="poisson")
steps = {"From free care to 25%": "plan", "Each further 25 points": "beyond_25"}
fitted = runner.once(stepped.fit, X=both, y=visits, groups=family, offset=offset)
slopes = fitted.tendencies(both)

# %% tags=["hide-input"]
page.table(
    pd.DataFrame(
        {
            label: np.exp(slopes[f"slope_{name}"].quantile([0.05, 0.5, 0.95]))
            for label, name in steps.items()
        }
    ).T.set_axis(["5th percentile", "Median", "95th percentile"], axis="columns"),
    "People's fitted rate ratios for the two exposures.",
    digits=2,
    note="These are percentiles over people, not confidence limits. The first exercise adds those.",
)

# %% [markdown]
# ## What this cannot show
#
# Plans were assigned, not chosen, so these ratios come much closer to causes than anything else in
# this book. Three cautions remain. Families could refuse their plan or leave the study. This
# extract has no family identifier, so our "families" are people with the same site, plan and
# income. And fewer visits need not mean worse health, which we have not looked at.
#
# ```{dropdown} Self-check: if visits vary more than Poisson counts, are the intervals wrong?
# Not for that reason. They are built from the spread of the residuals, added up within each family,
# and never use the Poisson variance as the true one.
# ```
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: is the first step the steepest?** Put an interval on the mean rate ratio of each of
# the two exposures. `average_log_pot` takes `exposure=`.

# %% tags=["solution"]
options = {"groups": family, "offset": offset, "random_state": seed}
means = {
    label: average_log_pot(stepped, both, visits, exposure=name, **options).loc["all"]
    for label, name in steps.items()
}
page.table(
    np.exp(pd.DataFrame(means).T[["estimate", "lower", "upper"]]).rename(columns=str.capitalize),
    "Mean rate ratios with 95% intervals. The one further from 1 is the steeper step.",
    digits=2,
)

# %% [markdown] tags=["exercise"]
# **Exercise: visits lost, not a ratio.** Fit the Gaussian family to visits a year, so that the
# slope is a difference. Is the effect the same for everyone on that scale?

# %% tags=["solution"]
additive = cross_fit(InnerRegressor("plan"), arms, visits / years, groups=family, random_state=seed)
mean = additive.average().loc["all"]
page.say(f"""
Paying changes visits by {mean["estimate"]:+.2f} a year ({mean["lower"]:+.2f} to
{mean["upper"]:+.2f}), and the test gives p = {additive.heterogeneity().pvalue:.2g}, against
{test.pvalue:.2g} for the ratio. The two ask different questions. If everyone cuts back by the same
proportion, then frequent visitors lose more visits: an effect can be constant on one scale only.
""")
