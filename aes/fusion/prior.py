"""Post-hoc logit adjustment (Menon et al., 2021)."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from aes.fusion.base import Validation


def adjusted(logits: Tensor, counts: Tensor, strength: float) -> Tensor:
    return logits - strength * (counts / counts.sum()).log().to(logits.device)


def strength_scores(chunks: Iterable[Tensor], labels: Tensor, counts: Tensor, strengths: Sequence[float]) -> Tensor:
    """Class-balanced accuracy [strengths, heads], from chunks of validation logits [heads, n, K]."""
    by_chunk = [torch.stack([adjusted(chunk, counts, s).max(-1).indices for s in strengths]) for chunk in chunks]
    return Validation(torch.cat(by_chunk, -1).cpu(), labels, counts).class_accuracy().mean(-1)
