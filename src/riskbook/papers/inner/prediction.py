"""Section 5.2: one fit to one 70/30 split of the opioid stand-in, natural or balanced."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskbook.cohorts.opioid import opioid_cohort
from riskbook.cohorts.stand_in import InnerStandIn
from riskbook.evaluate.baselines import LogisticBaseline
from riskbook.evaluate.metrics import Floats
from riskbook.networks.dense import MultiInputClassifier
from riskbook.networks.inner import InnerClassifier
from riskbook.papers.inner.recipes import published_inner
from riskbook.resampling.seeds import derive
from riskbook.resampling.splits import Split, holdout
from riskbook.tabular.encoding import Encoder
from riskbook.tabular.schema import Schema

TEST_SIZE = 0.3
EPOCHS = 200

# The paper names two or three members of each branch; where the others go is our reading.
BRANCHES = {
    "fixed": ["age", "gender", "race", "charlson", "asa", "body_area"],
    "modifiable": [
        *("bmi", "tobacco", "alcohol", "illicit_drugs", "sleep_apnea"),
        *("depression", "anxiety", "satisfaction"),
    ],
    "pain": ["pain", "fibromyalgia"],
}


@dataclass(frozen=True)
class Model:
    """A model and the way it is trained.

    Attributes
    ----------
    kind : str
        "INNER" or "DNN", by the published recipe; "Converged logistic" (equation 3 on the same
        raw inputs), "Pain alone", "Encoded logistic" (main effects, with indicators for levels
        and for gaps), "Default INNER" or "Ceiling".
    hidden : tuple of int
        The widths of a published network. INNER with none is the authors' logistic regression.
    balanced : bool
        Whether it is fitted to a balanced subsample of the training rows.
    changes : dict
        Fields of the published recipe to replace.
    scored_at : tuple of int
        The epochs at which one run of a published network is scored.
    """

    kind: str
    hidden: tuple[int, ...] = ()
    balanced: bool = False
    changes: dict[str, Any] = field(default_factory=dict)
    scored_at: tuple[int, ...] = (EPOCHS,)


@dataclass(frozen=True)
class Protocol:
    """The cohort and the effort. The defaults are the paper's; ``epochs`` scales every count."""

    n_patients: int = 34_186
    epochs: int = EPOCHS
    nonlinearity: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.epochs < 1:
            raise ValueError(f"epochs is {self.epochs}; at least one is needed.")

    def scaled(self, epochs: int) -> int:
        """Return the number of epochs that stands for a published number."""
        return max(1, round(epochs * self.epochs / EPOCHS))

    def cohort(self) -> InnerStandIn:
        """Return the patients."""
        return opioid_cohort(self.n_patients, nonlinearity=self.nonlinearity, seed=self.seed)

    def split(self, y: pd.Series, number: int) -> Split:
        """Return the training and test rows of one split."""
        return holdout(y, TEST_SIZE, derive(self.seed, "split", number))


@dataclass(frozen=True)
class Predictions:
    """One fit's test log odds at each number of epochs, and its losses if they were watched."""

    log_odds: dict[int, NDArray[np.float32]]
    history: pd.DataFrame | None


def published_dnn(
    hidden: tuple[int, ...] = (500, 250), random_state: int = 0, **changes: Any
) -> MultiInputClassifier:
    """Return the network of Figure A1, trained as INNER is.

    Examples
    --------
    >>> list(published_dnn().branches)
    ['fixed', 'modifiable', 'pain']
    """
    recipe = published_inner("pain", **changes).recipe
    return MultiInputClassifier(
        BRANCHES, hidden=hidden, merged=(15,), recipe=recipe, random_state=random_state
    )


def dnn_config() -> dict[str, Any]:
    """Return the Keras configuration of :func:`published_dnn`, from which Figure A1 is drawn."""
    cohort = opioid_cohort(200)
    return dict(published_dnn(epochs=1).fit(cohort.X, cohort.y).model_.get_config())


def balanced_subsample(y: pd.Series, seed: int) -> NDArray[np.intp]:
    """Return the positions of all the users and of as many non-users, drawn at random.

    Examples
    --------
    >>> len(balanced_subsample(pd.Series([1, 0, 0, 0]), seed=0))
    2
    """
    users, others = np.flatnonzero(y == 1), np.flatnonzero(y == 0)
    drawn = np.random.default_rng(seed).choice(others, len(users), replace=False)
    return np.sort(np.r_[users, drawn])


def predict(model: Model, protocol: Protocol, split: int = 0, member: int = 0) -> Predictions:
    """Fit one member of an ensemble and predict the test rows. All models get the same rows."""
    cohort, seed = protocol.cohort(), derive(protocol.seed, "fit", split, member)
    train, test = protocol.split(cohort.y, split)
    if model.balanced:
        train = train[balanced_subsample(cohort.y.iloc[train], derive(seed, "balance"))]
    X, y, X_test = cohort.X.iloc[train], cohort.y.iloc[train], cohort.X.iloc[test]

    history = None
    if model.kind == "Ceiling":
        log_odds = {EPOCHS: cohort.log_odds(cohort.complete.iloc[test])}
    elif model.kind in ("INNER", "DNN"):
        stops = tuple(protocol.scaled(at) for at in model.scored_at)
        build = published_dnn if model.kind == "DNN" else partial(published_inner, "pain")
        settings: dict[str, Any] = model.changes | {"epochs": max(stops), "snapshots": stops}
        network = build(hidden=model.hidden, random_state=seed, **settings)
        # The epochs are fixed, so watching the test loss for Figure B2 cannot change the fit.
        watched = split == 0 and model.kind == "INNER" and not model.balanced
        network.fit(X, y, validation_data=(X_test, cohort.y.iloc[test]) if watched else None)
        staged, history = network.staged_log_odds(X_test), network.history_ if watched else None
        log_odds = {at: staged[stop] for at, stop in zip(model.scored_at, stops, strict=True)}
    else:
        log_odds = {EPOCHS: _without_epochs(model.kind, X, y, X_test, seed)}
    return Predictions({at: each.astype(np.float32) for at, each in log_odds.items()}, history)


def _without_epochs(
    kind: str, X: pd.DataFrame, y: pd.Series, X_test: pd.DataFrame, seed: int
) -> Floats:
    if kind == "Default INNER":
        return InnerClassifier("pain", random_state=seed).fit(X, y).log_odds(X_test)
    if kind == "Encoded logistic":
        return LogisticBaseline(penalty=0).fit(X, y).log_odds(X_test)
    encoder = Encoder.learn(Schema.learn(X), X, raw=True)
    train, test = (
        pd.DataFrame(encoder.transform(rows), columns=encoder.names) for rows in (X, X_test)
    )
    if kind == "Pain alone":
        return LogisticBaseline(penalty=0).fit(train[["pain"]], y).log_odds(test[["pain"]])
    if kind == "Converged logistic":
        return InnerClassifier("pain", hidden=(), penalty=0).fit(train, y).log_odds(test)
    raise ValueError(f"There is no kind of model called {kind!r}; see Model.")
