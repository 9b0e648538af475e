"""The Stage 1 training loop, which resumes exactly from its last finished epoch."""

import logging
import math
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from aes import storage
from aes.backbones.model import Model
from aes.backbones.optimiser import Optimiser
from aes.config import Augment, Recipe
from aes.data.augment import DRAWS, augment
from aes.data.batches import shuffled_batches, stream, stream_seed
from aes.device import GraphedStep, autocast
from aes.errors import AesError

log = logging.getLogger(__name__)


def learning_rate(recipe: Recipe, epoch: float) -> float:
    """The rate after a fractional number of epochs."""
    if epoch < recipe.warmup_epochs:
        return recipe.lr * epoch / recipe.warmup_epochs
    if recipe.schedule == "step":
        return recipe.lr * recipe.drop ** sum(epoch >= milestone for milestone in recipe.milestones)
    done = (epoch - recipe.warmup_epochs) / (recipe.epochs - recipe.warmup_epochs)
    return recipe.lr * (1 - done if recipe.schedule == "linear" else (1 + math.cos(math.pi * done)) / 2)


def train(
    build: Callable[[], Model],
    images: Tensor,
    labels: Tensor,
    recipe: Recipe,
    augmentation: Augment,
    device: torch.device,
    resume: Path | None = None,
) -> tuple[Model, list[float]]:
    """Train on uint8 images [N, H, W, 3]. Returns the last epoch's model and each epoch's mean loss.

    The state is written to `resume` after every epoch, and read from it if it exists.
    """
    torch.manual_seed(stream_seed("stage1", recipe.seed))
    model = build()
    model.standardise.fit(images)
    model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    images, labels = images.to(device), labels.to(device)
    optimiser, total = Optimiser(model, recipe, device), torch.zeros((), device=device)
    state = {f"model.{name}": value for name, value in model.state_dict().items()}
    state |= {f"momentum.{name}": value for name, value in optimiser.velocities.items()}
    losses = _restore(state, resume) if resume and resume.exists() else []

    def step(indices: Tensor, draws: Tensor, progress: Tensor) -> None:
        batch = augment(images[indices], draws, augmentation)
        with autocast(device, recipe.precision):
            loss = model.loss(batch, labels[indices], progress)
        model.zero_grad()
        loss.backward()
        optimiser.step()
        total.add_(loss.detach())

    launch = GraphedStep(step) if model.fixed_shapes else step
    steps = math.ceil(len(images) / recipe.batch_size)
    with tqdm(desc="Stage 1", total=recipe.epochs * steps, initial=len(losses) * steps, mininterval=2) as bar:
        for epoch in range(len(losses), recipe.epochs):
            generator = stream("stage1", recipe.seed, epoch)
            batches = shuffled_batches(len(images), recipe.batch_size, generator).to(device)
            draws = torch.rand(*batches.shape, DRAWS, generator=generator).to(device)
            progress = torch.tensor(epoch / recipe.epochs, device=device)
            total.zero_()
            for index in range(steps):
                optimiser.rate.fill_(learning_rate(recipe, epoch + (index + 0.5) / steps))
                launch(batches[index], draws[index], progress)
                bar.update()
            losses.append(total.item() / steps)
            if not math.isfinite(losses[-1]):
                raise AesError(f"The Stage 1 loss diverged in epoch {epoch + 1}. Lower its lr, now {recipe.lr:g}.")
            log.info("epoch %d of %d: loss %.4f", epoch + 1, recipe.epochs, losses[-1])
            bar.set_postfix(epoch=epoch + 1, loss=losses[-1], refresh=False)
            if resume:
                storage.save(resume, state, losses=losses)
    return model.eval(), losses


def _restore(state: dict[str, Tensor], resume: Path) -> list[float]:
    saved, notes = storage.load(resume)
    for name, value in state.items():
        value.copy_(saved[name])  # in place: the fused optimiser needs the channels-last strides kept
    log.info("resuming after epoch %d", len(notes["losses"]))
    return notes["losses"]
