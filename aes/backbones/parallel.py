"""Stage 1 on several processes, as torchrun starts them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from aes.backbones.model import Model
from aes.device import default_device
from aes.errors import AesError


class _Loss(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model.loss(*inputs)  # type: ignore[arg-type]


def place() -> tuple[int, int]:
    """This process's rank, and how many there are."""
    return (dist.get_rank(), dist.get_world_size()) if dist.is_available() and dist.is_initialized() else (0, 1)


@contextmanager
def process_group(processes: int) -> Iterator[torch.device]:
    """This process's device, inside the process group if there are several."""
    device = default_device()
    if processes == 1:
        yield device
        return
    if device.type == "cuda":
        if torch.cuda.device_count() < processes:
            raise AesError(f"processes is {processes}, but {torch.cuda.device_count()} GPUs are visible. Lower it.")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        dist.destroy_process_group()


def shared_loss(model: Model) -> Callable[..., Tensor]:
    """`model.loss`, whose gradients are averaged over the processes."""
    if place()[1] == 1:
        return model.loss
    return DistributedDataParallel(_Loss(model), find_unused_parameters=not model.fixed_shapes)


def mean_over_processes(value: Tensor) -> float:
    if place()[1] > 1:
        dist.all_reduce(value)
    return value.item() / place()[1]
