"""A nine-layer network for CPUs: three pooled stages, the first and last with a residual pair."""

from torch import Tensor, nn

from aes.backbones.blocks import conv_norm_relu, global_pool


class ResidualPair(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv_norm_relu(width, width), conv_norm_relu(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


def _widen_and_pool(width: int) -> nn.Sequential:
    # Pooling straight after the convolution leaves a quarter of the normalisation work.
    return conv_norm_relu(width, 2 * width).insert(1, nn.MaxPool2d(2))


def build(width: int) -> tuple[nn.Sequential, int]:
    """The network and its number of features."""
    layers = nn.Sequential(
        conv_norm_relu(3, width),
        nn.Sequential(_widen_and_pool(width), ResidualPair(2 * width)),
        _widen_and_pool(2 * width),
        nn.Sequential(_widen_and_pool(4 * width), ResidualPair(8 * width)),
        global_pool(),
    )
    return layers, 8 * width
