"""The papers' exhibits, and the list of every claim that a build judged."""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

import pandas as pd

from riskbook.papers.claims import Claim

#: The columns of ``scorecard.csv``.
COLUMNS = ["paper", "exhibit", "claim", "published", "ours", "verdict", "page"]


def exhibits() -> pd.DataFrame:
    """Return every table, figure and algorithm: ``paper``, ``exhibit`` and what it ``shows``.

    Examples
    --------
    >>> exhibits().groupby("paper").size().to_dict()
    {'comorbidity': 7, 'covid': 14, 'inner': 18}
    """
    with (files("riskbook.papers") / "exhibits.csv").open("rb") as file:
        return pd.read_csv(file, usecols=["paper", "exhibit", "shows"])


def check_exhibit(claim: Claim) -> None:
    """Refuse a claim about an exhibit that its paper does not have."""
    known = exhibits().query("paper == @claim.paper").exhibit.tolist()
    if claim.exhibit not in known:
        raise ValueError(
            f"Paper {claim.paper!r} has no exhibit {claim.exhibit!r}. Name both as in "
            f"riskbook/papers/exhibits.csv, which for this paper lists {known}."
        )


def scorecard(claims: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return a row for each claim, in the papers' order.

    An exhibit that nothing judged keeps one row, with no verdict.

    Parameters
    ----------
    claims
        The fields of a :class:`~riskbook.papers.claims.Claim`, with its ``page``, its
        ``criterion``, and whether it is a ``main`` claim.
    """
    judged = pd.DataFrame(list(claims), columns=[*COLUMNS, "criterion", "main"], dtype=object)
    return exhibits().astype(object).merge(judged, how="left", on=["paper", "exhibit"])
