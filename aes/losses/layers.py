"""Layers that work alone, and also when many runs' copies are stacked along a leading dimension.

Weights are stored [inputs, outputs], so that batched products give contiguous gradients.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.kernels.dense import stacked_linear


def unit(x: Tensor, dim: int = -1) -> Tensor:
    """Scale to length one. A zero vector stays zero, with a finite gradient."""
    return x * ((x * x).sum(dim, keepdim=True) + 1e-12).rsqrt()


class Linear(nn.Module):
    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(inputs, outputs).uniform_(-(inputs**-0.5), inputs**-0.5))
        self.bias = nn.Parameter(torch.zeros(1, outputs)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        if self.weight.ndim == 3:
            return stacked_linear(x, self.weight, self.bias)
        return F.linear(x, self.weight.T, None if self.bias is None else self.bias[0])


class Cosine(nn.Module):
    """The cosine between each feature vector and each class's weight vector."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(unit(torch.empty(inputs, outputs).uniform_(-1, 1), 0))

    def forward(self, x: Tensor) -> Tensor:
        return unit(x) @ unit(self.weight, -2)


class BatchNorm(nn.Module):
    """Batch normalisation in which each stacked copy keeps its own statistics."""

    mean: Tensor
    variance: Tensor

    def __init__(self, width: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full((width,), gain))
        self.bias = nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        if self.weight.ndim == 1:
            flat = x.flatten(0, -2)
            return F.batch_norm(flat, self.mean, self.variance, self.weight, self.bias, self.training).view_as(x)
        copies, batch, width = x.shape
        state = self.mean.view(-1), self.variance.view(-1), self.weight.reshape(-1), self.bias.reshape(-1)
        side_by_side = F.batch_norm(x.transpose(0, 1).reshape(batch, -1), *state, self.training)
        return side_by_side.view(batch, copies, width).transpose(0, 1)


def mlp(inputs: int, hidden: int, outputs: int, bias: bool = True) -> nn.Sequential:
    return nn.Sequential(
        Linear(inputs, hidden, bias=False), BatchNorm(hidden), nn.ReLU(), Linear(hidden, outputs, bias)
    )
