"""Groups of related samples, which a split must keep on one side."""

from dataclasses import dataclass, replace

import numpy as np

from aes.fitting.copies import pairs
from aes.fitting.hints import runs, suggested
from aes.fitting.likeness import Space, distances
from aes.fitting.partitions import by_key, in_company, joined, members, without
from aes.fitting.samples import Samples

GIVEN, ORDER, LIKENESS = "the given groups", "file order", "likeness"
AS_TIED = 0.75  # of the share of training samples that have a like one: a held-out set past it was split at random


@dataclass(frozen=True)
class Grouping:
    reasons: dict[str, np.ndarray]  # a partition for each

    @property
    def groups(self) -> np.ndarray:
        return joined(*self.reasons.values())

    def __str__(self) -> str:
        groups = self.groups
        company = in_company(groups)
        if not company.any():
            return "No related samples were found, so each is a group of its own."
        counts = {reason: in_company(partition).sum() for reason, partition in self.reasons.items()}
        return (
            f"Grouped {company.sum():,} of {len(groups):,} samples into {len(set(groups[company])):,} groups of up to "
            f"{np.bincount(groups).max():,}, by {', '.join(f'{why} ({n:,})' for why, n in counts.items() if n)}."
        )


def find_groups(samples: Samples, independent: bool = False) -> Grouping:
    """Given groups are trusted: only identical samples join two, since one false link would merge whole sites."""
    given = by_key(group or None for group in samples.groups)
    reasons = {GIVEN: given, "identical content": by_key(samples.contents)}
    if independent:
        return Grouping(reasons)
    space, named = Space(samples.views[0], samples.labels), samples.groups != ""
    paths, hinted = None if samples.paths is None else samples.paths.tolist(), named.copy()
    for reason, partition in suggested(space, paths, samples.times):
        reasons[reason] = without(joined(partition, reasons.get(reason, partition)), named)
        hinted |= in_company(partition)
    reasons[ORDER] = without(runs(space), hinted)  # where names and times tell the runs, order would only blur them
    reasons["near-copies"] = without(space.near_copies(), in_company(given))
    reasons[LIKENESS] = without(space.alike(joined(*reasons.values())), named)
    return Grouping(reasons)


def across_split(samples: Samples, part: str, independent: bool) -> list[str]:
    """A note with the closest pairs, if samples of that part have relatives outside it."""
    held, features = samples.parts == part, samples.views[0]
    reasons = find_groups(replace(samples, groups=np.full(len(samples), "")), independent).reasons
    reasons[GIVEN] = find_groups(samples, independent=True).reasons[GIVEN]
    reasons.pop(ORDER, None)  # neighbours in a list may be unrelated
    if (alike := reasons.get(LIKENESS)) is not None:  # and any sound split has some like samples across it
        tied = np.isin(alike[held], alike[~held]).mean() > AS_TIED * in_company(alike[~held]).mean()
        reasons[LIKENESS] = without(alike, np.full(len(alike), not tied))
    related = np.zeros(len(samples), bool)
    closest: list[tuple[float, int, int]] = []
    for partition in reasons.values():
        related |= (crossing := held & np.isin(partition, partition[~held]))
        for rows in members(partition):
            if crossing[rows].any():
                own, others = rows[held[rows]][:100], rows[~held[rows]]
                found = distances(features[own] - features[own[0]], features[others] - features[own[0]])
                closest.extend(zip(found.min(1), own, others[found.argmin(1)], strict=True))
    if not closest:
        return []
    nearest: dict[int, int] = {}
    for _, row, other in sorted(closest):
        nearest.setdefault(row, other)
    return [
        f"{related.sum():,} of the {held.sum():,} {part} samples have near-copies or others of their group across "
        f"your split, which may flatter its score. The closest:{pairs(samples, nearest.items(), int(related.sum()))}"
    ]
