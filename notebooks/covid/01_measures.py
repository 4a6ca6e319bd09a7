# %% [markdown]
# # Four measures that explain any model of risk
#
# A logistic regression answers "how much does age matter?" with one number, its log odds ratio. A
# neural network has thousands of weights and no such number. {cite:t}`shao2021` get one by asking
# the model a question that any clinician might ask: *what would you have predicted for this same
# patient, had they been 63, the median age?*
#
# **You will learn** to derive the {term}`impact`, {term}`impact score`, {term}`interaction` and
# {term}`interaction score`, to compute them by hand on a small Keras model, and to see why they
# are the familiar coefficients when the model is a logistic regression.
#
# **You need** {term}`log odds` and logistic regression, as in the {doc}`primer </book/primer>`.
# Allow 40 minutes.

# %% tags=["parameters"]
n_toy = 2000
seed = 0

# %% tags=["hide-input"]
import keras
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import riskbook as rb
from riskbook.display import page, theme
from riskbook.papers.claims import Claim, judge

page.synthetic()

# %% [markdown]
# ## A small network
#
# We invent patients with three characteristics. Their true risk rises with age, less steeply in
# the old and in those who have diabetes.

# %%
rng = np.random.default_rng(seed)
X = pd.DataFrame({"age": rng.integers(25, 96, n_toy)})
X["female"] = rng.binomial(1, 0.3, n_toy)
X["diabetes"] = rng.binomial(1, 0.4, n_toy)


def true_log_odds(p):
    years = p["age"] - 63
    curve = 0.06 * years - 0.0008 * years**2
    return -0.3 + curve - 0.4 * p["female"] + (0.8 - 0.03 * years) * p["diabetes"]


y = rng.binomial(1, expit(true_log_odds(X)))

# %% [markdown]
# The network standardises its inputs itself, so we can speak to it in years. Its last two layers
# are kept apart: one gives the log odds, and the sigmoid turns that into a risk.

# %%
keras.utils.set_random_seed(seed)
inputs = keras.Input((3,))
scaled = keras.layers.Normalization(mean=X.mean().tolist(), variance=X.var().tolist())(inputs)
hidden = keras.layers.Dense(8, activation="tanh")(scaled)
before_sigmoid = keras.layers.Dense(1)(hidden)
model = keras.Model(inputs, keras.layers.Activation("sigmoid")(before_sigmoid))

model.compile(keras.optimizers.Adam(0.02), "binary_crossentropy", steps_per_execution=8)
history = model.fit(X.to_numpy(), y, batch_size=250, epochs=20, verbose=0)

# %% [markdown]
# ## Impact and impact score
#
# Write $f$ for the model's log odds, $f = \log\frac{p}{1-p}$. Choose a {term}`reference value`
# $r_i$ for each variable: a typical one, such as the median age or the absence of a diagnosis. The
# *impact* of a patient's value $x_i$ is how far their log odds would fall if that one variable
# were reset and all the others kept:
#
# $$\text{impact}_i = f(x_i) - f(r_i).$$
#
# An impact of age is large for a patient of 95 partly because 95 is far from 63. Dividing by that
# distance gives a rate, the *impact score*, in log odds per year:
#
# $$\text{impact score}_i = \frac{f(x_i) - f(r_i)}{x_i - r_i}.$$
#
# For a patient who is at the reference this is $0/0$. They have no score, and the *population's*
# impact score is the mean over everybody else.

# %%
reference = {"age": 63, "female": 0, "diabetes": 0}
log_odds_model = keras.Model(inputs, before_sigmoid)


def f(patients, reset=()):
    altered = patients.assign(**{name: reference[name] for name in reset})
    return np.asarray(log_odds_model(altered.to_numpy("float32")), dtype=float)[:, 0]


years = (X["age"] - reference["age"]).replace(0, np.nan)
impact = f(X) - f(X, reset=["age"])
score = impact / years

# %% tags=["hide-input"]
patient = pd.DataFrame({"age": [85], "female": [0], "diabetes": [1]})
own, at_63 = f(patient)[0], f(patient, ["age"])[0]
ages = np.arange(25, 96)
fig, ax = theme.subplots()
ax.plot(ages, f(pd.DataFrame({"age": ages, "female": 0, "diabetes": 1})), label="The network")
ax.plot([63, 85], [at_63, own], "o--", label="Slope: the impact score")
ax.plot([85, 85], [at_63, own], linewidth=3, label="Height: the impact")
ax.plot([63, 85], [at_63, at_63], ":", color=theme.COLOURS["grey"])
ax.set(xlabel="Age (years)", ylabel="Log odds")
ax.legend()
page.figure(
    fig,
    f"For a man of 85 with diabetes, the impact of age is {own - at_63:.2f}, and the impact score "
    f"is {(own - at_63) / 22:.3f} a year.",
    "A curve of log odds against age, with a chord from age 63 to age 85 and the chord's height.",
)

# %% [markdown]
# ## Interaction and interaction score
#
# Two variables *interact* if the impact of one depends on the other. So compute the impact of
# variable $i$ twice, with $j$ at the patient's value and with $j$ at its reference, and subtract:
#
# $$\begin{aligned}
# \text{interaction}_{ij} &= \big[f(x_i, x_j) - f(r_i, x_j)\big]
#   - \big[f(x_i, r_j) - f(r_i, r_j)\big], \\
# \text{interaction score}_{ij} &= \frac{\text{interaction}_{ij}}{(x_i - r_i)(x_j - r_j)}.
# \end{aligned}$$
#
# Swapping $i$ and $j$ gives the same four terms, so the order does not matter.

# %%
interaction = f(X) - f(X, ["age"]) - f(X, ["diabetes"]) + f(X, ["age", "diabetes"])
interaction_score = interaction / (years * X["diabetes"].replace(0, np.nan))

# %% [markdown]
# `rb.explain` does all this for every variable. It should agree with us to the precision of Keras,
# which is about seven digits.

# %%
e = rb.explain(model, X, reference)
pair = e.interaction("age", "diabetes")
np.testing.assert_allclose(e.impact_scores["age"], score, atol=1e-5)
np.testing.assert_allclose(pair["interaction_score"], interaction_score, atol=1e-5)

each = X.assign(impact=impact, score=score, interaction=interaction)
page.table(
    each.rename(columns={"impact": "impact of age", "score": "its score"}).head(6),
    "Six patients. Without diabetes, its interaction with age is exactly zero.",
)

# %% tags=["hide-input"]
columns = {"impact_score": "Impact score", "n": "Patients", "n_reference": "At the reference"}
columns |= {"spread": "SD of scores", "reference": "Reference"}
page.table(e.summary()[list(columns)].rename(columns=columns), "The population's impact scores.")
page.say(f"""
The population's interaction score of age and diabetes is {interaction_score.mean():.3f} a year,
over {interaction_score.count():,} patients. The coefficient that we planted is $-0.03$.
""")

# %% [markdown]
# ## Why the log odds?
#
# Take a logistic regression, $f = \beta_0 + \sum_i \beta_i x_i$. Resetting $x_i$ changes one term,
# so the impact is $\beta_i (x_i - r_i)$ and the score is $\beta_i$: the log odds ratio, for every
# patient and any reference. Add a product, $d\,x_1 x_2$. The linear terms cancel in the
# interaction, which leaves
#
# $$d\,(x_1 x_2 - r_1 x_2 - x_1 r_2 + r_1 r_2) = d\,(x_1 - r_1)(x_2 - r_2),$$
#
# so the interaction score is $d$. With three or more outcomes the same holds for the log odds of
# each against a baseline outcome, as the paper's discussion remarks. We check all three claims.

# %%
logistic = LogisticRegression(max_iter=1000).fit(X, y)
scores = rb.explain(logistic, X).impact_scores
errors = {"Log odds ratios": (scores - logistic.coef_[0]).abs().max(axis=None)}

product = rb.explain(true_log_odds, X, log_odds=True).interaction("age", "diabetes")
errors["A product's coefficient"] = (product["interaction_score"] + 0.03).abs().max()

severity = y * rng.integers(1, 3, n_toy)  # 0 at home, 1 admitted, 2 died
multinomial = LogisticRegression(max_iter=1000).fit(X, severity)
against_home = (multinomial.coef_[1:] - multinomial.coef_[0]).ravel()
scores = rb.explain(multinomial, X, baseline=0).impact_scores
errors["Multinomial log odds ratios"] = (scores - against_home).abs().max(axis=None)

# %% tags=["hide-input"]
page.table(
    pd.Series(errors, name="Largest error"),
    "How far any patient's score is from the coefficient that it should equal.",
    formats=".0e",
)
worst = max(errors.values())
page.verdict(
    Claim(
        "covid",
        "Figure 5",
        "For logistic models, impact and interaction scores are the model's coefficients.",
        "An identity, derived in the methods",
        f"The largest error over {n_toy:,} patients and three models is {worst:.0e}",
        judge(worst, at_most=1e-9),
        main=True,
        criterion="No score differs from its coefficient by more than 1e-9.",
    )
)

# %% [markdown]
# ## Strengths and limits
#
# The measures need nothing but predictions, so they suit any model. They come in the units of a
# log odds ratio, and cost one prediction for each value that differs from its reference.
#
# They describe the *model*. Making a patient of 85 into one of 63 while keeping every diagnosis is
# arithmetic and not an intervention, and it may describe a patient unlike any that the model has
# seen. In a nonlinear model they also depend on the references, which must always be reported.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: another reference.** Compute the population's impact score of age against references
# of 30, 63 and 90, for the network and for the logistic regression. Which changes?

# %% tags=["solution"]
moved = {
    name: {
        f"Against {age}": rb.explain(fitted, X, {"age": age}).impact_scores["age"].mean()
        for age in (30, 63, 90)
    }
    for name, fitted in {"Network": model, "Logistic": logistic}.items()
}
page.table(
    pd.DataFrame(moved), "Only a straight line has the same slope along every chord.", digits=4
)

# %% [markdown] tags=["exercise"]
# **Exercise: the scale of risk.** The logistic regression has no interactions. Compute the four
# terms for age and diabetes with its *risks* in place of its log odds. Is the result still zero?


# %% tags=["solution"]
def risk(**reset):
    return logistic.predict_proba(X.assign(**reset))[:, 1]


on_risks = risk() - risk(age=63) - risk(diabetes=0) + risk(age=63, diabetes=0)
page.say(f"""
No: it is as large as {100 * np.abs(on_risks).max():.1f} percentage points. The sigmoid bends, so
effects that add in log odds do not add in risk. "No interaction" is always a statement about a
scale.
""")

# %% [markdown]
# ## Check yourself
#
# ```{dropdown} A patient of 40 has a negative impact of age and a positive score. How?
# Being younger than the reference lowers the log odds, so the impact is negative. The distance
# $x - r$ is negative too, and their ratio is positive: each year adds risk.
# ```
#
# ```{dropdown} Over whom is the impact score of "female" averaged?
# Over women only. Men are at the reference and have no score. Counting them as zeros would shrink
# the mean by the share of men, and a logistic model would no longer give back its coefficient.
# ```
