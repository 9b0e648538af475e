"""Partitions of samples. One is an array in which the samples of a group have the same number."""

from collections.abc import Hashable, Iterable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def by_key(keys: Iterable[Hashable]) -> np.ndarray:
    """Equal keys make a group. A sample whose key is None stands alone."""
    first: dict[Hashable, int] = {}
    return np.array([row if key is None else first.setdefault(key, row) for row, key in enumerate(keys)], np.int64)


def linked(size: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The groups that links between these pairs of samples make."""
    links = coo_array((np.ones(len(left), bool), (left, right)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def joined(*partitions: np.ndarray) -> np.ndarray:
    """The smallest groups that split no group of any of these."""
    size = len(partitions[0])
    leaders = [first[number] for _, first, number in (np.unique(p, True, True) for p in partitions)]
    return linked(size, np.tile(np.arange(size), len(partitions)), np.concatenate(leaders))


def without(partition: np.ndarray, alone: np.ndarray) -> np.ndarray:
    """With the samples of that mask taken out of their groups."""
    return np.where(alone, partition.max() + 1 + np.arange(len(partition)), partition)


def members(partition: np.ndarray) -> list[np.ndarray]:
    """Each group's rows, in order."""
    order = np.argsort(partition, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(partition[order])) + 1)


def in_company(partition: np.ndarray) -> np.ndarray:
    """Which samples do not stand alone."""
    return np.bincount(partition)[partition] > 1
