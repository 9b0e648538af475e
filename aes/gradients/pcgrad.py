"""PCGrad (Yu et al., 2020), averaged over tasks and worked on the Gramian alone."""

import torch
from torch import Tensor

from aes.gradients.base import EPS, Gradients


def project(gramian: Tensor, order: Tensor) -> Tensor:
    """Task t drops its conflict with the tasks `order[..., t, :]` in turn. Returns the mean's coefficients."""
    own = torch.eye(gramian.shape[-1], device=gramian.device, dtype=gramian.dtype).expand_as(gramian)
    mix, square = own, gramian.diagonal(0, -2, -1).unsqueeze(-2) + EPS**2
    for other in order.split(1, -1):
        conflict = (mix @ gramian).clamp_max(0) / square * (1 - own)
        mix = mix.scatter_add(-1, other, -conflict.gather(-1, other))
    return mix.mean(-2)


def weigh(gradients: Gradients) -> Tensor:
    return project(gradients.gramian, gradients.draws.argsort(-1))
