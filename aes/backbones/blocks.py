"""Layers that the networks share."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

Activation = Callable[[], nn.Module]
RELU = partial(nn.ReLU, inplace=True)


def conv_norm(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


def conv_norm_relu(inputs: int, outputs: int, stride: int = 1, activation: Activation = RELU) -> nn.Sequential:
    return conv_norm(inputs, outputs, stride).append(activation())


def global_pool() -> nn.Sequential:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())


class BasicBlock(nn.Module):
    """The two-convolution residual block of He et al. (2016)."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.body = nn.Sequential(conv_norm_relu(inputs, outputs, stride), conv_norm(outputs, outputs))
        self.shortcut = nn.Identity() if shortcut is None else shortcut

    def forward(self, x: Tensor) -> Tensor:
        return (self.body(x) + self.shortcut(x)).relu_()
