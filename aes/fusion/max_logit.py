"""The head with the largest logit decides (AES, Table 14)."""

from torch import Tensor

from aes.fusion.base import Decision, Fusion, delegate


class MaxLogit(Fusion):
    def __call__(self, logits: Tensor) -> Decision:
        return delegate(logits, logits.amax(-1).argmax(0))


FUSION = MaxLogit
