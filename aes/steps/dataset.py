"""One ratio's training, validation and test images, or the names of their files."""

import os
from dataclasses import asdict
from importlib import import_module

import numpy as np

from aes.config import Split
from aes.data import splits
from aes.data.catalogue import flat
from aes.data.formats import module_of
from aes.data.images import Frame
from aes.data.sources import FileCatalogue
from aes.steps import Inputs, Output


def run(inputs: Inputs, source: str, ratio: float | None, split: Split) -> Output:
    form = import_module(module_of(source))
    catalogue = form.catalogue(inputs.get("data"), split)
    chosen = splits.split(catalogue, ratio, split, getattr(form, "OFFICIAL_SETS", True))
    parts = {name: flat(part) for name, part in chosen.items()}
    arrays = {f"{name}.labels": labels for name, (_, labels) in parts.items()}
    if split.stream and isinstance(catalogue, FileCatalogue):
        _ = catalogue.fingerprints  # names every unreadable image now, and not hours into training
        for name, (numbers, _) in parts.items():
            names = "\0".join(os.path.relpath(catalogue.paths[n], inputs["data"]) for n in numbers)
            arrays[f"{name}.files"] = np.frombuffer(os.fsencode(names), np.uint8)
    else:
        pixels = catalogue.read([number for numbers, _ in parts.values() for number in numbers])
        ends = np.cumsum([len(numbers) for numbers, _ in parts.values()])
        arrays |= {f"{name}.images": images for name, images in zip(parts, np.split(pixels, ends), strict=False)}
    return Output(arrays, classes=catalogue.classes, frame=asdict(Frame(split.image_size, split.centre)))
