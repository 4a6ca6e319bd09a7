"""The training loop against Keras's own, and its three ways to stop."""

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from riskbook.networks import compiled
from riskbook.networks.backend import keras
from riskbook.networks.recipe import LossGap, Patience
from riskbook.networks.training import DivergenceError, train

rng = np.random.default_rng(0)
X = rng.normal(size=(403, 4)).astype("float32")
Y = (rng.logistic(size=403) < 2 * X[:, 0] * X[:, 1]).astype("float32")
FIT, HELD = slice(103), slice(103, None)  # 103 rows leave a short last batch


def network(activation="tanh", seed=0, **options):
    keras.utils.set_random_seed(seed)
    hidden = keras.layers.Dense(24, activation, **options)
    return keras.Sequential([keras.Input((4,)), hidden, keras.layers.Dense(1, "sigmoid")])


def flat(weights):
    return np.concatenate([w.ravel() for w in weights])


def cosine():
    return keras.optimizers.schedules.CosineDecay(0.2, decay_steps=21)


@pytest.mark.parametrize(
    "optimizer",
    [
        lambda: keras.optimizers.SGD(0.1, momentum=0.9, nesterov=True),
        lambda: keras.optimizers.Adam(0.02, weight_decay=0.1, clipnorm=0.5),
        lambda: keras.optimizers.Adadelta(1.0),
        lambda: keras.optimizers.SGD(cosine()),
    ],
    ids=["nesterov", "adam", "adadelta", "schedule"],
)
def test_takes_the_same_steps_as_keras(optimizer):
    ours, theirs = (network(kernel_regularizer=keras.regularizers.L1(0.01)) for _ in range(2))
    start = flat(ours.get_weights())
    shared = {
        "epochs": 3,
        "batch_size": 16,
        "shuffle": False,
        "sample_weight": np.random.default_rng(1).uniform(0, 2, 103),
        "validation_data": (X[HELD], Y[HELD]),
    }
    history = train(ours, optimizer(), X[FIT], Y[FIT], **shared).history
    theirs.compile(optimizer(), "binary_crossentropy")
    expected = theirs.fit(X[FIT], Y[FIT], verbose=0, **shared).history

    assert np.abs(flat(ours.get_weights()) - start).max() > 0.02
    np.testing.assert_allclose(flat(ours.get_weights()), flat(theirs.get_weights()), atol=1e-5)
    np.testing.assert_allclose(history["loss"], expected["loss"], rtol=1e-4)
    np.testing.assert_allclose(history["val_loss"], expected["val_loss"], rtol=1e-4)


def test_epochs_that_share_a_call_equal_epochs_run_singly():
    """Validation forces single epochs. These 40 take several calls, and blocks end mid-epoch."""
    shared = {"epochs": 40, "batch_size": 1400, "anneal": True}
    x, y = np.tile(X, (8, 1)), np.tile(Y, 8)
    models = network(), network()
    together = train(models[0], "adam", x, y, **shared).history
    singly = train(models[1], "adam", x, y, validation_data=(X, Y), **shared).history

    assert together["loss"].is_unique
    np.testing.assert_array_equal(together["loss"], singly["loss"])
    np.testing.assert_array_equal(*(flat(model.get_weights()) for model in models))


def test_annealing_is_a_cosine_schedule():
    ours, theirs = network(), network()
    train(ours, keras.optimizers.SGD(0.2), X[FIT], Y[FIT], epochs=3, batch_size=16, anneal=True)
    train(theirs, keras.optimizers.SGD(cosine()), X[FIT], Y[FIT], epochs=3, batch_size=16)
    np.testing.assert_allclose(flat(ours.get_weights()), flat(theirs.get_weights()), atol=1e-6)


def test_two_calls_continue_as_one():
    split, whole, optimizer = network(), network(), keras.optimizers.Adam(0.02)
    for _ in range(2):
        train(split, optimizer, X, Y, epochs=2, shuffle=False)
    train(whole, keras.optimizers.Adam(0.02), X, Y, epochs=4, shuffle=False)
    np.testing.assert_array_equal(flat(split.get_weights()), flat(whole.get_weights()))


@pytest.mark.parametrize("n", [1, 63, 64, 65, 8200])
def test_every_row_counts_once_in_each_epoch(n):
    y = np.random.default_rng(n).exponential(size=n)
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    history = train(model, keras.optimizers.SGD(0.0), np.zeros((n, 1)), y, epochs=2, loss="mse")
    np.testing.assert_allclose(history.history["loss"], np.mean(y**2), rtol=1e-5)


def test_dropout_masks_are_independent_and_keep_the_mean():
    # The output is the mean of 50 dropped-out ones: 1 on average, with a binomial's variance.
    rate, width = 0.3, 50
    mean = keras.layers.Dense(1, kernel_initializer=keras.initializers.Constant(1 / width))
    layers = [keras.layers.Dropout(rate), keras.layers.Dropout(rate), mean]
    model = keras.Sequential([keras.Input((width,)), *layers])
    ones = np.ones((20_000, width))
    data = ones, ones[:, 0]
    still = keras.optimizers.SGD(0.0)
    history = train(model, still, *data, epochs=2, loss="mse", validation_data=data).history
    kept = (1 - rate) ** 2
    np.testing.assert_allclose(history["loss"], (1 - kept) / kept / width, rtol=0.04)
    assert history["loss"].nunique() == 2
    assert history["val_loss"].max() < 1e-10


def test_algorithm_1_stops_at_the_first_gap():
    model, data = network(), {"validation_data": (X[HELD], Y[HELD]), "epochs": 300}
    optimizer = keras.optimizers.Adam(0.02)
    history = train(model, optimizer, X[FIT], Y[FIT], stopping=LossGap(0.2), **data).history
    gap = history["val_loss"] - history["loss"]
    assert 1 < len(gap) < 300
    assert gap.iloc[:-1].max() <= 0.2 < gap.iloc[-1]
    assert history["loss"].iloc[-1] == pytest.approx(log_loss(Y[FIT], model(X[FIT])), rel=1e-4)


@pytest.mark.parametrize(("metric", "measure"), [("loss", log_loss), ("auc", roc_auc_score)])
def test_patience_restores_the_best_weights(metric, measure):
    model, data = network(), {"validation_data": (X[HELD], Y[HELD]), "epochs": 300}
    stopping = Patience(5, metric)
    result = train(model, keras.optimizers.Adam(0.02), X[FIT], Y[FIT], stopping=stopping, **data)
    watched = result.history[f"val_{metric}"]
    assert result.epoch == (watched.idxmax() if metric == "auc" else watched.idxmin())
    assert len(watched) == result.epoch + 5
    assert measure(Y[HELD], model(X[HELD])) == pytest.approx(watched[result.epoch], rel=1e-4)


def test_divergence_is_an_error_that_leaves_the_model_alone():
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    before = flat(model.get_weights())
    with pytest.raises(DivergenceError, match="learning rate"):
        train(model, keras.optimizers.SGD(1.0), 1e3 * X[:, :1], Y, epochs=5, loss="mse")
    np.testing.assert_array_equal(flat(model.get_weights()), before)


def test_compiled_steps_are_shared_only_within_an_architecture():
    def trained(activation, seed):
        model = network(activation)
        train(model, keras.optimizers.Adam(0.02), X, Y, epochs=2, seed=seed)
        return flat(model.get_weights()), list(compiled._idle.values())[-1]

    runs = trained("tanh", 0), trained("tanh", 1), trained("relu", 0), trained("tanh", 0)
    weights, twins = zip(*runs, strict=True)
    assert twins[0] is twins[1] is twins[3] is not twins[2]
    assert twins[0]._descend.experimental_get_tracing_count() == 1
    np.testing.assert_array_equal(weights[0], weights[3])
    assert not np.allclose(weights[0], weights[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stopping": Patience()}, "validation_data"),
        ({"x": X * np.nan}, "missing or infinite"),
        ({"y": Y[:5]}, "403 rows and y has 5"),
        ({"sample_weight": -np.ones(403)}, "negative"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        train(network(), "sgd", **({"x": X, "y": Y, "epochs": 1} | options))
