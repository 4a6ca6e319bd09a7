"""From a description of a network to a Keras model, and back again after training."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from riskbook.networks.backend import keras
from riskbook.networks.families import Family
from riskbook.networks.network import Array, Network, Terms, Tower
from riskbook.networks.recipe import Recipe
from riskbook.resampling.seeds import derive


@keras.saving.register_keras_serializable("riskbook")
class Columns(keras.layers.Layer):
    """Picks some columns of its input."""

    def __init__(self, columns: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.columns = tuple(int(column) for column in columns)

    def call(self, inputs: Any) -> Any:
        """Pick the columns."""
        return keras.ops.take(inputs, np.array(self.columns, "int32"), axis=1)

    def compute_output_shape(self, input_shape: Any) -> Any:
        """Keep the rows."""
        return input_shape[0], len(self.columns)

    def get_config(self) -> dict[str, Any]:
        """Describe the layer, for saving and copying."""
        return super().get_config() | {"columns": list(self.columns)}


@keras.saving.register_keras_serializable("riskbook")
class TermLayer(keras.layers.Layer):
    """Computes :class:`~riskbook.networks.network.Terms`."""

    def __init__(self, factors: Any, members: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.terms = Terms(np.array(factors, float), np.array(members, int))

    def call(self, inputs: Any) -> Any:
        """Compute the terms."""
        read = keras.ops.take(inputs, self.terms.columns, axis=1)
        return self.terms.evaluate(read, keras.ops, self.compute_dtype)

    def compute_output_shape(self, input_shape: Any) -> Any:
        """Give a column for each term."""
        return input_shape[0], self.terms.members.shape[1]

    def get_config(self) -> dict[str, Any]:
        """Describe the layer, for saving and copying."""
        tables = {"factors": self.terms.factors.tolist(), "members": self.terms.members.tolist()}
        return super().get_config() | tables


class Assembly:
    """The Keras model of a network, which reads the encoded matrix and gives the mean outcome.

    Towers without weights start from the recipe's initializers. ``offset`` is a column that is
    added to the linear predictor as it is.
    """

    def __init__(
        self,
        network: Network,
        family: Family,
        recipe: Recipe | None = None,
        seed: int = 0,
        offset: int | None = None,
    ) -> None:
        self._network, self._recipe, self._seed = network, recipe or Recipe(), seed
        self._names: Counter[str] = Counter()
        self._picked: dict[tuple[int, ...], Any] = {}
        self._layers: list[list[Any]] = []
        self._inputs = keras.Input((len(network.linear),), name="encoded")

        parts: list[list[Any]] = [[] for _ in network.constant]
        for tower in network.towers:
            parts[tower.coefficient].append(self._tower(tower))
        for k, part in enumerate(parts):
            part.extend(self._direct(k, needed=not part))
        addends = [self._sum(parts[0], "intercept")]
        for column, part in zip(network.exposures, parts[1:], strict=True):
            pair = [self._sum(part, "slope"), self._pick((column,), "exposure")]
            addends.append(keras.layers.Multiply(name=self._name("slope_times_exposure"))(pair))
        if offset is not None:
            addends.append(self._pick((offset,), "offset"))
        predictor = self._sum(addends, "log_odds" if family.output == "risk" else "predictor")
        output = keras.layers.Activation(family.activation, name=family.output)(predictor)
        self.model = keras.Model(self._inputs, output, name="inner" if len(parts) > 1 else "dense")

    def trained(self) -> Network:
        """Return the network with the weights that the model now has."""
        towers = [
            replace(tower, weights=tuple(w for layer in layers for w in layer.get_weights()))
            for tower, layers in zip(self._network.towers, self._layers, strict=True)
        ]
        return replace(self._network, towers=tuple(towers))

    def _tower(self, tower: Tower) -> Any:
        self._layers.append([])
        weights, ends = iter(tower.weights), []
        for branch in tower.branches:
            name = branch.name if len(tower.branches) > 1 else tower.name
            units = self._pick(branch.columns, branch.name)
            rates = branch.dropout[: len(branch.hidden)]
            for width, rate in zip_longest(branch.hidden, rates):
                units = self._dense(units, width, tower.activation, f"{name}_hidden", weights)
                if rate:
                    units = keras.layers.Dropout(rate, name=self._name(f"{name}_dropout"))(units)
            ends.append(units)
        units = keras.layers.Concatenate(name=self._name("joined"))(ends) if ends[1:] else ends[0]
        for width in tower.merged:
            units = self._dense(units, width, tower.activation, "merged", weights)
        return self._dense(units, 1, None, f"{tower.name}_unit", weights)

    def _dense(
        self, units: Any, width: int, activation: str | None, name: str, weights: Iterator[Array]
    ) -> Any:
        name = self._name(name)
        layer = keras.layers.Dense(
            width,
            activation,
            kernel_initializer=self._initializer(self._recipe.kernel_initializer, name, "kernel"),
            bias_initializer=self._initializer(self._recipe.bias_initializer, name, "bias"),
            name=name,
        )
        output = layer(units)
        if (kernel := next(weights, None)) is not None:
            layer.set_weights([kernel, next(weights)])
        self._layers[-1].append(layer)
        return output

    def _direct(self, k: int, needed: bool) -> Iterator[Any]:
        """Yield the parts of a coefficient that go round the towers."""
        network, name = self._network, "slope" if k else "intercept"
        if needed or network.constant[k] or network.linear[:, k].any():
            layer = keras.layers.Dense(1, name=self._name(f"{name}_linear"))
            yield layer(self._inputs)
            layer.set_weights([network.linear[:, [k]], network.constant[[k]]])
        if network.term_weights[:, k].any():
            terms = TermLayer(
                network.terms.factors, network.terms.members, name=self._name("terms")
            )
            layer = keras.layers.Dense(1, use_bias=False, name=self._name(f"{name}_terms"))
            yield layer(terms(self._inputs))
            layer.set_weights([network.term_weights[:, [k]]])

    def _pick(self, columns: tuple[int, ...], name: str) -> Any:
        if columns == tuple(range(self._inputs.shape[1])):
            return self._inputs
        if columns not in self._picked:
            self._picked[columns] = Columns(columns, name=self._name(name))(self._inputs)
        return self._picked[columns]

    def _sum(self, parts: list[Any], name: str) -> Any:
        return keras.layers.Add(name=self._name(name))(parts) if parts[1:] else parts[0]

    def _initializer(self, choice: Any, *labels: str) -> Any:
        initializer = keras.initializers.get(choice)
        config = initializer.get_config()
        seed = {"seed": derive(self._seed, *labels)} if "seed" in config else {}
        return type(initializer).from_config(config | seed)

    def _name(self, wanted: str) -> str:
        """A layer name that is valid and new."""
        base = "".join(c if c.isascii() and c.isalnum() else "_" for c in wanted).strip("_")
        base = f"{base}_inputs" if base in ("", "encoded", "risk", "mean", "rate") else base
        self._names[base] += 1
        return base if self._names[base] == 1 else f"{base}.{self._names[base]}"
