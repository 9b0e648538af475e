"""A set of images: uint8 pixels [N, H, W, 3] in memory, or files that are decoded when asked for."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from aes import storage
from aes.data.images import Frame, read_images


@dataclass(frozen=True)
class Files:
    paths: Sequence[str]
    frame: Frame

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), self.frame.size, self.frame.size, 3

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: slice | Tensor) -> "Files":
        return Files(
            self.paths[rows] if isinstance(rows, slice) else [self.paths[i] for i in rows.tolist()], self.frame
        )


Pictures = Tensor | Files


def pixels(images: Pictures) -> Tensor:
    return torch.from_numpy(read_images(images.paths, images.frame)) if isinstance(images, Files) else images


def blocks(images: Pictures, size: int, frame: Frame | None = None) -> Iterator[Tensor]:
    """Pixels, `size` images at a time, perhaps through another frame than their own."""
    for start in range(0, len(images), size):
        block = images[start : start + size]
        if frame is None:
            yield pixels(block)
        elif isinstance(block, Files):
            yield pixels(Files(block.paths, frame))
        else:
            yield torch.from_numpy(np.stack([frame(Image.fromarray(image)) for image in block.numpy()]))


def open_part(inputs: Mapping[str, Path], part: str, source: str = "dataset") -> Pictures:
    """The images of one part of a stored data set. Files are named from `inputs["data"]`."""
    tensors, notes = storage.load(inputs[source], f"{part}.images", f"{part}.files")
    if f"{part}.files" not in tensors:
        return tensors[f"{part}.images"]
    names = os.fsdecode(tensors[f"{part}.files"].numpy().tobytes()).split("\0")
    return Files([os.path.normpath(os.path.join(inputs["data"], name)) for name in names], Frame(**notes["frame"]))


def labelled_part(inputs: Mapping[str, Path], part: str) -> tuple[Pictures, Tensor, dict[str, Any]]:
    """Its images, its labels and the data set's notes."""
    tensors, notes = storage.load(inputs["dataset"], f"{part}.labels")
    return open_part(inputs, part), tensors[f"{part}.labels"], notes
