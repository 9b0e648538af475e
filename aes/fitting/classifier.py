"""`aes_plus` on ready features, as one module that can be stored and exported."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from aes import storage
from aes.config import AesPlus, Run
from aes.device import default_device
from aes.fusion.panels import ROWS
from aes.fusion.plus import Plus
from aes.heads.geometry import Geometry
from aes.heads.model import Heads
from aes.heads.panel import Panel
from aes.heads.probe import Rescale, probed
from aes.heads.runs import stage2_run
from aes.heads.train import train_runs
from aes.losses.base import Task
from aes.params import shipped

LEAST_STEPS, LEAST_EPOCHS = 100, 2  # of Stage 2; on frozen features, more change the fused accuracy by under a point


class Output(NamedTuple):
    """What a model makes of some samples, on the host."""

    rows: Tensor
    fused: Tensor  # log-probabilities [n, K] under a balanced prior
    plain: Tensor  # the logits of the cross-entropy classifier


def default_run(heads: Sequence[str] | None, seed: int) -> Run:
    """The `folder` benchmark's Stage 2 run."""
    overrides: dict[str, Any] = {"benchmarks.folder.seeds": [seed]} | ({"stage2.heads": list(heads)} if heads else {})
    run = stage2_run(shipped(overrides), seed)
    assert run is not None
    return run


def sized(run: Run, samples: int) -> Run:
    """With the epochs that suit that many samples."""
    steps = math.ceil(samples / run.batch_size)
    return run.model_copy(update={"epochs": max(LEAST_EPOCHS, math.ceil(LEAST_STEPS / steps))})


def train_panel(views: Tensor, labels: Tensor, run: Run, settings: AesPlus) -> tuple[Rescale, Panel]:
    """Every head but the nearest neighbours, which would put each training image's features in the model."""
    views, labels = views.to(default_device()), labels.to(default_device())
    rescale, cache = probed(views, labels, views[:, :1], labels[:1])  # nothing reads Stage 2's validation history
    ((_, trained),) = train_runs([run], cache)
    panel = Panel(trained.model, Geometry.fit(cache, settings, neighbours=False))
    return rescale, panel.to(default_device()).eval().requires_grad_(False)


class FeatureClassifier(nn.Module):
    """Features [V, N, D] of each image's views to log-probabilities [N, K] under a balanced class prior."""

    counts: Tensor

    def __init__(self, rescale: Rescale, panel: Panel, fusion: Plus, notes: dict[str, Any]) -> None:
        super().__init__()
        self.rescale, self.panel, self.fusion, self.notes = rescale, panel, fusion, notes
        self.register_buffer("counts", panel.heads.task.counts)
        self.to(default_device()).eval().requires_grad_(False)

    @classmethod
    def restore(cls, state: dict[str, Tensor], notes: dict[str, Any]) -> Self:
        """From `state_dict()` and `notes`."""
        run, settings, weight = Run(**notes["run"]), AesPlus(**notes["aes_plus"]), state["panel.weight"]
        task = Task(state["counts"], weight.shape[1], run.batch_size, run.epochs, (weight, state["panel.bias"]))
        panel = Panel(Heads(run, task), Geometry(settings, **storage.within(state, "panel.geometry.")))
        fusion = Plus(len(panel.names), task.counts, settings.class_spread)
        classifier = cls(Rescale(task.features), panel, fusion, notes)
        classifier.load_state_dict(state)
        return classifier

    @property
    def width(self) -> int:
        return self.panel.heads.task.features

    def forward(self, views: Tensor) -> Tensor:
        return self.fusion(self.panel(self.rescale(views)))

    def outputs(self, views: Tensor) -> Iterator[Output]:
        for rows in torch.arange(views.shape[1]).split(ROWS):
            chunk = views[:, rows].to(self.counts.device)
            yield Output(rows, self(chunk).cpu(), self.panel.stage1(self.rescale(chunk)).cpu())

    def probabilities(self, views: Tensor, prior: Tensor) -> Tensor:
        """On the host. `prior` holds a weight for each class."""
        logits = torch.cat([self(chunk.to(self.counts.device)).cpu() for chunk in views.split(ROWS, 1)])
        return (logits + prior.log()).softmax(-1)
