# %% [markdown]
# # How sure can we be?
#
# INNER says that each point of pain multiplies this patient's odds of opioid use by one number, and
# that patient's by another. Are the two really different? Would another sample of patients give the
# same numbers? The INNER paper leaves these questions open {cite:p}`sun2023`. This chapter takes
# three such questions, from the easiest to the hardest, and checks each answer against a truth that
# we planted.
#
# **You will learn** to put an interval on the mean {term}`POT`, to test whether patients differ at
# all, and how far to trust an interval for one patient, an impact score or a selected term.
#
# **You need** {doc}`BOT and POT </notebooks/inner/04_tendencies>`. Allow 40 minutes, and about
# one of computing.

# %% tags=["parameters"]
n_patients = 34_186
n_cohorts = 10
cohort_size = 5000
n_refits = 20
n_discharges = 20_000
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.special import expit

from riskbook.cohorts.opioid import opioid_cohort
from riskbook.cohorts.readmission import column_labels, readmission_cohort
from riskbook.display import page, theme
from riskbook.display.evaluation import plot_intervals
from riskbook.explain.impacts import explain
from riskbook.explain.uncertainty import tendency_intervals
from riskbook.explain.uncertainty_folds import cross_fit
from riskbook.explain.uncertainty_scores import score_intervals, selection_frequencies
from riskbook.lasso.logic import LogicLassoClassifier
from riskbook.networks.inner import InnerClassifier
from riskbook.resampling import runner

page.synthetic()

# %% [markdown]
# ## The mean slope
#
# Write $x$ for pain, $z$ for the other characteristics, and $b(z)$ for log POT. The obvious
# interval for the mean of $b$ takes the fitted slopes, and adds two standard errors to either side
# of their mean. But the fitted slopes are not independent measurements. They all come from one
# network, and when it errs, they err together.
#
# The cure has two parts {cite:p}`farrell2021`. First, {term}`cross-fitting`: split the patients
# into five folds, and describe each fold with a network fitted to the other four. Second, let each
# patient's own outcome correct their slope:
#
# $$\psi = \hat b(z) + \frac{x - m(z)}{v(z)}\,(y - \hat p).$$
#
# Here $\hat p$ is the fitted risk and $m(z)$ is the pain expected of such a patient. If those with
# more pain than expected take opioids more often than predicted, the slope was too low, and the
# second term raises it. The divisor $v(z)$ is the variance of pain among such patients, weighted by
# $p(1-p)$: it says how much they can tell us about a slope. The $\psi$ of one patient is very
# noisy, but that noise is the patient's own, so the usual standard error of a mean applies. We call
# the mean of $\psi$ the *debiased* estimate.

# %%
cohort = opioid_cohort(n_patients, missing=False, seed=seed)
X, y, truth = cohort.X, cohort.y, cohort.tendencies()
inner = InnerClassifier(exposure="pain")
fits = cross_fit(inner, X, y, random_state=seed)

held = fits.rows
psi = held.slope + (held.x - held.expected) / held.information * (held.y - expit(held.predictor))
library = fits.average().loc["all"]  # what rb.average_log_pot(inner, X, y) returns
assert abs(psi.mean() - library["estimate"]) < 2 * library["se"]

# %% tags=["hide-input"]
ways = {
    "Mean of the fitted slopes": (held.slope.mean(), held.slope.sem()),
    "Mean of ψ, as above": (psi.mean(), psi.sem()),
    "The library": (library["estimate"], library["se"]),
    "The truth": (truth["log_pot"].mean(), np.nan),
}
page.table(
    pd.DataFrame(ways, ["Mean log POT", "Standard error"]).T,
    f"The fitted slopes claim {psi.sem() / held.slope.sem():.0f} times the precision that ψ does.",
    digits=4,
    note="The library also rescales the correction within the patients averaged over, and allows "
    "for the noise in the fitted risks.",
)

# %% [markdown]
# One cohort cannot say which standard error is right. A 95% interval is a promise about repetition:
# it should hold the truth in 95% of cohorts. So we draw many, half of them from a truth in which
# every patient has the same slope.


# %%
def one_cohort(seed, n, constant_slope):
    drawn = opioid_cohort(n, missing=False, constant_slope=constant_slope, seed=seed)
    fits = cross_fit(InnerClassifier("pain"), drawn.X, drawn.y, random_state=seed)
    mean, slopes = fits.average().loc["all"], fits.rows["slope"]
    true = drawn.tendencies()["log_pot"].mean()
    return {
        "naive": slopes.mean() - true,
        "naive_half": 1.96 * slopes.sem(),
        "debiased": mean["estimate"] - true,
        "debiased_half": mean["upper"] - mean["estimate"],
        "p": fits.heterogeneity().pvalue,
    }


runs = pd.concat(
    {
        name: pd.DataFrame(
            runner.repeat(one_cohort, n_cohorts, seed + same, n=cohort_size, constant_slope=same)
        )
        for name, same in {"Slopes vary": False, "One slope for all": True}.items()
    }
)

# %% tags=["hide-input"]
fig, axes = theme.subplots(1, 2, sharey=True)
covered, place = {}, np.arange(1, len(runs) + 1)
for ax, way, title in zip(axes, ["naive", "debiased"], ["Fitted slopes", "Debiased"], strict=True):
    hit = (runs[way].abs() <= runs[f"{way}_half"]).to_numpy()
    covered[way] = hit.sum()
    ax.axhline(0, color=theme.INK, linewidth=0.8)
    for rows, colour, marker, label in [(hit, "blue", "o", "Covers"), (~hit, "red", "x", "Misses")]:
        errors, half = runs[way][rows], runs[f"{way}_half"][rows]
        style = {"fmt": marker, "color": theme.COLOURS[colour], "ms": 4, "elinewidth": 1}
        ax.errorbar(place[rows], errors, half, label=label, **style)
    ax.set(title=title, xlabel="Cohort")
    ax.locator_params(axis="x", integer=True)
axes[0].set_ylabel("Error in mean log POT")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
page.figure(
    fig,
    f"Of {len(runs)} cohorts, the interval from the fitted slopes holds the truth in "
    f"{covered['naive']}, and the debiased interval in {covered['debiased']}.",
    "Two panels of 95% intervals, one for each simulated cohort, around a line at zero error.",
    note=f"Cohorts of {cohort_size:,}; in the second half of them the true slope is constant.",
)

# %% [markdown]
# The {doc}`benchmark </docs/benchmarks>` repeats this with hundreds of cohorts and other truths.
#
# The same $\psi$ can be averaged over any subgroup that was named before seeing the outcomes. A
# subgroup made from INNER's own slopes does not qualify: it was picked for looking different.

# %%
columns = ["gender", "asa", "tobacco", "depression"]
subgroups = pd.concat({column: fits.average(by=column) for column in columns})
true_means = pd.concat({c: truth["log_pot"].groupby(X[c]).mean() for c in columns})

# %% tags=["hide-input"]
true_means = true_means.reindex(subgroups.index)
fig, ax = theme.subplots()
plot_intervals(ax, np.exp(subgroups[["estimate", "lower", "upper"]]), "POT (geometric mean)")
ax.plot(np.exp(true_means.to_numpy()), range(len(subgroups)), "|", c=theme.INK, ms=14, mew=2)
inside = true_means.between(subgroups["lower"], subgroups["upper"])
page.figure(
    fig,
    f"The 95% intervals hold the true subgroup mean (upright bar) in {inside.sum()} of "
    f"{len(inside)} subgroups.",
    "A forest plot of the odds ratio for one point of pain in each subgroup, with the true values.",
    note="The subgroups overlap, so one unlucky sample can make several intervals miss together.",
)

# %% [markdown]
# ## Do patients differ at all?
#
# A flexible model can give patients different slopes even when the truth has only one, so a
# histogram of POT is no evidence that POT varies. The honest question is whether the differences
# found in four folds come true in the fifth. `rb.heterogeneity_test` asks whether
# $(x - m(z))\,\hat b(z)$ improves a logistic regression of the held-out outcomes.
#
# Subtracting $m(z)$ matters. Pain is higher in some kinds of patient. Without the subtraction, an
# error in those patients' *intercept* would pass for a difference in their *slope*.

# %% tags=["hide-input"]
test = fits.heterogeneity()
reading = (
    "The slopes differ by more than chance would explain."
    if test.pvalue < 0.05
    else "That is no evidence that the slopes differ, though by construction they do."
)
page.say(f"""
In our cohort of {n_patients:,} the statistic is {test.statistic:.1f}, and the one-sided p-value is
{"below 0.001" if test.pvalue < 0.001 else f"{test.pvalue:.3f}"}. {reading}
""")
rejections = (runs["p"] < 0.05).groupby(level=0, sort=False).agg(["size", "sum"])
page.table(
    rejections.set_axis(["Cohorts", "With p < 0.05"], axis="columns").rename_axis("Truth"),
    f"The test in the smaller cohorts above, of {cohort_size:,} patients each.",
    note="With one slope for all, about one cohort in twenty should be rejected. Where slopes "
    f"vary, their true SD is {truth['log_pot'].std():.2f}.",
)

# %% [markdown]
# ## One patient
#
# Averaging was what tamed the noise in $\psi$, and for one patient there is nothing to average.
# Without strong assumptions, no method can give a narrow interval that is right for everybody: the
# truth might change sharply for a kind of patient too rare to notice. `rb.tendency_intervals`
# settles for less. It refits INNER to random halves of the patients and sees how far each
# patient's value moves. It never claims more precision than a logistic regression with every
# characteristic-by-pain term would have. The intervals are **approximate**.

# %%
fitted = runner.once(InnerClassifier("pain", random_state=seed).fit, X=X, y=y)
new = opioid_cohort(2000, missing=False, seed=seed + 1)
each = tendency_intervals(fitted, X, y, new.X, random_state=seed)
true = new.tendencies()
holds = {t: true[t].between(each[f"{t}_lower"], each[f"{t}_upper"]) for t in ("log_bot", "log_pot")}

# %% tags=["hide-input"]
fig, axes = theme.subplots(1, 2)
for ax, name, label in zip(axes, holds, ["log BOT", "log POT"], strict=True):
    shown = each.head(30).sort_values(name)
    half = shown[f"{name}_upper"] - shown[name]
    ax.errorbar(range(1, 31), shown[name], half, fmt="o", ms=3, elinewidth=1, label="Estimate")
    ax.plot(range(1, 31), true.loc[shown.index, name], "x", c=theme.CYCLE[1], label="Truth")
    ax.set(xlabel="Patients, in order of the estimate", ylabel=label)
axes[0].legend()
page.figure(
    fig,
    f"Among {len(each):,} new patients, the 95% intervals hold the true log BOT for "
    f"{holds['log_bot'].mean():.0%} and the true log POT for {holds['log_pot'].mean():.0%}.",
    "Estimates, intervals and true values of log BOT and log POT for thirty patients.",
    note="The first thirty patients are drawn.",
)
apart = ~pd.Series(library["estimate"], each.index).between(each.log_pot_lower, each.log_pot_upper)
page.say(f"""
For {apart.mean():.0%} of these patients the interval for log POT leaves out the cohort's mean. For
the other {1 - apart.mean():.0%}, we cannot say that they respond to pain differently from anyone
else.
""")

# %% [markdown]
# ## Impact scores and logic terms
#
# The other two papers' results can be given intervals by
# {doc}`bootstrap refits </notebooks/covid/07_truth>`. Everything that learned from the data must be
# repeated, the choice of terms included. When a patient has several rows, they are drawn together.

# %%
options = {"variables": ["age", "bmi", "gender", "tobacco", "depression", "pain"]}
few, pairs = slice(cohort_size), [("age", "pain"), ("depression", "pain")]
model = runner.once(InnerClassifier("pain", random_state=seed).fit, X=X[few], y=y[few])
impacts, interactions = score_intervals(
    model, X[few], y[few], pairs=pairs, repetitions=n_refits, random_state=seed, **options
)
real = explain(cohort.log_odds, X[few], log_odds=True, **options)

# %% tags=["hide-input"]
names = ["Score", "Lower", "Upper", "Truth"]
scores = pd.concat(
    [
        impacts.iloc[:, :3].assign(truth=real.summary()["impact_score"]).set_axis(names, axis=1),
        interactions.iloc[:, :3]
        .assign(truth=real.interaction_summary(pairs)["interaction_score"])
        .set_axis(names, axis=1)
        .set_axis([" × ".join(pair) for pair in interactions.index]),
    ]
)
page.table(
    scores.rename_axis("Variable"),
    f"Impact and interaction scores, in log odds per unit. "
    f"{scores['Truth'].between(scores['Lower'], scores['Upper']).sum()} of the {len(scores)} 95% "
    "intervals hold the true score.",
    digits=4,
    note=f"{len(X[few]):,} patients and {n_refits} refits. The bootstrap measures how a score "
    "varies, not how far the model has shrunk it towards zero.",
)

# %%
stays = readmission_cohort(n_discharges, seed=seed)
lasso = LogicLassoClassifier(labels=column_labels())
chosen = selection_frequencies(
    lasso, stays.X, stays.y, groups=stays.groups, repetitions=n_refits, random_state=seed
)

# %% tags=["hide-input"]
page.table(
    chosen.head(12)[["frequency", "coefficient"]]
    .rename(columns=str.capitalize)
    .rename_axis("Term"),
    f"The logic lasso chose {len(chosen)} different terms in {n_refits} resamples of the "
    f"readmission stand-in, but only {(chosen['frequency'] >= 0.8).sum()} of them in at least 80%.",
    formats={"Frequency": ".0%", "Coefficient": "+.3f"},
    note=f"The most frequent are shown, from {n_discharges:,} discharges resampled by child. A "
    "frequency measures stability. It is not the probability that a term is real.",
)

# %% [markdown]
# ## What these intervals cannot show
#
# They cover chance alone. They assume that the log odds are a straight line in pain, and that pain
# varies among otherwise similar patients. They say nothing of what was not measured, or of which
# came first, the pain or the opioids. The {doc}`manual </docs/uncertainty>` lists each function's
# limits.
#
# ```{dropdown} Self-check: the test gives p = 0.4. Is the slope the same for everyone?
# We cannot say. The network may have failed to find differences that are there, and small cohorts
# give the test little power. It does mean that these data do not support acting on differences in
# the fitted POT.
# ```
#
# ```{dropdown} Self-check: why not refit with five seeds and report the spread?
# All five fits see the same patients. Their spread shows how much the optimizer matters, and
# leaves out the larger question of what another sample would have shown.
# ```
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: how many patients?** A standard error falls with the square root of the number of
# patients. How many would give a 95% interval of ±0.01 for the mean log POT?

# %% tags=["solution"]
needed = n_patients * (1.96 * library["se"] / 0.01) ** 2
page.say(f"""
With {n_patients:,} patients the half-width is {1.96 * library["se"]:.3f}, so it takes about
{round(needed, -3):,.0f}. A subgroup's own mean needs about as many in that subgroup.
""")

# %% [markdown] tags=["exercise"]
# **Exercise: count each patient twice.** Repeat every row of the first 2,000 patients, as if each
# had two identical visits. Compare the standard error with and without `groups`.

# %% tags=["solution"]
plain = InnerClassifier("pain", hidden=())
once, twice = np.arange(2000), np.tile(np.arange(2000), 2)
errors = {
    name: cross_fit(plain, X.iloc[rows], y.iloc[rows], groups=groups).average()["se"].item()
    for name, rows, groups in [
        ("Each patient once", once, None),
        ("Twice, as if different people", twice, None),
        ("Twice, with groups", twice, twice),
    ]
}
page.table(
    pd.Series(errors, name="Standard error"),
    "A copy adds no information, so any fall in the standard error is false.",
    digits=4,
)
