"""Running a frozen network over many images."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import TypeVar

import torch
from torch import Tensor, nn

from aes.config import Augment
from aes.data.augment import DRAWS, augment, to_float
from aes.device import autocast

M = TypeVar("M", bound=nn.Module)
PIXELS = {"cpu": 2**16, "cuda": 2**21}  # in one batch; on a CPU, few enough to stay in cache


def frozen(model: M, device: torch.device) -> M:
    """A copy for inference, channels-last, with batch norm folded into the convolution before it."""
    model = deepcopy(model).eval().requires_grad_(False)
    for block in list(model.modules()):
        if isinstance(block, nn.Sequential):
            for index, (conv, norm) in enumerate(zip(list(block), list(block)[1:], strict=False)):
                if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    block[index], block[index + 1] = nn.utils.fuse_conv_bn_eval(conv, norm), nn.Identity()
    return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def image_batches(images: Tensor, device: torch.device) -> tuple[Tensor, ...]:
    return images.split(max(8, PIXELS[device.type] // images[0, ..., 0].numel()))


def outputs(
    network: Callable[[Tensor], Tensor], images: Tensor, mirror: bool, precision: str, device: torch.device
) -> Iterator[Tensor]:
    """Float32 outputs [views, B, ...] for each batch of uint8 images: as they are, then mirrored if asked."""
    for batch in image_batches(images, device):
        plain = to_float(batch.to(device))
        views = [plain, plain.flip(-1)] if mirror else [plain]
        yield torch.stack([_apply(network, view, precision) for view in views])


def augmented_outputs(
    network: Callable[[Tensor], Tensor],
    images: Tensor,
    settings: Augment,
    generator: torch.Generator,
    precision: str,
    device: torch.device,
) -> Iterator[Tensor]:
    """Float32 outputs [1, B, ...] for each batch, from one random view of each image."""
    batches = image_batches(images, device)
    draws = torch.rand(len(images), DRAWS, generator=generator).to(device).split(len(batches[0]))
    for batch, draw in zip(batches, draws, strict=True):
        yield _apply(network, augment(batch.to(device), draw, settings), precision)[None]


@torch.inference_mode()
def _apply(network: Callable[[Tensor], Tensor], batch: Tensor, precision: str) -> Tensor:
    with autocast(batch.device, precision):
        return network(batch).float()
