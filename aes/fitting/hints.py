"""Groups that folders, names, capture times and file order suggest. Each counts only if the features bear it out."""

import re
from collections.abc import Hashable, Iterator, Sequence
from pathlib import PurePath

import numpy as np
from scipy.stats import ks_2samp

from aes.fitting.likeness import Space
from aes.fitting.partitions import by_key, linked, members

PAUSES = 10, 300, 3600  # seconds without a photo that end a burst, a scene and a visit
CLOSER = 0.7  # how often a sample should be closer to one of its group than to another of its class
SIGMAS = 3  # by which that should exceed a half
LARGEST = 0.5  # the share of its class that a sample's group may have, on average
RUNS, RUNS_P = 0.25, 0.001  # the least Kolmogorov-Smirnov distance between neighbours and random pairs, and its p


def natural_order(path: str) -> list[str | int]:
    """A sort key under which IMG_9 comes before IMG_10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+)", path))]


def suggested(space: Space, paths: Sequence[str] | None, times: np.ndarray | None) -> Iterator[tuple[str, np.ndarray]]:
    """Each hint that holds, with its partition."""
    for reason, keys in _keys(space.labels, paths, times):
        partition = by_key(key if key is None else (label, key) for label, key in zip(space.labels, keys, strict=True))
        if _borne_out(space, partition):
            yield reason, partition


def _keys(
    labels: np.ndarray, paths: Sequence[str] | None, times: np.ndarray | None
) -> Iterator[tuple[str, Sequence[Hashable]]]:
    if paths:
        files = [PurePath(path.replace("\\", "/")) for path in paths]
        yield "folder", [file.parent for file in files]
        for stem in r"(.+)[\W_][^\W_]+", r"(.*?\d+)[\W_].+":  # all but the last word; up to the first number
            yield "file name", [(m := re.fullmatch(stem, file.stem)) and (file.parent.name, m[1]) for file in files]
    if times is not None and np.isfinite(times).any():
        order = np.lexsort((times, labels))
        for pause in PAUSES:
            spell = np.empty(len(times), np.int64)
            spell[order] = np.cumsum(~(np.diff(times[order], prepend=np.nan) <= pause))
            yield "capture time", spell.tolist()


def _partners(partition: np.ndarray) -> np.ndarray:
    """For each sample a random other of its group, or itself if it stands alone."""
    random, partners = np.random.default_rng(0), np.arange(len(partition))
    for rows in members(partition):
        if len(rows) > 1:
            partners[rows] = rows[(np.arange(len(rows)) + random.integers(1, len(rows), len(rows))) % len(rows)]
    return partners


def _borne_out(space: Space, partition: np.ndarray) -> bool:
    labels, inside, outside = space.labels, _partners(partition), _partners(space.labels)
    if (np.bincount(partition)[partition] / np.bincount(labels)[labels]).mean() > LARGEST:
        return False
    rows = np.flatnonzero((inside != np.arange(len(labels))) & (partition[outside] != partition))
    closer = (space.between(rows, inside[rows]) < space.between(rows, outside[rows])).sum()
    return bool(closer > max(CLOSER * len(rows), (len(rows) + SIGMAS * np.sqrt(len(rows))) / 2))


def runs(space: Space) -> np.ndarray:
    """Stretches of like samples in a class, if neighbours in the given order are closer than random pairs are.

    A run ends where two neighbours are further apart than the distance that best tells the two kinds of pair apart.
    """
    size, labels = len(space.labels), space.labels
    if not space.usual:
        return np.arange(size)
    left, right = (np.concatenate([rows[part] for rows in space.classes]) for part in (slice(-1), slice(1, None)))
    apart, random = space.between(left, right), space.between(left, _partners(labels)[left])
    # Each class has its own spread, of which a small one shows little.
    spread = (np.bincount(labels[left], random) + 5 * random.mean()) / (np.bincount(labels[left]) + 5)
    apart, random = apart / spread[labels[left]], random / spread[labels[left]]
    test = ks_2samp(apart, random, "greater", "asymp")
    near = (apart <= test.statistic_location) & (test.statistic >= RUNS) & (test.pvalue <= RUNS_P)
    return linked(size, left[near], right[near])
