"""Dealing whole groups into folds, so that each class is spread evenly over them."""

import numpy as np
from scipy.sparse import csr_array

from aes.fitting.partitions import members

FOLDS = 5
NEVER = -1  # the fold of a sample that always trains
STRANDED = 100  # the cost of leaving a class in one fold; an even spread is worth at most 1 a class


def deal(labels: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each sample's fold. A group whose classes are in no other group can test nothing, and gets NEVER."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = csr_array((np.ones(len(labels)), (groups, labels)))  # [groups, classes]
    totals, waiting = np.bincount(labels), np.bincount(sizes.indices)  # each class's samples, and groups to deal
    shared = waiting > 1
    loads, chosen = np.zeros((folds, len(totals))), np.full(sizes.shape[0], NEVER)
    fold_sizes = np.zeros(folds)
    shares = (sizes * (shared / totals.clip(1))).max(1).toarray().ravel()
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(shares))
    for group in shuffled[np.argsort(-shares[shuffled], kind="stable")]:  # those that matter most to a class first
        span = slice(*sizes.indptr[group : group + 2])
        classes, counts = sizes.indices[span], sizes.data[span]
        load = loads[:, classes]
        stranded = (waiting[classes] == 1) & shared[classes] & (load == load.sum(0))
        cost = load @ (counts / totals[classes] ** 2) + STRANDED * stranded.sum(1)
        chosen[group] = fold = np.lexsort((fold_sizes, cost))[0]
        loads[fold, classes] += counts
        fold_sizes[fold] += counts.sum()
        waiting[classes] -= 1
    return chosen[groups]


def deal_within(held: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """Folds of a held-out set, for the fusion alone. Its classes train elsewhere, so each group can be tested."""
    fold = np.full(len(labels), NEVER)
    fold[held] = deal(labels[held], groups[held], FOLDS, seed)
    lone = held & (fold == NEVER)
    fold[lone] = np.unique(groups[lone], return_inverse=True)[1] % FOLDS
    return fold


def hold_out(labels: np.ndarray, groups: np.ndarray, most: int, seed: int) -> np.ndarray:
    """A mask of whole groups: about a fifth of each class, or `most` of it, and one group of any class that has two.

    Every class keeps some samples; and at least half, unless its groups hold other classes too.
    """
    totals, held = np.bincount(labels), np.zeros(len(labels), bool)
    wanted, taken = np.minimum(totals / FOLDS, most), np.zeros(len(totals))
    each = members(groups)
    for index in np.random.default_rng(seed).permutation(len(each)):
        classes, counts = np.unique_counts(labels[each[index]])
        before, after = taken[classes], taken[classes] + counts
        nearer = abs(after - wanted[classes]).sum() < abs(before - wanted[classes]).sum()
        small = after.sum() <= totals[classes].sum() / 2
        if small and (after < totals[classes]).all() and (nearer or (before == 0).mean() > 0.5):
            held[each[index]], taken[classes] = True, after
    return held
