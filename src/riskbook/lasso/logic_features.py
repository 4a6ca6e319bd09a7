"""Step 2 of the logic lasso: the terms that step 3 may choose from."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from riskbook.lasso.lasso_path import standardise
from riskbook.lasso.solver import MAX_COEFFICIENTS
from riskbook.lasso.terms import Condition, Term
from riskbook.lasso.variables import Variables, first_equal, random_probes


def is_yes_no(conditions: list[Condition]) -> bool:
    """Tell whether a variable, given by its conditions, is a single yes/no question."""
    return len(conditions) == 1 and not conditions[0].is_measurement


def logic_terms(
    variables: Variables, mains: Iterable[str], pairs: Iterable[tuple[str, str]], min_rows: int
) -> list[Term]:
    """Return the main effects, each pair's product, and "A without B" both ways for yes/no pairs.

    Of terms that are equal in every row, the plainest is kept: "A" before "A and B", that before
    "A without B", and then the first by name. A term whose yes/no part holds in fewer than
    ``min_rows`` rows is left out, and so is a constant one.
    """
    conditions = {name: variables.conditions_of(j) for j, name in enumerate(variables.names)}
    singles: list[Term] = [(condition,) for name in sorted(mains) for condition in conditions[name]]
    both: list[Term] = []
    one_only: list[Term] = []
    for first, second in sorted(pairs):
        both += product(conditions[first], conditions[second])
        if is_yes_no(conditions[first]) and is_yes_no(conditions[second]):
            a, b = both[-1]
            one_only += [(a, b.negated()), (b, a.negated())]
    terms = singles + both + one_only
    if len(terms) > MAX_COEFFICIENTS:
        raise ValueError(
            f"The lasso would have {len(terms):,} terms to choose from; the limit is "
            f"{MAX_COEFFICIENTS:,}. Leave out the rarest codes, or merge rare levels."
        )

    rows = variables.basis.size
    questions = [tuple(c for c in term if not c.is_measurement) for term in terms]
    matrix, transform = variables.basis.design(variables.products(questions))
    counts = np.round(matrix.correlate(np.ones(rows)) @ transform)
    matrix, transform = variables.basis.design(variables.products(terms))
    standard, _, scales = standardise(matrix, transform)
    kept = np.flatnonzero((scales > 0) & (counts >= min(min_rows, rows)))
    projections = np.array([matrix.correlate(probe) for probe in random_probes(rows)])
    firsts = first_equal(np.abs(projections @ standard[:, kept]).T)
    return [terms[j] for place, j in enumerate(kept) if firsts[place] == place]
