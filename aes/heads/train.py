"""Stage 2: the epochs of a sweep, and what each run keeps of them."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from tqdm import tqdm

from aes.config import Run
from aes.data.batches import shuffled_batches, stream
from aes.data.groups import class_hits
from aes.device import GraphedStep
from aes.errors import AesError
from aes.heads.cache import Cache
from aes.heads.model import Heads
from aes.heads.sweep import Sweep

log = logging.getLogger(__name__)

SWEEP_WEIGHTS = 2**23  # runs in a sweep times the size of a classifier; bounds memory when classes are many


@dataclass(frozen=True)
class Trained:
    """The last epoch's model, and a history whose tensors have the epoch as their first dimension.

    The history holds `predictions` [T, N] on the validation pool; each head's mean `loss` and gradient
    `weight` [T]; the mean `cosine` [T, T] between heads' adapter gradients; and, if the run asks for
    snapshots, `state.<name>`.
    """

    model: Heads
    history: dict[str, Tensor]


def epoch_batches(cache: Cache, run: Run, epoch: int, views: int) -> Tensor:
    """Rows of the flattened augmented features, [steps, views, B]. A sample's views differ if enough are cached."""
    cached, samples, _ = cache.augmented.shape
    generator = stream("stage2", run.seed, epoch)
    batches = shuffled_batches(samples, run.batch_size, generator)[: run.steps or None]
    first = torch.randint(cached, batches.shape, generator=generator)
    return (first[:, None] + torch.arange(views)[:, None]) % cached * samples + batches[:, None]


def epoch_draws(run: Run, epoch: int, steps: int, heads: int) -> Tensor:
    """Uniform numbers [steps, heads, heads]. Fewer heads get a corner of the same numbers."""
    cells = [
        torch.rand(steps, generator=stream("order", run.seed, epoch, i, j)) for i in range(heads) for j in range(heads)
    ]
    return torch.stack(cells, 1).view(steps, heads, heads)


def rate_decay(epoch: int, epochs: int) -> float:
    return (1 + math.cos(math.pi * epoch / epochs)) / 2


def agreement_weights(predictions: Tensor, labels: Tensor, counts: Tensor) -> Tensor:
    """A reconstruction of TS-MOF's R-PLA: each head's class accuracies, projected on the last head's."""
    hits = torch.from_numpy(class_hits((predictions == labels).numpy(), labels.numpy(), len(counts))).float()
    accuracy = hits / counts + 1e-5
    return accuracy @ accuracy[-1] / accuracy[-1].square().sum()


def train_runs(runs: Sequence[Run], cache: Cache) -> Iterator[tuple[int, Trained]]:
    """Yield each run's index and result. Runs with one schedule share sweeps, which changes only their rounding."""
    schedules = defaultdict(list)
    for index, run in enumerate(runs):
        schedules[run.epochs, run.steps, run.batch_size, run.momentum, run.adapter_width].append(index)
    size = max(1, SWEEP_WEIGHTS // cache.weight.numel())
    for indices in schedules.values():
        for start in range(0, len(indices), size):
            part = indices[start : start + size]
            yield from zip(part, _train_sweep([runs[index] for index in part], cache), strict=True)


def _train_sweep(runs: Sequence[Run], cache: Cache) -> list[Trained]:
    task, device = cache.task(runs[0]), cache.augmented.device
    models = [Heads(run, task) for run in runs]
    sweep = Sweep(runs, models, cache.augmented.flatten(0, 1), cache.train_labels)
    step = GraphedStep(sweep.step)
    seeded = [next(run for run in runs if run.seed == seed) for seed in sweep.seeds]
    most_heads = max(len(run.heads) for run in runs)
    histories: list[dict[str, list[Tensor]]] = [defaultdict(list) for _ in runs]
    for epoch in tqdm(range(task.epochs), f"Stage 2, {len(runs)} runs", unit="epoch", mininterval=2, delay=2):
        batches = torch.cat([epoch_batches(cache, run, epoch, sweep.views) for run in seeded], 1).to(device)
        draws = torch.stack([epoch_draws(run, epoch, len(batches), most_heads) for run in seeded], 1).to(device)
        decay = torch.tensor(rate_decay(epoch, task.epochs), device=device)
        sweep.start_epoch(epoch)
        for batch, draw in zip(batches, draws, strict=True):
            step(batch, draw, decay)
        for team in sweep.teams:
            for r, weight, cosine in zip(team.runs, team.weight_sum, team.cosine_sum, strict=True):
                slots = sweep.slots[r]
                sums = {"loss": sweep.loss_sum[slots], "weight": weight * sweep.loss_weights[slots], "cosine": cosine}
                _check(runs[r], models[r], sweep.sound_steps[slots], len(batches), epoch)
                record = {name: value / len(batches) for name, value in sums.items()}
                record["predictions"] = models[r].predictions(cache.val).to(_smallest_integer(task.classes))
                if runs[r].snapshots:
                    record |= {f"state.{name}": value.clone() for name, value in models[r].state_dict().items()}
                for name, value in record.items():
                    histories[r][name].append(value.cpu())
                if runs[r].agreement:
                    predictions = models[r].predictions(cache.train).cpu()
                    weights = agreement_weights(predictions, cache.train_labels.cpu(), task.counts)
                    sweep.loss_weights[slots] = weights.to(device)
        log.info("epoch %d of %d, %d runs", epoch + 1, task.epochs, len(runs))
    stacked = [{name: torch.stack(values) for name, values in history.items()} for history in histories]
    return [Trained(model, history) for model, history in zip(models, stacked, strict=True)]


def _smallest_integer(classes: int) -> torch.dtype:
    return torch.uint8 if classes <= 2**8 else torch.int16 if classes <= 2**15 else torch.int32


def _check(run: Run, model: Heads, sound_steps: Tensor, steps: int, epoch: int) -> None:
    """An overflow spreads through the adapter, so name the head that it reached first."""
    ends = torch.stack([torch.nn.utils.get_total_norm(list(head.parameters())) for head in model.heads]).isfinite()
    fewest, first = (sound_steps + ends).min(0)
    if fewest <= steps:
        name = run.heads[int(first)].name
        raise AesError(
            f"Stage 2 diverged in epoch {epoch + 1}, at head {name}. Lower stage2.rates.{name} "
            f"(now {run.rates[int(first)]:g}) or stage2.rates.adapter (now {run.adapter_rate:g})."
        )
