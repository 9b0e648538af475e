"""ResNet-9 with SiLU for ReLU, whose features are halfway between each channel's mean and its maximum."""

from torch import Tensor, nn

from aes.backbones import resnet9


class MeanAndMax(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return (x.mean((2, 3)) + x.amax((2, 3))) / 2


def build(width: int) -> tuple[nn.Sequential, int]:
    """The network and its number of features."""
    layers, features = resnet9.build(width, nn.SiLU)
    layers[-1] = MeanAndMax()
    return layers, features
