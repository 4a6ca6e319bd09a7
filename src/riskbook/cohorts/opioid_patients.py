"""Synthetic surgical patients whose 16 characteristics follow Table 3 of Sun et al. (2023).

The table gives each characteristic's distribution. How they go together is our choice: a
Gaussian copula with five common factors.
"""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, special, stats

Array = NDArray[np.float64]

MEASURED = {
    "bmi": "BMI",
    "age": "Age",
    "fibromyalgia": "Fibromyalgia Survey Score",
    "satisfaction": "Satisfaction with Life",
    "charlson": "Charlson Comorbidity Index",
    "pain": "Overall BPI Score",
}
CATEGORIES = {
    "gender": "Gender",
    "race": "Race",
    "tobacco": "Tobacco use",
    "alcohol": "Alcohol consumption",
    "illicit_drugs": "Illicit drug use",
    "sleep_apnea": "Sleep apnea",
    "depression": "Depression",
    "anxiety": "Anxiety",
    "asa": "ASA Score",
    "body_area": "Body Group",
}
LABELS = MEASURED | CATEGORIES
"""Each column's name in Table 3."""

# Loadings on five factors: mood, bodily pain, illness, weight and substance use. A category's
# levels are ranked by their published rate of opioid use, so "up" is female, no alcohol, and
# the body areas of orthopaedic and spinal surgery. Columns with rare levels come first, where a
# Sobol sequence covers them most evenly.
_LOADINGS = {
    "body_area": (0.0, 0.35, -0.05, 0.0, 0.0),
    "race": (0.0, 0.1, 0.0, 0.1, 0.0),
    "bmi": (0.0, 0.15, 0.0, 0.65, 0.0),
    "age": (-0.2, 0.0, 0.6, 0.0, -0.2),
    "fibromyalgia": (0.55, 0.6, 0.05, 0.05, 0.05),
    "satisfaction": (-0.6, -0.25, 0.0, 0.0, -0.1),
    "charlson": (0.0, -0.1, 0.6, 0.0, 0.0),
    "pain": (0.2, 0.75, 0.0, 0.05, 0.1),
    "gender": (0.15, 0.1, -0.1, -0.1, -0.2),
    "tobacco": (0.1, 0.1, 0.15, 0.0, 0.6),
    "alcohol": (0.05, 0.1, 0.2, 0.1, -0.25),
    "illicit_drugs": (0.2, 0.1, -0.1, -0.05, 0.6),
    "sleep_apnea": (0.05, 0.1, 0.25, 0.65, 0.05),
    "depression": (0.75, 0.3, 0.05, 0.05, 0.05),
    "anxiety": (0.75, 0.1, -0.05, 0.0, 0.05),
    "asa": (0.1, 0.1, 0.65, 0.35, 0.1),
}
DIMENSIONS = len(LABELS)

# INNER's log odds are linear in pain, so no coefficient can set the SD of pain among opioid
# users. The shape of the scores does (many zeros, few nines and tens), and is calibrated to it.
_PAIN_WEIGHTS = (5, 1, 1, 1, 1, 1, 1, 1, 1, 0.5, 0.25)


@cache
def _table3() -> pd.Series:
    with files("riskbook").joinpath("papers", "published.csv").open(encoding="utf-8") as file:
        numbers = pd.read_csv(file, dtype=str)
    table = numbers.query("paper == 'inner' and exhibit == 'Table 3' and statistic != 'p'")
    return table.set_index(["column", "statistic", "row"])["value"].astype(float)


def published_size(group: str = "Overall") -> int:
    """Return the number of patients in a column of Table 3."""
    return int(_table3()[group, "count", "N"])


def published_moments(column: str, group: str = "Overall") -> tuple[float, float]:
    """Return the mean and SD that Table 3 gives for a measured characteristic."""
    table, label = _table3(), MEASURED[column]
    return float(table[group, "mean", label]), float(table[group, "sd", label])


@cache
def published_counts(column: str, group: str = "Overall") -> pd.Series:
    """Return the counts that Table 3 gives for the levels of a category, in its order."""
    prefix = f"{CATEGORIES[column]}: "
    return pd.Series(
        {
            row.removeprefix(prefix): count
            for (where, statistic, row), count in _table3().items()
            if (where, statistic) == (group, "count") and row.startswith(prefix)
        }
    )


def _shape(column: str) -> tuple[Array, Array]:
    """Return the values that a characteristic can take and their weights before tilting."""
    if column == "bmi":
        values = np.arange(140, 801) / 10
        return values, stats.lognorm.pdf(values, 0.36, loc=11, scale=17.7)
    if column == "charlson":
        values = np.arange(25.0)
        return values, stats.nbinom.pmf(values, 0.3, 0.15)
    if column == "pain":
        return np.arange(11.0), np.array(_PAIN_WEIGHTS)
    low, high = {"age": (18, 95), "fibromyalgia": (0, 31), "satisfaction": (0, 10)}[column]
    values = np.arange(low, high + 1.0)
    return values, np.ones_like(values)


@cache
def _distribution(column: str) -> tuple[NDArray[np.generic], Array]:
    """Return a column's values (level codes for a category) and their probabilities."""
    if column in CATEGORIES:
        counts = published_counts(column).to_numpy()
        order = np.argsort(published_counts(column, "Opioid Use").to_numpy() / counts)
        return order, counts[order] / counts.sum()
    values, weights = _shape(column)
    mean, sd = published_moments(column)
    moments = np.column_stack([(values - mean) / sd, ((values - mean) / sd) ** 2 - 1])

    def tilted(tilt: Array) -> Array:
        return np.asarray(special.softmax(np.log(weights) + moments @ tilt))

    return values, tilted(optimize.root(lambda tilt: tilted(tilt) @ moments, np.zeros(2)).x)


def patients_from(normals: Array) -> pd.DataFrame:
    """Turn independent standard normals, a row for each patient, into complete patients."""
    loadings = np.array(list(_LOADINGS.values()))
    correlation = loadings @ loadings.T
    np.fill_diagonal(correlation, 1)
    ranks = special.ndtr(np.linalg.cholesky(correlation) @ normals.T)
    columns = {}
    for column, rank in zip(_LOADINGS, ranks, strict=True):
        values, probabilities = _distribution(column)
        drawn = values[np.searchsorted(np.cumsum(probabilities)[:-1], rank)]
        columns[column] = (
            pd.Categorical.from_codes(drawn, published_counts(column).index)
            if column in CATEGORIES
            else drawn
        )
    return pd.DataFrame(columns)[list(LABELS)]
