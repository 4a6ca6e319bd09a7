"""What ``explain`` returns: impacts and scores for each patient, and their summaries."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from riskbook.explain import pairs as pair_scores
from riskbook.explain.departures import values_of
from riskbook.explain.measures import Measurer
from riskbook.explain.variables import resolve


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    r"""Impacts and impact scores of one model, for the odds of one event.

    With :math:`f` the log odds and :math:`r_i` the reference of variable :math:`i`,

    .. math::

        \text{impact}_i = f(x_i) - f(r_i), \qquad
        \text{impact score}_i = \frac{\text{impact}_i}{x_i - r_i},

    where the other variables keep the patient's values. For a level of a category the
    denominator is 1. Every table from here has ``reference``, ``event`` and ``baseline`` in its
    ``attrs``.

    Attributes
    ----------
    impacts : DataFrame
        Patients by variables, in log odds. 0 at the reference.
    impact_scores : DataFrame
        Patients by variables, in log odds per unit. NaN at the reference and where the value is
        missing.
    log_odds : Series
        Each patient's log odds of ``event`` against ``baseline``.
    event, baseline
        The two classes that the odds compare.
    """

    impacts: pd.DataFrame
    impact_scores: pd.DataFrame
    log_odds: pd.Series
    event: Any
    baseline: Any
    _summary: pd.DataFrame
    _measurer: Measurer
    _contrast: pair_scores.Contrast

    def __post_init__(self) -> None:
        for table in (self.impacts, self.impact_scores, self._summary):
            self._labelled(table)

    @property
    def reference(self) -> dict[Hashable, Any]:
        """Each variable's reference value. It can be given to another ``explain``."""
        return {variable.name: variable.reference for variable in self._measurer.layout.variables}

    def values(self, variable: Hashable) -> pd.Series:
        """Each patient's value of a variable; for a one-hot set, the level."""
        found = self._measurer.layout.variables[self._position(variable)]
        return values_of(found, self._measurer.X)

    def is_continuous(self, variable: Hashable) -> bool:
        """Whether a variable is a quantity, as opposed to an indicator or a category."""
        return self._measurer.layout.variables[self._position(variable)].continuous

    def summary(self) -> pd.DataFrame:
        """The population's impact scores.

        Returns
        -------
        DataFrame
            A row for each variable, or for each level of a category (``"race=Black"``).

            ================= ==============================================================
            impact_score      the mean of the defined scores
            n                 the number of patients in that mean
            spread            their standard deviation, which is not a standard error
            reference         the value that patients are compared with
            mean_abs_impact   the mean size of their impacts, comparable across variables
            n_reference       left out: at the reference, or within a hair of it
            n_missing         left out: the value is missing
            n_unscored        left out: the model gave no finite log odds
            column, level     the variable, and the level if it is a category
            event             the class whose odds are explained
            ================= ==============================================================
        """
        return self._summary.copy()

    def interaction(self, first: Hashable, second: Hashable) -> pd.DataFrame:
        r"""Each patient's interaction and interaction score for two variables.

        .. math::

            \text{interaction}_{ij} = f(x_i, x_j) - f(r_i, x_j) - f(x_i, r_j) + f(r_i, r_j),
            \qquad
            \text{score}_{ij} = \frac{\text{interaction}_{ij}}{(x_i - r_i)(x_j - r_j)}

        Returns
        -------
        DataFrame
            ``interaction``, and ``interaction_score``, which is NaN where either variable is at
            its reference or missing.
        """
        measurer = self._measurer.only(list(self._pair((first, second))))
        table = pair_scores.by_patient(measurer, self._contrast, self.log_odds.to_numpy())
        return self._labelled(table)

    def interaction_summary(self, pairs: Iterable[Sequence[Hashable]]) -> pd.DataFrame:
        """The population's interaction scores for chosen pairs of variables.

        Returns
        -------
        DataFrame
            Indexed by ``first`` and ``second``, with a row for each level of a category:
            ``interaction_score``, ``n``, ``spread``, ``mean_abs_interaction``,
            ``first_reference``, ``second_reference`` and ``event``.
        """
        chosen = [self._pair(pair) for pair in pairs]
        used = sorted({k for pair in chosen for k in pair}) or [0]
        measurer = self._measurer.only(used)
        local = [(used.index(a), used.index(b)) for a, b in chosen]
        return self._summarise(measurer, pair_scores.of_variables(measurer, local))

    def strongest_pairs(
        self,
        top: int | None = 20,
        *,
        min_patients: int = 20,
        variables: Iterable[Hashable] | None = None,
        max_evaluations: int = 50_000_000,
    ) -> pd.DataFrame:
        """Search all pairs of variables for the largest interactions.

        Scores have different units, so pairs are ranked by ``mean_abs_interaction``: the mean
        size of the interaction, in log odds, among the ``n`` patients who have both.

        Parameters
        ----------
        top
            How many pairs to return; None for all.
        min_patients
            Pairs that fewer patients have are skipped.
        variables
            Search among these only.
        max_evaluations
            A search that needs more evaluations of the model is refused before it starts.

        Returns
        -------
        DataFrame
            As from :meth:`interaction_summary`, strongest first.
        """
        measurer = self._measurer
        if variables is not None:
            measurer = measurer.only(sorted({self._position(name) for name in variables}))
        table = self._summarise(
            measurer, pair_scores.common(measurer, min_patients, max_evaluations)
        )
        table = table[table["n"] >= min_patients]
        return table.sort_values("mean_abs_interaction", ascending=False, kind="stable").iloc[:top]

    def __repr__(self) -> str:
        largest = self._summary.nlargest(10, "mean_abs_impact")
        patients, variables = self.impacts.shape
        return (
            f"Impact scores on the log odds of {self.event!r} against {self.baseline!r}: "
            f"{patients:,} patients, {variables:,} variables. Largest impacts first.\n"
            + largest[["impact_score", "n", "spread", "reference"]].to_string(
                float_format="{:.4f}".format
            )
        )

    def _position(self, key: Hashable) -> int:
        names = self._measurer.layout.names
        return names.index(resolve(key, names, "The call"))

    def _pair(self, pair: Sequence[Hashable]) -> tuple[int, int]:
        if isinstance(pair, str) or len(pair) != 2:
            raise ValueError(f"{pair!r} is not a pair. Give pairs as in [('age', 'female')].")
        first, second = map(self._position, pair)
        if first == second:
            raise ValueError(f"{pair[0]!r} cannot interact with itself. Name two variables.")
        return first, second

    def _summarise(self, measurer: Measurer, pairs: np.ndarray) -> pd.DataFrame:
        table = pair_scores.summarise(measurer, self._contrast, self.log_odds.to_numpy(), pairs)
        return self._labelled(table.assign(event=self.event))

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        table.attrs = {
            "reference": _Shared(self.reference),
            "event": self.event,
            "baseline": self.baseline,
        }
        return table


class _Shared(dict[Hashable, Any]):
    """pandas copies ``attrs`` deeply at every step, which is slow with hundreds of variables."""

    def __deepcopy__(self, memo: Any) -> "_Shared":
        return self


@dataclass(frozen=True, eq=False)
class MulticlassExplanation(Mapping[Any, Explanation]):
    """An :class:`Explanation` for each class against the baseline class.

    ``e["died"]`` is one class's explanation. The methods and tables below are those of all the
    classes together, under a first index level (or column level) named ``class``.
    """

    baseline: Any
    by_class: dict[Any, Explanation] = field(repr=False)

    def __getitem__(self, label: Any) -> Explanation:
        return self.by_class[label]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.by_class)

    def __len__(self) -> int:
        return len(self.by_class)

    @property
    def reference(self) -> dict[Hashable, Any]:
        """Each variable's reference value."""
        return next(iter(self.values())).reference

    @property
    def impacts(self) -> pd.DataFrame:
        """Patients by class and variable."""
        return self._joined([e.impacts for e in self.values()], axis=1)

    @property
    def impact_scores(self) -> pd.DataFrame:
        """Patients by class and variable."""
        return self._joined([e.impact_scores for e in self.values()], axis=1)

    def summary(self) -> pd.DataFrame:
        """See :meth:`Explanation.summary`."""
        return self._joined([e.summary() for e in self.values()])

    def interaction(self, first: Hashable, second: Hashable) -> pd.DataFrame:
        """See :meth:`Explanation.interaction`."""
        return self._joined([e.interaction(first, second) for e in self.values()], axis=1)

    def interaction_summary(self, pairs: Iterable[Sequence[Hashable]]) -> pd.DataFrame:
        """See :meth:`Explanation.interaction_summary`."""
        pairs = list(pairs)
        return self._joined([e.interaction_summary(pairs) for e in self.values()])

    def strongest_pairs(self, top: int | None = 20, **options: Any) -> pd.DataFrame:
        """See :meth:`Explanation.strongest_pairs`."""
        return self._joined([e.strongest_pairs(top, **options) for e in self.values()])

    def _joined(self, tables: list[pd.DataFrame], axis: int = 0) -> pd.DataFrame:
        joined = pd.concat(tables, axis=axis, keys=list(self), names=["class"])
        joined.attrs = {"reference": _Shared(self.reference), "baseline": self.baseline}
        return joined
