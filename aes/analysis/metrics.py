"""Accuracy by class and group, in percent."""

import numpy as np

from aes.data.groups import GROUPS, group_of


def class_accuracy(right: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """NaN for a class with no image."""
    sizes = np.bincount(labels, minlength=classes)
    return np.divide(100 * np.bincount(labels, right, classes), sizes, out=np.full(classes, np.nan), where=sizes > 0)


def accuracy(right: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> dict[str, float | None]:
    """`all` counts images; `balanced` and the groups average their classes. An empty group is None."""
    by_class = class_accuracy(right, labels, len(counts))
    scored = ~np.isnan(by_class)
    members = {"balanced": scored} | {name: scored & (group_of(counts) == index) for index, name in enumerate(GROUPS)}
    means = {name: float(by_class[mask].mean()) if mask.any() else None for name, mask in members.items()}
    return {"all": 100 * float(right.mean()), **means}
