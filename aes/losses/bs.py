"""Balanced Softmax (Ren et al., 2020): the log prior is added to the logits in training only."""

from collections.abc import Sequence

from torch import Tensor

from aes.losses.base import LinearHead, Task, cross_entropy


class BS(LinearHead):
    log_prior: Tensor

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.register_buffer("log_prior", task.prior.log()[None])

    def loss(self, views: Sequence[Tensor], labels: Tensor) -> Tensor:
        return cross_entropy(self(views[0]) + self.log_prior, labels)


HEAD = BS
