"""Groups of related samples, which a split must keep on one side."""

from dataclasses import dataclass

import numpy as np

from aes.fitting.copies import pairs
from aes.fitting.hints import runs, suggested
from aes.fitting.likeness import Space, distances
from aes.fitting.partitions import by_key, in_company, joined, members, without
from aes.fitting.samples import Samples

ORDER = "file order"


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
    """Given groups are trusted, except that copies and near-copies join them."""
    reasons = {
        "the given groups": by_key(group or None for group in samples.groups),
        "identical content": by_key(samples.contents),
    }
    if independent:
        return Grouping(reasons)
    space, given = Space(samples.views[0], samples.labels), samples.groups != ""
    reasons["near-copies"], alike = space.groups()
    paths, hinted = None if samples.paths is None else samples.paths.tolist(), given.copy()
    for reason, partition in suggested(space, paths, samples.times):
        reasons[reason] = without(joined(partition, reasons.get(reason, partition)), given)
        hinted |= in_company(partition)
    reasons[ORDER] = without(runs(space), hinted)  # where names and times tell the runs, order would only blur them
    reasons["likeness"] = without(alike, given)
    return Grouping(reasons)


def across_split(samples: Samples, part: str, independent: bool) -> list[str]:
    """A note with the closest pairs, if samples of that part have relatives outside it."""
    reasons = find_groups(samples, independent).reasons
    groups = joined(*(partition for reason, partition in reasons.items() if reason != ORDER))  # which is too loose
    held, features = samples.parts == part, samples.views[0]
    related = held & np.isin(groups, groups[~held])
    closest: list[tuple[float, int, int]] = []
    for rows in members(groups):
        if related[rows].any():
            own, others = rows[held[rows]][:100], rows[~held[rows]]
            found = distances(features[own] - features[own[0]], features[others] - features[own[0]])
            closest += zip(found.min(1), own, others[found.argmin(1)], strict=True)
    if not closest:
        return []
    examples = pairs(samples, (pair for _, *pair in sorted(closest)), int(related.sum()))
    return [
        f"{related.sum():,} of the {held.sum():,} {part} samples have near-copies or others of their group across "
        f"your split, which may flatter its score. The closest:{examples}"
    ]
