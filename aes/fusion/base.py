"""The contract of a fusion rule, and the validation evidence it is fitted on."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from aes.config import Choice
from aes.data.groups import class_hits, group_of

TOGETHER = -1


@dataclass(frozen=True)
class Validation:
    predictions: Tensor  # [epochs, heads, N]
    labels: Tensor  # [N]
    counts: Tensor  # training images per class

    def select(self, mask: Tensor) -> Self:
        return type(self)(self.predictions[..., mask], self.labels[mask], self.counts)

    def class_accuracy(self) -> Tensor:
        """[epochs, heads, K]. A class with fewer images than the fullest is made up from its group's accuracy."""
        right = (self.predictions.long() == self.labels).numpy()
        hits = torch.from_numpy(class_hits(right, self.labels.numpy(), len(self.counts))).float()
        sizes = torch.bincount(self.labels, minlength=len(self.counts)).float()
        groups = group_of(self.counts)
        members = (groups[:, None] == torch.arange(3)).float()
        overall = hits.sum(-1, keepdim=True) / sizes.sum().clamp_min(1)
        by_group = torch.where(sizes @ members > 0, hits @ members / (sizes @ members), overall)
        full = sizes.max().clamp_min(1)
        return (hits + (full - sizes) * by_group[..., groups]) / full

    def prediction_share(self) -> Tensor:
        """How often each class is predicted, [epochs, heads, K]."""
        shares = torch.zeros(*self.predictions.shape[:-1], len(self.counts))
        return shares.scatter_add_(-1, self.predictions.long(), torch.ones(self.predictions.shape)) / max(
            len(self.labels), 1
        )


class Decision(NamedTuple):
    probabilities: Tensor  # [N, K]
    head: Tensor  # [N]: the head that decided, or TOGETHER


class Fusion:
    """Fitted on validation, then called with logits [heads, N, K] and nothing else.

    A module in `aes.fusion` names its subclass `FUSION`.
    """

    history: Tensor | None = None  # class weights after each epoch, [epochs, heads, K], if the rule has them

    def __init__(self, validation: Validation, **settings: Any) -> None:
        pass

    def __call__(self, logits: Tensor) -> Decision:
        raise NotImplementedError


def fit(rule: Choice, validation: Validation) -> Fusion:
    return import_module(f"aes.fusion.{rule.name}").FUSION(validation, **rule.settings)


def together(scores: Tensor) -> Decision:
    """A decision from non-negative class scores [N, K] that all heads contributed to."""
    return Decision(scores / scores.sum(-1, keepdim=True), torch.full((len(scores),), TOGETHER, device=scores.device))


def weighted_vote(logits: Tensor, weights: Tensor) -> Decision:
    """Eq. 21, with class weights [heads, K]."""
    return together((weights.to(logits.device)[:, None] * logits.softmax(-1) + 1e-30).sum(0))


def delegate(logits: Tensor, head: Tensor) -> Decision:
    return Decision(logits[head, torch.arange(len(head), device=head.device)].softmax(-1), head)
