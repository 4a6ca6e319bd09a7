"""Reading a plain stack of layers out of a fitted network, to run it in double precision.

Keras computes in single precision and hides the log odds behind its last sigmoid. Its weights,
put through the same arithmetic in NumPy, give the log odds to fifteen digits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

Step = Callable[[np.ndarray], np.ndarray]

_ACTIVATIONS: dict[str, Step] = {
    "linear": lambda h: h,
    "identity": lambda h: h,
    "relu": lambda h: np.maximum(h, 0, out=h),
    "tanh": np.tanh,
    "sigmoid": expit,
    "logistic": expit,
    "silu": lambda h: h * expit(h),
    "gelu": lambda h: h * ndtr(h),
    "elu": lambda h: np.where(h > 0, h, np.expm1(np.minimum(h, 0))),
    "softplus": lambda h: np.logaddexp(h, 0),
}
_LINKS = ("sigmoid", "softmax", "linear")
_IDLE = ("InputLayer", "Dropout", "GaussianNoise", "GaussianDropout", "AlphaDropout")


@dataclass(frozen=True)
class Stack:
    """A network's log odds, as ``finish(scale(x) @ weights)``."""

    before: Sequence[Step]
    weights: np.ndarray
    after: Sequence[Step]

    def scale(self, matrix: np.ndarray) -> np.ndarray:
        """Apply the column-by-column layers that come before the first dense one."""
        return _through(self.before, matrix)

    def finish(self, first: np.ndarray) -> np.ndarray:
        """Apply everything after the first product, up to the link."""
        return _through(self.after, first)


def of_sklearn(model: Any) -> Stack:
    """The layers of a ``LogisticRegression`` or an ``MLPClassifier``."""
    if not hasattr(model, "coefs_"):
        return Stack([], _double(model.coef_.T), [_add(model.intercept_)])
    after = [_add(model.intercepts_[0])]
    for kernel, bias in zip(model.coefs_[1:], model.intercepts_[1:], strict=True):
        after += [_ACTIVATIONS[model.activation], _multiply(kernel), _add(bias)]
    return Stack([], _double(model.coefs_[0]), after)


def of_keras(model: Any) -> Stack | None:
    """The layers of a Keras model that is one chain of common layers; None for any other."""
    chain = [layer for layer in _chain(model) if _kind(layer) not in _IDLE]
    if not chain or _activation(chain[-1]) not in _LINKS:
        return None
    before: list[Step] = []
    after: list[Step] = []
    weights = None
    for layer in chain:
        kind, activation = _kind(layer), _activation(layer)
        steps = before if weights is None else after
        if kind == "Dense":
            if weights is None:
                weights = _double(layer.kernel)
            else:
                after.append(_multiply(layer.kernel))
            after.append(_add(layer.bias if layer.use_bias else 0))
        elif kind in ("Normalization", "BatchNormalization") and (step := _rescaling(layer)):
            steps.append(step)
            continue
        elif activation is None or weights is None:
            return None
        if layer is not chain[-1]:
            if activation not in _ACTIVATIONS:
                return None
            after.append(_ACTIVATIONS[activation])
    return None if weights is None else Stack(before, weights, after)


def head_of_keras(model: Any) -> tuple[Any, Step] | None:
    """Cut a Keras model before its last layer: the trunk, and the log odds from its output."""
    import keras

    last = model.layers[-1] if hasattr(model, "outputs") and model.layers else None
    if last is None or _activation(last) not in _LINKS:
        return None
    node = _node_of(last, model.outputs[0])
    if node is None:
        return None
    dense = _kind(last) == "Dense"
    steps = [_multiply(last.kernel), _add(last.bias if last.use_bias else 0)] if dense else []
    trunk = keras.Model(model.inputs[0], node.input_tensors[0])
    return trunk, lambda hidden: _through(steps, _double(hidden))


def _node_of(layer: Any, tensor: Any) -> Any:
    """The call of ``layer`` that made ``tensor``; a layer can be called in several graphs."""
    calls = getattr(layer, "_inbound_nodes", [])
    return next((node for node in calls if node.output_tensors[0] is tensor), None)


def _chain(model: Any) -> list[Any]:
    """A model's layers, if each feeds the next and nothing else happens between them."""
    if not hasattr(model, "outputs") or len(model.inputs[0].shape) != 2:
        return []
    layers, tensor = list(model.layers), model.outputs[0]
    if _kind(model) == "Sequential":
        return layers
    for _, layer in reversed(list(pairwise(layers))):
        node = _node_of(layer, tensor)
        if node is None or len(node.input_tensors) != 1:
            return []
        tensor = node.input_tensors[0]
    return layers if tensor is model.inputs[0] else []


def _kind(layer: Any) -> str | None:
    """The class of one of Keras's own layers. A subclass may compute anything."""
    return type(layer).__name__ if type(layer).__module__.startswith("keras.") else None


def _activation(layer: Any) -> str | None:
    kind = _kind(layer)
    if kind in ("Dense", "Activation") and not layer.quantization_mode:
        own = getattr(layer.activation, "__module__", "").startswith("keras.")
        return str(layer.activation.__name__) if own else None
    if kind == "ReLU" and (layer.max_value, layer.negative_slope, layer.threshold) == (None, 0, 0):
        return "relu"
    return "softmax" if kind == "Softmax" else None


def _rescaling(layer: Any) -> Step | None:
    if _kind(layer) == "Normalization":
        if layer.invert:
            return None
        mean, scale = _double(layer.mean), 1 / np.maximum(np.sqrt(_double(layer.variance)), 1e-7)
        return lambda h: (h - mean) * scale
    mean = _double(layer.moving_mean)
    scale = _double(layer.gamma if layer.scale else 1)
    scale = scale / np.sqrt(_double(layer.moving_variance) + layer.epsilon)
    shift = _double(layer.beta if layer.center else 0)
    return lambda h: (h - mean) * scale + shift


def _double(values: Any) -> np.ndarray:
    return np.array(values.numpy() if hasattr(values, "numpy") else values, float, order="C")


def _multiply(kernel: Any) -> Step:
    weights = _double(kernel)
    return lambda h: h @ weights


def _add(bias: Any) -> Step:
    shift = _double(bias)
    return lambda h: h + shift


def _through(steps: Sequence[Step], values: np.ndarray) -> np.ndarray:
    for step in steps:
        values = step(values)
    return values
