"""How a judged claim looks, in its chapter and on the scorecard."""

import hashlib

from riskbook.display.theme import COLOURS
from riskbook.papers.claims import Claim, Verdict

#: A colour and a sign for each verdict, so that colour is never the only cue.
MARKS = {
    Verdict.AGREES: (COLOURS["green"], "✓"),
    Verdict.DIFFERS: (COLOURS["red"], "✗"),
    Verdict.TOO_FEW_RUNS: (COLOURS["orange"], "?"),
    Verdict.ILLUSTRATED: (COLOURS["blue"], "◐"),
    Verdict.BY_CONSTRUCTION: (COLOURS["purple"], "="),
    Verdict.NEEDS_REAL_DATA: (COLOURS["grey"], "○"),
}


def badge(verdict: Verdict) -> str:
    """Return the verdict as a small HTML label."""
    colour, sign = MARKS[verdict]
    return (
        f'<span class="rb-badge" style="background:{colour}2e;border:1px solid {colour};'
        'border-radius:1em;font-size:.85em;font-weight:600;padding:.05em .65em;white-space:nowrap">'
        f'<span aria-hidden="true">{sign}</span> {verdict}</span>'
    )


def anchor(claim: Claim) -> str:
    """Return the id of the claim's box on its page."""
    return "claim-" + hashlib.sha256(f"{claim.exhibit} {claim.claim}".encode()).hexdigest()[:8]
