"""The contract of a gradient rule.

A module in `aes.gradients` defines `weigh(gradients, **settings)`. It returns coefficients [..., T],
and the adapter receives that combination of its T heads' gradients. A head's own parameters receive
their own gradient, as Eq. 15 implies.
"""

from typing import NamedTuple

import torch
from torch import Tensor

EPS = 1e-12


class Gradients(NamedTuple):
    gramian: Tensor  # [..., T, T]: inner products on the shared parameters
    moments: Tensor  # [..., T, 3]: `moments` of each task over the shared parameters and its own
    draws: Tensor  # [..., T, T]: uniform numbers from the run's random stream


def moments(gradient: Tensor) -> Tensor:
    """The sums of |g|, |g| log |g| and g^2 over the last dimension. They add up across parameters."""
    size = gradient.abs().add_(1e-30)
    total, square = size.sum(-1), torch.linalg.vector_norm(size, dim=-1).square()
    return torch.stack([total, size.log().mul_(size).sum(-1), square], -1)


def cosines(gramian: Tensor, square_norms: Tensor) -> Tensor:
    inverse = (square_norms + EPS**2).rsqrt()
    return gramian * inverse.unsqueeze(-1) * inverse.unsqueeze(-2)
