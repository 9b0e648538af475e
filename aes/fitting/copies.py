"""Identical samples: within a class, across classes, and across the user's split."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from aes.errors import AesError
from aes.fitting.partitions import by_key, members
from aes.fitting.samples import Samples

EXAMPLES = 10
SETS = "train", "val", "test"


def pairs(samples: Samples, rows: Iterable[Iterable[Any]], total: int) -> str:
    """The first few, a line each."""
    lines = [f"\n  {samples.name(a)} and {samples.name(b)}" for (a, b), _ in zip(rows, range(EXAMPLES), strict=False)]
    return "".join(lines) + f"\n  and {total - len(lines):,} more" * (total > len(lines))


def find_copies(samples: Samples) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each sample's first identical one, which samples to keep, and what to tell the user.

    A copy is left out if an earlier set has the original, or if it would only train its own class again.
    """
    labels, every = samples.labels, np.arange(len(samples))
    rank = np.array([SETS.index(part) for part in samples.parts])
    first, disputed = every.copy(), np.zeros(len(samples), bool)
    for rows in members(by_key(samples.contents)):
        if len(rows) > 1:
            first[rows], disputed[rows] = rows[rank[rows].argmin()], len(set(labels[rows])) > 1
    leaked = rank != rank[first]
    repeated = (first != every) & ~leaked & ~disputed & (samples.parts != "test")
    kinds = {
        "Identical samples under two classes ({}). Keep each in one": labels != labels[first],
        "Copies within a class ({}), which count once": repeated,
        "Validation or test samples that are left out ({}), since an earlier set has identical ones": leaked,
    }
    notes = [
        f"{text.format(f'{len(rows):,}')}:{pairs(samples, zip(rows, first[rows], strict=True), len(rows))}"
        for text, mask in kinds.items()
        if len(rows := np.flatnonzero(mask))
    ]
    kept = ~(leaked | repeated)
    for part in set(samples.parts) - set(samples.parts[kept]):
        raise AesError(f"No image is left for the {part} set: an earlier set has each of them. Supply other images.")
    return first, kept, notes
