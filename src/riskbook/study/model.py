"""A report's model together with all that it takes to read a new file in the same way."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskbook.study.features import Features, diagnoses_in
from riskbook.tabular.reading import match_columns


@dataclass(frozen=True)
class CohortModel:
    """What :func:`riskbook.load` returns for a model that ``riskbook report`` saved.

    Attributes
    ----------
    estimator
        The fitted estimator. It reads what :meth:`predictors` returns.
    event
        The outcome whose risk it gives, such as ``status = dead``.
    code_columns, identifiers
        The names of those columns in the study's file.
    options
        The study's options for reading, as plain data.
    """

    estimator: Any
    features: Features
    event: str
    code_columns: tuple[str, ...]
    identifiers: tuple[str, ...]
    options: dict[str, Any]

    def predictors(self, table: pd.DataFrame, dated: pd.DataFrame | None = None) -> pd.DataFrame:
        """Turn a table from :func:`riskbook.read_table` into the estimator's columns.

        ``dated`` lists further diagnoses by ``row`` and ``code``. A study with a long table of
        diagnoses needs it.
        """
        if self.options["diagnoses"] and dated is None:
            raise ValueError(
                "This model reads a long table of diagnoses. Give the new one with --diagnoses."
            )
        match_columns([*self.features.levels, *self.code_columns], list(table), "the model")
        found = diagnoses_in(table, self.code_columns)
        return self.features.transform(table, found if dated is None else pd.concat([found, dated]))

    def risk(self, table: pd.DataFrame, dated: pd.DataFrame | None = None) -> NDArray[np.float64]:
        """Return each row's risk of ``event``."""
        return self.estimator.risk(self.predictors(table, dated))

    def predict_proba(self, table: pd.DataFrame) -> NDArray[np.float64]:
        """Return each row's probability of no event and of the event, as scikit-learn does."""
        return self.estimator.predict_proba(self.predictors(table))
