"""The Stage 1 training loop, which resumes exactly from its last saved epoch."""

import logging
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from aes import storage
from aes.backbones.model import Model
from aes.backbones.parallel import mean_over_processes, place, shared_loss
from aes.config import Augment, Training
from aes.data.augment import augment
from aes.data.batches import stream_seed
from aes.data.pictures import Pictures
from aes.data.views import Feed, Labelled
from aes.device import GraphedStep, autocast, device_name
from aes.errors import AesError
from aes.kernels.winograd import use_winograd

log = logging.getLogger(__name__)

SMALLEST = 8  # pixels a side, below which a network has nothing left to pool
UNSAVED = {"cpu": 0, "cuda": 30}  # seconds of training; on a GPU, saving can take longer than an epoch


class Diverged(AesError):
    """The loss is no longer finite."""


class Fitted[M: Model](NamedTuple):
    model: M
    notes: dict[str, Any]  # each epoch's mean in `losses`, and the `seconds` that they took on the `device`


def learning_rate(recipe: Training, epoch: float) -> float:
    """The rate after a fractional number of epochs."""
    if epoch < recipe.warmup_epochs:
        return recipe.lr * epoch / recipe.warmup_epochs
    if recipe.schedule == "step":
        return recipe.lr * recipe.drop ** sum(epoch >= milestone for milestone in recipe.milestones)
    done = (epoch - recipe.warmup_epochs) / (recipe.epochs - recipe.warmup_epochs)
    return recipe.lr * (1 - done if recipe.schedule == "linear" else (1 + math.cos(math.pi * done)) / 2)


def train[M: Model](
    build: Callable[[], M],
    images: Pictures,
    labels: Tensor,
    recipe: Training,
    augmentation: Augment,
    device: torch.device,
    resume: Path | None = None,
) -> Fitted[M]:
    """The state is written to `resume` between epochs, and read from it if it exists."""
    torch.manual_seed(stream_seed("stage1", recipe.seed))
    model, (rank, processes) = build(), place()
    if min(recipe.batch_size, len(images)) < 2 * processes:
        raise AesError(f"Each of {processes} processes needs two images of a batch. Raise batch_size.")
    model.prepare(images, labels, device)
    use_winograd(model.to(device, memory_format=torch.channels_last).train())  # type: ignore[call-overload]
    optimiser, total = model.optimiser(recipe, device), torch.zeros((), device=device)
    weights, averaged = model.state_dict(), round(recipe.average * recipe.epochs)
    means = {name: torch.zeros_like(value) for name, value in weights.items() if averaged and value.is_floating_point()}
    parts = {"model": weights, "momentum": optimiser.velocities, "mean": means}
    state = {f"{part}.{name}": value for part, values in parts.items() for name, value in values.items()}
    losses, seconds = _restore(state, resume) if resume and storage.intact(resume) else ([], 0.0)
    feed, objective = Feed(images, labels, model.views, augmentation, device, rank, processes), shared_loss(model)

    def step(scale: float, progress: Tensor, *batch: Tensor) -> None:
        first, *more = (
            Labelled(_resized(augment(x, draws, settings), scale), y)
            for x, y, draws, settings in zip(batch[::3], batch[1::3], batch[2::3], feed.settings, strict=True)
        )
        with autocast(device, recipe.precision):
            loss = objective(*first, progress, *more)
        model.zero_grad()
        loss.backward()
        optimiser.step()
        total.add_(loss.detach())

    graphed = model.fixed_shapes and processes == 1
    launches = {s: GraphedStep(partial(step, s)) if graphed else partial(step, s) for s in recipe.scales}
    steps, saved = min(math.ceil(len(images) / recipe.batch_size), recipe.steps or len(images)), seconds
    bar = tqdm(
        desc="Stage 1", total=recipe.epochs * steps, initial=len(losses) * steps, mininterval=2, delay=2 + 1e9 * rank
    )
    with bar:
        for epoch in range(len(losses), recipe.epochs):
            start, launch = time.perf_counter(), launches[recipe.scales[epoch * len(recipe.scales) // recipe.epochs]]
            torch.manual_seed(stream_seed("loss", recipe.seed, epoch, rank))
            progress = torch.tensor(epoch / recipe.epochs, device=device)
            model.start_epoch(epoch)
            total.zero_()
            for index, batch in enumerate(feed.epoch(recipe.batch_size, "stage1", recipe.seed, epoch, steps=steps)):
                optimiser.rate.fill_(learning_rate(recipe, epoch + (index + 0.5) / steps))
                launch(progress, *batch)
                bar.update()
            losses.append(mean_over_processes(total) / steps)
            if not math.isfinite(losses[-1]):
                raise Diverged(f"The Stage 1 loss diverged in epoch {epoch + 1}. Lower its lr, now {recipe.lr:g}.")
            if epoch >= recipe.epochs - averaged:
                for name, mean in means.items():
                    mean.add_(weights[name], alpha=1 / averaged)
            seconds += time.perf_counter() - start
            bar.set_postfix(epoch=epoch + 1, loss=losses[-1], refresh=False)
            if rank == 0:
                log.info("epoch %d of %d: loss %.4f", epoch + 1, recipe.epochs, losses[-1])
                if resume and seconds - saved >= max(UNSAVED[device.type], model.unsaved):
                    storage.save(resume, state, losses=losses, seconds=seconds)
                    saved = seconds
    model.load_state_dict(means, strict=False)
    where = f"{processes} x " * (processes > 1) + device_name(device)
    return Fitted(model.eval(), {"losses": losses, "seconds": seconds, "device": where})


def _resized(images: Tensor, scale: float) -> Tensor:
    if scale == 1:
        return images
    size = [max(SMALLEST, round(scale * side)) for side in images.shape[-2:]]
    return F.interpolate(images, size, mode="bilinear", antialias=True).contiguous(memory_format=torch.channels_last)


def _restore(state: dict[str, Tensor], resume: Path) -> tuple[list[float], float]:
    saved, notes = storage.load(resume)
    for name, value in state.items():
        value.copy_(saved[name])  # in place: the fused optimiser needs the channels-last strides kept
    log.info("resuming after epoch %d", len(notes["losses"]))
    return notes["losses"], notes["seconds"]
