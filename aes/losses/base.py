"""The contract of a Stage 2 head, and the terms that several losses share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from aes.errors import AesError
from aes.losses.layers import Linear


@dataclass(frozen=True)
class Task:
    """What a head may know about its problem. Classes may come in any order."""

    counts: Tensor  # training images per class
    features: int
    batch_size: int
    epochs: int
    classifier: tuple[Tensor, Tensor] | None = None  # Stage 1's weight [K, D] and bias [K]
    blocks: nn.Module | None = None  # the backbone's last, if they are not frozen

    def __post_init__(self) -> None:
        if empty := (self.counts <= 0).nonzero().flatten().tolist():
            raise AesError(f"No training image for class {', '.join(map(str, empty))}. Add one, or drop the class.")

    @property
    def classes(self) -> int:
        return len(self.counts)

    @property
    def prior(self) -> Tensor:
        return (self.counts / self.counts.sum()).float()


class Head(nn.Module):
    """A classifier and its loss. A module in `aes.losses` names its subclass `HEAD`.

    A sweep stacks the parameters and buffers of many runs' heads along a new first dimension,
    and inputs then carry it too. So count dimensions from the end, keep state in buffers that
    are updated in place, and read no tensor's value in Python.
    """

    views = 1  # augmented views of each sample that `loss` receives

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__()
        self.task = task

    def start_epoch(self, epoch: int) -> None:
        """Update whatever depends on the epoch, counted from 0."""

    def loss(self, views: Sequence[Tensor], labels: Tensor) -> Tensor:
        """The batch's loss [...], from features [..., B, D] and labels [..., B]."""
        raise NotImplementedError

    def predict(self, views: Tensor) -> Tensor:
        """Logits [N, K], averaged over the views [V, N, D] of each image."""
        return self(views).mean(0)


class LinearHead(Head):
    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task)
        self.linear = Linear(task.features, task.classes)

    def forward(self, features: Tensor) -> Tensor:
        return self.linear(features)

    def predict(self, views: Tensor) -> Tensor:
        return self(views.mean(0))


def at(values: Tensor, labels: Tensor) -> Tensor:
    """Each row's entry at its label: [..., B, K] to [..., B]."""
    return values.gather(-1, labels.unsqueeze(-1)).squeeze(-1)


def add_at(values: Tensor, labels: Tensor, amounts: Tensor) -> Tensor:
    return values.scatter_add(-1, labels.unsqueeze(-1), amounts.unsqueeze(-1))


def cross_entropy(logits: Tensor, labels: Tensor, class_weights: Tensor | None = None) -> Tensor:
    """The mean over the batch, weighted by class if weights [..., K] are given."""
    log_likelihood = at(logits.log_softmax(-1), labels)
    if class_weights is None:
        return -log_likelihood.mean(-1)
    weights = class_weights.gather(-1, labels)
    return -(weights * log_likelihood).sum(-1) / weights.sum(-1)


def balanced_weights(counts: Tensor, beta: float) -> Tensor:
    """Inverse effective numbers (Cui et al., 2019), with mean one."""
    weights = (1 - beta) / (1 - beta ** counts.double())
    return (weights / weights.mean()).float()


def ldam_margins(counts: Tensor, largest: float) -> Tensor:
    """Margins that fall with the fourth root of the count (Cao et al., 2019)."""
    return (largest * (counts.min() / counts) ** 0.25).float()


def switched(epoch: int, task: Task, switch: float) -> bool:
    """Whether the share `switch` of the run is over. Below 1, the last epoch always is."""
    return switch < 1 and epoch >= min(round(switch * task.epochs), task.epochs - 1)
