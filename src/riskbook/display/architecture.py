"""Diagrams of networks, drawn from the Keras models themselves so that they cannot go stale."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from riskbook.display import theme

_ACTIVATIONS = {"relu": "ReLU", "silu": "SiLU", "gelu": "GELU"}
_MERGES = {"Add": "add", "Multiply": "multiply", "Concatenate": "join", "Average": "average"}
_BOX_HEIGHT = 0.62


@dataclass(frozen=True)
class Box:
    """One layer of a diagram, with the positions in the list of the boxes that feed it."""

    name: str
    kind: str
    text: str
    sources: tuple[int, ...]


def boxes(model: Any) -> list[Box]:
    """List a Functional or Sequential model's layers, inputs first, opening nested models.

    ``model`` may also be the model's ``get_config()``, which needs no Keras to read.
    """
    found: list[Box] = []
    _walk(model if isinstance(model, Mapping) else model.get_config(), None, found)
    return found


def _walk(config: Mapping[str, Any], given: tuple[int, ...] | None, found: list[Box]) -> list[int]:
    """Add a model's layers to ``found``, and return its outputs. A nested one is fed ``given``."""
    functional = "output_layers" in config
    outputs: dict[str, list[int]] = {}
    if functional and given is not None:
        names = [name for name, *_ in _references(config["input_layers"])]
        outputs = {name: [source] for name, source in zip(names, given, strict=True)}
    latest = list(given or ())
    for layer in config["layers"]:
        kind, settings = layer["class_name"], layer["config"]
        if kind == "InputLayer" and given is not None:
            continue
        if functional:
            latest = [outputs[name][port] for name, _, port in _references(layer["inbound_nodes"])]
        if "layers" in settings:
            latest = _walk(settings, tuple(latest), found)
        else:
            found.append(Box(settings["name"], kind, _text(kind, settings), tuple(latest)))
            latest = [len(found) - 1]
        outputs[settings["name"]] = latest
    if functional:
        return [outputs[name][port] for name, _, port in _references(config["output_layers"])]
    return latest


def _references(value: Any) -> Iterator[tuple[str, int, int]]:
    """Find the (layer, call, output) triples by which a Keras config names tensors."""
    if isinstance(value, list | tuple) and [type(part) for part in value] == [str, int, int]:
        yield value[0], value[1], value[2]
    elif isinstance(value, list | tuple | Mapping):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _references(part)


def _text(kind: str, settings: Mapping[str, Any]) -> str:
    activation = str(settings.get("activation"))
    activation = _ACTIVATIONS.get(activation, activation)
    if kind == "InputLayer":
        width = settings["batch_shape"][-1]
        return f"{width} input{'s' * (width != 1)}"
    if kind == "Dense":
        return f"{settings['units']} {activation} unit{'s' * (settings['units'] != 1)}"
    if kind == "Columns":
        width = len(settings["columns"])
        return f"{width} column{'s' * (width != 1)}"
    if kind == "Dropout":
        return f"dropout {settings['rate']:g}"
    if kind == "Activation":
        return activation
    return _MERGES.get(kind, settings["name"].replace("_", " "))


def _positions(layers: list[Box]) -> dict[int, tuple[float, int]]:
    """Put each box below all that feed it, and as near under them as its row allows."""
    rows: list[int] = []
    for box in layers:
        rows.append(max((rows[source] + 1 for source in box.sources), default=0))
    for index, box in enumerate(layers):
        if not box.sources:  # an input enters just above its first use
            uses = [rows[later] for later, user in enumerate(layers) if index in user.sources]
            rows[index] = min(uses, default=1) - 1
    members = defaultdict(list)
    for index, row in enumerate(rows):
        members[row].append(index)

    across: dict[int, float] = {}
    for row in sorted(members):
        passing = [
            across[source]
            for index, box in enumerate(layers)
            for source in box.sources
            if rows[source] < row < rows[index]
        ]
        wanted = {
            index: float(np.mean([across[source] for source in layers[index].sources]))
            for index in members[row]
            if layers[index].sources
        }
        for index in [index for index in members[row] if index not in wanted]:
            # An input enters on the side of the box that it will meet, so that no arrows cross.
            taken = [*wanted.values(), *passing] or [-1.0]
            met = [s for box in layers if index in box.sources for s in box.sources if s in wanted]
            left = met and wanted[met[0]] < np.mean(taken)
            wanted[index] = min(taken) - 1 if left else max(taken) + 1
        order = sorted(wanted, key=wanted.__getitem__)
        placed: list[float] = []
        for index in order:
            placed.append(max(wanted[index], placed[-1] + 1) if placed else wanted[index])
        shift = np.mean(placed) - np.mean(list(wanted.values()))
        across |= {index: float(x - shift) for index, x in zip(order, placed, strict=True)}
    return {index: (across[index], row) for index, row in enumerate(rows)}


def diagram(model: Any, labels: Mapping[str, str] | None = None) -> Figure:
    """Draw a Keras model from its inputs at the top to its output at the bottom.

    Parameters
    ----------
    model
        A Functional or Sequential model, or its ``get_config()``.
    labels
        Headings for layers, by layer name. An input's heading is otherwise its name.

    Examples
    --------
    >>> import keras
    >>> model = keras.Sequential([keras.Input((3,), name="z"), keras.layers.Dense(1, name="a")])
    >>> figure = diagram(model, {"a": "log BOT"})
    """
    layers, labels = boxes(model), dict(labels or {})
    if unknown := set(labels) - {box.name for box in layers}:
        names = ", ".join(box.name for box in layers)
        raise ValueError(f"The model has no layer {unknown.pop()!r} to label. It has: {names}.")
    at = _positions(layers)
    across, depth = [x for x, _ in at.values()], max(row for _, row in at.values()) + 1
    lanes = max(across) - min(across) + 1
    figure, ax = theme.subplots(width=min(theme.WIDTH, 2.1 * lanes), height=0.66 * depth)
    for index, box in enumerate(layers):
        x, row = at[index]
        holds_data = box.kind in ("InputLayer", "Columns")
        colour = theme.COLOURS[
            "orange" if holds_data else "blue" if box.kind == "Dense" else "grey"
        ]
        corner = (x - 0.42, row - _BOX_HEIGHT / 2)
        style: dict[str, Any] = {"boxstyle": "round,pad=0,rounding_size=0.04", "mutation_aspect": 3}
        ax.add_patch(
            FancyBboxPatch(corner, 0.84, _BOX_HEIGHT, fc=f"{colour}26", ec=colour, **style)
        )
        heading = labels.get(box.name, box.name.replace("_", " ") if holds_data else "")
        if heading:
            ax.text(x, row - 0.13, heading, ha="center", va="center", weight="bold", size=9)
        ax.text(x, row + 0.15 * bool(heading), box.text, ha="center", va="center", size=9)
        for source in box.sources:
            start, start_row = at[source]
            bend = row - 1 + _BOX_HEIGHT / 2
            ax.plot([start, start], [start_row + _BOX_HEIGHT / 2, bend], color=theme.INK, lw=0.8)
            ax.annotate(
                "",
                (x + np.clip(start - x, -0.25, 0.25), row - _BOX_HEIGHT / 2),
                (start, bend),
                arrowprops={"arrowstyle": "-|>", "color": theme.INK, "lw": 0.8}
                | {"shrinkA": 0, "shrinkB": 0},
            )
    ax.set(xlim=(min(across) - 0.5, max(across) + 0.5), ylim=(depth - 0.6, -0.4))
    ax.set_axis_off()
    return figure
