"""What is kept of a predictor's decisions, without any test label."""

from collections.abc import Iterable

import torch
from torch import Tensor

from aes.config import Choice
from aes.data.batches import rank_in_class
from aes.fusion.base import Decision, Validation, fit
from aes.heads.cache import Cache
from aes.heads.model import Heads
from aes.heads.train import Trained


def answers(decisions: Iterable[Decision]) -> dict[str, Tensor]:
    """Per image: the `predicted` class, its `confidence`, the `doubt` left to the rest, and the deciding `head`."""
    parts = []
    for probabilities, head in decisions:
        confidence, predicted = probabilities.max(-1)
        doubt = probabilities.scatter(-1, predicted[:, None], 0.0).sum(-1)  # exact where confidence rounds to one
        parts.append({"predicted": predicted.int(), "confidence": confidence, "doubt": doubt, "head": head.char()})
    return concatenated(parts)


def concatenated(parts: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    return {name: torch.cat([part[name] for part in parts]).cpu() for name in parts[0]}


def balanced_accuracy(predicted: Tensor, labels: Tensor, counts: Tensor) -> Tensor:
    """In percent, over the last dimension of validation predictions."""
    return 100 * Validation(predicted, labels, counts).class_accuracy().mean(-1)


def first_validation(trained: Trained, cache: Cache, per_class: int) -> tuple[Validation, Tensor]:
    """A run's evidence on the first validation images of each class, and their features."""
    used = cache.first_validation(per_class)
    pool = Validation(trained.history["predictions"], cache.val_labels.cpu(), cache.counts)
    return pool.select(used), cache.val[:, used]


def cross_fitted(model: Heads, rule: Choice, validation: Validation, features: Tensor) -> Tensor:
    """Validation predictions, each half made by the rule as fitted on the other half."""
    odd = rank_in_class(validation.labels) % 2 == 1
    predicted = torch.empty(len(odd), dtype=torch.int32)
    for half in odd, ~odd:
        if half.any():
            fusion = fit(rule, validation.select(~half))
            predicted[half] = answers(fusion(model(chunk)) for chunk in model.chunks(features[:, half]))["predicted"]
    return predicted
