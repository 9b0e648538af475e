"""Disjoint training, validation and test sets, with an exponential tail if one is asked for."""

from collections import Counter

import numpy as np

from aes.config import Split
from aes.data.catalogue import Catalogue, Part
from aes.errors import AesError


def long_tailed_counts(classes: int, largest: int, ratio: float) -> list[int]:
    """The standard profile of Cui et al. (2019), from `largest` down to `largest / ratio`."""
    # The nudge keeps 49 * (1 / 49) from rounding down to no image at all.
    return [int(largest * (1 / ratio) ** (c / (classes - 1)) + 1e-9) for c in range(classes)]


def split(catalogue: Catalogue, ratio: float | None, settings: Split) -> dict[str, Part]:
    """Choose `train`, `val` and `test`. With no ratio, classes keep their natural sizes."""
    parts = dict(catalogue.parts)
    random = np.random.RandomState(settings.seed)  # the generator behind the published CIFAR-LT subsets
    train: Part = [random.permutation(members).tolist() for members in parts["train"]]
    if "test" not in parts:
        train, parts["test"] = _hold_out(catalogue, train, [(len(members) + 2) // 5 for members in train])
    if ratio is None:
        if "val" not in parts:
            sizes = [min((len(members) + 2) // 6, settings.pool) for members in train]
            train, parts["val"] = _hold_out(catalogue, train, sizes)
    else:
        counts = long_tailed_counts(len(train), settings.largest, ratio)
        for name, members, wanted in zip(catalogue.classes, train, counts, strict=True):
            if len(members) < wanted:
                raise AesError(
                    f"Ratio {ratio:g} needs {wanted} training images of class {name!r}, which has {len(members)}. "
                    "Lower split.largest, or use the ratio `natural`."
                )
        # Spare images are taken from the far end, so the ratios share validation images where they can.
        parts.setdefault("val", [members[n:][::-1] for members, n in zip(train, counts, strict=True)])
        train = [members[:n] for members, n in zip(train, counts, strict=True)]
    chosen = {"train": train, "val": [members[: settings.pool] for members in parts["val"]], "test": parts["test"]}
    for part, members_by_class in chosen.items():
        if not any(members_by_class):
            raise AesError(f"No image is left for the {part} set. Add images, or supply a {part}/ folder.")
    return chosen


def _hold_out(catalogue: Catalogue, train: Part, sizes: list[int]) -> tuple[Part, Part]:
    """Set images aside. One that has a copy stays in training, so copies never straddle sets."""
    numbers = [number for members in train for number in members]
    content = dict(zip(numbers, (image.tobytes() for image in catalogue.read(numbers)), strict=True))
    copies = Counter(content.values())
    held = [[n for n in members if copies[content[n]] == 1][:size] for members, size in zip(train, sizes, strict=True)]
    gone = {number for members in held for number in members}
    return [[number for number in members if number not in gone] for members in train], held
