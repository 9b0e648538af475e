"""The 8x8 digits that ship with scikit-learn. Each class's last images are its test set."""

import logging
from pathlib import Path

import numpy as np

from aes.config import Split
from aes.data.catalogue import Catalogue
from aes.data.formats import Found, check_size

log = logging.getLogger(__name__)

TEST = 50  # images a class


def find(data: Path | None, split: Split) -> Found:
    check_size(split, 8, "digits")
    if data:
        log.warning("This benchmark does not read `data`. Set `benchmark` to use it.")
    return Found(None, "bundled", 10, 1297)


def catalogue(path: Path | None = None, split: Split | None = None) -> Catalogue:
    from sklearn.datasets import load_digits

    data = load_digits()
    pixels = np.repeat((data.images * 255 / 16).round().astype(np.uint8)[..., None], 3, axis=-1)
    members = [np.flatnonzero(data.target == digit).tolist() for digit in range(10)]
    parts = {"train": [m[:-TEST] for m in members], "test": [m[-TEST:] for m in members]}
    return Catalogue([str(digit) for digit in range(10)], parts, lambda numbers: pixels[list(numbers)])
