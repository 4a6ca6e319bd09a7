"""The numbers that the three papers print, and the list of their exhibits."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import pandas as pd


@cache
def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name(name), dtype=str, keep_default_na=False)


def exhibits() -> pd.DataFrame:
    """Return every table, figure and algorithm: ``paper``, ``exhibit``, ``shows``, ``needs``."""
    return _read("exhibits.csv").copy()


def published(paper: str, exhibit: str) -> pd.DataFrame:
    """Return an exhibit's numbers: ``row``, ``column``, ``statistic``, ``value``, ``note``.

    A p-value printed as a bound, such as <0.0001, is given as that bound.

    Examples
    --------
    >>> len(published("inner", "Table 1"))
    210
    """
    numbers = _read("published.csv")
    found = numbers[(numbers["paper"] == paper) & (numbers["exhibit"] == exhibit)]
    if found.empty:
        raise KeyError(f"No numbers are recorded for {exhibit!r} of the paper {paper!r}.")
    found = found.drop(columns=["paper", "exhibit"]).reset_index(drop=True)
    return found.assign(value=pd.to_numeric(found["value"].str.lstrip("<")))


def table(paper: str, exhibit: str, statistic: str = "mean") -> pd.DataFrame:
    """Return one statistic of an exhibit, with the paper's rows and columns in their order."""
    numbers = published(paper, exhibit)
    numbers = numbers[numbers["statistic"] == statistic]
    wide = numbers.pivot(index="row", columns="column", values="value")
    return wide.loc[numbers["row"].unique(), numbers["column"].unique()]


def value(paper: str, exhibit: str, row: str, column: str, statistic: str = "mean") -> float:
    """Return one published number.

    Examples
    --------
    >>> value("inner", "Table 1", "snr=0.2", "Decision Trees")
    0.51
    """
    numbers = published(paper, exhibit).set_index(["row", "column", "statistic"])["value"]
    return float(numbers[row, column, statistic])
