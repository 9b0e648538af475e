"""Balanced contrastive learning (Zhu et al., 2022), end to end."""

from typing import Any

from torch import Tensor

from aes.config import Recipe
from aes.data.views import View
from aes.losses.bcl import HEAD
from aes.methods.parts import PROJECTOR, SIMCLR, WithHead


class BCL(WithHead):
    kind = HEAD
    views = View(), SIMCLR, SIMCLR

    def __init__(self, recipe: Recipe, counts: Tensor, **settings: Any) -> None:
        super().__init__(recipe, counts, **{"projector": PROJECTOR} | settings)


METHOD = BCL
