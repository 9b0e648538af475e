"""Labelled images or embeddings, a row each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from aes.data.catalogue import fingerprint
from aes.data.listing import some
from aes.errors import AesError


@dataclass(frozen=True)
class Samples:
    """Images have no `features` or `prints` until a backbone has read them."""

    classes: list[str]
    labels: np.ndarray
    parts: np.ndarray  # train, val or test
    groups: np.ndarray  # as the user named them; empty text for none
    paths: np.ndarray | None  # of images, and of embeddings that come with them
    rows: np.ndarray | None = None  # of embeddings, in their file
    features: np.ndarray | None = None  # [V, N, D]
    prints: np.ndarray | None = None  # equal for identical samples; see `fingerprints`
    times: np.ndarray | None = None  # of capture, in seconds; NaN where unknown

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        arrays: dict[str, Any] = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **{name: a[:, rows] if name == "features" else a[rows] for name, a in arrays.items()})

    @property
    def are_images(self) -> bool:
        return self.rows is None

    @property
    def files(self) -> list[str]:
        assert self.paths is not None
        return self.paths.tolist()

    @property
    def views(self) -> np.ndarray:
        assert self.features is not None
        return self.features

    @property
    def contents(self) -> list[bytes]:
        assert self.prints is not None
        return self.prints.tolist()

    def name(self, row: int) -> str:
        """For a message."""
        if self.paths is not None:
            return str(self.paths[row])
        assert self.rows is not None
        return f"row {self.rows[row]}"


def fingerprints(values: np.ndarray) -> np.ndarray:
    """Sixteen bytes for each image or embedding."""
    return np.array(list(map(fingerprint, values)), "V16")


def scored_classes(known: Sequence[str], named: Iterable[str], others: bool, source: object) -> list[str]:
    """A model's classes, and after them the rest of those `named`, if `others` are allowed."""
    rest = sorted(set(named) - set(known))
    if rest and not others:
        raise AesError(
            f"{source} has classes that the model does not know: {some(rest)}. "
            "Mend their names, or add --unknown to measure how many of their samples it marks."
        )
    return [*known, *rest]
