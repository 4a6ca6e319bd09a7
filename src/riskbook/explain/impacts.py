"""``explain``: impact and interaction scores (Shao et al., 2021) for any model of risk."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

from riskbook.explain.departures import Layout
from riskbook.explain.explanation import Explanation, MulticlassExplanation
from riskbook.explain.log_odds import LogOdds, log_odds_of
from riskbook.explain.measures import Impacts, Measurer, some_patients
from riskbook.explain.tally import Tally
from riskbook.explain.variables import learn_variables, resolve, row_blocks, with_references


def explain(
    model: Any,
    X: Any,
    reference: Mapping[Any, Any] | None = None,
    *,
    variables: Iterable[Hashable] | None = None,
    background: Any = None,
    categorical: Iterable[Hashable] = (),
    one_hot: Mapping[Hashable, Sequence[Hashable]] | None = None,
    pos_label: Any = None,
    baseline: Any = None,
    log_odds: bool = False,
) -> Any:
    r"""Measure how each variable moves each patient's log odds, against a reference value.

    .. math::

        \text{impact}_i = f(x_i) - f(r_i), \qquad
        \text{impact score}_i = \frac{\text{impact}_i}{x_i - r_i}

    Here :math:`f` is the model's log odds, with all other variables left as they are. For a
    logistic regression the impact score is the log odds ratio. It describes the model, and is
    not the effect of changing the patient.

    Parameters
    ----------
    model
        A fitted scikit-learn classifier or pipeline, a Keras model, or a function from patients
        (a table or an array, like ``X``) to their risks.
    X : DataFrame or array
        The patients, as the model takes them.
    reference : dict, optional
        Reference values by column name or position. The others are the median of a number, 0 or
        "no" for an indicator, and the most common level of a category.
    variables : list, optional
        Explain only these.
    background : DataFrame or array, optional
        Take the default references from these patients, as when ``X`` is one new patient.
    categorical : list, optional
        Columns of numbers that stand for categories. Those that a pipeline or a riskbook
        estimator encodes as categories are known already.
    one_hot : dict, optional
        Sets of 0/1 columns that are one variable, as in ``{"race": ["black", "other"]}``.
        Neighbouring columns of which every patient has exactly one are known already.
    pos_label : optional
        The event. By default the model's own, or the second of two classes.
    baseline : optional
        With three or more classes, the one that the others are compared with; by default the
        first.
    log_odds : bool
        Whether a function returns log odds instead of risks.

    Returns
    -------
    Explanation
        With three or more classes and no ``pos_label``, a ``MulticlassExplanation``.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [40, 63, 70, 85], "female": [0, 1, 0, 1]})
    >>> def risk(p):
    ...     return 1 / (1 + np.exp(3 - 0.04 * p.age + 0.5 * p.female - 0.01 * p.age * p.female))
    >>> e = explain(risk, X, reference={"age": 63})
    >>> e.impact_scores["age"].round(3).tolist()
    [0.04, nan, 0.04, 0.05]
    >>> e.interaction_summary([("age", "female")])["interaction_score"].round(3).tolist()
    [0.01]
    """
    table = _as_table(X, model, "X")
    others = table if background is None else _as_table(background, model, "background")
    if list(others.columns) != list(table.columns):
        others = _select(others, list(table.columns), "background")
    if len(others) == 1 and len(reference if reference is not None else ()) < table.shape[1]:
        raise ValueError(
            "Reference values cannot be taken from one patient. Pass the cohort as background=."
        )
    arrays = not isinstance(X, pd.DataFrame)
    sample = some_patients(table, 64)
    scorer = log_odds_of(model, sample, arrays=arrays, log_odds=log_odds)
    names = list(table.columns)
    found = learn_variables(
        table,
        others,
        dict(reference if reference is not None else {}),
        scorer.categorical | {resolve(key, names, "categorical") for key in _listed(categorical)},
        one_hot or {},
    )
    if variables is not None:
        by_name = {variable.name: variable for variable in found}
        keys = [resolve(key, list(by_name), "variables") for key in _listed(variables)]
        found = [by_name[key] for key in dict.fromkeys(keys)]
        if not found:
            raise ValueError("variables is empty. Name some, or leave it out to explain all.")
    table = with_references(table, found)
    refuses = _refuses_missing(scorer, table, sample)
    measurer = Measurer(scorer, table, Layout(found), refuses)

    classes = list(scorer.classes or range(max(scorer(sample.copy()).shape[1], 2)))
    events, baseline = _comparison(classes, scorer.event, pos_label, baseline)
    collectors = {
        event: _Collector(measurer, classes.index(event), classes.index(baseline))
        for event in events
    }
    for block in measurer.impacts():
        for collector in collectors.values():
            collector.add(block)
    explanations = {event: c.explanation(event, baseline) for event, c in collectors.items()}
    _warn_of_unscored(explanations[events[0]])
    if len(events) == 1:
        return explanations[events[0]]
    return MulticlassExplanation(baseline, explanations)


class _Collector:
    """Gathers the blocks' impacts for one class against another."""

    def __init__(self, measurer: Measurer, event: int, baseline: int) -> None:
        self.measurer, layout = measurer, measurer.layout
        self.contrast = partial(_contrast, event, baseline)
        shape = (len(measurer.X), len(layout.variables))
        self.impacts, self.scores = np.zeros(shape), np.full(shape, np.nan)
        self.log_odds = np.empty(shape[0])
        self.tally = Tally(len(layout.owner))
        self.off_reference, self.missing = np.zeros((2, shape[1]), dtype=int)
        self.defined = np.zeros(len(layout.owner), dtype=int)

    def add(self, block: Impacts) -> None:
        cells, impact = block.cells, self.contrast(block.impact)
        score = impact / block.step
        self.log_odds[block.rows] = self.contrast(block.log_odds)
        self.impacts[block.rows][cells.row, cells.variable] = impact
        self.scores[block.rows][cells.row, cells.variable] = score
        self.tally.add(cells.term, score, impact)
        defined = ~np.isnan(block.step)
        np.add.at(self.defined, cells.term[defined], 1)
        np.add.at(self.off_reference, cells.variable[defined], 1)
        np.add.at(self.missing, cells.variable[np.isnan(cells.step)], 1)

    def explanation(self, event: Any, baseline: Any) -> Explanation:
        layout, index = self.measurer.layout, self.measurer.X.index
        summary = pd.DataFrame(
            {
                "impact_score": self.tally.mean,
                "n": self.tally.n,
                "spread": self.tally.spread,
                "reference": layout.terms["reference"],
                "mean_abs_impact": self.tally.magnitude,
                "n_reference": (len(index) - self.off_reference - self.missing)[layout.owner],
                "n_missing": self.missing[layout.owner],
                "n_unscored": self.defined - self.tally.n,
                "column": layout.terms["column"],
                "level": layout.terms["level"],
                "event": event,
            },
            index=layout.terms.index,
        )
        return Explanation(
            pd.DataFrame(self.impacts, index, layout.names, copy=False),
            pd.DataFrame(self.scores, index, layout.names, copy=False),
            pd.Series(self.log_odds, index, name="log_odds"),
            event,
            baseline,
            summary,
            self.measurer,
            self.contrast,
        )


def _contrast(event: int, baseline: int, outputs: np.ndarray) -> np.ndarray:
    if outputs.shape[1] == 1:
        return outputs[:, 0] if event == 1 else -outputs[:, 0]
    return outputs[:, event] - outputs[:, baseline]


def _comparison(classes: list[Any], own: Any, event: Any, baseline: Any) -> tuple[list[Any], Any]:
    """The classes to explain, and the one that they are compared with."""
    for option, label in (("pos_label", event), ("baseline", baseline)):
        if label is not None and label not in classes:
            raise ValueError(f"{option} is {label!r}, but the model's classes are {classes}.")
    if event is not None and event == baseline:
        raise ValueError(f"pos_label and baseline are both {event!r}. Name two classes.")
    if event is None and baseline is None:
        event = own
    if baseline is None:
        baseline = next(label for label in classes if label != event)
    events = [c for c in classes if c != baseline and (event is None or c == event)]
    return events, baseline


def _listed(keys: Iterable[Hashable]) -> Iterable[Hashable]:
    return [keys] if isinstance(keys, str) else keys


def _as_table(X: Any, model: Any, option: str) -> pd.DataFrame:
    names = getattr(model, "feature_names_in_", None)
    if isinstance(X, pd.DataFrame):
        table = X.copy(deep=False)
        table.attrs = {}
    else:
        values = X.toarray() if sparse.issparse(X) else np.asarray(X)
        if values.ndim != 2:
            raise ValueError(
                f"{option} has shape {values.shape}; it needs a row for each patient and a "
                "column for each variable. For one patient, use X.iloc[[i]] or X[[i]]."
            )
        table = pd.DataFrame(values).infer_objects()
        if names is not None and len(names) == table.shape[1]:
            table.columns = names
    if 0 in table.shape:
        raise ValueError(f"{option} has shape {table.shape}: there is nothing to explain.")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{option} has two columns named {twice!r}. Rename or drop one.")
    if names is not None and list(names) != [str(name) for name in table.columns]:
        table = _select(table, list(names), option)
    for name in table.columns[table.dtypes == np.dtype(object)]:
        if infer_dtype(table[name]) in ("integer", "floating", "mixed-integer-float", "decimal"):
            table[name] = table[name].to_numpy(dtype=float, na_value=np.nan)
    return table


def _select(table: pd.DataFrame, names: list[Hashable], option: str) -> pd.DataFrame:
    lacking = [name for name in names if name not in table.columns]
    if lacking:
        raise ValueError(f"{option} lacks the columns {lacking[:5]}, which the model needs.")
    return table[names]


def _refuses_missing(scorer: LogOdds, X: pd.DataFrame, sample: pd.DataFrame) -> bool:
    """Try the model on patients who, between them, lack every value that anyone lacks."""
    if sample.isna().any(axis=None):
        return False  # nobody is complete, and the model has scored these
    tried = np.zeros(X.shape[1], dtype=bool)
    for rows in row_blocks(X):
        missing = X.iloc[rows].isna().to_numpy()
        new = missing.any(axis=0) & ~tried
        if new.any():
            tried |= new
            try:
                scorer(X.iloc[rows].iloc[np.unique(missing[:, new].argmax(axis=0))])
            except (ValueError, TypeError):
                return True
    return False


def _warn_of_unscored(explanation: Explanation) -> None:
    counts = explanation.summary()
    lost, scored = counts["n_unscored"].sum(), counts["n"].sum()
    if lost:
        warnings.warn(
            f"{lost:,} of {lost + scored:,} scores are undefined and left out, because the model "
            "gave a risk of 0 or 1, or no risk; see n_unscored in summary(). An imputer in the "
            "pipeline mends missing values, and Platt calibration keeps risks off 0 and 1.",
            stacklevel=4,
        )
