"""Finding samples of a class whose features are closer than independent samples' would be."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.special import gammaincinv

from aes.fitting.partitions import in_company, joined, linked, members

CELLS = 2**22  # distances at a time
REGION = 4096  # samples of a class that are compared in pairs
SAMPLE, CLASS_SAMPLE = 2000, 64  # rows that a scale is measured on, in all and in a class
CHANCE = 0.001  # links that an independent, normally distributed sample may expect
# Shares of the usual distance within a class:
NEAR_COPY = 0.3
ALIKE = 0.67
# Alike samples are also closer than all but this share of samples are to another class. The second share holds where
# likeness only adds to groups that are known.
RIVALS, RIVALS_BESIDE_HINTS = 0.2, 0.1
CLUMPED = 0.15  # the share of a class in lesser clumps, from which likeness is taken to show groups
WHOLE = 0.15  # the share of the classes that likeness may leave with one group, and so untested
SHORTENINGS = np.linspace(0.9, 0, 10)
GAP, BURST = 4, 32  # near-copies are also up to BURST samples that are GAP times closer together than to the next


def distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    squares = np.einsum("nd,nd->n", left, left)[:, None] + np.einsum("nd,nd->n", right, right)
    return np.sqrt((squares - 2 * left @ right.T).clip(0))


def _blocks(left: np.ndarray, right: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows of `left`, and their distances to all of `right`."""
    for rows in np.array_split(np.arange(len(left)), min(len(left), 1 + len(left) * len(right) // CELLS)):
        yield rows, distances(left[rows], right)


def _regions(points: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    """The rows; or if they are too many to compare in pairs, halves of them that overlap where they meet."""
    if len(rows) <= REGION:
        yield rows
        return
    own = points[rows]
    along = rows[np.argsort(own @ (own[0] - own[-1]), kind="stable")]
    half = len(rows) * 11 // 20
    for part in along[:half], along[-half:]:
        yield from _regions(points, np.sort(part))


def _spaced(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]


def _in_lesser_clumps(partition: np.ndarray) -> float:
    sizes = np.sort(np.unique_counts(partition).counts)[:-1]
    return sizes[sizes > 1].sum() / len(partition)


def _largest_share(*partitions: np.ndarray) -> float:
    return np.bincount(joined(*partitions)).max() / len(partitions[0])


class Space:
    """Features [N, D] and their labels, with the scales that tell near from far among them."""

    def __init__(self, features: np.ndarray, labels: np.ndarray) -> None:
        centred = features - features.mean(0)
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        # Directions matter most, but on a sphere alone all the points of a ray would be copies.
        self.points = centred / np.hypot(lengths, np.median(lengths)).clip(1e-30)
        self.labels = labels
        self.classes = [rows for rows in members(labels) if len(rows) > 1]
        self.weights = [min(len(rows), CLASS_SAMPLE) for rows in self.classes]
        self.usual = self._usual_distance() if self.classes else 0.0

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The distance of each pair of rows."""
        return np.linalg.norm(self.points[left] - self.points[right], axis=1)

    def nearest(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's distance to the nearest other one of its `wanted` class, and that one's row; inf if none."""
        lengths, found = np.full(len(wanted), np.inf), np.arange(len(wanted))
        classes = {self.labels[rows[0]]: rows for rows in members(self.labels)}
        for rows in members(wanted):
            others = _spaced(classes[wanted[rows[0]]], REGION) if wanted[rows[0]] in classes else rows[:0]
            for block, each in _blocks(self.points[rows], self.points[others]) if len(others) else ():
                each[rows[block, None] == others] = np.inf
                lengths[rows[block]], found[rows[block]] = each.min(1), others[each.argmin(1)]
        return lengths, found

    def _usual_distance(self) -> float:
        """Upper quartiles see past a burst that fills most of a class, and not yet as far as its wrong labels."""
        samples = (self.points[_spaced(rows, CLASS_SAMPLE)] for rows in self.classes)
        quartiles = [np.quantile(distances(x, x)[np.triu_indices(len(x), 1)], 0.75) for x in samples]
        return float(np.quantile(quartiles, 0.5, weights=self.weights, method="inverted_cdf"))

    @cached_property
    def dimensions(self) -> float:
        """In how many directions samples vary within classes: (tr C)^2 / tr C^2 of their covariance C."""
        residuals = np.concatenate([self.points[rows] - self.points[rows].mean(0) for rows in self.classes])
        sample = _spaced(residuals, SAMPLE)
        products = np.square(sample @ sample.T, dtype=np.float64)
        own = np.sqrt(products.diagonal())
        # Without each sample's product with itself, which would make few samples look like few directions.
        ratio = (own.sum() ** 2 - own @ own) / max(products.sum() - own @ own, 1e-300)
        return float(np.clip(ratio, 1, self.points.shape[1]))

    def _rival_distance(self, share: float) -> float:
        rows = _spaced(np.arange(len(self.labels)), SAMPLE)
        nearest = [
            np.where(self.labels[rows[block], None] == self.labels, 2, found).min(1)
            for block, found in _blocks(self.points[rows], self.points)
        ]
        return float(np.quantile(np.concatenate(nearest), share))

    def by_chance(self, rows: np.ndarray) -> float:
        """The distance within which a class has next to no independent pairs: a chi-squared quantile."""
        half = self.dimensions / 2
        return self.usual * np.sqrt(gammaincinv(half, CHANCE / len(rows)) / half)

    def _within(self, rows: np.ndarray, limit: float, bursts: bool = False) -> np.ndarray:
        """The partition of a class that links of up to that length make, in numbers that no other class has."""
        points, partition = self.points[rows] - self.points[rows].mean(0), np.arange(len(rows))
        limit = min(limit, self.by_chance(rows))
        for region in _regions(points, np.arange(len(rows))):
            for block, found in _blocks(points[region], points[region]):
                left, right = np.nonzero(found <= (self._burst_radius(found).clip(limit) if bursts else limit))
                partition = linked(len(rows), partition[region[block[left]]], partition[region[right]])[partition]
        return rows[partition]

    def near_copies(self) -> np.ndarray:
        partition = np.arange(len(self.labels))
        for rows in self.classes:
            partition[rows] = self._within(rows, NEAR_COPY * self.usual, bursts=True)
        return partition

    def alike(self, known: np.ndarray) -> np.ndarray:
        """Samples that are only alike, as photos of one shelf are, given the groups that are `known` already.

        Independent samples are alike too, in the dense middle of their class. So this finds nothing unless classes
        have clumps besides their largest.
        """
        alone, partition = np.arange(len(known)), np.arange(len(known))
        if not self.classes:
            return alone
        hinted = in_company(known).mean() > 0.5
        limit = min(ALIKE * self.usual, self._rival_distance(RIVALS_BESIDE_HINTS if hinted else RIVALS))
        for rows in self.classes:
            partition[rows] = self._within(rows, limit)
        if self._mean([_in_lesser_clumps(partition[rows]) for rows in self.classes]) < CLUMPED:
            return alone
        # A class that is all one clump may be from one visit. If many are, or names say otherwise, they are just tight.
        whole = [_largest_share(known[rows], partition[rows]) == 1 for rows in self.classes]
        for rows in compress(self.classes, whole) if hinted or self._mean(whole) > WHOLE else ():
            for shorter in limit * SHORTENINGS:
                partition[rows] = self._within(rows, shorter)
                if _largest_share(known[rows], partition[rows]) <= 0.5:
                    break
        return partition

    def _mean(self, by_class: Sequence[float]) -> float:
        return float(np.average(by_class, weights=self.weights))

    def _burst_radius(self, found: np.ndarray) -> np.ndarray:
        """How far each sample's neighbours reach before a gap, [n, 1]. This finds bursts in few dimensions too."""
        count = min(BURST + 1, found.shape[1])
        nearest = np.sort(np.partition(found, count - 1)[:, :count])
        inner, outer = nearest[:, :-1], nearest[:, 1:]
        return np.where((GAP * inner < outer) & (inner < NEAR_COPY * self.usual), inner, 0).max(1, keepdims=True)
