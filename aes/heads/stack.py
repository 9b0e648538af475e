"""Many copies of one module as a single module, with flat parameters and SGD."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn


def _pieces(flat: Tensor, like: nn.Module) -> Iterator[tuple[str, Tensor]]:
    """Views of `flat` [..., P] in the shapes of a module's parameters."""
    shapes = {name: value.shape for name, value in like.named_parameters()}
    parts = flat.split([shape.numel() for shape in shapes.values()], -1)
    for (name, shape), part in zip(shapes.items(), parts, strict=True):
        yield name, part.view(*flat.shape[:-1], *shape)


def _bind(module: nn.Module, flat: Tensor, buffers: dict[str, Tensor]) -> None:
    values = {name: nn.Parameter(view) for name, view in _pieces(flat, module)} | buffers
    for name, value in values.items():
        owner, _, leaf = name.rpartition(".")
        setattr(module.get_submodule(owner), leaf, value)


class Stack[M: nn.Module]:
    """`module` computes all the members at once. The members become views of the same memory.

    `rows` lets a member appear several times, so that one backward pass gives it a separate
    gradient for each appearance. A member shows the buffers of its first row.
    """

    def __init__(
        self, members: Sequence[M], rates: Sequence[float], device: torch.device, rows: list[int] | None = None
    ) -> None:
        self.weights = torch.stack([nn.utils.parameters_to_vector(m.parameters()) for m in members]).detach().to(device)
        self.velocity = torch.zeros_like(self.weights)
        self.base_rates = torch.tensor(rates, device=device)[:, None]
        self.rows = None if rows is None else torch.tensor(rows, device=device)
        self.copies = self.weights if self.rows is None else self.weights[self.rows]
        rows = rows or list(range(len(members)))
        buffers = {
            name: torch.stack([members[row].get_buffer(name) for row in rows]).to(device)
            for name, _ in members[0].named_buffers()
        }
        self.module = deepcopy(members[0]).train()
        _bind(self.module, self.copies, buffers)
        for index, member in enumerate(members):
            _bind(member.eval(), self.weights[index], {name: v[rows.index(index)] for name, v in buffers.items()})
        self.parameters = list(self.module.parameters())

    def flatten(self, gradients: Iterator[Tensor]) -> Tensor:
        """Take this stack's gradients from the iterator, as one row for each of its rows."""
        return torch.cat([next(gradients).flatten(1) for _ in self.parameters], 1)

    def descend(self, gradient: Tensor, momentum: float, decay: Tensor) -> None:
        """One step of SGD at each member's rate times `decay`, given a row per member."""
        torch.add(gradient, self.velocity, alpha=momentum, out=self.velocity)
        self.weights.addcmul_(self.velocity, self.base_rates * decay, value=-1)
        if self.rows is not None:
            torch.index_select(self.weights, 0, self.rows, out=self.copies)
