"""SHIKE's objective (Jin et al., 2023) on cosine experts that share one feature vector.

Before the switch the experts learn from the labels and from each other; after it, from Balanced Softmax.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from aes.losses.base import Head, Task, at, switched
from aes.losses.layers import Cosine

MASKED = -30.0  # a student's logit for the true class


def distillation(logits: Tensor, labels: Tensor, weight: float) -> Tensor:
    """Non-target and mutual distillation of logits [..., B, M, K], summed over experts: [..., B]."""
    experts, classes = logits.shape[-2:]
    target = labels.unsqueeze(-1)
    mean = logits.mean(-2)
    hardest = mean.detach().scatter(-1, target, -torch.inf).argmax(-1, keepdim=True)
    teacher = logits.amax(-2).scatter(-1, hardest, mean.gather(-1, hardest)).scatter(-1, target, 0.0).log_softmax(-1)
    students = logits.scatter(-1, target.unsqueeze(-1).expand(*labels.shape, experts, 1), MASKED).log_softmax(-1)
    non_target = (teacher.exp() * (experts * teacher - students.sum(-2))).sum(-1)
    log_p = logits.log_softmax(-1)
    mutual = (log_p.exp() * (experts * log_p - log_p.sum(-2, keepdim=True))).sum((-2, -1))
    return (weight * non_target + mutual) / classes


class SHIKE(Head):
    log_prior: Tensor
    late: Tensor

    def __init__(self, task: Task, switch: float, experts: int, scale: float, distillation_weight: float) -> None:
        super().__init__(task)
        self.switch, self.experts, self.scale, self.distillation_weight = switch, experts, scale, distillation_weight
        self.cosine = Cosine(task.features, experts * task.classes)
        self.register_buffer("log_prior", task.prior.log()[None, None])
        self.register_buffer("late", torch.zeros(1))

    def start_epoch(self, epoch: int) -> None:
        self.late.fill_(switched(epoch, self.task, self.switch))

    def expert_logits(self, features: Tensor) -> Tensor:
        return self.scale * self.cosine(features).unflatten(-1, (self.experts, -1))

    def forward(self, features: Tensor) -> Tensor:
        return self.expert_logits(features).mean(-2)

    def loss(self, views: Sequence[Tensor], labels: Tensor) -> Tensor:
        logits = self.expert_logits(views[0])
        log_p = (logits + self.late[..., None, None] * self.log_prior).log_softmax(-1)
        taught = distillation(logits, labels, self.distillation_weight)
        return ((1 - self.late) * taught - at(log_p.sum(-2), labels)).mean(-1)


HEAD = SHIKE
