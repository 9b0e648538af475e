"""A whole trained classifier: images in, probabilities out."""

from collections.abc import Iterator

import torch
from torch import Tensor

from aes.backbones.extract import frozen, outputs
from aes.backbones.model import Classifier
from aes.fusion.base import Fusion
from aes.heads.model import Heads

BLOCK = 1024  # images whose features go through the heads together


class Predictor:
    """The backbone runs once per view, however many heads there are."""

    def __init__(self, backbone: Classifier, heads: Heads, fusion: Fusion, mirror: bool, precision: str) -> None:
        self.device = next(heads.parameters()).device
        self.backbone, self.heads, self.fusion = frozen(backbone, self.device), heads.eval(), fusion
        self.mirror, self.precision = mirror, precision

    @torch.inference_mode()
    def __call__(self, images: Tensor) -> Iterator[Tensor]:
        """Yield probabilities [n, K] for successive blocks of uint8 images [N, H, W, 3]."""
        for block in images.split(BLOCK):
            views = torch.cat(list(outputs(self.backbone.features, block, self.mirror, self.precision, self.device)), 1)
            yield self.fusion(self.heads(views)).probabilities
