"""The contract of a gradient rule.

A module in `aes.gradients` defines `weigh(gradients, **settings)`. It returns coefficients [..., T],
and the adapter receives that combination of its T heads' gradients. A head's own parameters receive
their own gradient, as Eq. 15 implies.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from aes.kernels.dense import has_onednn

EPS, TINY = 1e-12, 1e-30
LONG, CHUNK = 2**15, 2**16  # values: from which a gradient is worked through in chunks, and in a chunk


class Gradients(NamedTuple):
    gramian: Tensor  # [..., T, T]: inner products on the shared parameters
    moments: Tensor  # [..., T, 3]: `moments` of each task over the shared parameters and its own
    draws: Tensor  # [..., T, T]: uniform numbers from the run's random stream


def moments(gradient: Tensor) -> Tensor:
    """The sums of |g|, |g| log |g| and g^2 over the last dimension. They add up across parameters."""
    long = gradient.ndim == 2 and gradient.shape[1] >= LONG
    if long and gradient.is_cpu and gradient.dtype == torch.float32 and has_onednn():
        by_chunk = [[_cached_moments(chunk) for chunk in row.split(CHUNK)] for row in gradient]
        return torch.from_numpy(np.sum(by_chunk, 1))
    size = gradient.abs().add_(TINY)
    total, square = size.sum(-1), torch.linalg.vector_norm(size, dim=-1).square()
    return torch.stack([total, size.log().mul_(size).sum(-1), square], -1)


@np.errstate(all="ignore")  # a run that diverges is reported by its caller
def _cached_moments(values: Tensor) -> np.ndarray:
    """Of few enough values to stay in the cache. NumPy's logarithm takes a third of PyTorch's time."""
    size = np.abs(values.numpy(force=True))
    size += TINY
    return np.array([np.einsum("i->", size), size @ np.log(size), size @ size])


def cosines(gramian: Tensor, square_norms: Tensor) -> Tensor:
    inverse = (square_norms + EPS**2).rsqrt()
    return gramian * inverse.unsqueeze(-1) * inverse.unsqueeze(-2)
