"""Running a frozen network over many images."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from aes.config import Augment
from aes.data.augment import DRAWS, augment, to_float
from aes.data.loading import load
from aes.data.pictures import Pictures, blocks
from aes.device import autocast, in_bfloat16
from aes.kernels.winograd import Conv3x3, use_winograd
from aes.kernels.workers import by_parts

PIXELS = {"cpu": 2**16, "mps": 2**20, "cuda": 2**21}  # in one batch; on a CPU, few enough to stay in cache


def frozen[M: nn.Module](model: M, device: torch.device) -> M:
    """A copy for inference, channels-last, with batch norm folded into the convolution before it.

    It may share its weights' memory with the original. On a CPU, a part with a method `for_cpu` may rearrange itself.
    """
    shared = {id(each): nn.Parameter(each.detach(), requires_grad=False) for each in model.parameters()}
    model = deepcopy(model, shared).eval()
    for block in list(model.modules()):
        if device.type == "cpu" and hasattr(block, "for_cpu"):
            block.for_cpu()  # type: ignore[operator]
        if isinstance(block, nn.Sequential):
            for index, (conv, norm) in enumerate(zip(list(block), list(block)[1:], strict=False)):
                # Other subclasses may pad or activate too.
                if type(conv) in (nn.Conv2d, Conv3x3) and type(norm) is nn.BatchNorm2d:
                    block[index] = nn.utils.fuse_conv_bn_eval(conv, norm)  # type: ignore[type-var]
                    block[index + 1] = nn.Identity()
    use_winograd(model.to(device, memory_format=torch.channels_last), frozen=True)  # type: ignore[call-overload]
    return model


def batch_size(images: Pictures, device: torch.device) -> int:
    return max(8, PIXELS[device.type] // (images.shape[1] * images.shape[2]))


def outputs(
    network: Callable[[Tensor], Tensor], images: Pictures, mirror: bool, precision: str, device: torch.device
) -> Iterator[Tensor]:
    """Float32 outputs [views, B, ...] for each batch of uint8 images: as they are, then mirrored if asked."""
    for batch in blocks(images, batch_size(images, device)):
        plain = to_float(batch.to(device))
        views = [plain, plain.flip(-1)] if mirror else [plain]
        yield torch.stack([_apply(network, view, precision) for view in views])


def plain_features(
    network: Callable[[Tensor], Tensor], images: Pictures, mirror: bool, precision: str, device: torch.device
) -> Tensor:
    """All the `outputs` at once, on the host: [views, N, D]."""
    return torch.cat([batch.cpu() for batch in outputs(network, images, mirror, precision, device)], 1)


def augmented_outputs(
    network: Callable[[Tensor], Tensor],
    images: Pictures,
    settings: Augment,
    generator: torch.Generator,
    precision: str,
    device: torch.device,
) -> Iterator[Tensor]:
    """Float32 outputs [1, B, ...] for each batch, from one random view of each image."""
    draws = torch.rand(len(images), DRAWS, generator=generator)
    batches = torch.arange(len(images)).split(batch_size(images, device))
    for rows, batch in zip(batches, load(images, batches, settings, device, generator.initial_seed()), strict=True):
        yield _apply(network, augment(batch, draws[rows].to(device), settings), precision)[None]


def gathered(batches: Iterable[Tensor], images: int, name: str, spill: Path | None = None) -> Tensor:
    """Batches [views, B, D] as one tensor on the host, with a progress bar.

    With a folder to `spill` to, it is backed by a nameless file there, so that it may outgrow memory.
    """
    whole, start = torch.empty(1, 0, 0), 0
    with tqdm(desc=f"Features, {name}", total=images, unit="image", mininterval=2, delay=2) as bar:
        for batch in batches:
            if start == 0:
                shape = len(batch), images, batch.shape[2]
                whole = _on_disk(spill, shape) if spill else torch.empty(shape)
            whole[:, start : start + batch.shape[1]] = batch
            start += batch.shape[1]
            bar.update(batch.shape[1])
    return whole


def _on_disk(folder: Path, shape: tuple[int, ...]) -> Tensor:
    with TemporaryFile(dir=folder) as file:
        return torch.from_numpy(np.memmap(file, np.float32, "w+", shape=shape))


def _apply(network: Callable[[Tensor], Tensor], batch: Tensor, precision: str) -> Tensor:
    def output(part: Tensor) -> Tensor:
        with torch.inference_mode(), autocast(part.device, precision):
            return network(part).float()

    return output(batch) if in_bfloat16(batch.device, precision) else by_parts(output, batch)  # parts gain in float32
