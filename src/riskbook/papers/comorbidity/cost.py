"""Roughly how much processor time the comorbidity chapters take."""

from collections.abc import Mapping
from typing import Any

from riskbook.cohorts.readmission import DISCHARGES

# CPU seconds for one split of the full cohort. The trees' cost is for one of the four NDIs.
_FOUR_COUNTS, _ONE_COUNT, _PLAIN = 1.2, 0.6, 0.4
_TREES = {"boosting": 0.35, "c50": 5.0}


def seconds(notebooks: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    """Estimate each experiment from the chapters' parameters, given by the stem of their file.

    Examples
    --------
    >>> settings = {"n_discharges": 61_111, "repetitions": 1000, "trees": "boosting"}
    >>> round(seconds({"03_performance": settings})["Comorbidities: hold-out splits"])
    2600
    """
    costs = {}
    for stem, values in notebooks.items():
        scale = values.get("n_discharges", DISCHARGES) / DISCHARGES
        trees = _TREES.get(values.get("trees", ""), 0.0)
        if "repetitions" in values:  # Three chapters share these runs.
            each = _FOUR_COUNTS + 4 * trees
            costs["Comorbidities: hold-out splits"] = values["repetitions"] * each * scale
        if count := values.get("c50_repetitions"):
            costs["Comorbidities: C5.0"] = count * (_FOUR_COUNTS + 4 * _TREES["c50"]) * scale
        if stem == "06_checks":
            each = _FOUR_COUNTS + 2 * _ONE_COUNT + _PLAIN
            costs["Comorbidities: checks"] = values["check_repetitions"] * each * scale
        if stem == "07_planted":
            each = len(values["strengths"]) * (_ONE_COUNT + _PLAIN + trees)
            costs["Comorbidities: planted pairs"] = values["check_repetitions"] * each * scale
    return costs
