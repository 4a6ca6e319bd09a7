# %% [markdown]
# # Are the discovered pairs real?
#
# The paper suggests that the chosen pairs may be new medical knowledge. On real records nobody can
# mark that homework. On a stand-in we can, because we know which pairs interact. Above all, we can
# see what the method reports when *none* does.
#
# **You will learn** how many discoveries are false, and how the paper's conclusions change with
# the strength of the interactions.
#
# **You need** {doc}`06_checks`. Allow 20 minutes, and about one of computing.

# %% tags=["parameters"]
n_discharges = 61_111
strengths = [0.0, 0.5, 1.0, 2.0]
check_repetitions = 10
trees = "boosting"
seed = 0

# %% tags=["hide-input"]
import pandas as pd

from riskbook.cohorts.readmission import INTERACTIONS
from riskbook.display import comorbidity as figures
from riskbook.display import page
from riskbook.papers.claims import Claim, Estimate, Verdict
from riskbook.papers.comorbidity.experiment import Protocol, repeat_holdout
from riskbook.papers.comorbidity.trees import NAMES

page.synthetic()

# %% [markdown]
# ## Count the true and the false
#
# Each repetition draws a new cohort, so these runs are independent. We use the published recipe at
# NDI 20. A model *has* a pair if any of its terms involves both columns, and the pair is *false* if
# we planted no product for it. That is strict: a pair with length of stay in place of its logarithm
# is false.

# %%
design = {"n": n_discharges, "seed": seed, "counts": (20,), "trees": trees, "plain": True}
runs = {
    strength: repeat_holdout(Protocol(strength=strength, fresh=True, **design), check_repetitions)
    for strength in strengths
}
scores = pd.concat({s: run.scores for s, run in runs.items()}, names=["strength", None])
scores = scores.reset_index("strength")
note = f"{check_repetitions} cohorts of {n_discharges:,} discharges at each strength."

# %% tags=["hide-input"]
weakest = min(strengths)
false = runs[weakest].by_method("false")
setting = "With no interaction planted" if weakest == 0 else f"At strength {weakest:g}"
page.figure(
    figures.discoveries(scores, len(INTERACTIONS)),
    f"{setting}, step 1 reports {false['GLI'].mean():.1f} false pairs on average, OPT keeps "
    f"{false['OPT'].mean():.1f} and 1SE keeps {false['1SE'].mean():.1f}.",
    "Lines of the planted and the false pairs in each method's model, against planted strength.",
    note=f"{note} Lines are means, and bands run from the lowest run to the highest.",
)

# %% [markdown]
# Step 1 is told how many pairs to find, and it finds them whether or not they exist. A pair's
# group also carries both main effects under one penalty, so it can be the cheapest way to buy two
# main effects that do not interact at all. Step 3 has a like weakness: when B is rare, "A without
# B" is almost the same column as "A", and either may be chosen.
#
# ## The paper's conclusions at each strength

# %% tags=["hide-input"]
rows = {}
for strength, run in runs.items():
    areas, size, free = (run.by_method(measure) for measure in ("auc", "size", "free"))
    rows[f"{strength:g}"] = {
        ("AUC", "Truth"): areas["Truth"].mean(),
        ("AUC", "OPT"): areas["OPT"].mean(),
        ("OPT minus", "GLI"): (areas["OPT"] - areas["GLI"]).mean(),
        ("OPT minus", NAMES[trees]): (areas["OPT"] - areas[NAMES[trees]]).mean(),
        ("OPT minus", "Plain lasso"): (areas["OPT"] - areas["Plain OPT"]).mean(),
        ("Reduction, GLI to 1SE", "Authors' count"): 1 - size["1SE"].mean() / size["GLI"].mean(),
        ("Reduction, GLI to 1SE", "Counted alike"): 1 - free["1SE"].mean() / free["GLI"].mean(),
    }
table = pd.DataFrame(rows).T.rename_axis("Strength")
styles = {"AUC": ".3f", "OPT minus": "+.4f", "Reduction, GLI to 1SE": ".0%"}
page.table(
    table,
    "Accuracy and size at NDI 20, by the strength of the planted interactions.",
    formats={column: styles[column[0]] for column in table},
    note=f"{note} The main effects stay the same, so the best possible AUC changes too.",
)
at_weakest = table.loc[f"{weakest:g}"]
page.say(f"""
{setting}, the reduction by the authors' count is
{at_weakest["Reduction, GLI to 1SE", "Authors' count"]:.0%}, and OPT's AUC differs from GLI's by
{at_weakest["OPT minus", "GLI"]:+.4f}. To learn whether interactions matter in a cohort, look at the
comparison with the plain lasso. Here it runs from {table["OPT minus", "Plain lasso"].min():+.4f} to
{table["OPT minus", "Plain lasso"].max():+.4f}.
""")
page.verdict(
    Claim(
        "comorbidity",
        "Table 1",
        "Do the chosen pairs point to real interactions?",
        "They may be new knowledge, the discussion suggests; not tested",
        f"{setting}, the 1SE model holds {Estimate.of(false['1SE']):.1f} false pairs",
        Verdict.ILLUSTRATED,
    )
)

# %% [markdown]
# Treat a chosen pair as a hypothesis. Test it on patients who played no part in choosing it, with
# both main effects in the model.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: which pairs are missed?** At the greatest strength, find how often step 1 has each
# planted pair. What do the hardest ones have in common?

# %% tags=["solution"]
found = runs[max(strengths)].pairs.query("method == 'GLI'").value_counts(["first", "second"])
shares = found.reindex(list(INTERACTIONS), fill_value=0) / check_repetitions
page.table(
    shares.sort_values().rename("found"),
    "How often step 1 has each planted pair.",
    formats=".0%",
    note="A pair is hard to find if its product is small or few discharges have both diagnoses. "
    "The screen also needs one of the two columns to be prominent already.",
)

# %% [markdown] tags=["exercise"]
# **Exercise: confirm on new patients.** In a cohort with no interactions, choose pairs on one half
# of the children. On the other half, test each pair's product in a logistic regression that has
# all the planted main effects. How many reach $p < 0.05$?

# %% tags=["solution"]
from statsmodels.discrete.discrete_model import Logit

import riskbook as rb
from riskbook.cohorts.readmission import MAIN_EFFECTS, readmission_cohort
from riskbook.resampling.splits import holdout

cohort = readmission_cohort(n_discharges, strength=0, seed=seed)
choose, confirm = holdout(cohort.y, 0.5, seed, cohort.groups)
pairs = rb.GlinternetClassifier(10).fit(cohort.X.iloc[choose], cohort.y.iloc[choose]).pairs_
X, y = cohort.X.iloc[confirm], cohort.y.iloc[confirm]
products = {f"{a} × {b}": X[a] * X[b] for a, b in pairs if (X[a] * X[b] != 0).sum() >= 30}
mains = X[sorted(set(MAIN_EFFECTS).union(*pairs))]
fit = Logit(y, mains.assign(one=1, **products).astype(float)).fit(disp=0)
page.say(f"""
Of {len(pairs)} chosen pairs, {len(products)} occur together often enough to test, and
{(fit.pvalues[list(products)] < 0.05).sum()} of those reach $p < 0.05$. Chance alone gives about
{0.05 * len(products):.1f}. These tests treat a child's stays as independent, so they are rough.
""")
