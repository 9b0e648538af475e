"""Sample-level Conflict Arbitrated Fusion (AES, Eq. 16 to 21 and Algorithm 4)."""

from typing import Any

import torch
from torch import Tensor

from aes.config import Scaf
from aes.fusion.base import Decision, Fusion, Validation, delegate, weighted_vote


def class_weights(accuracy: Tensor, share: Tensor, counts: Tensor, s: Scaf) -> Tensor:
    """Phase A: the weights after each epoch, from accuracies and prediction shares [epochs, heads, K]."""
    tail = counts < s.tail_below
    mean = accuracy.mean(1, keepdim=True)
    rarity, difficulty = 1 - counts / counts.sum(), 1 - mean  # Eq. 16
    specialist = (share - share.mean(-1, keepdim=True)).clamp(*s.specialist_clip)
    score = accuracy + 0.5 * (accuracy - mean).clamp_min(0) + s.specialist_weight * specialist  # Eq. 17
    score = score * (1 + s.boost * rarity * difficulty * tail)  # Eq. 18
    proposals = (score / torch.where(tail, s.tail_temperature, s.temperature)).softmax(1)
    momentum = torch.where(tail, s.tail_momentum, s.momentum)
    history = [torch.full_like(proposals[0], 1 / accuracy.shape[1])]
    for proposal in proposals:
        history.append(momentum * history[-1] + (1 - momentum) * proposal)  # Eq. 19
    return torch.stack(history[1:])


def head_scores(logits: Tensor, classes: Tensor, weights: Tensor, s: Scaf) -> Tensor:
    """Eq. 20 for each head and sample, judged at `classes` [heads, N]."""
    confidence = (logits / s.confidence_temperature).softmax(-1).gather(-1, classes[..., None])[..., 0]
    first, second = logits.topk(2).values.unbind(-1)
    # Algorithm 4 divides by the top logit, which breaks once that is zero or negative.
    margin = (first - second) / (first.abs() + second.abs() + 1e-8)
    return confidence * (1 + s.prior_weight * weights.to(logits.device).gather(-1, classes)) + s.margin_weight * margin


def arbitrate(logits: Tensor, weights: Tensor, s: Scaf) -> Decision:
    """Phase B: heads that agree vote; otherwise the one with the best score for its own prediction decides."""
    predicted = logits.max(-1).indices
    agreed = (predicted == predicted[0]).all(0)
    vote, best = weighted_vote(logits, weights), delegate(logits, head_scores(logits, predicted, weights, s).argmax(0))
    return Decision(vote.probabilities.where(agreed[:, None], best.probabilities), vote.head.where(agreed, best.head))


class SCAF(Fusion):
    history: Tensor

    def __init__(self, validation: Validation, **settings: Any) -> None:
        self.settings = Scaf(**settings)
        accuracy, share = validation.class_accuracy(), validation.prediction_share()
        self.history = class_weights(accuracy, share, validation.counts, self.settings)

    def __call__(self, logits: Tensor) -> Decision:
        return arbitrate(logits, self.history[-1], self.settings)


FUSION = SCAF
