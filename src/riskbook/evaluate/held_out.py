"""Each patient's risk from models that never saw that patient."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from riskbook.evaluate.metrics import Floats
from riskbook.resampling import runner, splits
from riskbook.resampling.bootstrap import refit, take
from riskbook.resampling.seeds import derive
from riskbook.tabular.outcome import read_outcome


def held_out_risks(
    models: Mapping[str, Any], X: Any, y: Any, groups: Any = None, folds: int = 5, seed: int = 0
) -> pd.DataFrame:
    """Cross-validate classifiers on the same folds, through the runner.

    Returns
    -------
    DataFrame
        A row for each row of ``X``, and a column for each model: the risk of its event.

    Examples
    --------
    >>> from riskbook.evaluate.baselines import LogisticBaseline
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> held_out_risks({"logistic": LogisticBaseline()}, X, X[:, 0] > 0).shape
    (100, 1)
    """
    outcome = read_outcome(y, np.shape(X)[0])
    parts = splits.folds(outcome, folds, derive(seed, "folds"), groups)
    tasks = [
        partial(_fold_risks, clone(model), X, outcome, groups, part, derive(seed, "fit", i))
        for model in models.values()
        for i, part in enumerate(parts)
    ]
    results = iter(runner.run(tasks, label="cross-validation"))
    risks = np.empty((len(outcome), len(models)))
    for column in risks.T:
        for _, test in parts:
            column[test] = next(results)
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(risks, index=index, columns=list(models))


def _fold_risks(model: Any, X: Any, y: Any, groups: Any, part: splits.Split, seed: int) -> Floats:
    fitted = refit(model, X, y, part[0], seed, groups=groups)
    classes = list(fitted.classes_)
    event = classes.index(getattr(fitted, "event_", classes[1]))
    return fitted.predict_proba(take(X, part[1]))[:, event]
