"""The samples that a person should look at: wrong labels, copies, copies that disagree, and strays."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from aes.fitting.corrections import COLUMNS, Correction, identifier
from aes.fitting.crossval import Task, Untestable, Validated, cross_validate
from aes.fitting.likeness import Space
from aes.fitting.output import write_csv
from aes.fitting.partitions import members
from aes.fitting.samples import Samples

# A label's log-odds of being wrong are the heads' log-odds against it, plus NEIGHBOURS times the log of how much
# nearer the likeliest other class is than its own, less DOUBT.
NEIGHBOURS, DOUBT = 10, 5
LISTED = 0.2  # the chance from which a label is listed
TWIN = 0.15  # of the usual distance within a class: the same picture, saved again
FENCE = 3  # interquartile ranges above the upper quartile of the distances to a classmate
LONELY = 1.3  # times its class's usual distance to a classmate, too
CROWD = 5  # samples that a class needs to have strays


class Suspect(NamedTuple):
    score: float  # from 0 to 1: how much it needs a look
    issue: str
    sample: Samples  # of one row
    suggested: str = ""
    other: str = ""  # the sample that it repeats


def review(
    every: Samples,
    originals: np.ndarray,
    seen: np.ndarray,
    task: Task,
    validated: Validated,
    typed: Sequence[Correction],
) -> list[Suspect]:
    """Worst first, and each sample once. `task` is of the rows `seen`. What the user has judged is not asked again."""
    if (every.parts[seen] == "val").any():  # then only that set has been tested
        with suppress(Untestable):
            validated = cross_validate(task)
    space = Space(task.features[0], task.labels)
    odds, rivals = _against_labels(validated, task.labels)
    (own, mates), (apart, strangers) = space.nearest(task.labels), space.nearest(rivals)
    with np.errstate(invalid="ignore", divide="ignore"):
        nearer = np.nan_to_num(np.log(own.clip(1e-6) / apart.clip(1e-6)), posinf=0, neginf=0)
    chances, fence = expit(odds + NEIGHBOURS * nearer - DOUBT), _fence(own)
    twin = min(TWIN * space.usual, space.by_chance(seen))
    twins = [(row, original) for row, original in enumerate(originals) if row != original]
    twins += [(seen[row], seen[mates[row]]) for row in np.flatnonzero((own < twin) & (mates < np.arange(len(own))))]
    twins += [(seen[row], seen[strangers[row]]) for row in np.flatnonzero(apart < twin)]

    found: dict[int, tuple[float, str, str, str]] = {}  # later kinds replace earlier ones
    for row, original in twins:
        if every.labels[row] == every.labels[original]:
            found[row] = 0.0, "duplicate", "", identifier(every, original)
    for row, score in _strays(own, task.labels, fence):
        found[seen[row]] = score, "outlier", "", ""
    for row in np.flatnonzero(chances >= LISTED).tolist():
        if not (found.get(seen[row], (0, ""))[1] == "outlier" and apart[row] > fence):  # it is like neither class
            found[seen[row]] = chances[row], "label", every.classes[rivals[row]], ""
    for row, original in _both_ways(twins):
        if every.labels[row] != every.labels[original]:
            found[row] = 1.0, "conflict", every.classes[every.labels[original]], identifier(every, original)
    judged = {correction.path for correction in typed}
    rows = sorted(found, key=lambda row: (-found[row][0], row))
    return [
        Suspect(*found[row][:2], every[np.array([row])], *found[row][2:])
        for row in rows
        if identifier(every, row) not in judged
    ]


def _against_labels(validated: Validated, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's log-odds against its label, and its likeliest other class; or -inf and -1 if it was not tested.

    The other classes count by their sizes, and its own as if it were of the mean size. So rarity is no evidence.
    """
    counts = torch.from_numpy(np.bincount(labels)).float()
    odds, rivals = np.full(len(labels), -np.inf), np.full(len(labels), -1)
    for output in validated.outputs():
        rows, given = output.rows.numpy(), torch.from_numpy(labels)[output.rows, None]
        others = output.fused.scatter(1, given, -torch.inf)
        against = (others + (counts / counts.mean()).log()).logsumexp(1) - output.fused.gather(1, given)[:, 0]
        odds[rows], rivals[rows] = against.numpy(), others.argmax(1).numpy()
    return odds, rivals


def _fence(distances: np.ndarray) -> float:
    lower, upper = np.quantile(distances[np.isfinite(distances)], [0.25, 0.75])
    return upper + FENCE * (upper - lower)


def _strays(own: np.ndarray, labels: np.ndarray, fence: float) -> Iterator[tuple[int, float]]:
    """From each sample's distance to its nearest classmate."""
    for rows in members(labels):
        if len(rows) >= CROWD:
            limit = max(fence, LONELY * np.median(own[rows]))
            yield from ((row, 1 - limit / own[row]) for row in rows[own[rows] > limit])


def _both_ways(pairs: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    for first, second in pairs:
        yield from ((first, second), (second, first))


def write_review(file: Path, suspects: Sequence[Suspect], typed: Sequence[Correction]) -> None:
    """The corrections so far come last, so that the new file gives them all again."""
    rows = [
        (identifier(sample, 0), issue, sample.classes[sample.labels[0]], suggested, f"{score:.3f}", other, "")
        for score, issue, sample, suggested, other in suspects
    ]
    rows += [(each.path, each.issue, each.given, "", "0.000", "", each.typed) for each in typed]
    write_csv(file, [COLUMNS, *rows], sealed=True)
