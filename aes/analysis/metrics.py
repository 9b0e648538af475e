"""Accuracy by class and group, and calibration, in percent."""

import numpy as np

from aes.data.groups import GROUPS, class_hits, group_of

BINS = 10


def class_accuracy(right: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """NaN for a class with no image."""
    sizes = np.bincount(labels, minlength=classes)
    return np.divide(100 * class_hits(right, labels, classes), sizes, out=np.full(classes, np.nan), where=sizes > 0)


def accuracy(right: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> dict[str, float | None]:
    """`all` counts images; `balanced` and the groups average their classes. An empty group is None."""
    by_class = class_accuracy(right, labels, len(counts))
    scored = ~np.isnan(by_class)
    members = {"balanced": scored} | {name: scored & (group_of(counts) == index) for index, name in enumerate(GROUPS)}
    means = {name: float(by_class[mask].mean()) if mask.any() else None for name, mask in members.items()}
    return {"all": 100 * float(right.mean()), **means}


def confidence_bins(confidence: np.ndarray, right: np.ndarray, bins: int = BINS) -> dict[str, np.ndarray]:
    """For equal-width bins: the `images`, how many are `right`, and their summed `confidence`."""
    index = np.minimum((confidence * bins).astype(int), bins - 1)
    sums = {"images": None, "right": right, "confidence": confidence}
    return {name: np.bincount(index, weights, bins) for name, weights in sums.items()}


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    bins = confidence_bins(confidence, right)
    return 100 * float(np.abs(bins["right"] - bins["confidence"]).sum() / len(right))
