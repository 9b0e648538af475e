"""What a source offers before any image is decoded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Part = list[list[int]]  # for each class, the numbers of its images


@dataclass(frozen=True)
class Catalogue:
    """Numbered images by part and class. `parts` has `train`, and may have `val` and `test`."""

    classes: list[str]
    parts: dict[str, Part]
    read: Callable[[Sequence[int]], np.ndarray]  # numbers to uint8 [N, H, W, 3]
