"""Cross-entropy with deferred re-weighting (Cao et al., 2019)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from aes.losses.base import LinearHead, Task, balanced_weights, cross_entropy, switched


class DeferredWeights(nn.Module):
    """Class weights that are one at first and class-balanced after the switch."""

    current: Tensor

    def __init__(self, task: Task, switch: float, effective_beta: float) -> None:
        super().__init__()
        self.task, self.switch = task, switch
        self.balanced = balanced_weights(task.counts, effective_beta)
        self.register_buffer("current", torch.ones(task.classes))

    def start_epoch(self, epoch: int) -> None:
        self.current.copy_(self.balanced if switched(epoch, self.task, self.switch) else torch.ones(()))


class CEDRW(LinearHead):
    def __init__(self, task: Task, switch: float, effective_beta: float) -> None:
        super().__init__(task)
        self.weights = DeferredWeights(task, switch, effective_beta)

    def start_epoch(self, epoch: int) -> None:
        self.weights.start_epoch(epoch)

    def loss(self, views: Sequence[Tensor], labels: Tensor) -> Tensor:
        return cross_entropy(self(views[0]), labels, self.weights.current)


HEAD = CEDRW
