"""Classes: their hits, and their groups of head, medium and tail."""

from typing import Any

import numpy as np

GROUPS = ("head", "medium", "tail")


def group_of(counts: Any) -> Any:
    """Each class's index in `GROUPS`, from an array or tensor of training counts: over 100, 20 to 100, under 20."""
    return (counts <= 100) * 1 + (counts < 20) * 1


def class_hits(right: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """How many images of each class were right, [..., K], from `right` [..., N] and `labels` [N]."""
    rows = right.reshape(int(np.prod(right.shape[:-1])), len(labels))
    return np.array([np.bincount(labels, row, classes) for row in rows]).reshape(*right.shape[:-1], classes)
