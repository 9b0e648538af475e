"""The backbone's objective: cross-entropy that may allow for the class prior, on images that may be mixed."""

from importlib import import_module
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from aes.backbones.model import Classifier
from aes.config import Objective, Recipe
from aes.data.mixing import box_mask, mixed_targets
from aes.data.views import Labelled, View


class PriorAware(Classifier):
    """Its weights are a plain `Classifier`'s."""

    priors: Tensor  # of the batch's images, and of their partners

    def __init__(self, recipe: Recipe, objective: Objective, counts: Tensor, **form: Any) -> None:
        super().__init__(recipe.network, recipe.width, len(counts), **form)
        self.objective, first = objective, View(balance=objective.balance or None)
        self.views = (first, View(balance=objective.mixing_balance)) if objective.mixing else (first,)
        drawn = [counts.float() ** (1 - balance) for balance in (objective.balance, objective.mixing_balance)]
        sizes = torch.stack(drawn)
        self.register_buffer("priors", sizes / sizes.sum(1, keepdim=True), persistent=False)

    def loss(self, images: Tensor, labels: Tensor, progress: Tensor, *more: Labelled) -> Tensor:
        s, prior, targets = self.objective, self.priors[0], labels
        for partner in more:
            keep, kind, chance = torch.rand(3, device=images.device)
            mask = box_mask(images, keep).where(kind < 0.5, keep)
            mask = mask.where((chance < s.mixing) & (progress < s.mixing_until), 1.0)
            images, prior = partner.images.lerp(images, mask), self.priors[1].lerp(prior, mask.mean())
            targets = mixed_targets(labels, partner.labels, mask.mean(), len(prior))
        return F.cross_entropy(self(images).float() + s.prior * prior.log(), targets)


def build_backbone(recipe: Recipe, objective: Objective, counts: Tensor, **form: Any) -> PriorAware:
    """A network's module may set MODEL to a subclass that knows how to train it."""
    kind = getattr(import_module(f"aes.backbones.{recipe.network}"), "MODEL", PriorAware)
    return kind(recipe, objective, counts, **form)
