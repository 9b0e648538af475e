"""Label over-smoothing (Sun et al., 2025), continued from the Stage 1 classifier."""

from collections.abc import Sequence

from torch import Tensor

from aes.losses.base import LinearHead, Task, at


class LOS(LinearHead):
    def __init__(self, task: Task, smoothing: float) -> None:
        super().__init__(task)
        self.smoothing = smoothing
        if task.classifier is not None:
            weight, bias = task.classifier
            self.linear.load_state_dict({"weight": weight.T, "bias": bias[None]})

    def loss(self, views: Sequence[Tensor], labels: Tensor) -> Tensor:
        log_p = self(views[0]).log_softmax(-1)
        return -at(log_p, labels).lerp(log_p.mean(-1), self.smoothing).mean(-1)


HEAD = LOS
