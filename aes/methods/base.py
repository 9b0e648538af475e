"""The contract of an end-to-end method."""

from importlib import import_module

import torch
from torch import Tensor

from aes.backbones.model import Model
from aes.config import Choice, Recipe


class EndToEnd(Model):
    """Built from `(recipe, counts, **settings)`. A module in `aes.methods` names its subclass `METHOD`.

    `loss` is the objective. `forward` returns outputs [N, ...] that can be averaged over an image's
    views, and `decide` turns them into a prediction, one image at a time.
    """

    def decide(self, outputs: Tensor) -> tuple[Tensor, Tensor | None]:
        """Probabilities [N, K], and an uncertainty [N] if the method has its own."""
        return outputs.softmax(-1), None


def build_method(method: Choice, recipe: Recipe, labels: Tensor) -> EndToEnd:
    return import_module(f"aes.methods.{method.name}").METHOD(recipe, torch.bincount(labels), **method.settings)
