"""The one training loop, for ordinary Keras models and optimizers."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import roc_auc_score

from riskbook.networks.backend import keras
from riskbook.networks.compiled import Twin, borrowed
from riskbook.networks.recipe import LossGap, Patience
from riskbook.tabular.outcome import read_weights

_Plan = tuple[NDArray[Any], ...]


class DivergenceError(FloatingPointError):
    """Training made the loss or the weights infinite or undefined."""


@dataclass(frozen=True)
class Training:
    """What happened in :func:`train`.

    Attributes
    ----------
    history : DataFrame
        By epoch, from 1. ``loss`` is the mean over the epoch's batches, as in Keras, except under
        :class:`LossGap`, which scores all training rows at the epoch's end. Validation rows add
        ``val_loss`` and, for two classes, ``val_auc``.
    epoch : int
        The epoch whose weights the model now holds.
    snapshots : dict
        The model's weights at each epoch asked for and reached.
    """

    history: pd.DataFrame
    epoch: int
    snapshots: dict[int, list[NDArray[Any]]]


@dataclass(frozen=True)
class _Rows:
    x: Any
    y: NDArray[np.float32]
    weight: NDArray[np.float64]

    @classmethod
    def of(cls, x: Any, y: ArrayLike, weight: ArrayLike | None = None) -> _Rows:
        x = keras.tree.map_structure(lambda part: np.ascontiguousarray(part, np.float32), x)
        target = np.asarray(y, np.float32)
        parts = keras.tree.flatten(x)
        if not len(target) or any(len(part) != len(target) for part in parts):
            raise ValueError(f"x has {len(parts[0]):,} rows and y has {len(target):,}.")
        if not all(np.isfinite(part).all() for part in [*parts, target]):
            raise ValueError("x or y holds a missing or infinite value. Impute it first.")
        return cls(x, target.reshape(len(target), -1), read_weights(weight, len(target)))


def train(
    model: Any,
    optimizer: Any,
    x: Any,
    y: ArrayLike,
    *,
    epochs: int,
    batch_size: int = 64,
    loss: Any = "binary_crossentropy",
    sample_weight: ArrayLike | None = None,
    validation_data: tuple[Any, ...] | None = None,
    stopping: LossGap | Patience | None = None,
    anneal: bool = False,
    shuffle: bool = True,
    snapshots: Collection[int] = (),
    seed: int = 0,
) -> Training:
    """Train a Keras model in place, taking the steps that ``model.fit`` would, but sooner.

    Each epoch visits every row once; the last batch may be short.

    Parameters
    ----------
    model : keras.Model
        A built functional or sequential model with one output.
    optimizer : keras.Optimizer or str
        Its state carries on from one call to the next.
    x, y : arrays
        ``x`` is a list or dict of arrays if the model has several inputs.
    epochs, batch_size, loss, sample_weight, validation_data, shuffle
        As in Keras.
    stopping : LossGap or Patience, optional
        Either needs ``validation_data``. Without one, every epoch is run.
    anneal : bool
        Whether the learning rate falls to zero along a cosine.
    snapshots : collection of int
        Epochs at which to keep a copy of the weights.
    seed : int
        Sets the order of the rows and the dropout masks.

    Raises
    ------
    DivergenceError
        If the loss stops being finite. The model keeps the weights that it came with.

    Examples
    --------
    >>> import numpy as np
    >>> from riskbook.networks.backend import keras
    >>> x = np.linspace(-1, 1, 200)[:, None]
    >>> model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, "sigmoid")])
    >>> history = train(model, keras.optimizers.SGD(0.5), x, x > 0, epochs=20).history
    >>> bool(history.loc[20, "loss"] < history.loc[1, "loss"])
    True
    """
    if epochs < 1 or batch_size < 1:
        raise ValueError(f"epochs ({epochs}) and batch_size ({batch_size}) must be at least 1.")
    if stopping and validation_data is None:
        raise ValueError(f"Stopping by {stopping} needs validation_data.")
    rows = _Rows.of(x, y, sample_weight)
    held = _Rows.of(*validation_data) if validation_data else None
    optimizer, rng = keras.optimizers.get(optimizer), np.random.default_rng(seed)
    n_steps = -(-len(rows.y) // batch_size)
    rate = float(np.asarray(optimizer.learning_rate))
    progress = ((done + np.arange(n_steps) / n_steps) / epochs * anneal for done in range(epochs))
    rates = (rate * (1 + np.cos(np.pi * part)) / 2 for part in progress)
    records: list[dict[str, float]] = []
    kept, best, best_weights = {}, 1, None

    with borrowed(model, optimizer, keras.losses.get(loss), batch_size, rows.x) as twin:
        twin.reseed(rng)
        plans = (_plan(twin, rows, batch_size, each, rng, shuffle) for each in rates)
        # Short epochs share a call of the compiled steps, unless the model is read between them.
        together = 1 if held or snapshots else max(1, 4 * twin.steps // n_steps)
        for epoch, mean_loss in enumerate(_run_epochs(twin, rows, plans, together), start=1):
            record = {"loss": mean_loss}
            if isinstance(stopping, LossGap):
                record["loss"] = float(np.mean(twin.score(rows.x, rows.y)[1] * rows.weight))
            _check_finite(record["loss"], epoch)
            records.append(record | (_validate(twin, held, epoch) if held else {}))
            if epoch in snapshots:
                kept[epoch] = twin.model.get_weights()
            if isinstance(stopping, Patience):
                if (best := _best_epoch(records, stopping)) == epoch:
                    best_weights = twin.model.get_weights()
                if epoch - best >= stopping.epochs:
                    break
            elif stopping and records[-1]["val_loss"] - record["loss"] > stopping.tolerance:
                break
        if best_weights:
            twin.model.set_weights(best_weights)
        _check_finite(sum(np.abs(w).max(initial=0) for w in twin.model.get_weights()), epoch)

    history = pd.DataFrame(records, index=pd.RangeIndex(1, epoch + 1, name="epoch"))
    return Training(history, best if best_weights else epoch, kept)


def _run_epochs(twin: Twin, rows: _Rows, plans: Iterator[_Plan], together: int) -> Iterator[float]:
    """Yield each epoch's mean loss."""
    while some := list(islice(plans, together)):
        sizes, *steps = map(np.concatenate, zip(*some, strict=True))
        totals = (twin.descend(rows.x, rows.y, *steps) * sizes).reshape(len(some), -1).sum(axis=1)
        yield from (totals / len(rows.y)).tolist()


def _plan(
    twin: Twin,
    rows: _Rows,
    batch_size: int,
    rates: NDArray[np.float64],
    rng: np.random.Generator,
    shuffle: bool,
) -> _Plan:
    """One epoch's steps: the size, rows, rows' shares, learning rate and dropout keys of each."""
    n, shape = len(rows.y), (len(rates), batch_size)
    # The short last batch is filled up with rows of no weight, so that all have one shape.
    order = np.resize(rng.permutation(n) if shuffle else np.arange(n), shape)
    real = np.arange(order.size).reshape(shape) < n
    sizes = real.sum(axis=1)
    shares = (rows.weight[order] * real / sizes[:, None]).astype(np.float32)
    keys = rng.integers(2**32, size=(len(rates), len(twin.dropouts) + 1), dtype=np.uint32)
    return sizes, order, shares, rates.astype(np.float32), keys


def _validate(twin: Twin, held: _Rows, epoch: int) -> dict[str, float]:
    outputs, losses = twin.score(held.x, held.y)
    record = {"val_loss": float(np.mean(losses * held.weight))}
    _check_finite(record["val_loss"], epoch)
    if outputs.shape[1:] == (1,) and np.array_equal(np.unique(held.y), [0, 1]):
        record["val_auc"] = roc_auc_score(held.y[:, 0], outputs[:, 0], sample_weight=held.weight)
    return record


def _best_epoch(records: list[dict[str, float]], stopping: Patience) -> int:
    column = f"val_{stopping.metric}"
    if column not in records[0]:
        raise ValueError(
            f"Patience cannot watch {stopping.metric!r}. It watches 'loss', or 'auc' if the "
            "validation rows hold both classes."
        )
    values = [record[column] for record in records]
    return 1 + int(np.argmax(values) if stopping.metric == "auc" else np.argmin(values))


def _check_finite(value: float, epoch: int) -> None:
    if not np.isfinite(value):
        raise DivergenceError(
            f"Training diverged in epoch {epoch}: the loss is no longer finite. Lower the "
            "learning rate, or scale the inputs."
        )
