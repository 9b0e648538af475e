"""3x3 convolution by Winograd's F(4x4, 3x3) (Lavin and Gray, 2016), with a quarter of the multiplications.

An image is cut into 6x6 patches that overlap by two pixels. Patches and filters are transformed, multiplied point by
point and summed over the channels, and each product is transformed back into a 4x4 tile.
"""

from collections.abc import Iterator
from math import ceil
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.kernels.dense import has_onednn

FEWEST_CHANNELS = 40  # below which the transforms cost more than they save
FILLED = 0.75  # the least share of the tiles that the image must fill
TILES, VALUES = 128, 8192  # at a time, so as to stay in the cache: at least the first, or the second over the channels
PAIRS = 2**17  # of channels at a time: larger transformed filters would be mapped afresh at every step

_PATCH = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
_FILTER = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]  # in 24ths
_TILE = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
PATCH, TILE = (torch.tensor(matrix, dtype=torch.float32) for matrix in (_PATCH, _TILE))
FILTER = torch.kron(torch.tensor(_FILTER), torch.tensor(_FILTER)) / 24**2  # for its rows and columns at once


def _both_sides(matrix: Tensor, squares: Tensor) -> Tensor:
    """M X M' of each square in [n, n, ...], as [m, m, the rest]."""
    new, old = matrix.shape
    return torch.bmm(matrix.expand(new, -1, -1), (matrix @ squares.reshape(old, -1)).view(new, old, -1))


def transformed_filters(weight: Tensor) -> Tensor:
    """[36, outputs, inputs]"""
    return (FILTER @ weight.permute(2, 3, 0, 1).reshape(9, -1)).view(36, *weight.shape[:2])


def _chunks(filters: Tensor, *images: Tensor) -> Iterator[tuple[Tensor, ...]]:
    _, height, width, _ = images[0].shape
    size = max(1, 16 * max(TILES, VALUES // max(filters.shape[1:])) // (height * width))
    return zip(*(each.split(size) for each in images), strict=True)


def _as_tiles(images: Tensor) -> Tensor:
    """A view [4, 4, N, H / 4, W / 4, C] of [N, H, W, C]."""
    return images.unflatten(2, (-1, 4)).unflatten(1, (-1, 4)).permute(2, 4, 0, 1, 3, 5)


def _convolve(x: Tensor, filters: Tensor, bias: Tensor | None, kept: list[Tensor] | None = None) -> Tensor:
    """[N, H, W, C] in and out, with sides that 4 divides. The transformed patches are added to `kept`."""
    y = x.new_empty(*x.shape[:3], filters.shape[1])
    for images, out in _chunks(filters, x, y):
        patches = F.pad(images, (0, 0, 1, 1, 1, 1)).unfold(1, 6, 4).unfold(2, 6, 4).permute(4, 5, 0, 1, 2, 3)
        points = _both_sides(PATCH, patches).view(36, -1, x.shape[3])
        tiles = _both_sides(TILE, torch.bmm(points, filters.mT)).view_as(place := _as_tiles(out))
        place.copy_(tiles if bias is None else tiles.add_(bias))
        if kept is not None:
            kept.append(points)
    return y


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        kept = [transformed_filters(weight)]
        y = _convolve(x, kept[0], None, kept)
        ctx.save_for_backward(*kept)
        return y

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        (d_y,), (filters, *kept) = gradients, ctx.saved_tensors
        (count, height, width, outputs), inputs = d_y.shape, filters.shape[2]
        d_filters, d_padded = torch.empty_like(filters), d_y.new_zeros(count, height + 4, width + 4, inputs)
        for index, ((d_tiles, out), points) in enumerate(zip(_chunks(filters, d_y, d_padded), kept, strict=True)):
            d_products = _both_sides(TILE.T, _as_tiles(d_tiles)).view(36, -1, outputs)
            d_filters.baddbmm_(d_products.mT, points, beta=min(index, 1))
            d = _both_sides(PATCH.T, torch.bmm(d_products, filters)).view(6, 6, -1, height // 4, width // 4, inputs)
            grid = _as_tiles(out)
            grid[:, :, :, :-1, :-1] += d[:4, :4]
            grid[:2, :, :, 1:, :-1] += d[4:, :4]
            grid[:, :2, :, :-1, 1:] += d[:4, 4:]
            grid[:2, :2, :, 1:, 1:] += d[4:, 4:]
        d_weight = (FILTER.T @ d_filters.view(36, -1)).view(3, 3, outputs, inputs).permute(2, 3, 0, 1)
        return d_padded[:, 1 : height + 1, 1 : width + 1], d_weight


class Conv3x3(nn.Conv2d):
    """Takes the place of a convolution, and its weights. It is direct in bfloat16, which is too coarse for this."""

    def __init__(self, conv: nn.Conv2d, frozen: bool) -> None:
        super().__init__(conv.in_channels, conv.out_channels, 3, padding=1, device="meta")
        self.weight, self.bias = conv.weight, conv.bias
        self.filters = transformed_filters(conv.weight.detach()) if frozen else None

    def forward(self, input: Tensor) -> Tensor:
        height, width = input.shape[-2:]
        rows, columns = 4 * ceil(height / 4), 4 * ceil(width / 4)
        plain = input.is_cpu and input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if not plain or height * width < FILLED * rows * columns:
            return super().forward(input)
        x = input.permute(0, 2, 3, 1)
        if (rows, columns) != (height, width):
            x = F.pad(x, (0, 0, 0, columns - width, 0, rows - height))
        if self.filters is not None and not x.requires_grad:
            with torch.no_grad():
                y = _convolve(x, self.filters, self.bias)
        else:
            parts = [_Convolution.apply(x, part) for part in self.weight.split(PAIRS // self.in_channels)]
            y = torch.cat(parts, 3) if len(parts) > 1 else parts[0]
            y = y if self.bias is None else y + self.bias
        if (rows, columns) != (height, width):
            y = y[:, :height, :width].contiguous()
        return y.permute(0, 3, 1, 2)


def _suits(conv: nn.Module) -> bool:
    if type(conv) not in (nn.Conv2d, Conv3x3) or not isinstance(conv, nn.Conv2d):
        return False
    form = conv.kernel_size, conv.stride, conv.padding, conv.dilation, conv.groups, conv.padding_mode
    wide = min(conv.in_channels, conv.out_channels) >= FEWEST_CHANNELS
    return wide and form == ((3, 3), (1, 1), (1, 1), (1, 1), 1, "zeros") and conv.weight.is_cpu and has_onednn()


def use_winograd(network: nn.Module, frozen: bool = False) -> None:
    """In place. If its weights are `frozen`, their filters are transformed once."""
    for module in list(network.modules()):
        for name, child in module.named_children():
            if _suits(child):
                setattr(module, name, Conv3x3(child, frozen))  # type: ignore[arg-type]
