"""The fusion of `aes_plus`: a weighted sum of standardised logits, with only the freedom that validation supports."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import accumulate
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.config import AesPlus
from aes.data.batches import rank_in_class, stream
from aes.data.groups import group_of
from aes.fusion.base import Validation
from aes.heads.minimise import minimise

# Each rule frees these parameters, besides those of the rules before it.
RULES = {
    "equal": ("common", "strength"),
    "weighted": ("head",),
    "class_wise": ("group", "own", "bias"),
    "arbitrated": ("margin",),
}
LOGITS = 2**24  # of validation that a fit reads at most
ITERATIONS = 40
LEAST_GAIN = 2  # nats over the whole validation set, below which a gain is no reason for more parameters


class Plus(nn.Module):
    """Logits [T, N, K] to log-probabilities [N, K] under a balanced class prior. It is given no label.

    Every parameter has a standard normal prior, so the constants in `forward` are standard deviations:
    a class's weights leave its group's, and a group's its head's, only as far as validation pulls them.
    """

    scale: Tensor  # [T, 1, 1]
    usual_margin: Tensor  # [T, 1]
    groups: Tensor
    log_counts: Tensor

    def __init__(self, heads: int, counts: Tensor, class_spread: float) -> None:
        super().__init__()
        classes, self.class_spread = len(counts), class_spread
        shapes = {"common": (1,), "strength": (1,), "head": (heads, 1), "group": (heads, 3), "own": (heads, classes)}
        shapes |= {"bias": (classes,), "margin": (2,)}
        self.free = nn.ParameterDict({name: torch.zeros(shape) for name, shape in shapes.items()})
        self.register_buffer("scale", torch.ones(heads, 1, 1))
        self.register_buffer("usual_margin", torch.zeros(heads, 1))
        self.register_buffer("groups", group_of(counts))
        self.register_buffer("log_counts", counts.log() - counts.log().mean())

    def standardised(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Logits on one scale, and how much larger than usual each head's margin is, [T, N]."""
        scores = (logits - logits.mean(-1, keepdim=True)) * self.scale
        top = scores.topk(2).values
        return scores, top[..., 0] - top[..., 1] - self.usual_margin

    def combine(self, scores: Tensor, margins: Tensor) -> Tensor:
        p, heads = self.free, scores.shape[0]
        by_class = (3 + 3 * p["common"]) / heads + 0.5 * p["head"] + 0.2 * p["group"][:, self.groups]
        by_class = by_class + self.class_spread * p["own"]
        mean = margins.mean(0)
        by_sample = 0.2 * (p["margin"][0] * (margins - mean) + p["margin"][1] * mean / heads)
        fused = ((by_class[:, None] + by_sample[..., None]) * scores).sum(0)
        return fused - 0.3 * p["strength"] * self.log_counts + 3 * self.class_spread * p["bias"]

    def forward(self, logits: Tensor) -> Tensor:
        return self.combine(*self.standardised(logits)).log_softmax(-1)


class Chosen(NamedTuple):
    fusion: Plus
    rule: str
    accuracy: Tensor  # class-balanced, on validation, each fold by the rule as fitted on the others


def evenly(labels: Tensor, most: int) -> Tensor:
    """At most so many rows, in order. The largest classes give way first."""
    shuffled = torch.randperm(len(labels), generator=stream("plus"))
    return shuffled[rank_in_class(labels[shuffled]).argsort(stable=True)][:most].sort().values


def affordable(labels: Tensor, heads: int, classes: int, most: int = LOGITS) -> Tensor:
    """The validation rows to fit on: all of them, unless they are over `most` or their logits would fill memory."""
    return evenly(labels, min(most, LOGITS // (heads * classes)))


def fit_plus(logits: Tensor, labels: Tensor, counts: Tensor, settings: AesPlus) -> Chosen:
    """The simplest rule whose cross-validated log loss is within a standard error of the best."""
    return cross_fit_plus(logits, labels, (rank_in_class(labels) + labels) % settings.folds, counts, settings)[0]


def cross_fit_plus(
    logits: Tensor, labels: Tensor, fold: Tensor, counts: Tensor, settings: AesPlus
) -> tuple[Chosen, dict[int, Plus]]:
    """`fit_plus` on given folds. Also returns, for each fold, the chosen rule as fitted on the others."""
    start = Plus(len(logits), counts, settings.class_spread).to(logits.device)
    spread = start.standardised(logits)[0].square().mean((1, 2), keepdim=True).sqrt()
    start.scale = (1 / spread).where(spread > 1e-6, 0.0)
    start.usual_margin = start.standardised(logits)[1].mean(1, keepdim=True)
    scores, margins = start.standardised(logits)
    copies = {int(index): deepcopy(start) for index in fold.unique()}
    held_out, by_fold, freed = {}, {}, dict(zip(RULES, accumulate(RULES.values()), strict=True))
    for rule, names in freed.items():
        held_out[rule] = torch.empty_like(scores[0])
        for index, copy in copies.items():
            held = fold == index
            _optimise(copy, names, scores[:, ~held], margins[:, ~held], labels[~held])
            held_out[rule][held] = copy.combine(scores[:, held], margins[:, held]).detach()
        by_fold[rule] = {index: deepcopy(copy).requires_grad_(False) for index, copy in copies.items()}
    losses = {rule: _losses(fused, labels) for rule, fused in held_out.items()}
    best = min(losses.values(), key=lambda loss: float(loss.mean()))
    gaps = {rule: loss - best for rule, loss in losses.items()}
    rule = next(
        rule for rule, gap in gaps.items() if gap.sum() <= max(gap.std(correction=0) * len(gap) ** 0.5, LEAST_GAIN)
    )
    _optimise(start, freed[rule], scores, margins, labels)
    accuracy = Validation(held_out[rule].argmax(-1).cpu(), labels.cpu(), counts).class_accuracy().mean()
    return Chosen(start.requires_grad_(False), rule, 100 * accuracy), by_fold[rule]


def _losses(fused: Tensor, labels: Tensor) -> Tensor:
    """Under these labels' own class shares, so that a skewed or missing class does not bend the balanced prior."""
    return F.cross_entropy(fused + labels.bincount(minlength=fused.shape[-1]).log(), labels, reduction="none")


def _optimise(fusion: Plus, names: Sequence[str], scores: Tensor, margins: Tensor, labels: Tensor) -> None:
    if not len(labels):
        return
    fusion.requires_grad_(False)
    free = [fusion.free[name].requires_grad_() for name in names]

    def objective() -> Tensor:
        penalty = sum(value.square().sum() for value in free) / 2
        loss = (_losses(fusion.combine(scores, margins), labels).sum() + penalty) / len(labels)
        loss.backward()
        return loss

    minimise(free, objective, ITERATIONS, tolerance_grad=1e-5, tolerance_change=1e-6)
