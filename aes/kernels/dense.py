"""Linear layers through oneDNN. On AMD's processors, PyTorch's usual product reaches half of its speed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

NARROWEST = 128  # inputs, below which the call costs more than it saves
SMALLEST = 2**22  # multiplications in a product, likewise
ROWS = 2048  # that the weights are laid out for
WEIGHT_LEVELS = 63  # on each side of zero: with more, AVX2's sums of two products overflow
TINY = 1e-12
_in_int8 = ContextVar("int8", default=False)


@cache
def has_onednn(instructions: str = "AVX") -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith(instructions)


@contextmanager
def int8_products(enabled: bool = True) -> Iterator[None]:
    """Within it, packed layers round their inputs and weights to integers, which are twice as quick to multiply."""
    token = _in_int8.set(enabled)
    try:
        yield
    finally:
        _in_int8.reset(token)


class PackedLinear(nn.Module):
    """A linear layer and perhaps a GELU, whose weights are cast and laid out once."""

    def __init__(self, linear: Any, gelu: bool = False) -> None:
        super().__init__()
        self.weight, self.bias, self.gelu = linear.weight, linear.bias, gelu
        self.sensitive = False  # if so, it never takes integers
        self.packed: dict[torch.dtype, tuple[Any, ...]] = {}

    def forward(self, x: Tensor) -> Tensor:
        if _in_int8.get() and not self.sensitive:
            return self._in_integers(x)
        kind = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        if kind not in self.packed:
            weight = torch.ops.mkldnn._reorder_linear_weight(self.weight.to(kind), ROWS)
            self.packed[kind] = weight, None if self.bias is None else self.bias.to(kind)
        activation: tuple[str, list[float], str] = ("gelu", [], "none") if self.gelu else ("none", [], "")
        return torch.ops.mkldnn._linear_pointwise(x.to(kind).contiguous(), *self.packed[kind], *activation)

    def _in_integers(self, x: Tensor) -> Tensor:
        """Each row has its own scale, so an image's result does not depend on its batch."""
        if torch.int8 not in self.packed:
            steps = self.weight.abs().amax(1).clamp_min(TINY) / WEIGHT_LEVELS
            integers = (self.weight / steps[:, None]).round().to(torch.int8)
            weight = torch.ops.onednn.qlinear_prepack(integers, [ROWS, x.shape[-1]])
            self.packed[torch.int8] = weight, steps, torch.zeros(len(steps), dtype=torch.long), integers.sum(1) * steps
        *weight, sums = self.packed[torch.int8]
        rows = x.flatten(0, -2)
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low).clamp_min(TINY) / 255
        levels = torch.addcmul(0.5 - low / step, rows, 1 / step).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(levels, 1.0, 0, *weight, None, 1.0, 0, torch.float32, "none", [], "")
        y = torch.addcmul(self.bias, y, step, out=y).addcmul_(low, sums)
        return (F.gelu(y) if self.gelu else y).unflatten(0, x.shape[:-1])


def suits(module: nn.Module) -> bool:
    return type(module) is nn.Linear and module.in_features >= NARROWEST and has_onednn()


def pack(network: nn.Module) -> None:
    """In place, of a frozen network."""
    for module in list(network.modules()):
        for name, child in module.named_children():
            if suits(child):
                setattr(module, name, PackedLinear(child))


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


def _gains(x: Tensor, multiplications: int) -> bool:
    """The gain needs AVX-512."""
    large = x.shape[-1] >= NARROWEST and multiplications >= SMALLEST
    return large and x.is_cpu and x.dtype == torch.float32 and has_onednn("AVX512")


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear` of a matrix."""
    if _gains(x, len(x) * weight.numel()):
        return _Linear.apply(x, weight, bias)
    return F.linear(x, weight, bias)


def _products(left: Tensor, right: Tensor) -> Tensor:
    each = [_product(a, b.T) for a, b in zip(left, right, strict=True)]
    return torch.stack(each) if len(each) > 1 else each[0][None]


class _Stacked(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _products(x, weight)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor]:
        (x, weight), gradient = ctx.saved_tensors, gradients[0].contiguous()
        return _products(gradient, weight.mT) if ctx.needs_input_grad[0] else None, _products(x.mT, gradient)


def stacked_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """[M, B, I] times [M, I, O], plus [M, 1, O]."""
    if _gains(x, x.shape[1] * weight.shape[1] * weight.shape[2]):
        y = _Stacked.apply(x, weight)
        return y if bias is None else y + bias
    return torch.bmm(x, weight) if bias is None else torch.baddbmm(bias, x, weight)
