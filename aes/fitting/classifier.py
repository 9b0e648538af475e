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

# On pretrained features, three to five times as many of either leave the fused accuracy as it is.
LEAST_STEPS, MOST_STEPS = 20, 40  # of Stage 2
ITERATIONS = 20  # of the cross-entropy classifier


class Votes(NamedTuple):
    """What some heads make of some samples."""

    logits: Tensor  # [T, n, K]
    plain: Tensor  # [n, K], of the cross-entropy classifier
    familiarity: Tensor  # [n]: the cosine to the nearest class's mean


class Output(NamedTuple):
    """What a model makes of some samples, on the host."""

    rows: Tensor
    fused: Tensor  # log-probabilities [n, K] under a balanced prior
    plain: Tensor
    familiarity: Tensor


def pooled(votes: Sequence[Votes]) -> Votes:
    """Of several backbones. The plain classifier is the last one's."""
    familiarity = torch.stack([each.familiarity for each in votes]).mean(0)
    return Votes(torch.cat([each.logits for each in votes]), votes[-1].plain, familiarity)


def output(rows: Tensor, votes: Votes, fusion: Plus) -> Output:
    return Output(rows, fusion(votes.logits).cpu(), votes.plain.cpu(), votes.familiarity.cpu())


def default_run(heads: Sequence[str] | None, seed: int) -> Run:
    """The `folder` benchmark's Stage 2 run."""
    overrides: dict[str, Any] = {"benchmarks.folder.seeds": [seed]} | ({"stage2.heads": list(heads)} if heads else {})
    run = stage2_run(shipped(overrides), seed)
    assert run is not None
    return run


def sized(run: Run, samples: int) -> Run:
    """With the epochs that suit that many samples."""
    steps = math.ceil(samples / run.batch_size)
    return run.model_copy(update={"epochs": math.ceil(LEAST_STEPS / steps), "steps": MOST_STEPS})


class Member(nn.Module):
    """Every head on one backbone's features [V, n, D]."""

    def __init__(self, rescale: Rescale, panel: Panel) -> None:
        super().__init__()
        self.rescale, self.panel, self.width = rescale, panel, panel.heads.task.features
        self.to(default_device()).eval().requires_grad_(False)

    @classmethod
    def fit(cls, views: Tensor, labels: Tensor, run: Run, settings: AesPlus) -> Self:
        """Without the nearest neighbours, which would put each training image's features in the model."""
        views, labels = views.to(default_device()), labels.to(default_device())
        # Nothing reads Stage 2's validation history, so one sample will do.
        rescale, cache = probed(views, labels, views[:, :1], labels[:1], iterations=ITERATIONS)
        ((_, trained),) = train_runs([sized(run, len(labels))], cache)
        return cls(rescale, Panel(trained.model, Geometry.fit(cache, settings, neighbours=False)))

    @classmethod
    def shaped_like(cls, state: dict[str, Tensor], counts: Tensor, run: Run, settings: AesPlus) -> Self:
        weight = state["panel.weight"]
        task = Task(counts, weight.shape[1], run.batch_size, run.epochs, (weight, state["panel.bias"]))
        geometry = Geometry(settings, **storage.within(state, "panel.geometry."))
        return cls(Rescale(task.features), Panel(Heads(run, task), geometry))

    def forward(self, views: Tensor) -> Votes:
        features = self.rescale(views.to(self.panel.bias.device))
        logits = self.panel(features)
        return Votes(logits, self.panel.stage1(features), logits[self.panel.names.index("nearest_mean")].amax(-1))


class FeatureClassifier(nn.Module):
    """Features [V, N, D] of each image's views to log-probabilities [N, K] under a balanced class prior.

    The features of several backbones lie side by side, in the order of their members.
    """

    counts: Tensor

    def __init__(self, members: Sequence[Member], fusion: Plus, counts: Tensor, notes: dict[str, Any]) -> None:
        super().__init__()
        self.members: Sequence[Member] = nn.ModuleList(members)  # type: ignore[assignment]
        self.fusion, self.notes = fusion, notes
        self.widths = [member.width for member in members]
        self.register_buffer("counts", counts)
        self.to(default_device()).eval().requires_grad_(False)

    @classmethod
    def restore(cls, state: dict[str, Tensor], notes: dict[str, Any]) -> Self:
        """From `state_dict()` and `notes`."""
        run, settings, counts = Run(**notes["run"]), AesPlus(**notes["aes_plus"]), state["counts"]
        numbers = sorted({name.partition(".")[0] for name in storage.within(state, "members.")})
        members = [Member.shaped_like(storage.within(state, f"members.{n}."), counts, run, settings) for n in numbers]
        fusion = Plus(sum(len(member.panel.names) for member in members), counts, settings.class_spread)
        classifier = cls(members, fusion, counts, notes)
        classifier.load_state_dict(state)
        return classifier

    @property
    def width(self) -> int:
        return sum(self.widths)

    def votes(self, views: Tensor) -> Votes:
        return pooled([member(own) for member, own in zip(self.members, views.split(self.widths, -1), strict=True)])

    def forward(self, views: Tensor) -> Tensor:
        return self.fusion(self.votes(views).logits)

    def outputs(self, views: Tensor) -> Iterator[Output]:
        for rows in filter(len, torch.arange(views.shape[1]).split(ROWS)):
            yield output(rows, self.votes(views[:, rows]), self.fusion)

    def probabilities(self, views: Tensor, prior: Tensor) -> Tensor:
        """On the host. `prior` holds a weight for each class."""
        return (torch.cat([self(chunk).cpu() for chunk in views.split(ROWS, 1)]) + prior.log()).softmax(-1)
