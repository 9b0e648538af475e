"""One training step for many Stage 2 runs at once (Algorithm 1, lines 17 to 25).

Heads with the same loss and settings are stacked across runs. Each head reads its own copy of its
run's adapter, so a single backward pass yields every head's gradient on the adapter.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import torch
from torch import Tensor

from aes.config import Run
from aes.gradients.base import Gradients, cosines, moments
from aes.heads.model import Heads
from aes.heads.stack import Stack


@dataclass
class Team:
    """The runs that have the same gradient rule and number of heads."""

    weigh: Callable[[Gradients], Tensor]
    runs: list[int]
    index: Tensor  # `runs`, on the device
    slots: Tensor  # [runs, heads]
    seeds: Tensor  # each run's position in `Sweep.seeds`
    weight_sum: Tensor
    cosine_sum: Tensor


class Sweep:
    """A slot is one head of one run. A row is one view of one slot; every slot's first view comes first."""

    def __init__(self, runs: Sequence[Run], models: Sequence[Heads], features: Tensor, labels: Tensor) -> None:
        """Takes features [V * N, D] and labels [N]. From here on, `models` follow the training."""
        self.features, self.labels, self.momentum = features, labels, runs[0].momentum
        self.seeds = sorted({run.seed for run in runs})
        device = features.device
        index = partial(torch.tensor, dtype=torch.long, device=device)

        banks = defaultdict(list)
        for r, run in enumerate(runs):
            for t, choice in enumerate(run.heads):
                banks[choice.model_dump_json()].append((r, t))
        self.banks = [
            Stack([models[r].heads[t] for r, t in bank], [runs[r].rates[t] for r, t in bank], device)
            for bank in banks.values()
        ]
        slots = [slot for bank in banks.values() for slot in bank]
        self.slots = [[slots.index((r, t)) for t in range(len(run.heads))] for r, run in enumerate(runs)]
        self.views = max(bank.module.views for bank in self.banks)
        self.blocks = [(b, v) for v in range(self.views) for b, bank in enumerate(self.banks) if v < bank.module.views]
        members = list(banks.values())
        rows = [(slot, view) for b, view in self.blocks for slot in members[b]]
        self.block_sizes = [len(members[b]) for b, _ in self.blocks]
        self.row_sources = index([self.seeds.index(runs[r].seed) * self.views + view for (r, _), view in rows])
        self.extra_slots = index([slots.index(slot) for slot, _ in rows[len(slots) :]])
        adapters, rates = [model.adapter for model in models], [run.adapter_rate for run in runs]
        self.adapters = Stack(adapters, rates, device, rows=[r for (r, _), _ in rows])

        teams = defaultdict(list)
        for r, run in enumerate(runs):
            teams[run.gradients.model_dump_json(), len(run.heads)].append(r)
        self.teams = []
        for (_, size), team in teams.items():
            rule = runs[team[0]].gradients
            weigh = partial(import_module(f"aes.gradients.{rule.name}").weigh, **rule.settings)
            seeds = index([self.seeds.index(runs[r].seed) for r in team])
            sums = features.new_zeros(len(team), size), features.new_zeros(len(team), size, size)
            self.teams.append(Team(weigh, team, index(team), index([self.slots[r] for r in team]), seeds, *sums))
        self.loss_weights = features.new_ones(len(slots))
        self.loss_sum = features.new_zeros(len(slots))
        self.sound_steps = features.new_zeros(len(slots))  # with a finite loss and gradient
        self.merged = torch.empty_like(self.adapters.weights)

    def start_epoch(self, epoch: int) -> None:
        self.loss_sum.zero_()
        self.sound_steps.zero_()
        for team in self.teams:
            team.weight_sum.zero_()
            team.cosine_sum.zero_()
        for bank in self.banks:
            bank.module.start_epoch(epoch)

    def step(self, batch: Tensor, draws: Tensor, decay: Tensor) -> None:
        """Takes feature rows [seeds * views, B], uniform draws [seeds, T, T] and the rate's factor."""
        slots = len(self.loss_sum)
        losses = self._losses(batch[self.row_sources])
        parameters = self.adapters.parameters + [parameter for bank in self.banks for parameter in bank.parameters]
        gradients = iter(torch.autograd.grad(losses, parameters, self.loss_weights, materialize_grads=True))
        self.loss_sum += losses.detach()

        by_row = self.adapters.flatten(gradients)
        shared = by_row[:slots].index_add_(0, self.extra_slots, by_row[slots:].clone())
        own = []
        for bank in self.banks:
            gradient = bank.flatten(gradients)
            own.append(moments(gradient))
            bank.descend(gradient, self.momentum, decay)
        totals = moments(shared) + torch.cat(own)
        self.sound_steps += (losses.detach() + totals[:, -1]).abs() < torch.inf
        for team in self.teams:
            runs, size = team.slots.shape
            tasks = shared.index_select(0, team.slots.view(-1)).view(runs, size, -1)
            gramian = tasks @ tasks.mT
            weights = team.weigh(Gradients(gramian, totals[team.slots], draws[team.seeds, :size, :size]))
            self.merged.index_copy_(0, team.index, (weights.unsqueeze(1) @ tasks).squeeze(1))
            team.weight_sum += weights
            team.cosine_sum += cosines(gramian, gramian.diagonal(0, -2, -1))
        self.adapters.descend(self.merged, self.momentum, decay)

    def _losses(self, rows: Tensor) -> Tensor:
        features = self.features.index_select(0, rows.view(-1)).view(*rows.shape, -1)
        views: list[list[Tensor]] = [[] for _ in self.banks]
        for (bank, _), block in zip(self.blocks, self.adapters.module(features).split(self.block_sizes), strict=True):
            views[bank].append(block)
        labels = self.labels[rows % len(self.labels)].split(self.block_sizes)
        return torch.cat([bank.module.loss(views[b], labels[b]) for b, bank in enumerate(self.banks)])
