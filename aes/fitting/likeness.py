"""Finding samples of a class whose features are closer than independent samples' would be."""

from collections.abc import Iterator

import numpy as np
from scipy.special import gammaincinv

from aes.fitting.partitions import linked, members

CELLS = 2**22  # distances at a time
SAMPLE, CLASS_SAMPLE = 2000, 64  # rows that a scale is measured on, in all and in a class
CHANCE = 0.001  # links that an independent, normally distributed sample may expect
# Shares of the usual distance within a class:
NEAR_COPY = 0.3
ALIKE = 0.67
# Alike samples are also closer than all but this share of samples are to another class. The second share holds where
# likeness only adds to groups that are known.
RIVALS, RIVALS_BESIDE_HINTS = 0.2, 0.1
CLUMPED = 0.15  # the share of a class in lesser clumps, from which likeness is taken to show groups
GAP, BURST = 4, 32  # near-copies are also up to BURST samples that are GAP times closer together than to the next


def distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    squares = np.einsum("nd,nd->n", left, left)[:, None] + np.einsum("nd,nd->n", right, right)
    return np.sqrt((squares - 2 * left @ right.T).clip(0))


def _blocks(left: np.ndarray, right: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows of `left`, and their distances to all of `right`."""
    for rows in np.array_split(np.arange(len(left)), min(len(left), 1 + len(left) * len(right) // CELLS)):
        yield rows, distances(left[rows], right)


def _spaced(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]


class Space:
    """Features [N, D] and their labels, with the scales that tell near from far among them."""

    def __init__(self, features: np.ndarray, labels: np.ndarray) -> None:
        centred = features - features.mean(0)
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        # Directions matter most, but on a sphere alone all the points of a ray would be copies.
        self.points = centred / np.hypot(lengths, np.median(lengths)).clip(1e-30)
        self.labels = labels
        self.classes = [rows for rows in members(labels) if len(rows) > 1]
        self.usual = self._usual_distance() if self.classes else 0.0

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The distance of each pair of rows."""
        return np.linalg.norm(self.points[left] - self.points[right], axis=1)

    def _usual_distance(self) -> float:
        """Upper quartiles see past a burst that fills most of a class, and not yet as far as its wrong labels."""
        samples = (self.points[_spaced(rows, CLASS_SAMPLE)] for rows in self.classes)
        quartiles = [np.quantile(distances(x, x)[np.triu_indices(len(x), 1)], 0.75) for x in samples]
        weights = [min(len(rows), CLASS_SAMPLE) for rows in self.classes]
        return float(np.quantile(quartiles, 0.5, weights=weights, method="inverted_cdf"))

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

    def groups(self, hinted: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Two partitions: of near-copies, and of samples that are only alike, as photos of one shelf are.

        Independent samples are alike too, in the dense middle of their class. So the second is kept only if classes
        have clumps besides their largest.
        """
        copies, alike = np.arange(len(self.labels)), np.arange(len(self.labels))
        if not self.usual:
            return copies, alike
        loosest = min(ALIKE * self.usual, self._rival_distance(RIVALS_BESIDE_HINTS if hinted else RIVALS))
        half, clumped = self.dimensions() / 2, []
        for rows in self.classes:
            chance = self.usual * np.sqrt(gammaincinv(half, CHANCE / len(rows)) / half)  # a chi-squared quantile
            limits = min(chance, NEAR_COPY * self.usual), min(chance, loosest)
            own_copies, own_alike = self._class_groups(self.points[rows] - self.points[rows].mean(0), *limits)
            copies[rows], alike[rows] = rows[own_copies], rows[own_alike]
            lesser = np.sort(np.bincount(own_alike))[:-1]
            clumped.append(lesser[lesser > 1].sum() / len(rows))
        weights = [min(len(rows), CLASS_SAMPLE) for rows in self.classes]
        return copies, alike if np.average(clumped, weights=weights) >= CLUMPED else np.arange(len(alike))

    def _class_groups(self, points: np.ndarray, copy_limit: float, alike_limit: float) -> list[np.ndarray]:
        partitions = [np.arange(len(points))] * 2
        for rows, found in _blocks(points, points):
            for index, limit in enumerate([np.maximum(copy_limit, self._burst_radius(found)), alike_limit]):
                left, right = np.nonzero(found <= limit)
                so_far = partitions[index]
                partitions[index] = linked(len(points), so_far[rows[left]], so_far[right])[so_far]
        return partitions

    def _burst_radius(self, found: np.ndarray) -> np.ndarray:
        """How far each sample's neighbours reach before a gap, [n, 1]. This finds bursts in few dimensions too."""
        count = min(BURST + 1, found.shape[1])
        nearest = np.sort(np.partition(found, count - 1)[:, :count])
        inner, outer = nearest[:, :-1], nearest[:, 1:]
        return np.where((GAP * inner < outer) & (inner < NEAR_COPY * self.usual), inner, 0).max(1, keepdims=True)
