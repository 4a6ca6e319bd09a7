"""Three things to play with. Each carries its data and script, so it needs no server or network.

They show single patients, and so are for synthetic cohorts only.
"""

import json
from collections.abc import Hashable, Mapping
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from riskbook.display import page
from riskbook.explain.explanation import Explanation
from riskbook.lasso.logic import LogicLassoClassifier
from riskbook.lasso.terms import Condition, term_name

_DOTS = 300
# A slider stops at these quantiles of its column; the middle one is the median.
_STOPS = np.linspace(0.025, 0.975, 21)


def patients(
    model: Any,
    X: pd.DataFrame,
    *,
    truth: pd.DataFrame | None = None,
    labels: Mapping[str, str] | None = None,
    count: int = 40,
) -> None:
    """Let the reader choose a patient, and see the risk against the exposure with BOT and POT.

    Parameters
    ----------
    model
        A fitted :class:`~riskbook.InnerClassifier` with one exposure.
    X
        Patients, of whom `count` complete ones are offered, spread evenly over the ranks of POT.
    truth
        Their true ``log_bot`` (at zero exposure) and ``log_pot``, indexed like `X`.
    labels
        Readable names for the columns.
    """
    labels, (exposure,) = labels or {}, model.exposures_
    fitted = model.tendencies(X.dropna()).sort_values("log_pot")
    ranks = np.unique(np.linspace(0, len(fitted) - 1, count).astype(int))
    offered = []
    for row, tendency in fitted.iloc[ranks].iterrows():
        facts = [f"{labels.get(c, c)}: {_brief(v)}" for c, v in X.loc[row].drop(exposure).items()]
        patient = {
            "name": f"BOT {tendency.bot:.3g}, POT {tendency.pot:.2f}",
            "about": " · ".join(facts),
            **_line(tendency, model.baseline_[exposure]),
        }
        offered.append(patient | ({} if truth is None else {"truth": _line(truth.loc[row], 0)}))
    data = {
        "patients": offered,
        "exposure": labels.get(exposure, exposure),
        "range": [float(X[exposure].min()), float(X[exposure].max())],
    }
    _show("patients", "Choose a synthetic patient, then move the slider.", data)


def impacts(
    explanation: Explanation, *, labels: Mapping[Hashable, str] | None = None, count: int = 30
) -> None:
    """Let the reader choose a variable, and see its impacts and impact scores.

    Parameters
    ----------
    explanation
        From :func:`riskbook.explain`.
    labels
        Readable names for the variables.
    count
        How many to offer: those with the largest total impact.
    """
    summary = explanation.summary().query("n > 1")
    largest = (summary.mean_abs_impact * summary.n).nlargest(count).index
    variables = []
    for name, row in summary.loc[largest].iterrows():
        column, label = row["column"], str((labels or {}).get(name, name))
        values, scores = explanation.values(column), explanation.impact_scores[column]
        scored = scores.notna() & (pd.isna(row["level"]) or values == row["level"])
        impact = explanation.impacts[column]
        continuous = explanation.is_continuous(column)
        along = values if continuous else explanation.log_odds - impact
        dots = np.random.default_rng(0).permutation(np.flatnonzero(scored))[:_DOTS]
        # Widened, so that equal scores, as in a logistic regression, still have bins.
        edges = np.linspace(scores[scored].min() - 5e-5, scores[scored].max() + 5e-5, 31)
        variables.append(
            {
                "name": label,
                "along": label if continuous else "The patient's log odds at the reference",
                "xs": along.iloc[dots].astype(float).round(3).tolist(),
                "impacts": impact.iloc[dots].round(4).tolist(),
                "counts": np.histogram(scores[scored], edges)[0].tolist(),
                "edges": edges.round(6).tolist(),
                "score": row["impact_score"],
                "spread": row["spread"],
                "n": row["n"],
                "reference": _brief(row["reference"]),
            }
        )
    _show("impacts", "Choose a variable, and see how its impact varies.", {"variables": variables})


def diagnoses(model: LogicLassoClassifier, X: pd.DataFrame) -> None:
    """Let the reader tick diagnoses, and see the risk and the terms that fire.

    Parameters
    ----------
    model
        Fitted to 0/1 and continuous columns without missing values.
    X
        Gives each continuous column's range.
    """
    equation = model.equation_
    conditions = {c.column.name: c for term in equation.terms for c in term}
    names = sorted(conditions, key=lambda name: conditions[name].label)
    if other := [c for term in equation.terms for c in term if c.missing or not c.column.numeric]:
        raise ValueError(f"{other[0].name!r} has no control. Use 0/1 and continuous columns only.")
    terms = [
        {
            "name": term_name(term),
            "coefficient": coefficient,
            "factors": [[names.index(c.column.name), c.absent] for c in term],
        }
        for term, coefficient in zip(equation.terms, equation.coefficients, strict=True)
    ]
    data = {
        "intercept": equation.intercept,
        "inputs": [_control(conditions[name], X[names]) for name in names],
        "terms": terms,
    }
    _show("diagnoses", "Tick a synthetic patient's diagnoses, and see which terms fire.", data)


def _line(tendency: pd.Series, baseline: float) -> dict[str, float]:
    return {"log_bot": tendency.log_bot, "log_pot": tendency.log_pot, "baseline": float(baseline)}


def _control(condition: Condition, X: pd.DataFrame) -> dict[str, Any]:
    control: dict[str, Any] = {"name": condition.column.name, "label": condition.label}
    if condition.is_measurement:
        values = X[condition.column.name]
        control["stops"] = values.quantile(_STOPS, interpolation="nearest").tolist()
        # A length of stay and its logarithm have the same ranks, and must move together.
        ranks = values.rank()
        alike = (name for name in X if X[name].nunique() > 2 and X[name].rank().equals(ranks))
        control["slider"] = next(alike, condition.column.name)
    return control


def _brief(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _show(name: str, invitation: str, data: dict[str, Any]) -> None:
    """Show ``browser/NAME.js``, which fills ``root`` from ``data`` and defines ``draw``."""
    style, parts, script = (
        (files("riskbook.display") / "browser" / file).read_text("utf-8")
        for file in ("widget.css", "parts.js", f"{name}.js")
    )
    # A label must not be able to end the script element.
    payload = json.dumps(data, allow_nan=False).replace("<", "\\u003c")
    page.show(
        f'<figure class="rb-widget {page.NO_MATHS}" id="try-{name}"><style>{style}</style>'
        f"<figcaption><strong>Try it.</strong> {invitation}</figcaption>"
        f"<script>(() => {{const root = document.currentScript.parentNode, data = {payload};\n"
        f"{parts}{script}root.oninput = draw; draw();}})()</script></figure>",
        widget=name,
    )
