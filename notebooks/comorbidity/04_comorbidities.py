# %% [markdown]
# # Which comorbidities are chosen?
#
# One fitted model is one draw: other patients would give other terms. The paper therefore counts
# how often each term is chosen over its repeated splits, and reads the most frequent ones as
# findings about {term}`comorbidity`.
#
# **You will learn** how to read selection frequencies, and why the paper's "switching" pattern
# needs the four cells to be understood.
#
# **You need** the experiment of {doc}`03_performance`, whose runs these are. Allow 25 minutes.

# %% tags=["parameters"]
n_discharges = 61_111
strength = 1.0
repetitions = 30
trees = "boosting"
seed = 0

# %% tags=["hide-input"]
import pandas as pd
from scipy.special import expit

from riskbook.cohorts.readmission import column_labels, readmission_cohort
from riskbook.display import page, widgets
from riskbook.papers import published
from riskbook.papers.claims import Claim, Verdict
from riskbook.papers.comorbidity import tables
from riskbook.papers.comorbidity.experiment import Protocol, published_model, repeat_holdout

page.synthetic()

# %% [markdown]
# ## Terms that raise and lower the risk
#
# The paper does not say which NDI its tables use. Its frequencies imply more terms than a whole
# model has at NDI 5. We take 20, the setting of its headline results. We divide each count by the
# number of runs.

# %%
protocol = Protocol(n=n_discharges, strength=strength, seed=seed, trees=trees)
results = repeat_holdout(protocol, repetitions)


# %% tags=["hide-input"]
def show(exhibit, sign, remark=""):
    table = tables.ranked_beside_published(results, exhibit)
    page.table(
        table,
        f"{exhibit}. The terms most often given a {sign} coefficient, in percent of runs.",
        formats={column: ".0f" if column[1] == "Rank" else ".1f" for column in table},
        note=f"{tables.reduction_note(repetitions, n_discharges)} Our first ten ranks and the "
        f"paper's ten terms are shown; ties share a rank. {remark}",
    )
    listed = table.dropna(subset=[("Published", "Rank")])
    ours, theirs = ((listed[side, "OPT"] > 50).sum() for side in ("Ours", "Published"))
    claim = f"The ten listed terms with a {sign} coefficient are chosen again and again."
    counted = "{} of the 10 are in more than half of the OPT models"
    texts = counted.format(theirs), counted.format(ours) + "; we planted their effects"
    page.verdict(Claim("comorbidity", exhibit, claim, *texts, Verdict.ILLUSTRATED))


show("Table 1", "positive")

# %% tags=["hide-input"]
show("Table 2", "negative", "The published 8.87 (shown as 8.9) cannot come from 1,000 runs.")

# %% [markdown]
# A frequency is not an effect size, and it is not a probability that the term is real. All the
# splits share one cohort, so a fluke of that cohort is chosen again and again. Overlapping terms
# also compete: when "A" and "A without B" are nearly the same column, each takes some of the runs.
#
# ## The "switching" pattern
#
# The paper's top two terms are leukaemia without neutropenia and neutropenia without leukaemia,
# while the term for both is almost never chosen. It suggests a switch, with more risk from either
# diagnosis alone than from both, and adds that confounding could explain it too. We planted such a
# pair (at strength 1), so finding it here confirms nothing. Let us look at all four cells.

# %%
cohort, labels = readmission_cohort(n_discharges, strength, seed), column_labels()
model = published_model(labels=labels, random_state=seed).fit(cohort.X, cohort.y)

ratios = model.odds_ratios_.query("interacts and cell != 'neither'")
wide = ratios.pivot(index=["first", "second"], columns="cell", values=["odds_ratio", "rows"])
wide = wide.reindex(columns=["first only", "second only", "both"], level="cell")
wide = wide.rename(columns={"odds_ratio": "Odds ratio", "rows": "Discharges"})
page.table(
    wide.rename_axis(index=["First", "Second"], columns=[None, None]),
    "Penalised odds ratios against having neither diagnosis, in the 1SE model of the whole cohort.",
    formats={column: ".2f" if column[0] == "Odds ratio" else ",.0f" for column in wide},
    note="For a child with no other diagnosis, and median measurements.",
)

# %% tags=["hide-input"]
joint = f"{labels['204.00']} and {labels['288.00']}"
chosen = results.terms.query("ndi == 20 and method == 'OPT' and term == @joint")
theirs = published.value(
    "comorbidity", "Text Comorbidity Analysis", "288.00 = 1 AND 204.00 = 1", "OPT", "percent"
)
page.say(f"""
In our runs OPT chooses the term for both diagnoses in {len(chosen) / repetitions:.0%} of the
splits; the paper has {theirs}%. That alone does not give the risk of a child with both, which may
also run through the main effects. Two one-sided terms are one way to write any negative
interaction, whether the cell "both" lies above the one-sided cells or below them. Only the odds
ratios of the cells tell which, so compare “both” with the two columns before it in the table above.
""")
page.verdict(
    Claim(
        "comorbidity",
        "Table 1",
        "Leukaemia or neutropenia alone carries more risk than the two together.",
        "Inferred from which terms are chosen; the four cells' risks are not given",
        "Selection frequencies cannot settle this; the cells of the real cohort would",
        Verdict.NEEDS_REAL_DATA,
    )
)

# %% [markdown]
# ## Try the model
#
# Tick diagnoses, and watch which terms apply. Try leukaemia, then neutropenia, then both.

# %% tags=["remove-input"]
widgets.diagnoses(model, cohort.X)

# %% [markdown]
# ## The full lists
#
# The paper's supplement ranks every term that was ever chosen. Here are ours, with OPT and 1SE
# side by side: the positive terms, then the negative ones.

# %% tags=["remove-input", "hide-output"]
lists = {"positive": tables.selection_frequencies(results, 1)}
lists["negative"] = tables.selection_frequencies(results, -1)
for sign, table in lists.items():
    page.table(
        table, f"S1 File. Every term with a {sign} coefficient, in percent of runs.", digits=1
    )

# %% tags=["hide-input"]
everything = pd.concat(lists)
page.verdict(
    Claim(
        "comorbidity",
        "S1 File",
        "The full ranked lists of terms.",
        "Its numbers were not available to us",
        f"{len(lists['positive'])} positive and {len(lists['negative'])} negative terms, of which "
        f"{(everything['OPT'] > 50).sum()} are in more than half of the OPT models",
        Verdict.NEEDS_REAL_DATA,
    )
)

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: be the model.** Take the first discharge. List the terms that apply to it, add them
# up, and compare your risk with `model.risk`.

# %% tags=["solution"]
first = cohort.X[:1]
parts = model.candidates(first).iloc[0][model.terms_.index] * model.terms_
page.table(
    parts[parts != 0].rename("log odds"),
    f"With the intercept of {model.intercept_:.3f}, these give a risk of "
    f"{expit(model.intercept_ + parts.sum()):.1%}. The library says {model.risk(first)[0]:.1%}.",
)

# %% [markdown] tags=["exercise"]
# **Exercise: frequent but false.** `results.pairs` lists the pairs in each model, and
# `cohort.pairs` those that we planted. Which unplanted pairs does OPT choose most often?

# %% tags=["solution"]
pairs = results.pairs.query("ndi == 20 and method == 'OPT'")
shares = pairs.value_counts(["first", "second"]) / repetitions
false = shares[[pair not in cohort.pairs for pair in shares.index]].head(5)
page.table(
    false.rename(index=labels).rename("share of runs"),
    "The most frequent pairs that have no interaction in truth.",
    formats=".0%",
)

# %% [markdown]
# ## Check yourself
#
# ```{dropdown} A term is chosen in 100% of the splits. Would it be chosen in another hospital?
# Not necessarily. Any two training sets here share about two thirds of their discharges, so the
# frequency shows stability within this cohort only.
# ```
#
# ```{dropdown} Pneumonia has a negative coefficient. Does pneumonia protect a child?
# No. Everyone here was in hospital for something. A child admitted for pneumonia is less likely to
# return than one admitted for, say, cancer.
# ```
