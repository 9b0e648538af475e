"""MiSLAS (Zhong et al., 2021): mixup, then a class-balanced stage with label-aware smoothing and class scales."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.config import Recipe
from aes.data.mixing import mixup
from aes.data.views import Labelled, View
from aes.losses.base import at
from aes.methods.parts import Single


def smoothing_by_class(counts: Tensor, head: float, tail: float) -> Tensor:
    position = (counts - counts.min()) / (counts.max() - counts.min()).clamp_min(1)
    return tail + (head - tail) * (math.pi / 2 * position).sin()


class MiSLAS(Single):
    smoothing: Tensor

    def __init__(
        self, recipe: Recipe, counts: Tensor, head_smoothing: float, tail_smoothing: float, classifier_rate: float
    ) -> None:
        super().__init__(recipe, counts)
        self.linear, self.classifier_rate = nn.Linear(self.width, self.classes), classifier_rate
        self.scales = nn.Parameter(torch.ones(self.classes), requires_grad=False)
        self.register_buffer("smoothing", smoothing_by_class(counts, head_smoothing, tail_smoothing))

    def begin_later(self) -> None:
        self.only(self.linear, self.scales)  # batch norm's statistics go on moving, by design
        self.views = (View(balance=1),)

    def forward(self, images: Tensor) -> Tensor:
        logits = self.linear(self.features(images)[0])
        # The same values, with a share of the gradient: under SGD, a lower rate for the classifier.
        return self.scales * (logits.detach().lerp(logits, self.classifier_rate) if self.later else logits)

    def objective(self, *views: Labelled) -> Tensor:
        ((images, labels),) = views
        if not self.later:
            images, targets = mixup(images, labels, 1, self.classes)
            return F.cross_entropy(self(images), targets)
        log_p = self(images).log_softmax(-1)
        return -at(log_p, labels).lerp(log_p.mean(-1), self.smoothing[labels]).mean()


METHOD = MiSLAS
TWO_STAGES = True
