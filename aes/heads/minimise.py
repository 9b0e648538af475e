"""L-BFGS, for the smooth problems of the linear classifier and the fusion."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor


class _Lbfgs(torch.optim.LBFGS):
    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """The inherited one imports PyTorch's compiler, which takes longer than most of these problems."""
        self.param_groups.append(self.defaults | param_group)


@torch.enable_grad()
def minimise(parameters: Sequence[Tensor], objective: Callable[[], Tensor], iterations: int, **limits: Any) -> None:
    """`objective` returns the loss, and has called `backward` on it. `limits` are PyTorch's tolerances."""

    def afresh() -> Tensor:
        for parameter in parameters:
            parameter.grad = None
        return objective()

    _Lbfgs(parameters, max_iter=iterations, history_size=10, line_search_fn="strong_wolfe", **limits).step(afresh)
