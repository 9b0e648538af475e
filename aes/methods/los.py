"""LOS (Sun et al., 2025): cross-entropy, then the classifier alone with over-smoothed labels."""

import torch.nn.functional as F
from torch import Tensor

from aes.data.views import Labelled
from aes.losses.los import HEAD
from aes.methods.parts import WithHead


class LOS(WithHead):
    kind = HEAD

    def begin_later(self) -> None:
        self.only(self.head)

    def objective(self, *views: Labelled) -> Tensor:
        return super().objective(*views) if self.later else F.cross_entropy(self(views[0].images), views[0].labels)


METHOD = LOS
TWO_STAGES = True
