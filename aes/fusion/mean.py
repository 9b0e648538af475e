"""The mean of the heads' probabilities."""

from torch import Tensor

from aes.fusion.base import Decision, Fusion, together


class Mean(Fusion):
    def __call__(self, logits: Tensor) -> Decision:
        return together(logits.softmax(-1).mean(0))


FUSION = Mean
