"""Rule `dataset`: one ratio's training, validation and test images."""

from pathlib import Path
from typing import Literal

import numpy as np

from aes import storage
from aes.config import Settings, Split
from aes.data import sources
from aes.data.splits import split


class Spec(Settings):
    source: str
    layout: Literal["bundled", "folders", "archive", "download"]
    ratio: float | None
    split: Split


def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    if spec.layout == "bundled":
        catalogue = sources.digits()
    elif spec.layout == "folders":
        catalogue = sources.class_folders(inputs["data"], spec.split.image_size)
    else:
        catalogue = sources.cifar(spec.source, inputs["data"], spec.split.order, spec.layout == "download")
    parts = split(catalogue, spec.ratio, spec.split)
    pixels = catalogue.read([number for part in parts.values() for members in part for number in members])
    arrays: dict[str, np.ndarray] = {}
    start = 0
    for name, part in parts.items():
        labels = np.repeat(np.arange(len(part)), [len(members) for members in part])
        arrays |= {f"{name}.images": pixels[start : start + len(labels)], f"{name}.labels": labels}
        start += len(labels)
    storage.save(output, arrays, classes=catalogue.classes)
