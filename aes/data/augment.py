"""Crop, flip and rotation of a whole batch at once."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from aes.config import Augment

DRAWS = 4  # uniform numbers per image: row, column, flip, angle


def to_float(images: Tensor) -> Tensor:
    """uint8 [N, H, W, 3] to floats in [0, 1], [N, 3, H, W], laid out channels-last."""
    return images.permute(0, 3, 1, 2).float().div_(255)


def augment(images: Tensor, draws: Tensor, settings: Augment) -> Tensor:
    """Like `to_float`, after the zero-padded crop, flip and rotation that `draws` [N, DRAWS] select."""
    count, height, width, _ = images.shape
    pad, device = settings.pad, images.device
    corner = (draws[:, :2] * (2 * pad + 1)).long()
    rows = corner[:, :1] + torch.arange(height, device=device)
    columns = corner[:, 1:] + torch.arange(width, device=device)
    if settings.flip:
        columns = torch.where(draws[:, 2:3] < 0.5, columns.flip(1), columns)
    padded = F.pad(images, (0, 0, pad, pad, pad, pad))
    each = torch.arange(count, device=device)[:, None, None]
    batch = to_float(padded[each, rows[:, :, None], columns[:, None, :]])
    return warp(batch, rotation((2 * draws[:, 3] - 1) * math.radians(settings.rotate))) if settings.rotate else batch


def crop_boxes(draws: Tensor, min_area: float, aspect: float = 1, max_area: float = 1) -> tuple[Tensor, Tensor]:
    """Random boxes with sides in a ratio of up to 4:3, in images that are `aspect` times as wide as high.

    Takes uniform `draws` [N, 4]. Returns their widths and heights [N, 2] as shares of the image's, and their
    centres [N, 2], with the image's edges at -1 and 1.
    """
    area, stretch = min_area + (max_area - min_area) * draws[:, :1], (4 / 3) ** (2 * draws[:, 1:2] - 1) / aspect
    sides = torch.cat([area * stretch, area / stretch], 1).sqrt().clamp_max(max_area**0.5)
    return sides, (1 - sides) * (2 * draws[:, 2:] - 1)


def rotation(angles: Tensor) -> Tensor:
    cos, sin, zero = angles.cos(), angles.sin(), torch.zeros_like(angles)
    return torch.stack([cos, -sin, zero, sin, cos, zero], 1).view(-1, 2, 3)


def warp(batch: Tensor, matrices: Tensor, mode: str = "nearest", outside: str = "zeros") -> Tensor:
    """`matrices` [N, 2, 3] say where each pixel comes from, with the image's edges at -1 and 1."""
    grid = F.affine_grid(matrices, list(batch.shape), align_corners=False)
    return F.grid_sample(batch, grid, mode, outside, align_corners=False).contiguous(memory_format=torch.channels_last)
