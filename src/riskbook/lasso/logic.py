"""The logic-feature lasso: find pairs, add "A without B", and prune."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, NamedTuple, Self

import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from riskbook.lasso.base import TermClassifier
from riskbook.lasso.glinternet import GlinternetClassifier, GroupModel
from riskbook.lasso.logic_features import is_yes_no, logic_terms
from riskbook.lasso.matrix import Floats
from riskbook.lasso.reading import Census, cell_odds_ratios, printout, term_counts
from riskbook.lasso.selection import RULES, Folds, cross_validate_lasso
from riskbook.lasso.solver import warn_unconverged
from riskbook.lasso.terms import Equation, reader
from riskbook.lasso.variables import Variables
from riskbook.tabular.outcome import read_groups


class LogicLassoClassifier(TermClassifier):
    r"""A short logistic regression on diagnoses and their pairs (Stiglic and colleagues, 2015).

    1. :class:`~riskbook.lasso.glinternet.GlinternetClassifier` finds main effects and pairs.
    2. Each pair of yes/no columns gives "A and B", "A without B" and "B without A". Any other pair
       gives its product.
    3. A lasso prunes these terms :math:`x_j`, whose standard deviations are :math:`s_j`:

    .. math:: \min_\beta \; \frac1n \sum_i \left[\log(1 + e^{\eta_i}) - y_i \eta_i\right]
              + \lambda \sum_j s_j \lvert\beta_j\rvert, \qquad \eta = b_0 + \sum_j \beta_j x_j

    ``print(model)`` shows the result.

    Parameters
    ----------
    n_interactions : int
        Step 1 stops once it has at least this many pairs. With 0, steps 1 and 2 are skipped, which
        gives a plain lasso on all the columns.
    rule : {"1se", "opt"}
        The penalty with the best cross-validated score, or the largest within one standard error.
    scoring : {"deviance", "auc"}
        The score. The paper uses the AUC, which sees only ranks, and so can choose a model whose
        risks are all shrunk close to the average.
    cv : int
        The number of folds.
    screen : int, optional
        Screening in step 1; by default all pairs are searched.
    min_rows : int
        A term that holds in fewer training rows is not offered to the lasso. The paper has 1.
    tol, max_iter
        The solvers' tolerance and Newton steps. A miss raises a ``ConvergenceWarning``.
    labels : mapping, optional
        Readable names for columns, such as ``{"288.00": "Neutropenia (288.00)"}``.
    pos_label : optional
        The event; by default the second class.
    random_state : int, optional
        Decides the folds.

    Attributes
    ----------
    terms_ : Series
        The non-zero coefficients, under readable names. The terms overlap, so a coefficient is not
        a log odds ratio.
    counts_ : DataFrame
        For each term: ``coefficient``, and the training ``patients``, ``rows`` and ``events`` in
        which its yes/no conditions hold. Without ``groups``, each row is a patient.
    odds_ratios_ : DataFrame
        Four rows for each yes/no pair of step 1: ``first``, ``second``, ``cell``, the penalised
        ``odds_ratio`` against having neither, the same counts, and ``interacts``: whether a term of
        the pair survived. Other conditions are held absent and measurements at their median.
    pairs_ : list of (str, str)
        The pairs of step 1.
    lambda_, cv_results_
        The penalty chosen; and for each ``lambda``, the mean ``deviance`` or ``auc``, its ``error``
        and ``n_terms``. Step 1 saw every row, so that score is optimistic.
    dropped_ : dict
        The constant and repeated columns that were left out, with the reason.
    converged_ : bool

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.random((4000, 3)) < 0.3, columns=["asthma", "fever", "otitis"])
    >>> y = rng.random(4000) < np.where(X["fever"] & ~X["otitis"], 0.7, 0.1)
    >>> list(LogicLassoClassifier(n_interactions=1).fit(X, y).terms_.index)
    ['fever without otitis']
    """

    pairs_: list[tuple[str, str]]
    candidates_: Equation
    counts_: pd.DataFrame
    odds_ratios_: pd.DataFrame
    cv_results_: pd.DataFrame
    lambda_: float
    n_iter_: int

    def __init__(
        self,
        n_interactions: int = 20,
        *,
        rule: str = "1se",
        scoring: str = "deviance",
        cv: int = 5,
        screen: int | None = None,
        min_rows: int = 5,
        tol: float = 1e-6,
        max_iter: int = 100,
        labels: Mapping[str, str] | None = None,
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_interactions = n_interactions
        self.rule = rule
        self.scoring = scoring
        self.cv = cv
        self.screen = screen
        self.min_rows = min_rows
        self.tol = tol
        self.max_iter = max_iter
        self.labels = labels
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Run the three steps. ``groups`` keeps each patient's rows in one fold."""
        _, training = self._search(X, y, groups)
        self.__dict__.update(vars(self._prune(training, [self.rule])[0]))
        return self

    def fit_rules(self, X: Any, y: Any, groups: Any = None) -> dict[str, Self]:
        """Return a fitted copy for "opt" and one for "1se", at the cost of one fit."""
        model = clone(self)
        _, training = model._search(X, y, groups)
        return dict(zip(RULES, model._prune(training, RULES), strict=True))

    def candidates(self, X: Any) -> pd.DataFrame:
        """Return the value of every term that the lasso could choose from: the table of step 2."""
        frame = self._read_table(X)
        table = pd.DataFrame(dict(enumerate(self.candidates_.features(reader(frame)))))
        table = table.reindex(range(len(frame))).set_axis(frame.index)
        return table.set_axis(self.candidates_.series().index, axis="columns")

    def keras_inputs(self, X: Any) -> pd.DataFrame:
        """Return the numbers that :meth:`to_keras` reads: the model's columns, with gaps filled."""
        from riskbook.lasso.keras_model import inputs

        frame = self._read_table(X)
        return inputs(self.equation_, frame)

    def to_keras(self) -> Any:
        """Return the same model as a Keras logic-feature layer and one dense unit.

        It maps ``keras_inputs(X)`` to the risk of ``event_``, in double precision.
        """
        from riskbook.lasso.keras_model import keras_model

        check_is_fitted(self)
        return keras_model(self.equation_)

    def __str__(self) -> str:
        if not hasattr(self, "equation_"):
            return repr(self)
        title = (
            f"Log odds that the outcome is {self.event_!r}: {len(self.counts_)} of "
            f"{len(self.candidates_.terms)} terms, by the {self.rule.upper()} rule"
        )
        if not self.converged_:
            title += " (NOT CONVERGED)"
        return printout(title, self.intercept_, self.counts_, self.odds_ratios_)

    def _search(
        self, X: Any, y: Any, groups: Any
    ) -> tuple[GlinternetClassifier | None, "_Training"]:
        """Learn the table, and run step 1."""
        self._check_settings(n_interactions=0, cv=2, min_rows=1, max_iter=1)
        if self.scoring not in ("deviance", "auc"):
            raise ValueError(f"scoring is {self.scoring!r}. Give 'deviance' or 'auc'.")
        search = None
        if self.n_interactions:
            shared = ("screen", "tol", "max_iter", "labels", "pos_label")
            search = GlinternetClassifier(
                self.n_interactions, **{name: getattr(self, name) for name in shared}
            )
            variables, frame, events = search._fit(X, y, None)
            self.__dict__.pop("feature_names_in_", None)
            self.__dict__.update({name: v for name, v in vars(search).items() if name in _LEARNED})
        else:
            frame = self._learn_table(X)
            events = self._learn_outcome(y, len(frame))
            variables = Variables(self.schema_, frame, self.labels or {})
            self.dropped_, self.converged_ = variables.dropped, True
        folds = self._folds(events, self.cv, groups)
        census = Census(reader(frame), events, read_groups(groups, len(frame)))
        return search, _Training(variables, events, folds, census, search and search.chosen_)

    def _prune(self, training: "_Training", rules: Iterable[str]) -> list[Self]:
        """Run steps 2 and 3, and return a fitted copy for each rule."""
        variables, y, folds, census, found = training
        mains, pairs = (found.main_effects, found.pairs) if found else (variables.names, ())
        terms = logic_terms(variables, mains, pairs, self.min_rows)
        design = variables.basis.design(variables.products(terms))
        path, curve, converged = cross_validate_lasso(
            *design, y, folds, tol=self.tol, max_iter=self.max_iter, scoring=self.scoring
        )
        if not converged:
            warn_unconverged("lasso", self.max_iter)
        sizes = (path.coefficients[:, 1:] != 0).sum(axis=1)
        results = pd.DataFrame(
            {
                "lambda": path.lambdas,
                self.scoring: abs(curve.mean),
                "error": curve.error,
                "n_terms": sizes,
            }
        )
        sides = [[variables.conditions_of(variables.names.index(n)) for n in p] for p in pairs]
        yes_no = [(a[0], b[0]) for a, b in sides if is_yes_no(a) and is_yes_no(b)]

        models = []
        for rule in rules:
            model, step = copy(self), curve.choose(rule)
            model.rule, model.pairs_, model.cv_results_ = rule, list(pairs), results
            model.lambda_, model.n_iter_ = float(path.lambdas[step]), len(path.lambdas)
            model.converged_ = self.converged_ and converged
            row = path.coefficients[step]
            model.candidates_ = Equation(float(row[0]), tuple(terms), row[1:].copy())
            model.equation_ = model.candidates_.pruned()
            model.counts_ = term_counts(model.equation_, census)
            model.odds_ratios_ = cell_odds_ratios(model.equation_, yes_no, census)
            models.append(model)
        return models


_LEARNED = [
    "schema_",
    "n_features_in_",
    "feature_names_in_",
    "classes_",
    "event_",
    "dropped_",
    "converged_",
]


class _Training(NamedTuple):
    variables: Variables
    y: Floats
    folds: Folds
    census: Census
    found: GroupModel | None


class Stages(NamedTuple):
    """The models of one interaction count: step 1 alone, and all three steps under each rule."""

    glinternet: GlinternetClassifier
    opt: LogicLassoClassifier
    one_se: LogicLassoClassifier


def fit_stages(
    model: LogicLassoClassifier, X: Any, y: Any, counts: Iterable[int], groups: Any = None
) -> dict[int, Stages]:
    """Fit copies of a model at several ``n_interactions`` and under both rules, sharing the work.

    One group-lasso path serves every count, and one cross-validation serves both rules. The models
    equal those of separate fits.
    """
    counts = list(counts)
    if not counts or min(counts) < 1:
        raise ValueError(f"counts is {counts}. Give numbers of interactions, each 1 or more.")
    model = clone(model).set_params(n_interactions=max(counts))
    search, training = model._search(X, y, groups)
    assert search is not None
    stages = {}
    for count in counts:
        model.n_interactions, first = count, search.stopped_at(count)
        stages[count] = Stages(first, *model._prune(training._replace(found=first.chosen_), RULES))
    return stages
