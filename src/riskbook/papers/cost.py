"""What a build will cost, estimated before it starts."""

from collections.abc import Mapping
from typing import Any

from riskbook.papers.comorbidity import cost as comorbidity
from riskbook.papers.covid import cost as covid
from riskbook.papers.inner import cost as inner


def estimate(parameters: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    """Return the CPU seconds of the three papers' experiments, if nothing is cached.

    ``parameters`` has all the values of each notebook that will run, by "part/stem".

    Examples
    --------
    >>> list(estimate({"inner/06_simulations": {"sim_rows": ["all"], "sim_repetitions": 1}}))
    ['INNER: simulations']
    """
    costs: dict[str, float] = {}
    for part, paper in {"inner": inner, "comorbidity": comorbidity, "covid": covid}.items():
        if notebooks := {
            name.removeprefix(f"{part}/"): values
            for name, values in parameters.items()
            if name.startswith(f"{part}/")
        }:
            costs |= paper.seconds(notebooks)
    return costs
