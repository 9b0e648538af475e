"""Plain cross-entropy."""

from collections.abc import Sequence

from torch import Tensor

from aes.losses.base import LinearHead, cross_entropy


class CE(LinearHead):
    def loss(self, views: Sequence[Tensor], labels: Tensor) -> Tensor:
        return cross_entropy(self(views[0]), labels)


HEAD = CE
