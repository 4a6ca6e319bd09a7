# %% [markdown]
# # From one pair of diagnoses to a readable model
#
# A child leaves hospital with leukaemia and neutropenia on the discharge record. Each diagnosis
# alone makes a return within 30 days more likely. Are the two together worse still, or does the
# second add nothing to the first? A record can carry hundreds of codes, so there are tens of
# thousands of such questions. {cite:t}`stiglic2015` answer them in three steps: find the pairs
# that matter, restate each pair in words such as "A without B", and keep only the terms that earn
# their place.
#
# **You will learn** what an {term}`interaction` between two diagnoses is, how the
# {term}`group lasso` searches all pairs, why a coefficient of the final model is not an odds
# ratio, and how to write that model in Keras.
#
# **You need** logistic regression, as in the {doc}`primer </book/primer>`. Allow 45 minutes.

# %% tags=["parameters"]
n_discharges = 61_111
strength = 1.0
keras_epochs = 40
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.special import expit, logit

import riskbook as rb
from riskbook.cohorts.readmission import column_labels, readmission_cohort
from riskbook.display import page, theme
from riskbook.papers.claims import Claim, judge
from riskbook.resampling import runner

page.synthetic()

# %% [markdown]
# ## One pair, four kinds of patient
#
# Write $A = 1$ for acute lymphoid leukaemia (ICD-9 code 204.00) and $B = 1$ for neutropenia
# (288.00). Every discharge falls into one of four cells.

# %%
cohort = readmission_cohort(n_discharges, strength, seed)
X, y, labels = cohort.X, cohort.y, column_labels()

pair = X[["204.00", "288.00"]]
cells = y.groupby([pair["288.00"], pair["204.00"]]).agg(discharges="size", risk="mean")
cells.index = ["neither", "A without B", "B without A", "both"]
cells["log odds"] = logit(cells["risk"])
page.table(cells, "Readmission by leukaemia (A) and neutropenia (B).", digits=2)

# %% [markdown]
# Four cells need four numbers. The usual choice is an intercept, two *main effects* and a product:
#
# $$\operatorname{logit} p = \beta_0 + \beta_A A + \beta_B B + \theta AB.$$
#
# The interaction $\theta$ is what is left in the last cell once both main effects are added up.

# %%
neither, a_only, b_only, both = cells["log odds"]
theta = both - a_only - b_only + neither
page.say(f"""
Here $\\beta_A = {a_only - neither:.2f}$, $\\beta_B = {b_only - neither:.2f}$ and
$\\theta = {theta:.2f}$: together the diagnoses add {"less" if theta < 0 else "more"} to the log
odds than the sum of what each adds alone.
""")

# %% [markdown]
# ## Step 1: search all pairs
#
# The {term}`lasso` {cite:p}`tibshirani1996` charges a price $\lambda$ for the size of each
# coefficient. The *group* lasso charges for the length of a whole group of coefficients, which are
# then zero or not zero together:
#
# $$\min_\beta\; \frac1n \sum_i \left[\log(1 + e^{\eta_i}) - y_i\eta_i\right]
#   + \lambda \sum_g \lVert\beta_g\rVert_2, \qquad \eta = b_0 + \sum_g G_g\beta_g.$$
#
# The first term is the loss, and $\eta$ the log odds. $G_g$ holds the columns of group $g$, and
# $\lVert\beta_g\rVert_2$ is the root of its summed squared coefficients.
#
# In *glinternet* {cite:p}`lim2015` each diagnosis has a group, with an indicator for "absent" and
# one for "present", and each pair has a group with an indicator for each of its four cells. All
# are divided by $\sqrt n$. Four cells can express both main effects, so a pair never enters the
# model without them. This is called *strong hierarchy*.
#
# We can solve this for one pair by repeating two moves: step down the gradient of the loss, then
# shorten each group by $\lambda\sqrt n$, stopping at zero. (The $\sqrt n$ is there because we
# leave the indicators undivided.)

# %%
A, B = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
groups = [np.c_[1 - A, A], np.c_[1 - B, B], np.eye(4)]
share, observed = cells["discharges"].to_numpy() / len(y), cells["risk"].to_numpy()


def group_lasso(penalty, steps=15_000):
    intercept, betas = 0.0, [np.zeros(G.shape[1]) for G in groups]
    for _ in range(steps):
        eta = intercept + sum(G @ beta for G, beta in zip(groups, betas, strict=True))
        residual = share * (observed - expit(eta))
        intercept += residual.sum()
        moved = [beta + G.T @ residual for G, beta in zip(groups, betas, strict=True)]
        betas = [b * max(0, 1 - penalty * len(y) ** 0.5 / np.sqrt(b @ b)) for b in moved]
    return expit(eta)


# %%
library = rb.GlinternetClassifier(None, lambda_min_ratio=0.1).fit(pair, y)
four = pd.DataFrame({"204.00": A, "288.00": B}, index=cells.index)
risks = pd.DataFrame({"observed": observed, "library": library.risk(four)}, index=cells.index)
risks["by hand"] = group_lasso(library.lambda_)
disagreement = (risks["by hand"] - risks["library"]).abs().max()
page.table(risks, "Risks at a tenth of the largest penalty, which pulls them together.", digits=4)

# %% [markdown]
# With $m$ columns there are $m(m-1)/2$ pair groups, far too many to write out. But a group stays at
# zero as long as its *score* $\lVert G_g^\top r\rVert / n$ is below $\lambda$, where $r$ holds the
# residuals. For a pair of diagnoses, that needs only the sum of the residuals in each cell, and one
# sparse product $X^\top \operatorname{diag}(r) X$ gives those sums for every pair at once.
#
# The library lowers $\lambda$ along a grid of 50 values, and stops once the number of discovered
# interactions ({term}`NDI`) reaches the number that we ask for.

# %%
search = rb.GlinternetClassifier(n_interactions=20).fit(X, y)

fig, ax = theme.subplots(height=2.8)
fractions = search.lambdas_ / search.lambdas_[0]
ax.step(fractions, [len(m.pairs) for m in search.path_], where="post", label="pairs")
ax.step(fractions, [len(m.main_effects) for m in search.path_], "--", where="post", label="columns")
ax.set(xlabel="Penalty, as a share of the largest", ylabel="In the model", xlim=(1, 0))
ax.locator_params(axis="y", integer=True)
ax.legend()
page.figure(
    fig,
    f"Of {X.shape[1] * (X.shape[1] - 1) // 2:,} possible pairs, {len(search.pairs_)} are in the "
    f"model when the path stops, after {len(fractions)} penalties.",
    "Two step curves of the pairs and columns in the model as the penalty falls.",
)

# %% [markdown]
# ## Step 2: add the logic features
#
# A clinician would not say "two positive main effects and a negative product". They would say
# "leukaemia without neutropenia". For each pair of diagnoses the paper therefore offers five terms,
# the two diagnoses and three {term}`logic features <logic feature>`:
#
# $$\operatorname{logit} p = \beta_0 + \beta_A A + \beta_B B + \theta AB
#   + \gamma A(1-B) + \delta (1-A)B.$$
#
# A pair with a measurement, such as length of stay, gets only its product.

# %%
logic = pd.DataFrame(
    {"A": A, "B": B, "A and B": A * B, "A without B": A * (1 - B), "B without A": B * (1 - A)},
    index=cells.index,
)
rank = np.linalg.matrix_rank(logic)
page.table(logic, f"Five features, but only {rank} are independent: A = (A and B) + (A without B).")

# %% [markdown]
# The new features cannot fit anything that the old ones could not. They only offer *shorter ways
# to say it*. If the risk is raised only in "A without B", one term now does the work of two.
#
# ## Step 3: prune
#
# An ordinary lasso picks among the ways of saying it. With $s_j$ the standard deviation of term
# $j$, its penalty is $\lambda\sum_j s_j\lvert\beta_j\rvert$. Five-fold {term}`cross-validation`
# chooses $\lambda$. {term}`OPT` is the value with the best held-out {term}`AUC`, and {term}`1SE`
# is the largest value within one standard error of that, which gives a shorter model.

# %%
model = rb.LogicLassoClassifier(n_interactions=5, rule="1se", scoring="auc", labels=labels)
model.set_params(random_state=seed).fit(X, y, groups=cohort.groups)
print(model)

# %% [markdown]
# Read the second half of the printout first. Because the terms overlap, one patient can collect
# several of them, and $e^\beta$ of a single term is not an {term}`odds ratio`. The odds ratios of
# the cells add up every term that applies. The penalty shrinks them, and the pairs were chosen on
# the same patients, so they come without confidence intervals.
#
# ## The same model in Keras
#
# As a network, this is a layer without weights that multiplies inputs in pairs, followed by one
# dense unit. `model.to_keras()` returns it with the fitted weights. Here we build it over *all*
# the terms of step 2, start from zero, and train it with an L1 penalty. Standardising the terms
# first makes Keras's plain L1 penalty equal to the lasso's.


# %%
def train_in_keras(model, X, y, epochs, seed):
    from riskbook.lasso.keras_model import inputs, keras_model
    from riskbook.networks.backend import keras

    keras.utils.set_random_seed(seed)
    x, terms = inputs(model.candidates_, X).to_numpy(), model.candidates(X).to_numpy()
    l1 = keras.regularizers.L1(model.lambda_)
    logic_features = keras_model(model.candidates_).get_layer("logic_features")
    standardise = keras.layers.Normalization(mean=terms.mean(axis=0), variance=terms.var(axis=0))
    unit = keras.layers.Dense(1, "sigmoid", kernel_initializer="zeros", kernel_regularizer=l1)
    network = keras.Sequential([keras.Input(x.shape[1:]), logic_features, standardise, unit])
    rate = keras.optimizers.schedules.CosineDecay(0.03, epochs * 32)
    network.compile(keras.optimizers.Adam(rate), "binary_crossentropy", steps_per_execution=32)
    # Validating on all rows gives the objective after each epoch.
    whole = {"validation_data": (x, y), "validation_batch_size": len(y)}
    history = network.fit(x, y, -(-len(y) // 32), epochs, verbose=0, **whole).history
    exported = np.asarray(model.to_keras()(model.keras_inputs(X).to_numpy()))[:, 0]
    return np.array(history["val_loss"]), unit.get_weights()[0][:, 0], exported


# %%
objectives, weights, exported = runner.once(
    train_in_keras, model=model, X=X, y=y.to_numpy(), epochs=keras_epochs, seed=seed
)
eta, scales = model.log_odds(X), model.candidates(X).std(ddof=0)
penalty = model.lambda_ * (scales[model.terms_.index] * model.terms_.abs()).sum()
exact = np.mean(np.logaddexp(0, eta) - y * eta) + penalty
gap = np.abs(objectives - exact)

fig, ax = theme.subplots(height=2.8)
ax.semilogy(range(1, len(gap) + 1), gap)
ax.set(xlabel="Epoch", ylabel="Distance from the exact objective")
page.figure(
    fig,
    f"After {len(gap)} epochs Keras is within {gap[-1]:.0e} of the exact minimum, {exact:.5f}.",
    "The gap between the Keras objective and the exact one, by epoch, on a logarithmic scale.",
)

# %% tags=["hide-input"]
page.say(f"""
Of the {len(weights)} terms, the exact solver sets {len(weights) - len(model.terms_)} to zero and
gradient descent sets {np.sum(weights == 0)}. Gradient steps hop across zero and seldom land on it,
which is why the library has its own solver. The model exported by `to_keras()` differs from the
library's risks by at most {np.abs(exported - model.risk(X)).max():.0e}.
""")
page.verdict(
    Claim(
        "comorbidity",
        "Procedure (unnumbered)",
        "Steps 1 and 3 are penalised regressions that can be solved independently.",
        "A hierarchical group lasso, logic features, then a lasso",
        f"Step 1 by hand and in the library: risks within {disagreement:.0e}. Step 3 in Keras and "
        f"in the library: objectives within {gap[-1]:.0e}",
        judge(max(disagreement, gap[-1]), at_most=1e-3),
        criterion="Both differences are below 0.001.",
    )
)

# %% [markdown]
# ## Strengths and limits
#
# The result is an ordinary logistic regression that fits on a page, found by a search of all
# pairs. It sees only pairs, never three diagnoses at once, and measurements enter as straight
# lines. Step 1 does not rescale rare codes, so a pair of rare diagnoses needs a very large effect
# to be noticed. And "A without B" is a way of writing the model, not a mechanism.
#
# The paper says that step 1 is cross-validated. The authors' code stops at a count of pairs, and
# we follow the code (see the {doc}`errata </book/errata>`). {doc}`/docs/lasso` has every setting.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: two spellings.** Use the four cells' log odds to write the model of the first section
# with the terms "A without B", "B without A" and "A and B". Check that it gives the same log odds
# as the main effects and their product.

# %% tags=["solution"]
usual = neither + (a_only - neither) * A + (b_only - neither) * B + theta * A * B
spelling = pd.Series({"A without B": a_only, "B without A": b_only, "A and B": both}) - neither
other = neither + logic[spelling.index] @ spelling
page.table(
    pd.DataFrame({"main effects and product": usual, "logic features": other}),
    "Each logic coefficient is its cell's log odds ratio, because these three do not overlap.",
)

# %% [markdown] tags=["exercise"]
# **Exercise: the largest useful penalty.** Compute the scores of the three groups at the residuals
# of a model with only an intercept. Compare the largest with `library.lambdas_[0]`.

# %% tags=["solution"]
residual = share * (observed - y.mean())
scores = [np.linalg.norm(G.T @ residual) / np.sqrt(len(y)) for G in groups]
page.say(f"""
The scores of A, B and the pair are {scores[0]:.3g}, {scores[1]:.3g} and {scores[2]:.3g}. The path
starts at {library.lambdas_[0]:.3g}: at any higher penalty, every group is zero.
""")

# %% [markdown]
# ## Check yourself
#
# ```{dropdown} Can logic features fit anything that main effects and a product cannot?
# No. Both describe any four cell risks. The logic features change which descriptions are cheap
# under the penalty.
# ```
#
# ```{dropdown} "A without B" has coefficient 0.7. Is the odds ratio of such a patient 2?
# Only if no other term applies. The main effect of A, and "A without C", may apply as well. Use
# the odds ratios of the cells.
# ```
#
# ```{dropdown} Why can a request for 20 interactions return 22?
# The penalty falls in steps, and several pairs can enter in one step. The model of that step is
# returned whole.
# ```
