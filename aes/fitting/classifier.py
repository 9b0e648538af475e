"""`aes_plus` on ready features, as one module that can be stored and exported."""

import math
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from aes import storage
from aes.config import AesPlus, Run
from aes.device import default_device
from aes.fusion.panels import ROWS, fit_panels
from aes.fusion.plus import Plus
from aes.heads.geometry import Geometry
from aes.heads.model import Heads
from aes.heads.panel import Panel
from aes.heads.probe import Rescale, probed
from aes.heads.runs import stage2_run
from aes.heads.train import train_runs
from aes.losses.base import Task
from aes.params import shipped

LEAST_STEPS = 400  # of Stage 2; a small data set gets more epochs


def default_run(heads: Sequence[str] | None, seed: int) -> Run:
    """The `folder` benchmark's Stage 2 run."""
    overrides: dict[str, Any] = {"benchmarks.folder.seeds": [seed]} | ({"stage2.heads": list(heads)} if heads else {})
    run = stage2_run(shipped(overrides), seed)
    assert run is not None
    return run


class FeatureClassifier(nn.Module):
    """Features [V, N, D] of each image's views to log-probabilities [N, K] under a balanced class prior."""

    counts: Tensor

    def __init__(self, rescale: Rescale, panel: Panel, fusion: Plus, notes: dict[str, Any]) -> None:
        super().__init__()
        self.rescale, self.panel, self.fusion, self.notes = rescale, panel, fusion, notes
        self.register_buffer("counts", panel.heads.task.counts)
        self.to(default_device()).eval().requires_grad_(False)

    @classmethod
    def fit(cls, train: Tensor, labels: Tensor, val: Tensor, val_labels: Tensor, run: Run) -> Self:
        device, settings = default_device(), shipped().aes_plus
        rescale, cache = probed(*(tensor.to(device) for tensor in (train, labels, val, val_labels)))
        steps = math.ceil(len(labels) / run.batch_size)
        run = run.model_copy(update={"epochs": max(run.epochs, math.ceil(LEAST_STEPS / steps))})
        ((_, trained),) = train_runs([run], cache)
        panel = Panel(trained.model, Geometry.fit(cache, settings)).to(device)
        fusion, rule, _ = fit_panels([panel], [cache], len(val_labels), settings)
        notes = {"run": run.model_dump(mode="json"), "aes_plus": settings.model_dump(), "rule": rule}
        return cls(rescale, panel, fusion, notes)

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

    def probabilities(self, views: Tensor, prior: Tensor | None = None) -> Tensor:
        """On the host. `prior` holds a weight for each class, or is several of those, [P, 1, K]."""
        logits = torch.cat([self(chunk.to(self.counts.device)).cpu() for chunk in views.split(ROWS, 1)])
        return (logits if prior is None else logits + prior.log()).softmax(-1)

    def baseline(self, views: Tensor) -> Tensor:
        """The probabilities of the plain cross-entropy classifier."""
        return self.panel.stage1(self.rescale(views.to(self.counts.device))).softmax(-1).cpu()
