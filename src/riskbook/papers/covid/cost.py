"""Roughly how much processor time the COVID-19 chapters need."""

from collections.abc import Mapping
from typing import Any

# CPU seconds at the published size, on one core of an AMD EPYC.
_SPLIT, _REFIT, _PAGES = 4.0, 0.7, 35.0


def seconds(notebooks: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    """Estimate CPU seconds from the parameter values of each notebook that will run."""
    cost = {"COVID-19: single fits and pages": _PAGES * len(notebooks) / 9}
    for values in notebooks.values():
        size = values.get("n_veterans", 5407) / 5407
        if "splits" in values:
            runs = values["splits"] * len(values["strengths"])
            cost["COVID-19: repeated splits"] = _SPLIT * size * runs
        if "n_refits" in values:
            cost["COVID-19: refits"] = _REFIT * size * 2 * values["n_refits"]
    return cost
