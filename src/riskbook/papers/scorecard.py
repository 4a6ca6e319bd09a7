"""Every claim that a build judged, set against the papers' exhibits."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from riskbook.papers.claims import Claim
from riskbook.papers.published import exhibits

#: The columns of ``scorecard.csv``.
COLUMNS = ["paper", "exhibit", "claim", "published", "ours", "verdict", "page"]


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
        The fields of a :class:`~riskbook.papers.claims.Claim`, with its ``page``.
    """
    judged = pd.DataFrame(list(claims), columns=[*COLUMNS, "criterion", "main"], dtype=object)
    return exhibits().astype(object).merge(judged, how="left", on=["paper", "exhibit"])
