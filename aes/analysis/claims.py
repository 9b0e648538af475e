"""Testing the paper's claims on our runs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from aes.analysis.bootstrap import interval, verdict
from aes.analysis.outcomes import Outcome
from aes.data.groups import GROUPS, group_of
from aes.studies import Claim


def _values(outcome: Outcome, on: str) -> np.ndarray:
    """Per test image, or one value per run. Higher is better."""
    if on.startswith("blindness"):
        return -np.array([outcome.noted("gradients")[0][on]])
    chosen = slice(None) if on == "all" else group_of(outcome.counts)[outcome.labels] == GROUPS.index(on)
    return 100.0 * outcome.right[chosen]


def claim_rows(claims: Sequence[Claim], outcomes: Sequence[Outcome], ratios: Sequence[str]) -> Iterator[dict[str, Any]]:
    for claim in claims:
        for ratio in ratios if claim.ratios == "all" else ratios[:1]:
            ours, theirs = (
                np.array([_values(o, claim.on) for o in outcomes if (o.entry.ratio, o.entry.variant) == (ratio, name)])
                for name in (claim.variant, claim.than)
            )
            row = {"claim": claim.text, "ratio": ratio, "on": claim.on, "tolerance": claim.tolerance}
            # One value cannot be resampled. A Stage 1 row has one seed, which pairs with each of the others.
            if min(ours.size, theirs.size) > 0 and max(ours.size, theirs.size) > 1:
                difference, low, high = interval(ours - theirs)
                yield row | {
                    "difference": difference,
                    "low": low,
                    "high": high,
                    "verdict": verdict(low, high, claim.tolerance),
                }
            else:
                yield row | {"difference": None, "low": None, "high": None, "verdict": "cannot tell"}
