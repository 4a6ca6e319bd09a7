"""Keras models are explained on their own log odds, whatever their shape."""

import keras
import numpy as np
import pandas as pd
import pytest
from keras import layers
from scipy.special import logit

import riskbook as rb
from riskbook.explain.layers import of_keras

X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "c"])


def stack():
    normalise = layers.Normalization(mean=[1, 0, -1], variance=[4, 1, 2])
    hidden = [layers.Dense(6, "gelu"), layers.BatchNormalization(), layers.Dropout(0.5)]
    hidden += [layers.Dense(5), layers.ReLU(), layers.Dense(4, "silu"), layers.Dense(3, "elu")]
    top = [layers.Dense(1), layers.Activation("sigmoid")]
    model = keras.Sequential([keras.Input((3,)), normalise, *hidden, *top])
    hidden[1].set_weights([np.linspace(0.5, 1.5, 6)] * 4)
    return model


def functional(between=lambda x, h: h):
    x = keras.Input((3,))
    hidden = between(x, layers.Dense(3, "tanh")(x))
    return keras.Model(x, layers.Dense(2, "softmax")(hidden))


class Subclassed(keras.Model):
    def __init__(self):
        super().__init__()
        self.dense = layers.Dense(1, "sigmoid")

    def call(self, x):
        return self.dense(x * x)


@pytest.mark.parametrize(
    ("build", "plain"),
    [
        (stack, True),
        (functional, True),
        (lambda: functional(lambda x, h: h * 2), False),
        (lambda: functional(lambda x, h: layers.Add()([x, h])), False),
        (
            lambda: keras.Sequential(
                [keras.Input((3,)), layers.LayerNormalization(), layers.Dense(1, "sigmoid")]
            ),
            False,
        ),
        (Subclassed, False),
    ],
)
def test_impacts_follow_the_definition(build, plain):
    keras.utils.set_random_seed(0)
    model = build()

    def f(p):
        return logit(np.asarray(model(p.to_numpy(np.float32)), dtype=float)[:, -1])

    f(X)
    e = rb.explain(model, X)
    assert (of_keras(model) is not None) == plain
    for name, value in e.reference.items():
        np.testing.assert_allclose(e.impacts[name], f(X) - f(X.assign(**{name: value})), atol=1e-3)


def test_a_saturated_sigmoid_and_a_tiny_step_are_exact():
    model = keras.Sequential([keras.Input((3,)), layers.Dense(1, "sigmoid")])
    model.set_weights([np.array([[64.0], [0.5], [-2.0]]), np.array([100.0])])
    e = rb.explain(model, X, reference={"b": X["b"].iloc[0] + 1e-6})
    np.testing.assert_allclose(e.impact_scores, np.tile([64, 0.5, -2], (60, 1)), rtol=1e-6)


@pytest.mark.parametrize("pos_label", ["no", "yes"])
def test_for_inner_the_exposures_impact_score_is_log_pot(pos_label):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"bmi": rng.normal(28, 5, 600), "pain": rng.integers(0, 11, 600)})
    table["asa"] = rng.choice(["I", "II", "III"], 600)
    slope = np.where(table["asa"] == "I", 0.7, 0.1)
    y = np.where(rng.logistic(size=600) < slope * table["pain"] - 2, "yes", "no")
    table.loc[:30, "bmi"] = np.nan
    inner = rb.InnerClassifier(exposure="pain", hidden=(8,), pos_label=pos_label).fit(table, y)
    e = rb.explain(inner, table)
    scores = e.impact_scores["pain"].dropna()
    assert e.event == pos_label
    assert scores.std() > 0.05
    np.testing.assert_allclose(scores, inner.tendencies(table)["log_pot"][scores.index], atol=1e-10)
    plain = rb.explain(inner.log_odds, table, log_odds=True)
    np.testing.assert_allclose(e.impacts, plain.impacts, atol=1e-10)
    np.testing.assert_allclose(
        e.interaction("asa", "pain"), plain.interaction("asa", "pain"), atol=1e-10
    )
