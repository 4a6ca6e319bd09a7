"""Interpretable neural network regression (INNER) for the risk of an event."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskbook.networks.estimator import NetworkClassifier
from riskbook.networks.exposures import InnerEstimator
from riskbook.networks.recipe import Recipe


class InnerClassifier(InnerEstimator, NetworkClassifier):
    r"""Logistic regression on an exposure, with an intercept and slope for each patient.

    For exposure :math:`x` and the other characteristics :math:`z`,

    .. math:: \operatorname{logit} P(y = 1) = a(z) + b(z)\,x.

    The baseline tendency BOT is the odds at the baseline exposure, and POT, :math:`e^{b(z)}`, is
    the odds ratio for one more unit.

    Parameters
    ----------
    exposure : str, int or list of them
        The column, by name or position: numbers, or two levels. With several, each has a slope.
    baseline : number or dict, optional
        The exposure at which BOT is reported; a dict gives one for each exposure. By default it is
        zero. Where zero is more than half a standard deviation outside the central 98% of the
        exposures, it is the nearer end of that range. See ``baseline_``.
    hidden : tuple of int
        The widths of the hidden layers for :math:`a` and for :math:`b`. With none, the default fit
        is its direct path alone.
    penalty : float
        Multiplies the shrinkage that the default fit chooses. With 0 and no hidden layers, the
        model is logistic regression with every column-by-exposure product.
    balanced : bool
        Whether to average five fits to balanced subsamples. Risks and BOT are corrected back to
        the population's scale.
    recipe : Recipe, optional
        Fixed training settings, in place of the default fit.
    pos_label : optional
        The event; by default the second label in sorted order.
    random_state : int, RandomState or None

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"smoker": rng.integers(0, 2, 5000), "pain": rng.integers(0, 11, 5000)})
    >>> y = rng.logistic(size=5000) < -2 + (0.1 + 0.3 * X["smoker"]) * X["pain"]
    >>> inner = InnerClassifier(exposure="pain").fit(X, y)
    >>> inner.tendencies(pd.DataFrame({"smoker": [0, 1]}))["log_pot"].round(1).tolist()
    [0.1, 0.4]
    """

    def __init__(
        self,
        exposure: Any = None,
        *,
        baseline: Any = None,
        hidden: Sequence[int] = (64, 32),
        penalty: float = 1.0,
        balanced: bool = False,
        recipe: Recipe | None = None,
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.exposure = exposure
        self.baseline = baseline
        self.hidden = hidden
        self.penalty = penalty
        self.balanced = balanced
        self.recipe = recipe
        self.pos_label = pos_label
        self.random_state = random_state

    def tendencies(self, X: Any) -> pd.DataFrame:
        """Return each patient's ``log_bot``, ``log_pot``, ``bot`` and ``pot``.

        POT is per unit of the exposure as it was given, and BOT is at ``baseline_``. The table's
        ``attrs`` name that baseline and the event. With several exposures there is a
        ``log_pot_<name>`` and a ``pot_<name>`` for each. ``X`` need not hold the exposures.
        """
        logs = self._tendencies(X, "log_bot", "log_pot")
        with np.errstate(over="ignore"):  # a tiny unit can make an odds ratio infinite
            table = logs.assign(**{str(name)[4:]: np.exp(log) for name, log in logs.items()})
        table.attrs = logs.attrs | {"event": self.event_}
        return table
