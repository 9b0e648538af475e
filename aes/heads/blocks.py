"""The end of a backbone, which the heads share and go on training: Algorithm 1's backbone at a low rate."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.func import functional_call

from aes.backbones.model import build_network
from aes.device import autocast
from aes.errors import AesError


def cut(network: nn.Sequential, blocks: int) -> tuple[nn.Sequential, nn.Sequential]:
    """A network's front, and the last `blocks` of its last stage with the pooling."""
    *earlier, stage, pooling = network
    own = list(stage.children())
    if blocks > len(own):
        raise AesError(f"stage2.shared_blocks is {blocks}, and this network's last stage has {len(own)}.")
    return nn.Sequential(*earlier, *own[:-blocks]), nn.Sequential(*own[-blocks:], pooling)


class LastBlocks(nn.Module):
    """From flattened maps [..., H * W * C] to features [..., D]. Batch norm keeps Stage 1's statistics."""

    def __init__(self, network: str, width: int, blocks: int, shape: Sequence[int], precision: str) -> None:
        super().__init__()
        self.layers, self.shape, self.precision = cut(build_network(network, width)[0], blocks)[1], shape, precision
        self.eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def forward(self, maps: Tensor) -> Tensor:
        state = dict(self.layers.named_parameters()) | dict(self.layers.named_buffers())
        if not any(value.ndim == 5 for value in state.values()):
            return self._with(state, maps)
        copies = zip(maps, *state.values(), strict=True)  # a sweep has stacked them
        return torch.stack([self._with(dict(zip(state, own, strict=True)), rows) for rows, *own in copies])

    def _with(self, state: dict[str, Tensor], maps: Tensor) -> Tensor:
        with autocast(maps.device, self.precision):
            features = functional_call(self.layers, state, maps.reshape(-1, *self.shape).permute(0, 3, 1, 2))
        return features.float().view(*maps.shape[:-1], -1)
