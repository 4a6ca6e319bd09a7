"""Training steps compiled by XLA, shared between all models of one architecture.

Compiling takes about as long as a small fit. So a model's weights are lent to a twin that is
already compiled, and the twin reads batches in blocks of one fixed shape, whatever the number of
rows.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskbook.networks.backend import keras, tf

# TensorFlow keeps a kernel for every variable name that it has seen, so Keras's numbered names
# (adam_1, adam_2, ...) would leak about a megabyte a fit.
OPTIMIZER_NAME = "optimizer"

_KEPT = 16
_BLOCK_ROWS = 8192
_BLOCK_VALUES = 2**19  # a block stays in the processor's cache
_SCORED_ROWS = 1024
_NAMING_KEYS = {"name", "keras_history", "input_layers", "output_layers"}
_UNUSED_KEYS = {"shared_object_id", "build_config", "compile_config", "seed"}

_idle: dict[Any, Twin] = {}
_lock = Lock()


class _HashedDropout(keras.layers.Layer):
    """Dropout whose mask is a hash of each unit's position and the step's key.

    Keras's own generator takes several times as long as the rest of a step under XLA on a CPU.
    """

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.key = None

    def call(self, inputs: Any, training: bool = False) -> Any:
        if not training:
            return inputs
        bits = tf.cast(tf.range(inputs.shape.num_elements()), tf.uint32) + self.key
        for multiplier in (0x9E3779B1, 0x7FEB352D, 0x846CA68B):
            bits = tf.bitwise.bitwise_xor(bits, tf.bitwise.right_shift(bits, 16)) * multiplier
        kept = tf.reshape(bits >= int(self.rate * 2**32), inputs.shape)
        return tf.where(kept, inputs * (1 / (1 - self.rate)), 0.0)


class Twin:
    """A compiled copy of a model, with its optimizer and loss."""

    def __init__(self, model: Any, optimizer: Any, loss: Any, batch_size: int, width: int) -> None:
        self.model = keras.models.clone_model(model, clone_function=_clone_layer)
        self.optimizer = type(optimizer).from_config(optimizer.get_config())
        self.optimizer.build(self.model.trainable_variables)
        self.scheduled = _is_scheduled(optimizer)
        self.loss = getattr(loss, "call", loss)  # a loss object's value for each row
        self.dropouts = [layer for layer in self.model.layers if isinstance(layer, _HashedDropout)]
        self.steps = max(1, min(_BLOCK_ROWS, _BLOCK_VALUES // width) // batch_size)
        self._descend = tf.function(self._descend_block, jit_compile=True, autograph=False)
        self._score = tf.function(self._score_block, jit_compile=True, autograph=False)

    def reseed(self, rng: np.random.Generator) -> None:
        """Restart the generators of any other random layers, so that no earlier fit matters."""
        weights = set(map(id, self.model.weights))
        for state in self.model.variables:
            if id(state) not in weights:
                state.assign(rng.integers(2**31, size=state.shape))

    def descend(
        self, x: Any, y: NDArray[Any], rows: NDArray[Any], shares: NDArray[Any], *steps: Any
    ) -> NDArray[np.float64]:
        """Take a step for each line of ``rows``, and return each step's loss.

        ``shares`` weights each row in its batch's loss. ``steps`` holds each step's learning
        rate and dropout keys.
        """
        losses = []
        for start in range(0, len(rows), self.steps):
            count = min(self.steps, len(rows) - start)
            block = np.arange(start, start + self.steps).clip(max=len(rows) - 1)
            inputs = _take((x, y), rows[block]), *_take((shares, *steps), block)
            losses.append(self._descend(np.array(count, np.int32), *inputs).numpy()[:count])
        return np.concatenate(losses, dtype=float)

    def score(self, x: Any, y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return each row's output and loss, without dropout."""
        blocks = [
            self._score(*_take((x, y), np.arange(start, start + _SCORED_ROWS).clip(max=len(y) - 1)))
            for start in range(0, len(y), _SCORED_ROWS)
        ]
        outputs, losses = (np.concatenate(part)[: len(y)] for part in zip(*blocks, strict=True))
        return outputs, losses

    def _losses(self, x: Any, y: Any, training: bool) -> tuple[Any, Any, Any]:
        output = self.model(x, training=training)
        return output, self.loss(y, output), sum(self.model.losses, 0.0)

    def _score_block(self, x: Any, y: Any) -> tuple[Any, Any]:
        output, losses, penalty = self._losses(x, y, training=False)
        return output, losses + penalty

    def _descend_block(self, count: Any, *block: Any) -> Any:
        variables = self.model.trainable_variables

        def step(i: Any, so_far: Any) -> tuple[Any, Any]:
            (x, y), shares, rate, keys = keras.tree.map_structure(lambda a: a[i], block)
            for j, layer in enumerate(self.dropouts):
                layer.key = keys[j]
            if not self.scheduled:
                self.optimizer.learning_rate.assign(rate)
            with tf.GradientTape() as tape:
                _, losses, penalty = self._losses(x, y, training=True)
                loss = tf.reduce_sum(losses * shares) + penalty
            self.optimizer.apply(tape.gradient(loss, variables), variables)
            return i + 1, tf.tensor_scatter_nd_update(so_far, [[i]], [loss])

        return tf.while_loop(lambda i, _: i < count, step, (0, tf.zeros(self.steps)))[1]


@contextmanager
def borrowed(model: Any, optimizer: Any, loss: Any, batch_size: int, x: Any) -> Iterator[Twin]:
    """Lend a model's and optimizer's state to their twin; take it back unless training fails."""
    shapes = tuple(part.shape[1:] for part in keras.tree.flatten(x))
    key = _architecture(model), _settings(optimizer), _loss_key(loss), batch_size, shapes
    with _lock:
        twin = _idle.pop(key, None)
    width = int(sum(map(np.prod, shapes)))
    twin = twin or Twin(model, optimizer, loss, batch_size, width)
    if not optimizer.built:
        name, optimizer.name = optimizer.name, OPTIMIZER_NAME
        optimizer.build(model.trainable_variables)
        optimizer.name = name
    pairs = list(zip(model.weights, twin.model.weights, strict=True))
    for own, lent in pairs:
        lent.assign(own.value)
    state = list(zip(optimizer.variables, twin.optimizer.variables, strict=True))
    for own, lent in state:
        lent.assign(own.value)
    try:
        yield twin
        if not twin.scheduled:
            twin.optimizer.learning_rate.assign(optimizer.learning_rate.value)
        for own, lent in pairs + state:
            own.assign(lent.value)
    finally:
        with _lock:
            _idle[key] = twin
            if len(_idle) > _KEPT:
                del _idle[next(iter(_idle))]


def _take(arrays: Any, rows: NDArray[Any]) -> Any:
    return tf.nest.map_structure(lambda array: array.take(rows, axis=0), arrays)


def _clone_layer(layer: Any) -> Any:
    if type(layer) is keras.layers.Dropout and layer.noise_shape is None and layer.rate < 1:
        return _HashedDropout(layer.rate, name=layer.name)
    return type(layer).from_config(layer.get_config())


def _is_scheduled(optimizer: Any) -> bool:
    return not isinstance(optimizer.get_config()["learning_rate"], float)


def _settings(optimizer: Any) -> Any:
    config = optimizer.get_config() | {"name": None}
    if not _is_scheduled(optimizer):
        del config["learning_rate"]
    return type(optimizer), json.dumps(config, default=repr)


def _loss_key(loss: Any) -> Any:
    if isinstance(loss, keras.losses.Loss):
        return type(loss), json.dumps(loss.get_config(), default=repr)
    return loss


def _architecture(model: Any) -> Any:
    """What a model computes, leaving out its names and its starting weights."""
    names: dict[str, int] = {}

    def plain(value: Any, naming: bool = False) -> Any:
        if isinstance(value, dict):
            return {
                key: plain(item, naming or key in _NAMING_KEYS)
                for key, item in value.items()
                if key not in _UNUSED_KEYS and not key.endswith("_initializer")
            }
        if isinstance(value, list | tuple):
            return [plain(item, naming) for item in value]
        return names.setdefault(value, len(names)) if naming and isinstance(value, str) else value

    # Two classes or functions edited in a notebook can share a name, so they go in themselves.
    code = tuple((type(layer), getattr(layer, "function", None)) for layer in model.layers)
    return json.dumps(plain(model.get_config()), default=repr), code
