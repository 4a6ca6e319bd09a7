# %% [markdown]
# # The INNER model
#
# Two patients report the same pain before surgery. One takes opioids and the other does not. A
# clinician wants to know two things about each: how likely is this patient to take opioids with no
# pain at all, and how quickly does that rise with pain? Logistic regression without products gives
# everybody the same answer to the second question. A neural network gives neither. Interpretable
# neural network regression, or INNER {cite:p}`sun2023`, answers both for each patient.
#
# **You will learn** to build INNER in plain Keras (the paper's section 3 and Figure 1), to train it
# by the paper's Algorithm 1, and to read its two summaries, BOT and POT.
#
# **You need** {doc}`01_networks`. Allow 30 minutes.

# %% tags=["parameters"]
toy_patients = 4000
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.special import expit, logit

from riskbook.display import page, theme
from riskbook.display.architecture import diagram
from riskbook.networks.backend import keras
from riskbook.networks.recipe import LossGap
from riskbook.networks.training import train
from riskbook.papers.claims import Claim, Verdict, judge
from riskbook.papers.inner import published_inner

# %% [markdown]
# ## The equation
#
# Write $X$ for the pain score, from 0 to 10, and $Z$ for everything else that we know about a
# patient. INNER is a logistic regression on pain whose intercept and slope are functions of $Z$:
#
# $$\operatorname{logit} P(\text{opioid use}) = a(Z) + b(Z) \cdot X.$$
#
# Each function is a neural network, so it can depend on $Z$ in any way. But for one patient $a$ and
# $b$ are just two numbers, and they mean what they mean in any logistic regression:
#
# - $\text{BOT} = e^{a(Z)}$, the *baseline opioid tendency*, is the odds of use with no pain.
# - $\text{POT} = e^{b(Z)}$, the *pain-induced opioid tendency*, is the odds ratio for one more
#   point of pain.
#
# "Induced" is the paper's word. POT is an association: it does not say what treating the pain
# would do.
#
# We invent patients with three characteristics, for whom both functions are known.

# %%
rng = np.random.default_rng(seed)
Z = rng.normal(size=(toy_patients, 3))
pain = rng.integers(0, 11, size=(toy_patients, 1))

true_a = -2 + 0.8 * Z[:, 0] + 0.5 * np.abs(Z[:, 1])
true_b = 0.25 + 0.2 * np.tanh(2 * Z[:, 2])
used = rng.random(toy_patients) < expit(true_a + true_b * pain[:, 0])

# %% [markdown]
# ## Figure 1, in Keras
#
# The paper's two networks have the same shape, 250 and then 125 ReLU units and one plain output,
# and share no weights.


# %%
def build_inner(n_characteristics, widths=(250, 125)):
    def tower(name):
        hidden = [keras.layers.Dense(width, activation="relu") for width in widths]
        return keras.Sequential([*hidden, keras.layers.Dense(1)], name=name)

    keras.utils.set_random_seed(seed)
    z, x = keras.Input((n_characteristics,), name="Z"), keras.Input((1,), name="X")
    rise = keras.layers.Multiply()([tower("b")(z), x])
    log_odds = keras.layers.Add()([tower("a")(z), rise])
    return keras.Model([z, x], keras.layers.Activation("sigmoid")(log_odds))


inner = build_inner(3)

# %% tags=["remove-input"]
page.figure(
    diagram(build_inner(15), labels={"Z": "Characteristics Z", "X": "Pain X"}),
    "Figure 1. INNER, drawn from the Keras model for pain and the paper's 15 other "
    "characteristics. Pain passes through no hidden layer: it only multiplies the output of one "
    "network.",
    "Characteristics feed two stacks of layers. One stack's output is multiplied by pain and added "
    "to the other's, and a sigmoid turns the sum into a risk.",
)

# %% [markdown]
# ## Algorithm 1
#
# The paper sets 30% of the patients aside and trains by SGD on the rest, in batches of 64. It stops
# once the validation loss is more than 0.01 above the training loss. As printed, the algorithm
# compares the two after every batch. We compare them after every epoch, since the paper's 200
# "iterations" are epochs in its Table B2.

# %%
fit, held = slice(int(0.7 * toy_patients)), slice(int(0.7 * toy_patients), None)
history = train(
    inner,
    keras.optimizers.SGD(learning_rate=0.01),
    [Z[fit], pain[fit]],
    used[fit],
    batch_size=64,
    epochs=200,
    validation_data=([Z[held], pain[held]], used[held]),
    stopping=LossGap(tolerance=0.01),
    seed=seed,
).history

# %% tags=["remove-input"]
gap = history["val_loss"] - history["loss"]
stopped = bool(gap.iloc[-1] > 0.01)
assert (gap.iloc[:-1] <= 0.01).all() and (stopped or len(history) == 200)
ending = f"stopped in epoch {len(history)}" if stopped else "ran all 200 epochs"
fig, ax = theme.subplots(height=2.8)
ax.plot(history["loss"], marker=".", label="Training patients")
ax.plot(history["val_loss"], marker=".", label="Validation patients")
ax.set(xlabel="Epoch", ylabel="Loss")
ax.xaxis.get_major_locator().set_params(integer=True)
ax.legend()
page.figure(
    fig,
    f"Algorithm 1. Training {ending}, with the validation loss {abs(gap.iloc[-1]):.3f} "
    f"{'above' if gap.iloc[-1] > 0 else 'below'} the training loss.",
    "Training and validation loss by epoch.",
)
row_losses = keras.losses.binary_crossentropy(used[:, None], inner([Z, pain])).numpy()
chance = row_losses.std() * np.sqrt(1 / len(row_losses[fit]) + 1 / len(row_losses[held]))
page.say(
    "The rule has a weakness. Two random sets of patients differ in loss even when nothing is "
    f"overfitted: here that difference has a standard error of {chance:.3f}, beside a tolerance of "
    "0.01. So the luck of the split can end training early or never. The authors' own scripts "
    "leave the rule out and run 200 epochs, and so does this book's *published recipe*."
)
page.verdict(
    Claim(
        "inner",
        "Algorithm 1",
        "Training stops once validation loss exceeds training loss by a tolerance.",
        "tolerance 0.01, at most 200 epochs",
        f"{ending} on invented patients",
        Verdict.BY_CONSTRUCTION,
    )
)

# %% [markdown]
# ## Reading BOT and POT
#
# No further method is needed to explain the model. BOT and POT are the outputs of its two networks.

# %%
log_bot = np.ravel(inner.get_layer("a")(Z[held]))
log_pot = np.ravel(inner.get_layer("b")(Z[held]))

# The same numbers from the risks alone: the log odds at no pain, and their rise per point.
at = {x: logit(np.ravel(inner([Z[held], np.full_like(pain[held], x)]))) for x in (0, 1, 5)}
mismatch = max(np.abs(at[x] - (log_bot + log_pot * x)).max() for x in at)

# %% tags=["remove-input"]
first = pd.DataFrame(
    {
        ("BOT", "Fitted"): np.exp(log_bot),
        ("BOT", "True"): np.exp(true_a[held]),
        ("POT", "Fitted"): np.exp(log_pot),
        ("POT", "True"): np.exp(true_b[held]),
    },
    index=[f"Patient {i + 1}" for i in range(len(log_bot))],
).head(5)
page.table(first, "BOT and POT of five validation patients.", digits=2, index=True)
bot, pot = first.iloc[0][["BOT", "POT"]].xs("Fitted", level=1)
page.say(
    f"For the first patient the model puts the odds of use at {bot:.2f} with no pain, a risk of "
    f"{bot / (1 + bot):.0%}. Each point of pain multiplies those odds by {pot:.2f}, so at a pain "
    f"of 5 the risk is {bot * pot**5 / (1 + bot * pot**5):.0%}."
)
page.verdict(
    Claim(
        "inner",
        "Figure 1",
        "The two networks give each patient's log odds at no pain and log odds ratio per point.",
        "equation 1",
        f"largest mismatch {mismatch:.0e} in log odds",
        judge(mismatch, at_most=1e-3),
        criterion="within 0.001, which allows for single precision",
    )
)

# %% [markdown]
# ## The library's INNER is this model
#
# `published_inner` wraps the same two networks and the paper's settings as a scikit-learn estimator
# that reads a table. To check, we copy its trained weights into the model that we built by hand.

# %%
table = pd.DataFrame(Z, columns=["z1", "z2", "z3"]).assign(pain=pain)
library = published_inner("pain", epochs=20, random_state=seed).fit(table, used)

copy = build_inner(3)
for name, tower in zip("ab", library.network_.towers, strict=True):
    copy.get_layer(name).set_weights(tower.weights)

assert np.allclose(np.ravel(copy([Z, pain])), library.predict_proba(table)[:, 1], atol=1e-5)
assert np.allclose(np.ravel(copy.get_layer("b")(Z)), library.tendencies(table).log_pot, atol=1e-5)

# %% [markdown]
# ## Strengths and limits
#
# INNER's explanation is exact, because it is the model and not a summary made afterwards. The price
# is an assumption: each patient's log odds are a straight line in pain. And we see each patient at
# one pain score only, so a patient's slope is borrowed from similar patients with other scores. How
# well that works is the question of {doc}`04_tendencies`, once {doc}`03_cohort` has given us a
# cohort.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: where two patients cross.** One patient has a BOT of 0.5 and a POT of 1.1. Another has
# 0.1 and 1.5. Who is at greater risk?

# %% [markdown] tags=["solution"]
# It depends on their pain. The odds are $\text{BOT} \cdot \text{POT}^X$, so they are equal where
# $X = \log(\text{BOT}_1 / \text{BOT}_2) / \log(\text{POT}_2 / \text{POT}_1)$.

# %% tags=["solution"]
crossing = np.log(0.5 / 0.1) / np.log(1.5 / 1.1)
page.say(f"The first patient below a pain of {crossing:.1f}, and the second above it.")

# %% [markdown] tags=["exercise"]
# **Exercise: INNER without hidden layers.** What familiar model is `build_inner(3, widths=())`?
# Check your answer against statsmodels.

# %% [markdown] tags=["solution"]
# Both $a$ and $b$ become linear, so it is logistic regression on $Z$, on pain, and on the product
# of pain with each characteristic.

# %% tags=["solution"]
import statsmodels.api as sm

flat = build_inner(3, widths=())
train(flat, keras.optimizers.Adam(0.02), [Z, pain], used, epochs=100, anneal=True, seed=seed)
design = sm.add_constant(np.hstack([Z, pain, Z * pain]))
classical = sm.Logit(used, design).fit(disp=False).predict(design)
largest = np.abs(np.ravel(flat([Z, pain])) - classical).max()
page.say(f"The two models' risks differ by at most {largest:.4f}.")
