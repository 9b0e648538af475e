"""Entropy-aware PCGrad (AES, Eq. 9 to 15 and Algorithm 3)."""

import torch
from torch import Tensor

from aes.gradients.base import EPS, Gradients, cosines


def weigh(gradients: Gradients, temperature: float, entropy: bool, magnitude: bool, softmax: bool) -> Tensor:
    total, size_log_size, square = gradients.moments.unbind(-1)
    opposed = (-cosines(gradients.gramian, square)).clamp_min(0)  # zero on the diagonal
    importance = (1 + opposed.sum(-1) / max(square.shape[-1] - 1, 1)).sqrt()  # Eq. 11 and 13
    if entropy:
        importance = importance * (total.log() - size_log_size / total)  # Eq. 9 and 10
    if magnitude:
        importance = importance * (square.sqrt() + EPS).rsqrt()  # Eq. 12
    importance = importance * (square > 0)  # a head with no gradient must not silence the others
    if softmax:
        return (importance / temperature).softmax(-1)  # Eq. 14; sums to one, so Eq. 15 needs no divisor
    return torch.zeros_like(importance).scatter_(-1, importance.argmax(-1, keepdim=True), 1.0)
