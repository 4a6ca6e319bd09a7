"""The paper's repeated hold-out experiment, and the variations on it that the book adds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from riskbook.cohorts.readmission import DISCHARGES, column_labels, readmission_cohort
from riskbook.evaluate.metrics import auc
from riskbook.lasso.logic import LogicLassoClassifier, fit_stages
from riskbook.papers.comorbidity.trees import NAMES, boost, check_trees
from riskbook.resampling import runner
from riskbook.resampling.seeds import derive
from riskbook.resampling.splits import holdout

COUNTS = (5, 10, 15, 20)
TEST_SIZE = 1 / 3
PLAIN = {"Plain OPT": "opt", "Plain 1SE": "1se"}

_cohort = lru_cache(maxsize=1)(readmission_cohort)


def published_model(**changes: Any) -> LogicLassoClassifier:
    """Return the model as the authors' code sets it: screened, tuned by AUC, any term allowed.

    Examples
    --------
    >>> published_model(n_interactions=5).screen
    1
    """
    return LogicLassoClassifier(screen=1, scoring="auc", min_rows=1).set_params(**changes)


@dataclass(frozen=True)
class Protocol:
    """One design. The defaults are the paper's, but for the kind of trees.

    Attributes
    ----------
    n, strength, seed
        The stand-in's size and planted interactions, and the seed of both it and the splits.
    counts
        The numbers of interactions (NDI).
    trees
        "boosting", "c50", or None for no trees.
    screen
        The authors' screening, or None for all pairs.
    by_patient
        Whether a child's stays are kept on one side of every split.
    plain
        Whether to add a lasso on all the columns, without pairs.
    fresh
        Whether each repetition draws its own cohort.
    """

    n: int = DISCHARGES
    strength: float = 1.0
    seed: int = 0
    counts: tuple[int, ...] = COUNTS
    trees: str | None = "boosting"
    screen: int | None = 1
    by_patient: bool = False
    plain: bool = False
    fresh: bool = False


class Results(NamedTuple):
    """Long tables, each with the columns ``run``, ``ndi`` and ``method``.

    Attributes
    ----------
    scores
        Test ``auc``; ``size`` as the authors count; ``free`` parameters; the ``columns`` that the
        model reads; and its ``planted`` and ``false`` pairs. "Truth" is the planted risk.
    terms
        Each non-zero ``term`` of OPT and 1SE, with its ``coefficient``.
    pairs
        The ``first`` and ``second`` column of each pair in a model.
    """

    scores: pd.DataFrame
    terms: pd.DataFrame
    pairs: pd.DataFrame

    def by_method(self, measure: str, ndi: int = 20) -> pd.DataFrame:
        """Return one measure with a row for each run and a column for each method."""
        rows = self.scores[self.scores["ndi"] == ndi]
        return rows.pivot(index="run", columns="method", values=measure)


def repeat_holdout(protocol: Protocol, repetitions: int) -> Results:
    """Split two thirds to one third, fit every method and score it, ``repetitions`` times.

    Protocols with the same ``seed`` and ``by_patient`` use the same splits, so their results pair.

    Examples
    --------
    >>> results = repeat_holdout(Protocol(n=1500, counts=(5,), trees=None), repetitions=1)
    >>> list(results.by_method("auc", ndi=5))
    ['1SE', 'GLI', 'OPT', 'Truth']
    """
    if repetitions < 1:
        raise ValueError(f"repetitions is {repetitions}. Ask for at least one.")
    if protocol.trees is not None:
        check_trees(protocol.trees)
    tasks = [partial(one_holdout, protocol, run) for run in range(repetitions)]
    results = runner.run(tasks, label="hold-out splits")
    return Results(*(pd.concat(parts, ignore_index=True) for parts in zip(*results, strict=True)))


def one_holdout(protocol: Protocol, run: int) -> Results:
    """Carry out repetition number ``run``."""
    seed = derive(protocol.seed, "hold-out", run)
    source = derive(seed, "cohort") if protocol.fresh else protocol.seed
    cohort = _cohort(protocol.n, protocol.strength, source)
    children = np.asarray(cohort.groups) if protocol.by_patient else None
    train, test = holdout(cohort.y, TEST_SIZE, seed, children)
    X, y, groups = cohort.X.iloc[train], cohort.y.iloc[train], None
    if children is not None:
        groups = children[train]
    X_test, y_test = cohort.X.iloc[test], cohort.y.iloc[test]

    model = published_model(screen=protocol.screen, labels=column_labels(), random_state=seed)
    plain: Mapping[str, LogicLassoClassifier] = {}
    if protocol.plain:
        both = published_model(n_interactions=0, random_state=seed).fit_rules(X, y, groups)
        plain = {name: both[rule] for name, rule in PLAIN.items()}

    truth = auc(y_test, cohort.log_odds(X_test))
    unknown = [float("nan")] * 5
    scores: list[tuple[Any, ...]] = []
    terms: list[tuple[Any, ...]] = []
    pairs: list[tuple[Any, ...]] = []
    for ndi, stages in fit_stages(model, X, y, protocol.counts, groups).items():
        fits = {"GLI": stages.glinternet, "OPT": stages.opt, "1SE": stages.one_se, **plain}
        for method, fit in fits.items():
            used = {tuple(sorted(c.column.name for c in term)) for term in fit.equation_.terms}
            found = sorted(columns for columns in used if len(columns) == 2)
            size = free = len(fit.equation_.terms)
            if method == "GLI":
                size, free = stages.glinternet.chosen_.n_stored, stages.glinternet.chosen_.n_free
            elif method not in plain:
                terms += [(run, ndi, method, *item) for item in fit.terms_.items()]
            area, planted = auc(y_test, fit.log_odds(X_test)), len(set(found) & set(cohort.pairs))
            columns = len(set().union(*used))
            scores.append(
                (run, ndi, method, area, size, free, columns, planted, len(found) - planted)
            )
            pairs += [(run, ndi, method, *pair) for pair in found]
        if protocol.trees is not None:
            step_two = stages.opt.candidates
            trees = boost(protocol.trees, step_two(X), y, step_two(X_test), seed)
            area = auc(y_test, trees.scores)
            scores.append(
                (run, ndi, NAMES[protocol.trees], area, trees.rules, trees.rules, *unknown[2:])
            )
        scores.append((run, ndi, "Truth", truth, *unknown))

    keys = ["run", "ndi", "method"]
    return Results(
        pd.DataFrame(scores, columns=[*keys, "auc", "size", "free", "columns", "planted", "false"]),
        pd.DataFrame(terms, columns=[*keys, "term", "coefficient"]),
        pd.DataFrame(pairs, columns=[*keys, "first", "second"]),
    )
