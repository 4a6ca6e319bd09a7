# %% [markdown]
# # Accuracy and size
#
# A shorter model is easier to check at the bedside, but is it as good? The paper's main claim is
# that its last two steps cut the model by 72% while the AUC rises slightly. This chapter repeats
# that experiment.
#
# **You will learn** how a repeated hold-out experiment works, and how to read its spread.
#
# **You need** the three steps of {doc}`01_method`. Allow 25 minutes, and about two of computing.

# %% tags=["parameters"]
n_discharges = 61_111
strength = 1.0
repetitions = 30
trees = "boosting"
c50_repetitions = 0  # splits that are also given to the real C5.0, which needs R
seed = 0

# %% tags=["hide-input"]
from dataclasses import replace

from riskbook.display import comorbidity as figures
from riskbook.display import page
from riskbook.papers import published
from riskbook.papers.claims import Claim, Estimate, Verdict
from riskbook.papers.comorbidity import tables
from riskbook.papers.comorbidity.experiment import Protocol, repeat_holdout
from riskbook.papers.comorbidity.trees import NAMES

page.synthetic()

# %% [markdown]
# ## The experiment
#
# Each repetition fits four methods to a random two thirds of the discharges, and scores them on
# the rest. It does so with {term}`NDI`, the number of interactions asked for, at 5, 10, 15 and 20.
#
# | Method | What it is |
# |---|---|
# | GLI | glinternet: step 1 alone |
# | OPT | all three steps, at the penalty with the best cross-validated AUC |
# | 1SE | the same, at the largest penalty within one standard error of the best |
# | Trees | ten rounds of boosted trees on the terms of step 2, in place of the lasso |
#
# The paper's trees are C5.0, which runs in R. Our default is scikit-learn's AdaBoost, a different
# algorithm that keeps its own name in every exhibit. Build with `--set trees=c50` for the real
# one; the {doc}`benchmarks </docs/benchmarks>` say how far apart the two are. AdaBoost's depth and
# pruning are our choice, so a size close to the published one is no evidence about C5.0.
#
# The authors' code also *screens*: at each penalty, step 1 considers only pairs around the
# top-scoring column and the columns already in a pair. The paper does not give this setting. We
# follow the code here, and search all pairs in {doc}`06_checks`. Our splits keep the share of
# readmissions the same on both sides, which can narrow the spread a little. A ± in a verdict is the
# standard error over splits of this one cohort; it leaves out the chance in the cohort itself.

# %%
protocol = Protocol(n=n_discharges, strength=strength, seed=seed, trees=trees)
results = repeat_holdout(protocol, repetitions)
areas, sizes = results.by_method("auc", ndi=20), results.by_method("size", ndi=20)
note = tables.reduction_note(repetitions, n_discharges, trees)

# %% [markdown]
# ## Accuracy

# %% tags=["hide-input"]
means = areas.drop(columns="Truth").mean().sort_values(ascending=False)
page.figure(
    figures.method_boxes(results, "auc", "Test AUC"),
    f"Figure 1. Test AUC. At NDI 20 the order of the means is {', '.join(means.index)}.",
    "Box plots of test AUC for four methods at 5, 10, 15 and 20 interactions.",
    note=f"{note} Published means and ranges exist for NDI 5 and 20 only.",
)
page.table(
    tables.beside_published(results, "auc", digits=3),
    "Figure 1. In numbers: mean test AUC, and the range that holds 95% of the splits.",
    note=f"{note} The paper calls these ranges confidence intervals, but they are percentiles.",
)

# %% tags=["hide-input"]
theirs = tables.published_ranges("auc")["mean"]
few = results.by_method("auc", ndi=5)
page.say(f"""
From 5 to 20 interactions the mean AUC of OPT goes from {few["OPT"].mean():.3f} to
{areas["OPT"].mean():.3f}, where the true risks reach {areas["Truth"].mean():.3f}.

Why should pruning change the AUC at all? GLI stops as soon as it has enough pairs, at a penalty
that still shrinks every coefficient hard. Step 3 refits the same variables with a penalty chosen
for prediction. So OPT and GLI differ in their shrinkage, as well as in their logic features.
""")
page.verdict(
    Claim(
        "comorbidity",
        "Figure 1",
        "With 20 interactions the models reach an AUC near 0.77.",
        f"OPT {theirs[20, 'OPT']:.3f}",
        f"OPT {Estimate.of(areas['OPT']):.4f}; the planted effects were sized for this",
        Verdict.BY_CONSTRUCTION,
    )
)
page.verdict(
    Claim(
        "comorbidity",
        "Figure 1",
        "The lasso ranks patients better than boosted trees do.",
        f"OPT minus C5.0: {theirs[20, 'OPT'] - theirs[20, 'C5.0']:+.3f}",
        f"OPT minus {NAMES[trees]}: {Estimate.of(areas['OPT'] - areas[NAMES[trees]]):+.4f}. The "
        "planted truth is a logistic model, which favours the lasso",
        Verdict.ILLUSTRATED,
    )
)
if c50_repetitions:
    real = repeat_holdout(replace(protocol, trees="c50"), c50_repetitions)
    page.table(
        tables.beside_published(real, "auc", digits=3),
        f"Figure 1. With the real C5.0, on the first {c50_repetitions} splits.",
    )

# %% [markdown]
# ## Size
#
# Here size is counted as in the authors' code. For OPT and 1SE it is the number of non-zero
# coefficients. For GLI it is the number of *stored* coefficients, which is four for each pair of
# diagnoses. For trees it is the number of rules, or leaves, over all ten rounds. (The authors'
# tally skips the first round; ours does not.)

# %% tags=["hide-input"]
page.figure(
    figures.method_boxes(results, "size", "Size, as the authors count it"),
    f"Figure 2. Model size. At NDI 20, GLI stores {sizes['GLI'].mean():.0f} coefficients on "
    f"average, OPT keeps {sizes['OPT'].mean():.0f} and 1SE {sizes['1SE'].mean():.0f}.",
    "Box plots of model size for four methods at 5, 10, 15 and 20 interactions.",
    note=note,
)
page.table(
    tables.beside_published(results, "size", digits=1),
    "Figure 2. In numbers: mean size, and the range that holds 95% of the splits.",
    note=note,
)
if c50_repetitions:
    page.table(
        tables.beside_published(real, "size", digits=1),
        f"Figure 2. With the real C5.0, on the first {c50_repetitions} splits.",
    )

# %% tags=["hide-input"]
claimed = published.value(
    "comorbidity", "Text Abstract", "Reduction in features, GLI to 1SE", "NDI=20", "percent"
)
free = results.by_method("free", ndi=20).mean()
page.verdict(
    Claim(
        "comorbidity",
        "Figure 2",
        f"Steps 2 and 3 cut the model by {claimed:.0f}% at no cost in AUC.",
        f"{claimed:.0f}% smaller; AUC {theirs[20, '1SE'] - theirs[20, 'GLI']:+.3f}",
        f"{1 - sizes['1SE'].mean() / sizes['GLI'].mean():.0%} smaller as the authors count, "
        f"{1 - free['1SE'] / free['GLI']:.0%} when both are counted alike; "
        f"AUC {Estimate.of(areas['1SE'] - areas['GLI']):+.4f}",
        Verdict.ILLUSTRATED,
        main=True,
    )
)

# %% [markdown]
# The three ways of counting are not the same, and {doc}`06_checks` puts them on one scale. Bear in
# mind, too, that we planted the pairs that the paper reports. Numbers close to the published ones
# show that the method behaves as described on such data. They do not confirm its findings.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: where does the spread come from?** Correlate the AUC of OPT with that of the true
# risks, over the splits. Then compare the standard deviation of OPT's AUC with that of its
# distance from the truth.

# %% tags=["solution"]
page.say(f"""
The correlation is {areas["OPT"].corr(areas["Truth"]):.2f}. The AUC of OPT has a standard deviation
of {areas["OPT"].std():.4f}, and its distance from the truth
{(areas["Truth"] - areas["OPT"]).std():.4f}. The truth is never refitted, so the spread that the two
share is the luck of the test set.
""")

# %% [markdown] tags=["exercise"]
# **Exercise: what does a term buy?** Tabulate the mean AUC and size of 1SE at each NDI, and the
# AUC gained for each added term. Where would you stop?

# %% tags=["solution"]
short = results.scores.query("method == '1SE'").groupby("ndi")[["auc", "size"]].mean()
short["gain per term"] = short["auc"].diff() / short["size"].diff().where(lambda d: d > 0)
page.table(
    short.rename_axis("NDI"),
    "What each further term buys. Where to stop depends on who must read the model.",
    formats={"size": ".1f", "gain per term": ".4f"},
)
