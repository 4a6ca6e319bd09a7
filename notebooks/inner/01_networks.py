# %% [markdown]
# # Neural networks in brief
#
# Suppose that opioid use is most common in middle age, and rarer in both the young and the old.
# Logistic regression on age can only draw a risk that rises or a risk that falls. Somebody must
# notice the bend and add a term for it. A neural network finds such shapes by itself, which is why
# {cite:t}`sun2023` reach for one. This chapter covers the ground of their section 2.
#
# **You will learn** what a layer computes, how layers bend a straight line, and what training does.
#
# **You need** odds and logistic regression, from the {doc}`/book/primer`. Allow 20 minutes.

# %% tags=["parameters"]
toy_patients = 4000
seed = 0

# %% tags=["hide-input"]
import numpy as np
from scipy.special import expit

from riskbook.display import page, theme
from riskbook.networks.backend import keras
from riskbook.networks.training import train

# %% [markdown]
# ## Patients whose risk we know
#
# We invent patients with one characteristic, age, and a true risk that peaks at 50. A network
# trains best on inputs that lie near zero, so it is given age in steps of 20 years from 55.


# %%
def true_risk(age):
    return expit(-2.5 + 2.5 * np.exp(-(((age - 50) / 14) ** 2)))


def scaled(age):
    return (age[:, None] - 55) / 20


rng = np.random.default_rng(seed)
age = rng.uniform(18, 92, toy_patients)
used = rng.random(toy_patients) < true_risk(age)

# %% [markdown]
# ## Layers
#
# A *unit* multiplies each input by a weight, adds them up with a constant called the bias, and
# passes the sum through a fixed curve, its *activation*. A *layer* is a row of units that read the
# same inputs $x$:
#
# $$f(x) = \sigma(W x + b).$$
#
# One unit whose activation $\sigma$ is the logistic curve, or *sigmoid*, is exactly logistic
# regression. A network feeds each layer into the next, $F = f_L \circ \dots \circ f_1$. The layers
# before the last are called *hidden*. They mostly use the ReLU, $\sigma(t) = \max(0, t)$: a line
# with one bend.


# %%
def network(*widths):
    keras.utils.set_random_seed(seed)
    hidden = [keras.layers.Dense(width, activation="relu") for width in widths]
    return keras.Sequential([keras.Input((1,)), *hidden, keras.layers.Dense(1, "sigmoid")])


models = {"Logistic regression": network(), "16 hidden units": network(16)}

# %% [markdown]
# ## Training
#
# A model's *loss*, here the *cross-entropy*, says how surprised it is by the outcomes. With risk
# $p_i$ and outcome $y_i$,
#
# $$\text{loss} = -\frac{1}{n} \sum_i \big[ y_i \log p_i + (1 - y_i) \log (1 - p_i) \big].$$
#
# Training takes a small {term}`batch` of patients, works out in which direction each weight would
# lower their loss, and moves it a little that way. The size of that step is the *learning rate*.
# One pass through all patients is an {term}`epoch`. Plain steps are stochastic gradient descent
# (SGD); Adam {cite:p}`kingma2015` adapts the step for each weight.
#
# `train` takes the same steps as Keras's own `model.fit`, in less time. Here `anneal` lets the
# learning rate fall to zero, so that the weights settle.

# %%
for model in models.values():
    train(model, keras.optimizers.Adam(0.02), scaled(age), used, epochs=40, anneal=True, seed=seed)

ages = np.linspace(18, 92, 200)
risks = {name: np.ravel(model(scaled(ages))) for name, model in models.items()}

# %% [markdown]
# Nothing is hidden from us in a hidden layer. These two lines of NumPy are the whole network.

# %%
W1, b1, W2, b2 = models["16 hidden units"].get_weights()
units = np.maximum(0, scaled(ages) @ W1 + b1)
by_hand = expit(units @ W2 + b2).ravel()

assert np.allclose(by_hand, risks["16 hidden units"], atol=1e-5)

# %% tags=["remove-input"]
errors = {name: np.abs(risk - true_risk(ages)).mean() for name, risk in risks.items()}
fig, (left, right) = theme.subplots(1, 2)
left.plot(ages, units * W2.T, color=theme.COLOURS["orange"], linewidth=1)
left.set(xlabel="Age (years)", ylabel="Added to the log odds", title="Each hidden unit")
right.plot(ages, true_risk(ages), color=theme.INK, linestyle=":", label="Truth")
for name, risk in risks.items():
    right.plot(ages, risk, label=name)
right.set(xlabel="Age (years)", ylabel="Risk of opioid use", title="Fitted risk", ylim=(0, 0.75))
right.legend()
page.figure(
    fig,
    "Each hidden unit is a line with one bend; their sum makes a hump. The network's risk is off "
    f"by {errors['16 hidden units']:.3f} on average, and logistic regression's by "
    f"{errors['Logistic regression']:.3f}.",
    "Left: sixteen bent lines against age. Right: the true hump of risk, with both fitted curves.",
)

# %% [markdown]
# ## What it costs
#
# Logistic regression gave two numbers, and one of them is a log odds ratio that a clinician can
# quote. The network has 49, and none of them means anything alone. With enough units a network can
# also overfit. The usual guards are {term}`early stopping`, {term}`dropout`, and *weight decay*,
# which pulls every weight towards zero.
#
# The three papers of this book are three ways to keep a flexible model and get the meaning back.
# The first, in {doc}`02_model`, lets networks supply the coefficients of a logistic regression.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: no bends.** Replace the ReLU with no activation at all. How well can 16 hidden units
# follow the hump now? Decide before you run it.

# %% [markdown] tags=["solution"]
# No better than one unit. Without an activation, $W_2 (W_1 x + b_1) + b_2$ is a straight line in
# $x$, so the network is logistic regression with too many weights.

# %% tags=["solution"]
layers = [keras.Input((1,)), keras.layers.Dense(16), keras.layers.Dense(1, "sigmoid")]
straight = keras.Sequential(layers)
train(straight, keras.optimizers.Adam(0.02), scaled(age), used, epochs=40, anneal=True, seed=seed)
gap = np.abs(np.ravel(straight(scaled(ages))) - risks["Logistic regression"]).max()
page.say(f"Its risks differ from logistic regression's by at most {gap:.4f}.")

# %% [markdown] tags=["exercise"]
# **Exercise: overfitting.** Train two layers of 64 units on only 60 patients for 500 epochs, and
# follow the loss on all the others. When should training have stopped? Could the training loss
# have told you?

# %% tags=["solution"]
x, others = scaled(age), slice(60, None)
history = train(
    network(64, 64),
    keras.optimizers.Adam(0.01),
    x[:60],
    used[:60],
    epochs=500,
    validation_data=(x[others], used[others]),
).history
best, last = history["val_loss"].idxmin(), history.index[-1]
page.say(
    f"The other patients' loss was lowest in epoch {best}, at {history.val_loss[best]:.2f}, and "
    f"ended at {history.val_loss[last]:.2f}. Between those epochs the training loss went from "
    f"{history.loss[best]:.2f} to {history.loss[last]:.2f}. Training lowers that loss by design, "
    "so only patients who are kept out of it can say when to stop."
)
