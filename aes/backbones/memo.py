"""A frozen network's features, kept by the content of each image, so that none is extracted twice."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from aes import storage


class Memo:
    """One file for each call that met new images. An interrupted extraction keeps all but its last block."""

    def __init__(self, folder: Path, extract: Callable[[Tensor], Tensor]) -> None:
        self.folder, self.extract = folder, extract
        self.known: dict[str, Tensor] = {}
        for file in filter(storage.intact, sorted(folder.glob("*.safetensors"))):
            tensors, notes = storage.load(file)
            self.known.update(zip(notes["images"], tensors["features"], strict=True))

    def __call__(self, images: Tensor) -> Tensor:
        """Features [N, D] of uint8 images [N, H, W, 3]."""
        names = [hashlib.sha256(image.tobytes()).hexdigest()[:32] for image in images.numpy()]
        if new := {name: row for row, name in enumerate(names) if name not in self.known}:
            features = self.extract(images[list(new.values())])
            storage.save(self.folder / f"{next(iter(new))}.safetensors", {"features": features}, images=list(new))
            self.known.update(zip(new, features, strict=True))
        return torch.stack([self.known[name] for name in names])
