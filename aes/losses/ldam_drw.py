"""Label-distribution-aware margins with deferred re-weighting (Cao et al., 2019)."""

from collections.abc import Sequence

from torch import Tensor

from aes.losses.base import Head, Task, add_at, cross_entropy, ldam_margins
from aes.losses.ce_drw import DeferredWeights
from aes.losses.layers import Cosine


class LDAMDRW(Head):
    margins: Tensor

    def __init__(self, task: Task, switch: float, effective_beta: float, max_margin: float, scale: float) -> None:
        super().__init__(task)
        self.scale = scale
        self.cosine = Cosine(task.features, task.classes)
        self.weights = DeferredWeights(task, switch, effective_beta)
        self.register_buffer("margins", ldam_margins(task.counts, max_margin))

    def start_epoch(self, epoch: int) -> None:
        self.weights.start_epoch(epoch)

    def forward(self, features: Tensor) -> Tensor:
        return self.scale * self.cosine(features)

    def loss(self, views: Sequence[Tensor], labels: Tensor) -> Tensor:
        logits = add_at(self(views[0]), labels, -self.scale * self.margins.gather(-1, labels))
        return cross_entropy(logits, labels, self.weights.current)


HEAD = LDAMDRW
