"""A pretrained network with its preprocessing. Imports no timm."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from torch import Tensor, nn

from aes.backbones.model import Standardise
from aes.data.images import Frame
from aes.kernels.transformer import Shape


class Blueprint(NamedTuple):
    """What timm needs to build a model with no network."""

    architecture: str
    arguments: dict[str, Any]


class Encoder(nn.Module):
    """Takes images in [0, 1], already cut by `frame`, and gives their pooled features. It resizes other squares."""

    def __init__(self, name: str, blueprint: Blueprint, network: nn.Module, frame: Frame, shape: Shape | None) -> None:
        """It has a `shape` if the network is a plain transformer."""
        super().__init__()
        self.name, self.blueprint, self.network, self.frame, self.shape = name, blueprint, network, frame, shape
        self.patch = shape.patch if shape else None  # the side of a vision transformer's patches
        self.standardise = Standardise()

    def forward(self, images: Tensor) -> Tensor:
        if images.shape[-1] != self.frame.size:
            mixing = images.new_tensor(_resampling(images.shape[-1], self.frame.size))
            images = mixing @ images @ mixing.T
        return self.network(self.standardise(images))


@cache
def _resampling(old: int, new: int) -> np.ndarray:
    """Pillow's bicubic resizing as a matrix [new, old], which gives the same pixels on any device and in ONNX."""
    return np.array(Image.fromarray(np.eye(old, dtype=np.float32)).resize((old, new), Image.Resampling.BICUBIC))
