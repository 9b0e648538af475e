"""What the Stage 1 loop trains, and the cross-entropy classifier that serves as the backbone."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.backbones.optimiser import AdamW, Optimiser
from aes.config import Training
from aes.data.pictures import Files, Pictures, pixels
from aes.data.views import Labelled, View

SAMPLE = 1024  # files that the channel statistics are measured on


def build_network(name: str, width: int, /, **form: Any) -> tuple[nn.Sequential, int]:
    """Import by name, so that a checkpoint's key covers its own network's source and no other's."""
    return import_module(f"aes.backbones.{name}").build(width, **form)


class Standardise(nn.Module):
    """Channel statistics kept with the weights, so that a checkpoint takes plain images in [0, 1]."""

    mean: Tensor
    std: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(3, 1, 1))
        self.register_buffer("std", torch.ones(3, 1, 1))

    def fit(self, images: Tensor) -> None:
        """Measure uint8 images [N, H, W, 3], through a histogram to avoid a float copy of them."""
        levels = torch.arange(256, dtype=torch.float64) / 255
        for channel in range(3):
            histogram = torch.bincount(images[..., channel].flatten(), minlength=256).cpu().double()
            shares = histogram / histogram.sum()
            mean = shares @ levels
            self.mean[channel] = mean
            self.std[channel] = (shares @ (levels - mean) ** 2).sqrt().clamp_min(1 / 255)

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.std


class Model(nn.Module):
    """A network, an objective (`loss`) and a prediction rule (`forward`)."""

    fixed_shapes = True  # False if the data decide the shapes inside `loss`, which rules out CUDA graphs
    views: Sequence[View] = (View(),)  # what each step is given
    unsaved = 0  # seconds of training that may pass without a save, if saving is slow

    def __init__(self) -> None:
        super().__init__()
        self.standardise = Standardise()

    def prepare(self, images: Pictures, labels: Tensor, device: torch.device) -> None:
        """Take from the training set whatever the first step needs."""
        self.standardise.fit(pixels(images[:: len(images) // SAMPLE + 1]) if isinstance(images, Files) else images)

    def optimiser(self, recipe: Training, device: torch.device) -> Optimiser | AdamW:
        return Optimiser(self, recipe, device)

    def start_epoch(self, epoch: int) -> None:
        """Update, in place, whatever depends on the epoch, counted from 0."""

    def loss(self, images: Tensor, labels: Tensor, progress: Tensor, *more: Labelled) -> Tensor:
        """The loss of the first view and any `more`. `progress` is the share of epochs already finished."""
        raise NotImplementedError


class Classifier(Model):
    """A network and a linear layer, trained with cross-entropy (Algorithm 1, lines 2 to 9)."""

    def __init__(self, network: str, width: int, classes: int, **form: Any) -> None:
        """`form` is whatever else the network's `build` takes."""
        super().__init__()
        self.form = form
        self.network, features = build_network(network, width, **form)
        self.linear = nn.Linear(features, classes)

    def features(self, images: Tensor) -> Tensor:
        return self.network(self.standardise(images))

    def forward(self, images: Tensor) -> Tensor:
        return self.linear(self.features(images))

    def loss(self, images: Tensor, labels: Tensor, progress: Tensor, *more: Labelled) -> Tensor:
        return F.cross_entropy(self(images).float(), labels)
