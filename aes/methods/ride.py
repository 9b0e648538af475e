"""RIDE (Wang et al., 2021): experts pushed apart, and a router that decides how many an image needs."""

from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.config import Recipe
from aes.data.views import Labelled, View
from aes.losses.base import add_at, balanced_weights, cross_entropy, ldam_margins
from aes.losses.layers import unit
from aes.methods.parts import CosineExperts, diversity_temperatures, kl

SUMMARY, TOP = 16, 30  # what the router reads of an expert's features, and of the logits so far


def running_means(logits: Tensor) -> Tensor:
    return logits.cumsum(0) / torch.arange(1, len(logits) + 1, device=logits.device)[:, None, None]


class RIDE(CosineExperts):
    margins: Tensor
    balanced: Tensor
    temperatures: Tensor
    positive_weight: Tensor

    def __init__(
        self,
        recipe: Recipe,
        counts: Tensor,
        experts: int,
        scale: float,
        max_margin: float,
        diversity: float,
        switch: float,
        effective_beta: float,
        positive_weight: float,
    ) -> None:
        super().__init__(recipe, counts, experts, scale)
        self.diversity, self.switch, self.top = diversity, switch, min(TOP, self.classes)
        self.summaries = nn.ModuleList(nn.Linear(self.width, SUMMARY) for _ in range(experts - 1)).requires_grad_(False)
        self.router = nn.Linear(SUMMARY + self.top, 1).requires_grad_(False)
        self.register_buffer("margins", scale * ldam_margins(counts, max_margin))
        self.register_buffer("balanced", balanced_weights(counts, effective_beta))
        self.register_buffer("temperatures", diversity_temperatures(counts))
        self.register_buffer("positive_weight", torch.tensor(float(positive_weight)))

    def begin_later(self) -> None:
        self.only(self.summaries, self.router)
        self.views = (View(balance=1),)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.later)  # the router learns from the experts as they will predict

    def routes(self, features: Tensor, means: Tensor) -> Tensor:
        """[M - 1, B]: above zero where the next expert is wanted."""
        summaries = torch.stack([summary(unit(own)) for summary, own in zip(self.summaries, features, strict=False)])
        return self.router(torch.cat([summaries.relu(), means[:-1].topk(self.top).values], -1))[..., 0]

    def forward(self, images: Tensor) -> Tensor:
        """[N, M, K + 1]: the mean logits after each expert, and the router's score for going on."""
        features = self.features(images)
        means = running_means(self.logits(features))
        routes = F.pad(self.routes(features, means), (0, 0, 0, 1))
        return torch.cat([means, routes[..., None]], -1).transpose(0, 1)

    def decide(self, outputs: Tensor) -> tuple[Tensor, None]:
        last = (outputs[..., -1] > 0).cumprod(1).sum(1)
        return outputs[torch.arange(len(outputs)), last, :-1].softmax(-1), None

    def objective(self, *views: Labelled) -> Tensor:
        ((images, labels),) = views
        features = self.features(images)
        logits = self.logits(features)
        if self.later:
            means = running_means(logits)
            right = (means.argmax(-1) == labels).float()
            wanted = (1 - right[:-1]) * right.flip(0).cumsum(0).flip(0)[1:].sign()
            return F.binary_cross_entropy_with_logits(
                self.routes(features, means), wanted, pos_weight=self.positive_weight
            )
        late, labels = self.progress >= self.switch, labels.expand(len(logits), -1)
        weights, temperatures = self.balanced.where(late, 1.0), self.temperatures.where(late, 1.0)
        fit = cross_entropy(add_at(logits, labels, -self.margins[labels]), labels, weights.expand(len(logits), -1))
        apart = kl((logits.detach().mean(0) / temperatures).log_softmax(-1), (logits / temperatures).log_softmax(-1))
        return (fit - self.diversity * temperatures.mean().square() * apart.mean(1)).sum()


METHOD = RIDE
TWO_STAGES = True
