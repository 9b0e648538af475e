"""Dirichlet opinions and their combination (Li et al., 2022, Trustworthy Long-Tailed Classification)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor


class Opinion(NamedTuple):
    beliefs: Tensor  # [N, K]
    uncertainty: Tensor  # [N]; with the beliefs it adds up to one


def opinion(logits: Tensor) -> Opinion:
    """For evidence e = exp(z) and S = K + sum(e): b = e / S and u = K / S."""
    masses = torch.cat([logits, torch.full_like(logits[:, :1], math.log(logits.shape[1]))], 1).softmax(1)
    return Opinion(masses[:, :-1], masses[:, -1])


def agreement(a: Opinion, b: Opinion) -> Tensor:
    """1 - C, for the conflict C = (1 - u)(1 - u') - <b, b'> of the supplement's Eq. 2.

    Multiplied out, since C rounds to one when two confident experts disagree.
    """
    return a.uncertainty + b.uncertainty - a.uncertainty * b.uncertainty + (a.beliefs * b.beliefs).sum(1)


def next_weight(weight: Tensor, current: Opinion, previous: Opinion | None) -> Tensor:
    """The next expert's prefix weight. It never rises; after the last expert it is the joint uncertainty."""
    return weight * current.uncertainty / (1 if previous is None else agreement(previous, current))


def prefix_weights(logits: Tensor) -> Tensor:
    """From logits [N, M, K], the M weights and then the joint uncertainty: [N, M + 1]."""
    opinions = [opinion(expert) for expert in logits.double().unbind(1)]
    weights = [torch.ones_like(opinions[0].uncertainty)]
    for current, previous in zip(opinions, [None, *opinions], strict=False):
        weights.append(next_weight(weights[-1], current, previous))
    return torch.stack(weights, 1)


def wrong_evidence(logits: Tensor, labels: Tensor) -> Tensor:
    """KL(Dir(alpha) || Dir(1)) with the true class's evidence removed, in float64: its terms reach 1e14 and cancel."""
    evidence = logits.double().exp().scatter(1, labels[:, None], 0.0)
    alpha = evidence + 1
    total = alpha.sum(1, keepdim=True)
    terms = evidence * (alpha.digamma() - total.digamma()) - alpha.lgamma()
    return (total.lgamma()[:, 0] - math.lgamma(logits.shape[1]) + terms.sum(1)).float()
