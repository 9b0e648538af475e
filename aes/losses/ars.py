"""Adaptive Residual Supervision (AES, Eq. 2 to 8 and Algorithm 2)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from aes.config import Ars
from aes.losses.base import Head, Task, add_at, at, balanced_weights
from aes.losses.layers import Cosine

EPS = 1e-8


def angular_margin(cosine: Tensor, margin: Tensor) -> Tensor:
    """cos(theta + m), continued linearly once theta + m passes pi so that it never rises."""
    cos_m = margin.cos()
    sine = (1 - cosine * cosine).clamp_min(EPS).sqrt()  # the floor keeps the gradient finite at +-1
    return torch.where(cosine > -cos_m, cosine * cos_m - sine * margin.sin(), cosine + (cos_m - 1))


class Factors(NamedTuple):
    """What ARS derives for each class from its running statistics."""

    rarity: Tensor
    error: Tensor  # 1 - A
    weight: Tensor
    margin: Tensor


class ARS(Head):
    seen: Tensor  # N
    accuracy: Tensor  # A
    predicted: Tensor  # P
    balanced: Tensor  # CB
    smoothing: Tensor
    ramp: Tensor  # lambda

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task)
        self.settings = Ars(**settings)
        self.samples = int(task.counts.sum())
        self.cosine = Cosine(task.features, task.classes)
        self.register_buffer("seen", task.batch_size * task.prior)
        self.register_buffer("predicted", task.batch_size * task.prior)
        self.register_buffer("accuracy", torch.zeros(task.classes))
        self.register_buffer("balanced", balanced_weights(task.counts, self.settings.effective_beta))
        self.register_buffer("smoothing", self.settings.smoothing * (1 - task.prior))
        self.register_buffer("ramp", torch.zeros(1))

    def start_epoch(self, epoch: int) -> None:
        self.ramp.fill_(min(1, epoch / self.settings.ramp_epochs))

    def observe(self, predictions: Tensor, labels: Tensor) -> None:
        """Eq. 2. Accuracy moves only for the classes in the batch."""
        s, zeros, ones = self.settings, torch.zeros_like(self.seen), self.seen.new_ones(labels.shape)
        seen = zeros.scatter_add(-1, labels, ones)
        accuracy = zeros.scatter_add(-1, labels, ones * (predictions == labels)) / seen.clamp_min(1)
        rate = 1 - s.count_momentum if s.ema else 1.0
        self.seen.lerp_(seen, rate)
        self.predicted.lerp_(zeros.scatter_add_(-1, predictions, ones), rate)
        self.accuracy.lerp_(accuracy, (1 - s.accuracy_momentum) * seen.sign() if s.ema else 1.0)

    def rarity(self) -> Tensor:
        return 1 - (self.seen / self.seen.amax(-1, keepdim=True)).sqrt()

    def factors(self) -> Factors:
        s, rarity, error = self.settings, self.rarity(), 1 - self.accuracy
        # The averages forget at different rates, so their ratio can pass the one that bounds a precision.
        precision = (self.accuracy * self.seen / (self.predicted + EPS)).clamp_max(1)
        weight = self.balanced * (1 + s.difficulty_weight * error) * (1 + 2 * rarity).clamp_max(s.rarity_cap)
        weight = weight * (1 - 0.5 * precision)  # Eq. 3
        weight = 1 + self.ramp * (weight / weight.mean(-1, keepdim=True) - 1)  # Eq. 4
        counts = self.seen * (self.samples / self.seen.sum(-1, keepdim=True))
        margin = rarity * (1 + s.margin_difficulty * error) * (1 + s.margin_scarcity * (counts + 1).rsqrt())  # Eq. 5
        return Factors(rarity, error, weight, margin.clamp_max(1) * (s.max_margin * s.margin))

    def sharpness(self, rarity: Tensor) -> Tensor:
        """s / tau_j of Eq. 6, as a row."""
        s = self.settings
        return (s.scale / s.temperature / (1 - (0.5 * s.adaptive_temperature) * rarity)).unsqueeze(-2)

    def forward(self, features: Tensor) -> Tensor:
        if self.settings.inference == "linear":
            return features @ self.cosine.weight
        tempered = self.settings.inference == "tempered"
        return self.cosine(features) * (self.sharpness(self.rarity()) if tempered else self.settings.scale)

    def loss(self, views: Sequence[Tensor], labels: Tensor) -> Tensor:
        return self.cosine_loss(self.cosine(views[0]), labels)

    def cosine_loss(self, cosines: Tensor, labels: Tensor) -> Tensor:
        """Eq. 7 and 8 from cosines [..., B, K]. In training mode the statistics are updated first."""
        s = self.settings
        cosines = cosines.to(self.seen.dtype)  # logits reach 600, past what half precision resolves
        if self.training:
            self.observe(cosines.detach().max(-1).indices, labels)
        factors = self.factors()
        rarity, error, weight, margin, smoothing = (f.gather(-1, labels) for f in (*factors, self.smoothing))
        target = at(cosines, labels)
        logits = add_at(cosines, labels, angular_margin(target, margin) - target) * self.sharpness(factors.rarity)
        log_p = logits.log_softmax(-1)
        log_p_true = at(log_p, labels)
        focal = (-log_p_true.expm1()).clamp_min(EPS) ** (s.focal_base + s.focal_difficulty * error)
        smoothed = -log_p_true.lerp(log_p.mean(-1), smoothing)
        rivals = log_p.detach().scatter(-1, labels.unsqueeze(-1), -torch.inf)
        hardest = rivals.topk(min(s.negatives, self.task.classes - 1), sorted=False).indices
        negatives = s.negative_weight * (1 + 2 * rarity) * log_p.gather(-1, hardest).exp().sum(-1)
        return (weight * focal * smoothed + negatives).sum(-1) / weight.sum(-1)


HEAD = ARS
