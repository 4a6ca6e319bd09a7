"""The results of a study, as the report's notebooks receive them: already filtered."""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from riskbook import __version__
from riskbook.resampling import runner
from riskbook.resampling.fingerprint import versions
from riskbook.study import columns, methods, performance, table_one, wording
from riskbook.study.cohort import Cohort, prepare
from riskbook.study.disclosure import release, write_csv
from riskbook.study.example import example_study
from riskbook.study.exposure import Exposure
from riskbook.study.methods import EVALUATION, INNER, LOGIC, LOGISTIC, METHODS, NETWORK
from riskbook.study.model import CohortModel
from riskbook.study.saving import load
from riskbook.study.scores import Scores
from riskbook.study.workspace import Workspace
from riskbook.tabular.reading import selected

EFFECT = "Effect of the exposure"
_FAILED = "it could not be fitted to these data."
_OVERLAPPING = {"logic_terms", "logic_odds_ratios", "impacts", "impact_shapes", "interactions"}


@cache
def open_report(workspace: str = "") -> "Report":
    """Return the report in a workspace, or one on synthetic patients if there is none."""
    if workspace:
        os.environ.pop("RISKBOOK_SCHEDULER", None)  # Patients' rows never go to a cluster.
        return Report(Workspace(Path(workspace)))
    work = Workspace(Path(tempfile.mkdtemp(prefix="riskbook-example-")))
    atexit.register(shutil.rmtree, work.private, ignore_errors=True)
    work.store(prepare(example_study(work.private)))
    return Report(work)


class Report:
    """Fits the models when first asked. Numbers leave it only through :meth:`table`.

    Attributes
    ----------
    skipped : dict
        Each analysis that did not run, with the reason.
    """

    def __init__(self, work: Workspace) -> None:
        self._work, self._tables = work, dict[str, pd.DataFrame]()
        self.cohort: Cohort = work.cohort()
        self.skipped = methods.not_possible(self.cohort)

    def table(self, name: str) -> pd.DataFrame:
        """Compute a table, pass it through the disclosure filter, and write it as CSV."""
        if name not in self._tables:
            table = release(self._recipes()[name](), overlapping=name in _OVERLAPPING)
            for column in table.select_dtypes(float):
                table[column] = table[column].map(lambda value: float(f"{value:.4g}"))
            write_csv(table, self._work.tables / f"{name}.csv")
            self._tables[name] = table
        return self._tables[name].copy()

    @cached_property
    def models(self) -> dict[str, Any]:
        """The estimators that could be fitted to the training rows, as loaded from their files."""
        cohort, train = self.cohort, ~self.cohort.test
        # Slowest first, so that no core is left idle at the end.
        names = [name for name in methods.wanted(cohort) if name not in self.skipped][::-1]
        paths = {name: self._work.models / METHODS[name].file for name in names}
        data = cohort.X[train], cohort.event[train], cohort.patient[train]
        tasks = [partial(methods.fit, self._unfitted(name), *data, paths[name]) for name in names]
        fitted = dict(zip(names, runner.run(tasks, label="models"), strict=True))
        self.skipped |= {name: _FAILED for name in names if not fitted[name]}
        return {name: load(paths[name]).estimator for name in names[::-1] if fitted[name]}

    @property
    def evaluated(self) -> bool:
        """Whether there is a model, and enough held-out events to judge it."""
        return bool(self.models) and EVALUATION not in self.skipped

    @property
    def explained(self) -> str | None:
        """The model whose impact scores are shown: the network, or else logistic regression."""
        return next((name for name in (NETWORK, LOGISTIC) if name in self.models), None)

    @cached_property
    def exposure(self) -> Exposure | None:
        """The analyses of the exposure, if they could be made."""
        if INNER not in self.models:
            return None
        try:
            found = Exposure(self.cohort, self.models[INNER])
        except (ValueError, ArithmeticError) as error:
            print(f"The exposure's effect could not be estimated: {error}", file=sys.stderr)
            self.skipped[EFFECT] = _FAILED
            return None
        if self.cohort.study.patient_intervals:
            write_csv(found.patient_intervals(), self._work.models / "patient_intervals.csv")
        return found

    @cached_property
    def _risks(self) -> pd.DataFrame:
        X = self.cohort.X[self.cohort.test]
        return pd.DataFrame({name: model.risk(X) for name, model in self.models.items()})

    @cached_property
    def _scores(self) -> Scores:
        return Scores(self.cohort, self.models[str(self.explained)])

    def _recipes(self) -> dict[str, Callable[[], pd.DataFrame]]:
        cohort = self.cohort

        def of_exposure(method: Callable[[Any], pd.DataFrame]) -> Callable[[], pd.DataFrame]:
            return lambda: method(self.exposure)

        return {
            "flow": lambda: table_one.flow(cohort),
            "split": lambda: table_one.split(cohort),
            "table_1": lambda: table_one.table_one(cohort),
            "columns": self._columns,
            "performance": lambda: performance.measures(cohort, self._risks),
            "curves": lambda: performance.curves(cohort, self._risks),
            "subgroup_performance": lambda: self._by_subgroup(performance.measures),
            "subgroup_curves": lambda: self._by_subgroup(performance.curves),
            "logic_terms": self._logic_terms,
            "logic_odds_ratios": lambda: self.models[LOGIC].odds_ratios_,
            "impacts": lambda: self._scores.impacts(),
            "impact_shapes": lambda: self._scores.shapes(),
            "interactions": lambda: self._scores.interactions(),
            "exposure_average": of_exposure(Exposure.average),
            "exposure_tendencies": of_exposure(Exposure.tendencies),
            "exposure_groups": of_exposure(Exposure.groups),
            "exposure_correlates": of_exposure(Exposure.correlates),
            "tripod": lambda: wording.tripod(self),
            "provenance": self._provenance,
        }

    def _unfitted(self, name: str) -> CohortModel:
        cohort, study = self.cohort, self.cohort.study
        kept = {"icd_version", "missing", "replace", "decimal", "date_format", "diagnoses"}
        options = study.model_dump(include=kept, exclude={"diagnoses": {"file"}})
        read = [*cohort.features.levels, *cohort.code_columns]
        for option in ("missing", "replace"):  # Those of other columns could quote identifiers.
            options[option] = {k: v for k, v in options[option].items() if selected(k, read)}
        identifiers = [
            column
            for column, role in cohort.roles.items()
            if role.kind == "patient"
            or (role.kind == columns.IDENTIFIER and columns.is_key(column))
        ]
        return CohortModel(
            methods.estimator(name, cohort),
            cohort.features,
            cohort.event_name,
            tuple(cohort.code_columns),
            tuple(identifiers),
            options | {"patient": cohort.patient_column},
        )

    def _by_subgroup(self, measure: Callable[..., pd.DataFrame]) -> pd.DataFrame:
        tables = {
            (variable, level): measure(self.cohort, self._risks, among)
            for variable, level, among in performance.subgroups(self.cohort)
        }
        if not tables:
            return pd.DataFrame(columns=["variable", "level"])
        return pd.concat(tables, names=["variable", "level"]).droplevel(-1).reset_index()

    def _logic_terms(self) -> pd.DataFrame:
        model = self.models[LOGIC]
        terms = model.counts_.sort_values("coefficient", ascending=False).reset_index()
        start = pd.DataFrame({"term": ["(intercept)"], "coefficient": [model.intercept_]})
        return pd.concat([start, terms], ignore_index=True)

    def _columns(self) -> pd.DataFrame:
        roles = [(name, role.kind, role.why) for name, role in self.cohort.roles.items()]
        return pd.DataFrame(roles, columns=["column", "read_as", "remark"])

    def _provenance(self) -> pd.DataFrame:
        facts = {f"{what}, SHA-256": digest for what, digest in self.cohort.checksums.items()}
        facts |= {"Seed": str(self.cohort.study.seed), "riskbook": __version__, **versions()}
        return pd.DataFrame(facts.items(), columns=["item", "value"])
