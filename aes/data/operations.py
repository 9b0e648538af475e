"""The edits that augmentation policies are made of, for a whole batch with an amount for each image.

Each takes uint8 images [N, 3, S, S] and amounts [N]. Names and meanings are torchvision's, but a translation is a
share of the side. Tilt is a smooth Rotate that repeats the border.
"""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.transforms.v2 import functional as TF

from aes.data.augment import crop_boxes, rotation, warp
from aes.data.mixing import inside

GREY = 127
REACH = 5  # of a blur, in pixels


def _each(amounts: Tensor) -> Tensor:
    return amounts.view(-1, 1, 1, 1)


def _move(direction: list[list[int]], images: Tensor, amounts: Tensor) -> Tensor:
    matrices = torch.eye(2, 3, device=images.device) + amounts[:, None, None] * amounts.new_tensor(direction)
    return warp(images.float(), matrices).byte()


def _blend(plain: Callable[[Tensor], Tensor], images: Tensor, amounts: Tensor) -> Tensor:
    """An amount of -1 gives the `plain` image, and one above 0 moves away from it."""
    return images.float().lerp_(plain(images).float(), -_each(amounts)).clamp_(0, 255).byte()


def _hue(images: Tensor, turns: Tensor) -> Tensor:
    red, green, blue = images.float().split(1, 1)
    value = red.maximum(green).maximum(blue)
    chroma = value - red.minimum(green).minimum(blue)
    rest = torch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    sixths = torch.where(value == red, green - blue, rest) / chroma.clamp_min(1) + 6 * _each(turns)
    place = torch.cat([sixths + 5, sixths + 3, sixths + 1], 1) % 6
    return (value - chroma * place.minimum(4 - place).clamp_(0, 1)).round_().byte()


def _blur(images: Tensor, amounts: Tensor) -> Tensor:
    """Gaussian, with a deviation of so many pixels. An amount below 0 changes nothing."""
    offsets, deviations = torch.arange(-REACH, REACH + 1, device=images.device), amounts.repeat_interleave(3)
    taps = (-((offsets / _each(deviations).clamp_min(1e-3)) ** 2) / 2).softmax(-1)
    planes = F.pad(images.flatten(0, 1)[None].float(), [REACH] * 4, "replicate")
    for kernel in taps, taps.mT:
        planes = F.conv2d(planes, kernel, groups=len(taps))
    return planes.view(images.shape).round_().byte()


def _posterize(images: Tensor, bits: Tensor) -> Tensor:
    dropped = 8 - _each(bits).round().byte()
    return images >> dropped << dropped


OPERATIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "ShearX": partial(_move, [[0, 1, 1], [0, 0, 0]]),
    "ShearY": partial(_move, [[0, 0, 0], [1, 0, 1]]),
    "TranslateX": partial(_move, [[0, 0, -2], [0, 0, 0]]),
    "TranslateY": partial(_move, [[0, 0, 0], [0, 0, -2]]),
    "Rotate": lambda images, degrees: warp(images.float(), rotation(degrees.deg2rad())).byte(),
    "Brightness": partial(_blend, torch.zeros_like),
    "Color": partial(_blend, TF.rgb_to_grayscale),
    "Contrast": partial(_blend, lambda images: TF.rgb_to_grayscale(images).float().mean((2, 3), keepdim=True)),
    "Sharpness": partial(_blend, lambda images: TF.adjust_sharpness(images, 0)),
    "Hue": _hue,
    "Posterize": _posterize,
    "Solarize": lambda images, threshold: images.where(images < _each(threshold), ~images),
    "AutoContrast": lambda images, _: TF.autocontrast(images),
    "Equalize": lambda images, _: TF.equalize(images),
    "Invert": lambda images, _: ~images,
    "Blur": _blur,
    "Tilt": lambda images, degrees: (
        warp(images.float(), rotation(degrees.deg2rad()), "bilinear", "border").round_().byte()
    ),
}


def resized_crop(images: Tensor, draws: Tensor, min_area: float, max_area: float = 1) -> Tensor:
    """A box of `crop_boxes`, stretched over the image. Past the image's edge, its border repeats."""
    sides, shifts = crop_boxes(draws, min_area, max_area=max_area)
    matrices = torch.cat([sides.diag_embed(), shifts[..., None]], 2)
    return warp(images.float(), matrices, "bilinear", "border").round_().byte()


def cutout(images: Tensor, centres: Tensor, side: float) -> Tensor:
    """A grey square on each image. Its `side` and `centres` [N, 2] are shares of the image's side."""
    return images.masked_fill(inside(images, centres, side / 2)[:, None], GREY)
