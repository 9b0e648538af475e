"""SHIKE (Jin et al., 2023): experts that each fuse a shallower stage, distil from each other, then get new heads."""

import torch
from torch import Tensor, nn

from aes.backbones.blocks import conv_norm, conv_norm_relu
from aes.config import Recipe
from aes.data.views import Labelled
from aes.losses.shike import distillation
from aes.methods.parts import Cosines, Method, branches, expert_losses

DEPTHS = 0, 1, 0  # the shared stage that each expert fuses


class SHIKE(Method):
    def __init__(self, recipe: Recipe, counts: Tensor, scale: float, distillation_weight: float) -> None:
        super().__init__(recipe, counts)
        self.distillation_weight = distillation_weight
        self.trunk, own, width = branches(recipe, len(DEPTHS), 2, projected=True)
        self.stages = nn.ModuleList(nn.Sequential(*list(layers)[:-1]) for layers in own)
        self.aligns = nn.ModuleList(
            conv_norm_relu(width // 2, width, 2)
            if depth
            else nn.Sequential(conv_norm_relu(width // 4, width // 2, 2), conv_norm(width // 2, width, 2))
            for depth in DEPTHS
        )
        self.first = Cosines(len(DEPTHS), width, self.classes, scale)
        self.final = Cosines(len(DEPTHS), width, self.classes, scale).requires_grad_(False)

    def begin_later(self) -> None:
        self.only(self.final)

    def features(self, images: Tensor) -> Tensor:
        with self.mixed_precision():
            stem, first, second = self.trunk
            shallow = first(stem(self.standardise(images)))
            shared = shallow, second(shallow)
            fused = (
                stage(shared[1]) * align(shared[depth])
                for stage, align, depth in zip(self.stages, self.aligns, DEPTHS, strict=True)
            )
            return torch.stack([maps.float().mean((2, 3)) for maps in fused])

    def forward(self, images: Tensor) -> Tensor:
        return self.final(self.features(images)).mean(0)

    def objective(self, *views: Labelled) -> Tensor:
        ((images, labels),) = views
        if self.later:
            return expert_losses(self.final(self.features(images)) + self.log_prior, labels).sum()
        logits = self.first(self.features(images))
        taught = distillation(logits.transpose(0, 1), labels, self.distillation_weight)
        return expert_losses(logits, labels).sum() + taught.mean()


METHOD = SHIKE
TWO_STAGES = True
CONSTANTS = "shike.scale", "shike.distillation_weight"  # its experts and its switch are its own
