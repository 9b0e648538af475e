"""A pretrained timm model that Stage 1 goes on training."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from timm.layers import PatchDropout
from timm.models import group_parameters
from torch import Tensor, nn

from aes.backbones.encoder import Blueprint
from aes.backbones.extract import plain_features
from aes.backbones.objective import PriorAware
from aes.backbones.optimiser import AdamW
from aes.backbones.pretrained import TimmEncoder
from aes.config import Objective, Recipe, Training
from aes.data.batches import rank_in_class, stream
from aes.data.pictures import Pictures
from aes.heads.probe import LENGTH

SCALE = 20  # of the cosines that the classifier starts as
EXEMPLARS, MOST_EXEMPLARS = 4, 512  # images whose mean it starts from: in a class, and in all


class FixedLength(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return LENGTH * F.normalize(features.float())


def build(
    width: int, name: str, size: int, weights: Path | bool = False, blueprint: list[Any] | None = None
) -> tuple[nn.Sequential, int]:
    """The network and its number of features. It has its own width."""
    encoder = TimmEncoder(name, size, weights, Blueprint(*blueprint) if blueprint else None)
    return nn.Sequential(encoder, FixedLength()), encoder.width()


class Tuned(PriorAware):
    fixed_shapes = False  # timm's models promise none
    unsaved = 20

    def __init__(
        self, recipe: Recipe, objective: Objective, counts: Tensor, name: str, size: int, weights: Path | bool
    ) -> None:
        super().__init__(recipe, objective, counts, name=name, size=size, weights=weights)
        self.tuning, self.precision = recipe.tuning, recipe.precision
        self.form = {"name": name, "size": size, "blueprint": self.encoder.blueprint}
        nn.init.zeros_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)
        if self.encoder.patch and self.tuning.tokens < 1:
            network: Any = self.encoder.network
            network.patch_drop = PatchDropout(1 - self.tuning.tokens, network.num_prefix_tokens)
        for parameter, depth in self._depths().items():
            parameter.requires_grad_(depth > self.tuning.frozen or not self.tuning.frozen)

    @property
    def encoder(self) -> TimmEncoder:
        return self.network[0]  # type: ignore[return-value]

    def _depths(self) -> dict[Tensor, float]:
        """Of each parameter's layer: 0 for the first, and 1 for the last."""
        network: Any = self.encoder.network
        parameters = dict(network.named_parameters())
        layers = group_parameters(network, network.group_matcher(), reverse=True)
        return {parameters[name]: layer / max(1, *layers.values()) for name, layer in layers.items()}

    def optimiser(self, recipe: Training, device: torch.device) -> AdamW:
        shares = {parameter: self.tuning.first_rate ** (1 - depth) for parameter, depth in self._depths().items()}
        shares |= dict.fromkeys(self.linear.parameters(), self.tuning.classifier_lr / recipe.lr)
        return AdamW(self, shares, recipe, device)

    def prepare(self, images: Pictures, labels: Tensor, device: torch.device) -> None:
        """A new classifier starts from the class means, so that the first steps do not wreck the features."""
        if not self.linear.weight.any():
            self._start_classifier(images, labels, device)
        for module in self.modules():
            if device.type == "cpu" and hasattr(module, "fused_attn"):
                module.fused_attn = False  # type: ignore[assignment]  # its backward pass takes a third of a step

    @torch.no_grad()
    def _start_classifier(self, images: Pictures, labels: Tensor, device: torch.device) -> None:
        each = min(EXEMPLARS, max(1, MOST_EXEMPLARS // self.linear.out_features))
        shuffled = torch.randperm(len(labels), generator=stream("exemplars"))
        rows = shuffled[rank_in_class(labels[shuffled]) < each]
        (features,) = plain_features(self.to(device).eval().features, images[rows], False, self.precision, device)
        sums = torch.zeros(self.linear.weight.shape).index_add_(0, labels[rows], features - features.mean(0))
        self.linear.weight.copy_(SCALE / LENGTH * F.normalize(sums))


MODEL = Tuned
