"""The paper's two models, its split of the patients, and its choice of predictors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from riskbook.evaluate.baselines import LogisticBaseline
from riskbook.networks.dense import DenseClassifier
from riskbook.networks.recipe import Patience, Recipe
from riskbook.resampling.seeds import derive
from riskbook.tabular.events import prevalent

DEMOGRAPHICS = ["age", "female", "race"]
REFERENCE = {"age": 63, "female": 0, "race": "White"}

RECIPE = Recipe(
    optimizer="sgd",
    learning_rate=0.01,
    optimizer_options={"momentum": 0.9, "nesterov": True},
    batch_size=50,
    epochs=500,
    stopping=Patience(10, "auc"),
    validation_fraction=1 / 9,
)
"""Nesterov descent in batches of 50, stopped after 10 epochs without a better validation AUC.

The paper gives no learning rate, momentum or starting weights. The rate and the weights here are
Keras's defaults, and the momentum is the customary one.
"""

NETWORK, LOGISTIC = "Network", "Logistic"
PENALISED, DEFAULTS = "Penalised logistic", "Network, our defaults"


def published_dnn(random_state: Any = 0) -> DenseClassifier:
    """The paper's network: ReLU layers of 50, 20, 20 and 10 units, trained by :data:`RECIPE`.

    Examples
    --------
    >>> published_dnn().hidden
    (50, 20, 20, 10)
    """
    return DenseClassifier((50, 20, 20, 10), recipe=RECIPE, random_state=random_state)


@dataclass(frozen=True)
class Split:
    """Row numbers of the training, validation and test patients."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @classmethod
    def draw(cls, n: int, seed: int) -> "Split":
        """Split 80:10:10 at random, without regard to the outcome, as the paper did."""
        order = np.random.default_rng(derive(seed, "split")).permutation(n)
        return cls(*map(np.sort, np.split(order, [round(0.8 * n), round(0.9 * n)])))


def predictors(X: pd.DataFrame) -> list[str]:
    """Age, sex, race, and the diagnoses and drugs that at least 1% of these patients have."""
    return DEMOGRAPHICS + prevalent(X.drop(columns=DEMOGRAPHICS), 0.01)


def fit(name: str, X: pd.DataFrame, y: pd.Series, split: Split, seed: int) -> Any:
    """Fit one of the four named models to the training patients, who also choose the predictors."""
    X = X[predictors(X.iloc[split.train])]
    train = X.iloc[split.train], y.iloc[split.train]
    if name == NETWORK:
        held = X.iloc[split.validation], y.iloc[split.validation]
        return published_dnn(seed).fit(*train, validation_data=held)
    models: dict[str, Any] = {
        LOGISTIC: LogisticBaseline(penalty=0),
        PENALISED: LogisticBaseline(random_state=seed),
        DEFAULTS: DenseClassifier(random_state=seed),
    }
    return models[name].fit(*train)
