"""Figures that pool several runs' answers image by image: the claims' intervals, and accuracy by class.

Records from aes 0.3 do not say which images were right, so `aes upgrade` keeps the pooled figures, under `pool_key`.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from aes.analysis.bits import unpacked
from aes.analysis.bootstrap import interval, verdict
from aes.analysis.metrics import class_accuracy
from aes.data.groups import GROUPS, group_of
from aes.digests import digest
from aes.report.context import Context
from aes.results.record import POOLED, Record
from aes.studies import Claim


def pool_key(what: str, *groups: Sequence[Record]) -> str:
    return digest(what, [[record.checksum for record in records] for records in groups])


def runs_of(context: Context, ratio: str, variant: str, measure: str = "scores") -> list[Record]:
    shown = context.shown.items()
    return [record for need, record in shown if (need.ratio, need.variant, need.job.step) == (ratio, variant, measure)]


def _kept(context: Context, key: str) -> Any:
    rows = (row for record in context.ledger.by_id.get(POOLED, []) for row in record.rows)
    return next((row["value"] for row in rows if row["key"] == key), None)


def _has_bits(context: Context, records: Sequence[Record]) -> bool:
    known = all("bits" in record.rows[0] for record in records)
    return bool(records and known and runs_of(context, records[0].ratio, "", "classes"))


def _labels(context: Context, ratio: str) -> tuple[np.ndarray, np.ndarray]:
    """Of the test images, which are sorted by class; and the training counts."""
    classes = runs_of(context, ratio, "", "classes")[0].rows
    labels = np.repeat(np.arange(len(classes)), [row["test"] for row in classes])
    return labels, np.array([row["train"] for row in classes])


def compared(context: Context) -> Iterator[tuple[Claim, str, list[Record], list[Record]]]:
    """Each claim at each of its ratios, with the records on its two sides."""
    ratios = dict.fromkeys(need.ratio for need in context.of_rows if need.selected or need in context.shown)
    for claim in context.study.claims:
        measure = "gradients" if claim.on.startswith("blindness") else "scores"
        for ratio in ratios if claim.ratios == "all" else context.sheet.ratios[:1]:
            ours, theirs = (runs_of(context, ratio, name, measure) for name in (claim.variant, claim.than))
            if len(ours) > 1 and len(theirs) > 1:  # a Stage 1 row has one seed, which pairs with each of the others
                seeds = {record.seed for record in ours} & {record.seed for record in theirs}
                ours, theirs = ([record for record in side if record.seed in seeds] for side in (ours, theirs))
            yield claim, ratio, ours, theirs


def claim_rows(context: Context) -> Iterator[dict[str, Any]]:
    for claim, ratio, ours, theirs in compared(context):
        found = _kept(context, pool_key(claim.on, ours, theirs)) or _interval(context, claim.on, ratio, ours, theirs)
        unsure = "cannot tell" if ours and theirs else "not run"
        yield (
            {"claim": claim.text, "ratio": ratio, "on": claim.on, "tolerance": claim.tolerance}
            | dict(zip(("difference", "low", "high"), found or [None] * 3, strict=True))
            | {"verdict": verdict(found[1], found[2], claim.tolerance) if found else unsure}
        )


def _interval(context: Context, on: str, ratio: str, *sides: list[Record]) -> tuple[float, float, float] | None:
    rows = [[record.rows[0] for record in side] for side in sides]
    if on.startswith("blindness"):
        ours, theirs = (-np.array([[row[on]] for row in side]) for side in rows)
    elif all(_has_bits(context, side) for side in sides):
        labels, counts = _labels(context, ratio)
        chosen = slice(None) if on == "all" else group_of(counts)[labels] == GROUPS.index(on)
        ours, theirs = (np.array([100.0 * unpacked(row["bits"], len(labels))[chosen] for row in side]) for side in rows)
    else:
        return None
    # One value cannot be resampled.
    return interval(ours - theirs) if min(ours.size, theirs.size) > 0 and max(ours.size, theirs.size) > 1 else None


def by_class(context: Context, runs: list[Record]) -> list[float | None]:
    """The runs' mean test accuracy, from the largest class to the smallest."""
    if not _has_bits(context, runs):
        return _kept(context, pool_key("by_class", runs)) or []
    labels, counts = _labels(context, runs[0].ratio)
    each = [class_accuracy(unpacked(record.rows[0]["bits"], len(labels)), labels, len(counts)) for record in runs]
    return np.mean(each, 0)[np.argsort(-counts, kind="stable")].tolist()
