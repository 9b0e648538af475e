"""Differences between rows, from their records: the paper's claims, and one row against all the others."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aes.analysis.bits import unpacked
from aes.analysis.difference import Difference, corrected, difference, verdict
from aes.data.groups import GROUPS, group_of
from aes.report.context import Context
from aes.report.pooled import kept, labels_and_counts, pool_key, runs_of
from aes.results.record import Record
from aes.studies import Claim

Runs = list[Record]


def compared(context: Context) -> Iterator[tuple[Claim, str, Runs, Runs]]:
    """Each claim at each of its ratios, with the records on its two sides."""
    ratios = dict.fromkeys(need.ratio for need in context.of_rows if need.selected or need in context.shown)
    for claim in context.study.claims:
        measure = "gradients" if claim.on.startswith("blindness") else "scores"
        for ratio in ratios if claim.ratios == "all" else context.sheet.ratios[:1]:
            yield claim, ratio, *_sides(context, ratio, claim.variant, claim.than, measure)


def _sides(context: Context, ratio: str, variant: str, than: str, measure: str = "scores") -> tuple[Runs, Runs]:
    """Of the seeds that both have, if there are several."""
    ours, theirs = (runs_of(context, ratio, name, measure) for name in (variant, than))
    if len(seeds := {run.seed for run in ours} & {run.seed for run in theirs}) > 1:
        ours, theirs = ([run for run in side if run.seed in seeds] for side in (ours, theirs))
    return ours, theirs


def claim_rows(context: Context) -> Iterator[dict[str, Any]]:
    claims = list(compared(context))
    among = sum(bool(ours and theirs) for *_, ours, theirs in claims)
    for claim, ratio, ours, theirs in claims:
        found = _difference(context, claim.on, ours, theirs, among)
        unsure = "cannot tell" if ours and theirs else "not run"
        yield (
            {"claim": claim.text, "ratio": ratio, "on": claim.on, "tolerance": claim.tolerance}
            | dict(zip(("difference", "low", "high"), found or [None] * 3, strict=True))
            | {"verdict": verdict(found, claim.tolerance) if found else unsure}
        )


def leads(context: Context, variant: str) -> dict[tuple[str, str], Difference | None]:
    """By ratio and row, how far a variant is ahead of each other row that has run."""
    others = [(ratio, row.name) for ratio in context.ratios for row in context.rows if row.name != variant]
    pairs = {(ratio, name): sides for ratio, name in others if all(sides := _sides(context, ratio, variant, name))}
    return {key: _difference(context, "all", *sides, among=len(pairs)) for key, sides in pairs.items()}


def _difference(context: Context, on: str, ours: Runs, theirs: Runs, among: int) -> Difference | None:
    if not (ours and theirs):
        return None
    if earlier := kept(context, pool_key(on, ours, theirs)):
        return corrected(Difference(*earlier), among)
    first, second = (np.array([run.rows[0][on] for run in side], float) for side in (ours, theirs))
    paired = [run.seed for run in ours] == [run.seed for run in theirs]
    if np.isnan([*first, *second]).any():  # an empty group
        return None
    if on.startswith("blindness"):  # less is better
        return difference(-first, -second, paired, 0, among)
    if not runs_of(context, ours[0].ratio, "", "classes"):
        return None
    found = difference(first, second, paired, _variance_of_images(context, on, ours, theirs), among)
    return found and Difference(*np.clip(found, -100, 100).tolist())


def _variance_of_images(context: Context, on: str, *sides: Runs) -> float:
    """From the runs that say which images were right. If a side has none, it is as if the two erred independently."""
    labels, counts = labels_and_counts(context, sides[0][0].ratio)
    chosen = np.ones(len(labels), bool) if on == "all" else group_of(counts)[labels] == GROUPS.index(on)
    rows = [[run.rows[0] for run in side] for side in sides]
    ours, theirs = ([unpacked(row["bits"], len(labels))[chosen] for row in side if "bits" in row] for side in rows)
    if ours and theirs:
        return float(np.var(100 * (np.mean(ours, 0) - np.mean(theirs, 0))) / chosen.sum())
    return float(sum(score * (100 - score) for score in (side[0][on] for side in rows)) / chosen.sum())
