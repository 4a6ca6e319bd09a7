"""How to train a network, written down as data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class LossGap:
    """Stop once validation loss exceeds training loss by ``tolerance``: INNER's Algorithm 1."""

    tolerance: float = 0.01


@dataclass(frozen=True)
class Patience:
    """Stop after ``epochs`` without a better validation ``metric``; restore the best weights."""

    epochs: int = 10
    metric: Literal["loss", "auc"] = "loss"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """One plain fit with fixed settings, in place of an estimator's self-tuning default.

    Attributes
    ----------
    optimizer : str
        The name of a Keras optimizer.
    learning_rate : float, optional
        By default, the optimizer's own.
    optimizer_options : dict
        Its other arguments, such as ``{"momentum": 0.9, "nesterov": True}``.
    anneal : bool
        Whether the learning rate falls to zero along a cosine.
    batch_size, epochs : int
    stopping : LossGap or Patience, optional
        Without one, every epoch is run.
    validation_fraction : float
        The share of patients set aside for a stopping rule, if ``fit`` gets no validation data.
    activation : str
        "relu", "silu", "elu", "tanh", "sigmoid" or "linear".
    dropout : tuple of float
        The rate after each hidden layer; none where the tuple has run out.
    slope_hidden, slope_dropout : tuple, optional
        INNER's slope network, where it differs from the intercept network.
    kernel_initializer, bias_initializer : str or dict
        The name or configuration of a Keras initializer.
    raw_inputs : bool
        Whether inputs stay unscaled, with each category as one numbered column.
    correct_balancing : bool
        Whether a balanced ensemble is shifted back to the population's scale.
    snapshots : tuple of int
        Epochs at which to keep the weights, for ``staged_log_odds``.

    Examples
    --------
    >>> Recipe(optimizer="adam", epochs=60, stopping=Patience(10, "auc")).batch_size
    64
    """

    optimizer: str = "sgd"
    learning_rate: float | None = None
    optimizer_options: dict[str, Any] = field(default_factory=dict)
    anneal: bool = False
    batch_size: int = 64
    epochs: int = 100
    stopping: LossGap | Patience | None = None
    validation_fraction: float = 0.2
    activation: str = "relu"
    dropout: tuple[float, ...] = ()
    slope_hidden: tuple[int, ...] | None = None
    slope_dropout: tuple[float, ...] | None = None
    kernel_initializer: str | dict[str, Any] = "glorot_uniform"
    bias_initializer: str | dict[str, Any] = "zeros"
    raw_inputs: bool = False
    correct_balancing: bool = True
    snapshots: tuple[int, ...] = ()
