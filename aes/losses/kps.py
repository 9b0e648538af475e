"""The key point sensitive loss, with gradient adjustment (Li et al., 2022)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from aes.losses.base import Head, Task, add_at, cross_entropy, switched
from aes.losses.layers import Cosine

BASE = 50  # of the logarithm that turns counts into radii


def mirror_by_rank(values: Tensor) -> Tensor:
    """Give the largest entry the smallest value, and so on. Tied entries share the mean of theirs."""
    _, tie, sizes = values.sort().values.unique(return_inverse=True, return_counts=True)
    means = torch.zeros(len(sizes)).index_add_(0, tie, values.sort(descending=True).values) / sizes
    return means[values.unique(return_inverse=True)[1]]


class KPS(Head):
    radii: Tensor
    margins: Tensor
    gains: Tensor

    def __init__(self, task: Task, switch: float, max_margin: float, scale: float, max_scale: float) -> None:
        super().__init__(task)
        self.switch, self.scale = switch, scale
        self.cosine = Cosine(task.features, task.classes)
        radii = (BASE * task.counts / task.counts.min()).float().log() / math.log(BASE)
        mirrored = mirror_by_rank(radii)
        self.late_gains = (scale * mirrored).clamp(scale, max(scale, max_scale))
        self.register_buffer("radii", radii[None])
        self.register_buffer("margins", max_margin * mirrored / radii.max())
        self.register_buffer("gains", torch.full_like(radii, scale))

    def start_epoch(self, epoch: int) -> None:
        self.gains.copy_(self.late_gains if switched(epoch, self.task, self.switch) else torch.tensor(self.scale))

    def forward(self, features: Tensor) -> Tensor:
        return self.scale * self.cosine(features)

    def loss(self, views: Sequence[Tensor], labels: Tensor) -> Tensor:
        logits = add_at(self.radii * self.cosine(views[0]), labels, -self.margins.gather(-1, labels))
        return cross_entropy(self.gains.gather(-1, labels).unsqueeze(-1) * logits, labels)


HEAD = KPS
