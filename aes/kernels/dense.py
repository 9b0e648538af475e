"""Linear layers through oneDNN. On AMD's processors, PyTorch's usual product reaches half of its speed."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

NARROWEST = 128  # inputs, below which the call costs more than it saves
SMALLEST = 2**22  # multiplications in a product, likewise
ROWS = 2048  # that the weights are laid out for


def has_onednn(instructions: str = "AVX") -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith(instructions)


class PackedLinear(nn.Module):
    """A linear layer and perhaps a GELU, whose weights are cast and laid out once."""

    def __init__(self, linear: nn.Linear, gelu: bool = False) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.activation: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
        self.packed: dict[torch.dtype, tuple[Tensor, Tensor | None]] = {}

    def forward(self, x: Tensor) -> Tensor:
        kind = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        if kind not in self.packed:
            weight = torch.ops.mkldnn._reorder_linear_weight(self.weight.to(kind), ROWS)
            self.packed[kind] = weight, None if self.bias is None else self.bias.to(kind)
        return torch.ops.mkldnn._linear_pointwise(x.to(kind).contiguous(), *self.packed[kind], *self.activation)


def suits(module: nn.Module) -> bool:
    return type(module) is nn.Linear and module.in_features >= NARROWEST and has_onednn()


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x.contiguous(), weight, bias, "none", [], "")


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (gradient,), wanted = ctx.saved_tensors, gradients, ctx.needs_input_grad
        return (
            _product(gradient, weight.T) if wanted[0] else None,
            _product(gradient.T, x.T) if wanted[1] else None,
            gradient.sum(0) if wanted[2] else None,
        )


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear` of a matrix. The gain needs AVX-512."""
    large = x.shape[1] >= NARROWEST and len(x) * weight.numel() >= SMALLEST
    if large and x.is_cpu and x.dtype == torch.float32 and has_onednn("AVX512"):
        return _Linear.apply(x, weight, bias)
    return F.linear(x, weight, bias)
