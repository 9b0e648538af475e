"""The paper's ResNet-34 for small images: a 3x3 stride-1 stem and no max-pool. Its width is 64."""

from torch import nn

from aes.backbones.blocks import BasicBlock, conv_norm, conv_norm_relu, global_pool


def build(width: int) -> tuple[nn.Sequential, int]:
    """The network and its number of features."""
    layers = nn.Sequential(conv_norm_relu(3, width), nn.Sequential(*(BasicBlock(width, width) for _ in range(3))))
    for depth in (4, 6, 3):
        first = BasicBlock(width, 2 * width, 2, conv_norm(width, 2 * width, stride=2, kernel=1))
        width *= 2
        layers.append(nn.Sequential(first, *(BasicBlock(width, width) for _ in range(depth - 1))))
    return layers.append(global_pool()), width
