"""INNER as the paper trains it on its cohort."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from riskbook.networks.inner import InnerClassifier
from riskbook.networks.recipe import Recipe

PUBLISHED = Recipe(
    optimizer="sgd",
    learning_rate=0.01,
    batch_size=64,
    epochs=200,
    raw_inputs=True,
    correct_balancing=False,
)


def published_inner(
    exposure: str | int,
    *,
    hidden: tuple[int, ...] = (250, 125),
    balanced: bool = False,
    random_state: int = 0,
    **changes: Any,
) -> InnerClassifier:
    """Return INNER with the published settings, warts and all.

    Two 250-125-1 ReLU networks read unscaled inputs, and plain SGD trains them for 200 epochs.
    BOT is at zero exposure whatever the data hold, and a balanced ensemble is left uncorrected.
    ``changes`` replace fields of the :class:`~riskbook.networks.recipe.Recipe`.

    Examples
    --------
    >>> published_inner("pain", epochs=20).recipe.learning_rate
    0.01
    """
    return InnerClassifier(
        exposure,
        baseline=0,
        hidden=hidden,
        balanced=balanced,
        recipe=replace(PUBLISHED, **changes),
        random_state=random_state,
    )
