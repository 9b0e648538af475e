"""A nine-layer network for CPUs: three pooled stages, the first and last with a residual pair."""

from torch import Tensor, nn

from aes.backbones.blocks import RELU, Activation, conv_norm_relu, global_pool


class ResidualPair(nn.Module):
    def __init__(self, width: int, activation: Activation) -> None:
        super().__init__()
        self.body = nn.Sequential(*(conv_norm_relu(width, width, activation=activation) for _ in range(2)))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


def _widen_and_pool(width: int, activation: Activation) -> nn.Sequential:
    # Pooling straight after the convolution leaves a quarter of the normalisation work.
    return conv_norm_relu(width, 2 * width, activation=activation).insert(1, nn.MaxPool2d(2))


def build(width: int, activation: Activation = RELU) -> tuple[nn.Sequential, int]:
    """The network and its number of features."""
    layers = nn.Sequential(
        conv_norm_relu(3, width, activation=activation),
        nn.Sequential(_widen_and_pool(width, activation), ResidualPair(2 * width, activation)),
        _widen_and_pool(2 * width, activation),
        nn.Sequential(_widen_and_pool(4 * width, activation), ResidualPair(8 * width, activation)),
        global_pool(),
    )
    return layers, 8 * width
