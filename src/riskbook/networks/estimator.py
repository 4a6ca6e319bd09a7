"""What the network estimators share: encoding, fitting, and the Keras model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from riskbook.networks import default
from riskbook.networks.families import FAMILIES, Family
from riskbook.networks.fitting import Fit, fit_recipe
from riskbook.networks.network import ACTIVATIONS, Array, Network, Tower, average
from riskbook.networks.recipe import Recipe
from riskbook.networks.sample import Sample
from riskbook.resampling.seeds import as_seed, derive
from riskbook.tabular.encoding import Encoder
from riskbook.tabular.estimator import TableClassifier, TableEstimator
from riskbook.tabular.outcome import read_groups, read_weights

MAX_INPUTS = 5000
_BALANCED_FITS = 5

# Kept apart from the estimators, so that these stay plain data to copy, pickle and save.
_keras_models: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


class NetworkEstimator(TableEstimator):
    """A network fitted to a table.

    Attributes
    ----------
    encoder_ : Encoder
        Turns a table into the matrix that ``model_`` reads.
    network_ : Network
        The fitted weights, from which predictions are made.
    history_ : DataFrame
        Losses by epoch of the first network trained; empty if none was.
    """

    hidden: Sequence[int]
    penalty: float
    recipe: Recipe | None
    random_state: Any
    encoder_: Encoder
    network_: Network

    @property
    def model_(self) -> Any:
        """The fit as one Keras model, from ``encoder_.transform(X)`` to the mean outcome."""
        check_is_fitted(self)
        if self not in _keras_models:
            from riskbook.networks.assembly import Assembly

            _keras_models[self] = Assembly(self.network_, self._family).model
        return _keras_models[self]

    @property
    def _family(self) -> Family:
        return FAMILIES["binomial"]

    def _towers(self, exposures: tuple[int, ...], recipe: Recipe) -> list[Tower]:
        """Describe the hidden layers."""
        raise NotImplementedError

    def _learn_exposures(self, frame: pd.DataFrame) -> tuple[int, ...]:
        """Return the columns of the matrix that have a slope."""
        return ()

    def _learn_sample(
        self, frame: pd.DataFrame, y: Array, sample_weight: Any, groups: Any, offset: Any = None
    ) -> Sample:
        self._check_settings()
        raw = self.recipe is not None and self.recipe.raw_inputs
        self.encoder_ = Encoder.learn(self.schema_, frame, raw=raw)
        if (width := len(self.encoder_.names)) > MAX_INPUTS:
            raise ValueError(
                f"The columns and their levels make {width:,} inputs; the limit is "
                f"{MAX_INPUTS:,}. Drop rare codes, or use LogicLassoClassifier."
            )
        exposures, n = self._learn_exposures(frame), len(frame)
        matrix = self.encoder_.transform(frame, np.float32 if self.penalty else np.float64)
        offset = np.zeros(n) if offset is None else offset
        rows = y, read_weights(sample_weight, n), offset, read_groups(groups, n)
        sample = Sample(matrix, *rows, exposures, self._family)
        return sample if sample.weight.all() else sample[sample.weight > 0]

    def _check_settings(self) -> None:
        check_widths("hidden", self.hidden)
        if not 0 <= self.penalty < np.inf:
            raise ValueError(f"penalty must be zero or more, not {self.penalty!r}.")
        if self.recipe is not None and self.recipe.activation not in ACTIVATIONS:
            raise ValueError(
                f"The activation {self.recipe.activation!r} is not one of {list(ACTIVATIONS)}."
            )

    def _fit(self, sample: Sample, seed: int, held: Sample | None = None) -> Fit:
        with threadpool_limits(1):  # the same sums, however many cores there are
            if self.recipe is not None:
                towers = self._towers(sample.exposures, self.recipe)
                return fit_recipe(sample, towers, self.recipe, seed, held)
            towers = self._towers(sample.exposures, Recipe(activation=default.ACTIVATION))
            deep = len(self.hidden) and len(sample.covariates)
            return default.fit_default(sample, towers if deep else [], self.penalty, seed)

    def _keep(self, fit: Fit) -> None:
        self.network_, self.history_, self.stages_ = fit.network, fit.history, fit.stages
        _keras_models.pop(self, None)

    def _encode(self, X: Any) -> Array:
        frame = self._read_table(X)
        return self.encoder_.transform(frame)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")


class NetworkClassifier(NetworkEstimator, TableClassifier):
    """A network for the risk of one event."""

    balanced: bool

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        validation_data: tuple[Any, Any] | None = None,
    ) -> NetworkClassifier:
        """Learn the encoding and the weights.

        Parameters
        ----------
        X : DataFrame or array
        y : array of two labels
        sample_weight : array, optional
            The rows' relative importance.
        groups : array, optional
            Each row's patient. A patient's rows stay together in every inner split.
        validation_data : (X, y), optional
            Rows for a recipe's stopping rule and history.
        """
        self.__dict__.pop("network_", None)
        frame = self._learn_table(X)
        sample = self._learn_sample(
            frame, self._learn_outcome(y, len(frame)), sample_weight, groups
        )
        if np.ptp(sample.y) == 0:
            raise ValueError("The rows with a weight above zero hold only one class.")
        held = None if validation_data is None else self._held(sample, *validation_data)
        seed = as_seed(self.random_state)
        self._keep((self._fit_balanced if self.balanced else self._fit)(sample, seed, held))
        return self

    def log_odds(self, X: Any) -> Array:
        """Return each row's log odds of ``event_``, in double precision."""
        return self.encoded_log_odds(self._encode(X))

    def encoded_log_odds(self, matrix: Array) -> Array:
        """Return the log odds of rows that ``encoder_`` has already encoded."""
        return self.network_.predictor(matrix)

    def first_layer(self) -> tuple[Array, Callable[[Array], Array]]:
        """Return ``W`` and ``finish`` such that ``finish(matrix @ W)`` is the log odds."""
        return self.network_.first_layer()

    def staged_log_odds(self, X: Any) -> dict[int, Array]:
        """Return the log odds as they stood at each of the recipe's ``snapshots``."""
        matrix = self._encode(X)
        return {epoch: network.predictor(matrix) for epoch, network in self.stages_.items()}

    def _held(self, sample: Sample, X: Any, y: Any) -> Sample:
        if self.recipe is None:
            raise ValueError(
                "validation_data is for a recipe. The default fit holds out rows by itself."
            )
        matrix = self.encoder_.transform(self._align_table(X))
        n = len(matrix)
        rows = self._read_outcome(y, n), np.ones(n), np.zeros(n), np.arange(n)
        return Sample(matrix, *rows, sample.exposures, sample.family)

    def _fit_balanced(self, sample: Sample, seed: int, held: Sample | None) -> Fit:
        """Average five fits, each to the rarer class and as many rows drawn from the other."""
        rare, common = sorted((np.flatnonzero(sample.y == label) for label in (1, 0)), key=len)
        # Thinning one class moves every log odds by the log of the share that was kept.
        shift = np.log(len(rare) / len(common)) * (1 if sample.y[rare[0]] else -1)
        shift *= self.recipe is None or self.recipe.correct_balancing
        fits = []
        for i in range(_BALANCED_FITS):
            rng = np.random.default_rng(derive(seed, "balance", i))
            rows = np.sort(np.r_[rare, rng.choice(common, len(rare), replace=False)])
            fits.append(self._fit(sample[rows], derive(seed, "member", i), held))
        reached = sorted(set.intersection(*(set(fit.stages) for fit in fits)))
        stages = {e: average([fit.stages[e] for fit in fits]).shifted(shift) for e in reached}
        return Fit(average([fit.network for fit in fits]).shifted(shift), fits[0].history, stages)


def check_widths(name: str, widths: Any) -> None:
    """Refuse anything but a sequence of layer widths."""
    if not isinstance(widths, Sequence) or not all(
        isinstance(width, Integral) and int(width) > 0 for width in widths
    ):
        raise ValueError(f"{name} must list the layers' widths, as in (64, 32), not {widths!r}.")
