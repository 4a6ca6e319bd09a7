"""Seeds that depend on what is being done, never on the order in which it is done."""

from __future__ import annotations

from hashlib import sha256
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state


def derive(seed: int, *labels: str | int | float) -> int:
    """Return a seed of its own for the piece of work that the labels name.

    Examples
    --------
    >>> derive(0, "split", 3) == derive(0, "split", 3) != derive(0, "split", 4)
    True
    """
    text = "\0".join(str(part) for part in (seed, *labels))
    return int.from_bytes(sha256(text.encode()).digest()[:4], "little") >> 1


def as_seed(random_state: Any) -> int:
    """Turn an estimator's ``random_state`` (a number, a generator or None) into one seed."""
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))
