"""The contract of an end-to-end method."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import torch
from torch import Tensor

from aes.backbones.model import Model
from aes.config import Choice, Recipe
from aes.errors import built


class Unlabelled(NamedTuple):
    """What a method may see in order to adapt: its own outputs, and no test label."""

    train: Callable[[], tuple[Tensor, Tensor]]  # outputs on the training images, and their labels
    queries: Tensor  # outputs on the unlabelled images
    random_view: Callable[[dict[str, object], int], Tensor]  # likewise, given changes to `Augment` and a seed


class EndToEnd(Model):
    """Built from `(recipe, counts, **settings)`. A module in `aes.methods` names its subclass `METHOD`.

    `loss` is the objective. `forward` returns outputs [N, ...] that can be averaged over an image's
    views, and `decide` turns them into a prediction, one image at a time.

    The module sets `TWO_STAGES = True` if its recipe has a `later`. It takes its own section of params.yaml, if there
    is one, or else the settings that it lists in `CONSTANTS`.
    """

    def begin_later(self) -> None:
        """Enter the second stage, if the method has one: freeze and unfreeze, and change `views`."""

    def decide(self, outputs: Tensor) -> tuple[Tensor, Tensor | None]:
        """Probabilities [N, K], and an uncertainty [N] if the method has its own."""
        return outputs.softmax(-1), None

    def adapted(self, seen: Unlabelled) -> Tensor | None:
        """Probabilities after adapting to all the unlabelled images at once, if the method does that."""
        return None


def build_method(method: Choice, recipe: Recipe, labels: Tensor) -> EndToEnd:
    kind = import_module(f"aes.methods.{method.name}").METHOD
    return built(kind, f"methods.{method.name}", recipe, torch.bincount(labels), **method.settings)
