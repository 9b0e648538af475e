"""From image files to features."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from aes.backbones.encoder import Encoder
from aes.backbones.extract import batch_size, frozen, plain_features
from aes.data.catalogue import fingerprint
from aes.data.images import Frame, attempts
from aes.device import inference_device, native_bfloat16
from aes.errors import AesError
from aes.fitting.commands import BACKBONE
from aes.fitting.headers import refuse_unreadable
from aes.fitting.intensity import ScaledFrame, measure_levels
from aes.kernels.dense import has_onednn, int8_products

if TYPE_CHECKING:
    from aes.backbones.pretrained import TimmEncoder

LARGEST = 224  # pixels, unless asked for: some models' own size is 518, and five times the work
BLOCK = {"cpu": 32, "mps": 128, "cuda": 512}  # images between results


class Block(NamedTuple):
    paths: list[str]
    faults: Sequence[AesError | None]  # for each path
    features: Tensor  # [V, n, D], of those without one
    prints: Sequence[bytes] = ()  # likewise


class SideBySide(nn.ModuleList):
    def forward(self, images: Tensor) -> Tensor:
        return torch.cat([encoder(images).float() for encoder in self], 1)


class Backbone:
    """One encoder, or a frozen and a tuned one, ready to run on files. Each resizes the `frame` to its own size."""

    def __init__(self, encoders: Sequence[Encoder], frame: Frame, mirror: bool, tuned: bool = False) -> None:
        """If `tuned`, the last encoder is."""
        self.encoders, self.frame, self.mirror, self.tuned = list(encoders), frame, mirror, tuned
        self.device = inference_device()

    def __str__(self) -> str:
        states = ["frozen"] * (len(self.encoders) - self.tuned) + ["tuned"] * self.tuned
        sizes = (f"{state} at {each.frame.size} pixels" for state, each in zip(states, self.encoders, strict=True))
        return f"{self.encoders[0].name}, {' and '.join(sizes)}"

    def __getstate__(self) -> dict[str, object]:
        """Without the network, since oneDNN's weights do not pickle."""
        return {name: value for name, value in vars(self).items() if name != "network"}

    def parts(self) -> list["Backbone"]:
        """One for each encoder."""
        return [
            Backbone([one], self.frame, self.mirror, self.tuned and one is self.encoders[-1]) for one in self.encoders
        ]

    @cached_property
    def network(self) -> SideBySide:
        return frozen(SideBySide(self.encoders), self.device)

    def features(self, images: Sequence[np.ndarray], precision: str = "float32") -> Tensor:
        """[V, n, D]. Float32 by default, so that a label does not depend on whether the processor has bfloat16."""
        with int8_products(precision == "int8"):
            return plain_features(self.network, torch.from_numpy(np.stack(images)), self.mirror, precision, self.device)

    def even_features(self, images: Sequence[np.ndarray], precision: str) -> Tensor:
        """Likewise, in batches of one size, the last filled with repeats.

        A network rounds differently at other sizes, and a cached value should not depend on what else was missing.
        """
        most = min(batch_size(torch.from_numpy(np.stack(images[:1])), self.device), BLOCK[self.device.type])
        size = 2 ** (most.bit_length() - 1)  # which divides a block
        filled = [*images, *[images[-1]] * (-len(images) % size)]
        batches = [self.features(filled[start : start + size], precision) for start in range(0, len(filled), size)]
        return torch.cat(batches, 1)[:, : len(images)]

    @property
    def fastest_precision(self) -> str:
        """int8 is for the default backbone alone, on which its cost in accuracy is measured."""
        if native_bfloat16(self.device):
            return "bfloat16"
        usual = f"timm/{self.encoders[0].name}" == BACKBONE
        return "int8" if usual and self.device.type == "cpu" and has_onednn() else "float32"

    def blocks(self, paths: Iterable[str], precision: str = "float32", even: bool = False) -> Iterator[Block]:
        waiting, features = iter(paths), self.even_features if even else self.features
        while block := list(islice(waiting, BLOCK[self.device.type])):
            results = list(attempts(self.frame.read, block))
            faults = [result if isinstance(result, AesError) else None for result in results]
            if images := [result for result in results if isinstance(result, np.ndarray)]:
                yield Block(block, faults, features(images, precision), list(map(fingerprint, images)))
            else:
                yield Block(block, faults, torch.empty(1, 0, 0))

    def whole_blocks(self, paths: Sequence[str], precision: str = "float32") -> Iterator[Block]:
        """Likewise, but the first unreadable file stops the network, and one error names them all."""
        done = 0
        for block in self.blocks(paths, precision):
            if any(block.faults):
                refuse_unreadable(paths[done:], self.frame)
            done += len(block.paths)
            yield block


def new_backbone(name: str, weights: Path | None, size: int | None, mirror: bool, deep: Sequence[str]) -> Backbone:
    """It sees each picture whole, and on the intensity scale of the `deep` training images."""
    from aes.backbones.pretrained import native_size  # timm takes seconds to import

    if weights and not weights.is_file():
        raise AesError(f"{weights} does not exist. Name a file of {name}'s weights.")
    levels, native = measure_levels(deep), native_size(name)
    sizes = [size] if size else sorted({min(native, LARGEST), native})  # it may take only its own
    encoder = working_encoder(name, sizes, weights)
    frame = ScaledFrame(encoder.frame.size, 1, encoder.frame.interpolation, squash=True, levels=levels)
    return Backbone([encoder], frame, mirror)


def working_encoder(name: str, sizes: Sequence[int], weights: Path | None) -> "TimmEncoder":
    """At the first of the sizes that it takes."""
    from aes.backbones.pretrained import TimmEncoder

    try:
        encoder = TimmEncoder(name, sizes[0], weights or True)
        encoder.width()
    except AesError:
        if len(sizes) == 1:
            raise
        return working_encoder(name, sizes[1:], weights)
    return encoder
