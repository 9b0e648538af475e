"""ConCutMix (Pan et al., 2024): BCL with CutMix, whose area labels are corrected by distances to the prototypes."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from aes.config import Recipe
from aes.data.mixing import box_mask, mixed_targets
from aes.data.views import Labelled, View
from aes.losses import bcl
from aes.methods.parts import PROJECTOR, SIMCLR, WithHead

NEAREST = 30  # prototypes in a semantic label


def semantic_targets(area: Tensor, embeddings: Tensor, prototypes: Tensor, counts: Tensor, weight: Tensor) -> Tensor:
    distances, nearest = torch.cdist(embeddings, prototypes).topk(min(NEAREST, len(counts)), largest=False)
    semantic = torch.zeros_like(area).scatter(1, nearest, F.normalize(1 / (distances + 1e-8), 1))
    trust = weight * (area @ counts).log() / counts.log().sum().clamp_min(1)
    return area.lerp(semantic, trust[:, None])


class ConCutMix(WithHead):
    kind = bcl.BCL
    views = View(), View(balance=1), SIMCLR, SIMCLR
    head: bcl.BCL
    counts: Tensor

    def __init__(
        self, recipe: Recipe, counts: Tensor, adjustment: float, semantic_weight: float, switch: float, **settings: Any
    ) -> None:
        super().__init__(recipe, counts, **{"projector": PROJECTOR} | settings)
        self.adjustment, self.semantic_weight, self.switch = adjustment, semantic_weight, switch
        self.register_buffer("counts", counts.float())

    def objective(self, *views: Labelled) -> Tensor:
        (images, labels), patch, first, second = views
        keep, chance = torch.rand(2, device=images.device)
        mask = box_mask(images, keep).where(chance < 0.5, 1.0)
        mixed, *plain = self.features(patch.images.lerp(images, mask), first.images, second.images)
        with torch.no_grad():
            area = mixed_targets(labels, patch.labels, mask.mean(), self.classes)
            weight = self.semantic_weight * ((chance < 0.5) & (self.progress >= self.switch))
            targets = semantic_targets(area, self.head.embed(mixed), self.head.prototypes(), self.counts, weight)
        fit = F.cross_entropy(self.head(mixed) + self.adjustment * self.log_prior, targets)
        contrast = self.head.contrast(plain[0], plain[1], labels)
        return self.head.classifier_weight * fit + self.head.contrastive_weight * contrast


METHOD = ConCutMix
CONSTANTS = "bcl.classifier_weight", "bcl.contrastive_weight", "bcl.temperature"
