"""The CIFAR ResNet-32 of He et al. (2016), with parameter-free shortcuts. Its width is 16."""

import torch.nn.functional as F
from torch import Tensor, nn

from aes.backbones.blocks import BasicBlock, conv_norm_relu, global_pool


class SubsampleAndPad(nn.Module):
    """Halves the resolution and doubles the channels with zeros."""

    def forward(self, x: Tensor) -> Tensor:
        before = x.shape[1] // 2
        return F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, before, x.shape[1] - before))


def build(width: int) -> tuple[nn.Sequential, int]:
    """The network (stem, three stages, pooling) and its number of features."""
    layers = nn.Sequential(conv_norm_relu(3, width), nn.Sequential(*(BasicBlock(width, width) for _ in range(5))))
    for _ in range(2):
        first = BasicBlock(width, 2 * width, 2, SubsampleAndPad())
        width *= 2
        layers.append(nn.Sequential(first, *(BasicBlock(width, width) for _ in range(4))))
    return layers.append(global_pool()), width
