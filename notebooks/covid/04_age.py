# %% [markdown]
# # How much does age matter, and for whom?
#
# Older patients with COVID-19 do worse. But is each year as dangerous at 85 as at 45? And does age
# say as much about a patient with thirty diagnoses as about one with three? Logistic regression
# assumes so. A network need not, and its impact scores show what it concluded.
#
# **You will learn** to read impacts and impact scores side by side, and to test an explanation for
# the pattern in them. We reproduce Table 4 and Figures 4 to 8 of {cite:t}`shao2021`.
#
# **You need** the {doc}`four measures </notebooks/covid/01_measures>` and the
# {doc}`network </notebooks/covid/03_model>`. Allow 35 minutes.

# %% tags=["parameters"]
n_veterans = 5407
strength = 1.0
strengths = [0, 1, 3]
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

import riskbook as rb
from riskbook.cohorts.covid_patients import diagnosis_codes
from riskbook.display import page, theme
from riskbook.papers.claims import Claim, Verdict, judge
from riskbook.papers.covid import tables
from riskbook.papers.covid.experiments import Design
from riskbook.papers.covid.recipes import LOGISTIC, NETWORK, REFERENCE

page.synthetic()

# %% [markdown]
# ## Table 4: one number for each variable
#
# The references are the paper's: age 63, male and White. The paper does not say which patients it
# averaged over, so we explain the whole cohort.

# %%
design = Design(n_veterans, strength, seed)
X = design.cohort.X
network, logistic = design.fit(NETWORK, LOGISTIC)

e = rb.explain(network, X, REFERENCE)
e_logistic = rb.explain(logistic, X, REFERENCE)
table_4 = tables.table_4(e, e_logistic)

# %% tags=["hide-input"]
page.table(
    table_4,
    "Table 4. The network's impact scores and the logistic model's log odds ratios.",
    note="One fit of each, as in the paper. References: age 63, male, White. A patient at a "
    "reference has no score, and is not counted.",
)
score, ratio = table_4["Impact score", "ours"], table_4["Log odds ratio", "ours"]
page.verdict(
    Claim(
        "covid",
        "Table 4",
        "Risk is higher with age and African American race, and lower in women.",
        "Impact scores +0.045 a year, +0.178 and -0.108",
        f"{score.iloc[0]:+.3f} a year, {score.iloc[2]:+.3f} and {score.iloc[1]:+.3f}; the "
        "directions follow from matching Table 1",
        Verdict.BY_CONSTRUCTION,
    )
)
page.say(f"""
The score of age looks small only because it is per year: twenty years multiply the odds by about
{np.exp(20 * score.iloc[0]):.1f}. The network's score is nearer zero than the log odds ratio for
{(score.abs() < ratio.abs()).sum()} of the five terms; in the paper it is for all five. Early
stopping pulls scores towards zero, since training ends before the weights have grown to full size.
""")

# %% [markdown]
# ## Figures 4 and 5: one number for each patient
#
# The two panels hold the same information. A patient's dot on the right is the slope of the line
# from (63, 0) to their dot on the left.


# %% tags=["hide-input"]
def age_panels(explanation):
    fig, axes = theme.subplots(1, 2, height=3.3)
    age, shown = X["age"], X.sample(300, random_state=seed).index
    panels = {"(a) Impact": explanation.impacts, "(b) Impact score": explanation.impact_scores}
    for ax, (title, measure) in zip(axes, panels.items(), strict=True):
        values = measure["age"]
        ax.plot(age[shown], values[shown], ".", alpha=0.4, markersize=4, label="300 patients")
        ax.plot(
            tables.by_age(values, age, 1), linewidth=0.9, color=theme.CYCLE[2], label="Mean by age"
        )
        ax.plot(tables.by_age(values, age, 7), color=theme.CYCLE[1], label="7-year average")
        ax.set(title=title, xlabel="Age (years; reference 63)")
    axes[0].set_ylabel("Log odds")
    axes[0].legend()
    axes[1].axhline(values.mean(), color=theme.INK, linestyle="--", linewidth=1)
    axes[1].set_ylabel("Log odds per year")
    axes[1].set_ylim(min(0, values[shown].min()), 1.25 * max(0.01, values[shown].max()))
    return fig


age_score = e.impact_scores["age"]
young, old = age_score[X["age"] < 60].mean(), age_score[X["age"] > 70].mean()
page.figure(
    age_panels(e),
    f"Figure 4. In the network, a year of age adds {young:.3f} to the log odds under 60 and "
    f"{old:.3f} over 70, and patients of one age differ.",
    "Impacts and impact scores of age under the network, against age, with their averages.",
    note=f"The dashed line is the population's score, {age_score.mean():.3f} (published: 0.045).",
)
coefficient = logistic.coef_[0] / logistic.encoder_.codings[0].scale
error = (e_logistic.impact_scores["age"] - coefficient).abs().max()
page.figure(
    age_panels(e_logistic),
    f"Figure 5. In logistic regression, every score is the coefficient, {coefficient:.3f}.",
    "Under logistic regression the impacts of age lie on a line and the scores are constant.",
)
page.verdict(
    Claim(
        "covid",
        "Figure 5",
        "Under logistic regression, the impact score of age is the same for everyone.",
        "A horizontal line at the log odds ratio",
        f"No score is further than {error:.0e} from it",
        judge(error, at_most=1e-9),
        criterion="Within 1e-9 for every patient.",
    )
)

# %% [markdown]
# ## Figure 6: age and comorbidity
#
# The authors saw lower scores in the old, and offered a reason: the model credits an old patient's
# risk to their diagnoses and not to their age. If so, among the old, low scores should go with many
# diagnoses. The paper does not give its bins; ours are 0.01 wide.

# %%
count = X[diagnosis_codes()].sum(axis=1)
older = X["age"] >= 60
bins = count[older].groupby(age_score[older].round(2)).agg(["mean", "sem", "size"])
bins = bins[bins["size"] >= 5]
correlation = age_score[older].corr(count[older], method="spearman")

# %% tags=["hide-input"]
fig, ax = theme.subplots(height=3)
ax.errorbar(bins.index, bins["mean"], 1.96 * bins["sem"], fmt="o-", capsize=3, label="Ours")
ax.plot([0, 0.08], [48.6, 6.4], "D", label="Published end points")
ax.set(xlabel="Impact score of age (log odds per year)", ylabel="Diagnoses per patient", ylim=0)
ax.legend()
page.figure(
    fig,
    "Figure 6. Among patients of 60 or over, the rank correlation of the score of age with the "
    f"number of diagnoses is {correlation:+.2f}.",
    "Mean number of distinct diagnosis codes against the impact score of age.",
    note="Bars are 95% intervals of the mean. Bins of fewer than five patients are left out.",
)

# %% [markdown]
# We planted both patterns in the stand-in: age matters less in the old, and less in the ill. To see
# whether the network *found* them, we turn their `strength` up, and down to zero. At zero, every
# patient's true score is the same, and any pattern is the network's own invention.

# %%
rows = {}
for s in strengths:
    other = Design(n_veterans, float(s), seed)
    fitted = rb.explain(other.fit(NETWORK)[0], X, REFERENCE, variables=["age"])
    for source, found in {"network": fitted, "truth": other.true_explanation(["age"])}.items():
        scores = found.impact_scores["age"].round(10)
        varies = scores.nunique() > 1
        rows[f"Strength {s:g}", source] = {
            "Score under 60": scores[X["age"] < 60].mean(),
            "Score over 70": scores[X["age"] > 70].mean(),
            "Correlation": scores[older].corr(count[older], method="spearman") if varies else None,
        }
patterns = pd.DataFrame.from_dict(rows, orient="index")

# %% tags=["hide-input"]
page.table(
    patterns,
    "The patterns of Figures 4 and 6, at several planted strengths.",
    note="One fit at each strength. The correlation is that of Figure 6; a constant has none.",
)
fits = patterns.xs("network", level=1)
falls = fits["Score under 60"] - fits["Score over 70"]
for exhibit, claim, theirs, ours in [
    (
        "Figure 4",
        "A year of age matters more in younger patients.",
        "Lower scores after about 70",
        "Score under 60 minus score over 70: "
        + "; ".join(f"{value:+.3f} at {name.lower()}" for name, value in falls.items()),
    ),
    (
        "Figure 6",
        "Among older patients, age matters less in those with more diagnoses.",
        "From 48.6 codes at a score of 0 to 6.4 at 0.08",
        "Rank correlation: "
        + "; ".join(
            f"{value:+.2f} at {name.lower()}" for name, value in fits["Correlation"].items()
        ),
    ),
]:
    page.verdict(Claim("covid", exhibit, claim, theirs, ours, Verdict.ILLUSTRATED))
if "Strength 0" in fits.index:
    null = fits.loc["Strength 0"]
    if falls["Strength 0"] > 0.1 * abs(null["Score under 60"]) or null["Correlation"] < -0.1:
        page.say("""
        **A pattern like the paper's appears here even at strength 0**, where none was planted. A
        network's log odds can level off among its highest-risk patients, who are the old and the
        ill, and that alone lowers their scores. So figures like these describe the model, and
        cannot by themselves show that age matters less in real patients.
        """)
    else:
        page.say("At strength 0, this fit shows neither of the paper's patterns to a clear degree.")

# %% [markdown]
# ## Figures 7 and 8: the oldest patients
#
# Why would the share of cases fall after 90? The authors suggest a survivor effect: people reach
# that age because they are healthy. They look for it in the number of diagnoses.

# %% tags=["hide-input"]
eighties, nineties = X["age"].between(80, 90), X["age"] > 90
fig, ax = theme.subplots(height=2.8)
ax.plot(tables.by_age(count, X["age"], 1), ".", alpha=0.5, label="Each year of age")
ax.plot(tables.by_age(count, X["age"]), label="7-year moving average")
ax.set(xlabel="Age (years)", ylabel="Diagnoses per patient", ylim=0)
ax.legend()
ours = (
    f"{count[eighties].mean():.1f} codes at ages 80 to 90 and {count[nineties].mean():.1f} above 90"
)
page.figure(fig, f"Figure 7. Patients have on average {ours}.", "Mean number of codes against age.")
claim = "The number of diagnoses rises with age and falls after 90."
page.verdict(
    Claim("covid", "Figure 7", claim, "A rise, then a fall", ours, Verdict.BY_CONSTRUCTION)
)

six = {"I10": "Hypertension", "E78.5": "Hyperlipidaemia", "E11.9": "Type 2 diabetes"}
six |= {"G47.33": "Sleep apnoea", "E66.9": "Obesity", "J44.9": "COPD"}
fig, axes = theme.subplots(2, 3, height=4, sharex=True, sharey=True)
for ax, (code, name) in zip(axes.flat, six.items(), strict=True):
    ax.plot(tables.by_age(X[code], X["age"]))
    ax.set_title(name)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
fig.supxlabel("Age (years)", fontsize="medium")
fig.supylabel("Prevalence", fontsize="medium")
rarer = (X.loc[nineties, list(six)].mean() < X.loc[eighties, list(six)].mean()).sum()
ours = f"Of the six conditions, {rarer} are rarer above 90 than at ages 80 to 90"
page.figure(
    fig,
    f"Figure 8. {ours}.",
    "Six panels of the prevalence of a chronic condition against age.",
    note="7-year moving averages. COPD is chronic obstructive pulmonary disease; the paper gives "
    "no prevalence for it, so ours is invented.",
)
claim = "Six common conditions are rarer after 90."
page.verdict(Claim("covid", "Figure 8", claim, "All six", ours, Verdict.BY_CONSTRUCTION))

# %% [markdown]
# We built that fall into the stand-in, so it cannot confirm a survivor effect. Nor could the real
# records alone: fewer codes may also mean that the oldest get more of their care elsewhere.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: a fair ranking.** Age has one of the smallest impact scores in Table 4. Rank its five
# terms by the mean absolute *impact* instead.

# %% tags=["solution"]
ranked = e.summary().loc[list(tables.TERMS), "mean_abs_impact"].sort_values(ascending=False)
page.table(
    ranked.rename(tables.TERMS).rename("Mean absolute impact"),
    "Impacts are all in log odds, so they can be compared. Scores have different units.",
)

# %% [markdown] tags=["exercise"]
# **Exercise: chord or tangent?** The score of a patient of 90 is an average slope over 27 years.
# Estimate the slope *at* each patient's own age, by making them a year older. Compare the two among
# patients over 85.

# %% tags=["solution"]
oldest = X[X["age"] > 85]
tangent = network.log_odds(oldest.assign(age=oldest["age"] + 1)) - network.log_odds(oldest)
page.say(f"""
One more year adds {tangent.mean():.3f}, and the mean impact score is
{age_score[oldest.index].mean():.3f}. The score includes all the years back to the reference, so it
understates any change of slope.
""")
