"""Resized crops, policies such as TrivialAugment, and cutout, for many images at once on any device."""

from functools import cache

import torch
from torch import Tensor
from torchvision.transforms import AutoAugment, AutoAugmentPolicy

from aes.config import Augment
from aes.data.operations import OPERATIONS, cutout, resized_crop

NAMES = list(OPERATIONS)
SKIP = len(NAMES)
DRAWS = 4, 10, 2  # uniform numbers per image: for the crop, the policy and the cutout
JITTER = {"Brightness": 0.4, "Contrast": 0.4, "Color": 0.4, "Hue": 0.1}  # SimCLR's
GENTLE = {"Tilt": 10, "Brightness": 0.4, "Blur": 2.5}
Edits = list[tuple[Tensor, Tensor]]  # in order: each image's index into NAMES, or SKIP, and its amount


def _amounts(operations: Tensor, levels: Tensor, signs: Tensor, strongest: dict[str, float]) -> Tensor:
    """Levels run from 0, no change, to 1. An amount that starts from zero may go either way."""
    weakest = {"Posterize": 8, "Solarize": 255}
    ends = torch.tensor([[float(side.get(name, 0)) for name in (*NAMES, "")] for side in (weakest, strongest)])
    low, high = ends[:, operations]
    amounts = low.lerp(high, levels)
    return amounts.where((low > 0) | (signs < 0.5), -amounts)


def _strongest(shear: float, shift: float, degrees: float, tone: float, bits: int) -> dict[str, float]:
    moves = {"ShearX": shear, "ShearY": shear, "TranslateX": shift, "TranslateY": shift, "Rotate": degrees}
    return moves | dict.fromkeys(("Brightness", "Color", "Contrast", "Sharpness"), tone) | {"Posterize": bits}


def trivial(draws: Tensor, size: int) -> Edits:
    """One operation or none, at any level (Müller and Hutter, 2021: the wide ranges)."""
    choices = torch.tensor(
        [SKIP, *(index for index, name in enumerate(NAMES) if name not in ("Hue", "Invert", "Blur", "Tilt"))]
    )
    operations = choices[(draws[:, 0] * len(choices)).long()]
    return [(operations, _amounts(operations, draws[:, 1], draws[:, 2], _strongest(0.99, 32 / size, 135, 0.99, 2)))]


@cache
def _pairs() -> Tensor:
    """[25, 2, 3]: each operation's index, chance and level."""
    pairs = AutoAugment(AutoAugmentPolicy.CIFAR10).policies
    return torch.tensor([[(NAMES.index(name), chance, (level or 0) / 9) for name, chance, level in p] for p in pairs])


def auto(draws: Tensor, size: int) -> Edits:
    """One of the pairs that Cubuk et al. (2019) found for CIFAR-10."""
    index, chances, levels = _pairs()[(draws[:, 0] * len(_pairs())).long()].unbind(-1)
    operations = index.long().where(draws[:, 1:3] < chances, SKIP)
    amounts = _amounts(operations, levels, draws[:, 3:5], _strongest(0.3, 150 / 331, 30, 0.9, 4))
    return list(zip(operations.T, amounts.T, strict=True))


def colour(draws: Tensor, size: int) -> Edits:
    """Four times in five, every jitter in a random order; then once in five, grey."""
    order = draws[:, :4].argsort(1)
    operations = torch.tensor([NAMES.index(name) for name in JITTER])[order].where(draws[:, 8:9] < 0.8, SKIP)
    amounts = torch.tensor([*JITTER.values()])[order] * (2 * draws[:, 4:8] - 1)
    grey = torch.where(draws[:, 9] < 0.2, NAMES.index("Color"), SKIP), torch.full((len(draws),), -1.0)
    return [*zip(operations.T, amounts.T, strict=True), grey]


def gentle(draws: Tensor, size: int) -> Edits:
    """Only what leaves a sign, a letter or a colour in its class."""
    return [
        (torch.full((len(draws),), NAMES.index(name)), most * (2 * own - 1))
        for (name, most), own in zip(GENTLE.items(), draws.T, strict=False)
    ]


POLICIES = {"trivial": trivial, "auto": auto, "colour": colour, "gentle": gentle}


def edited(images: Tensor, operations: Tensor, amounts: Tensor) -> Tensor:
    """The choices stay on the host, so that grouping the images by operation waits for no device."""
    order, sizes = operations.argsort(stable=True), operations.bincount(minlength=SKIP + 1).tolist()
    groups = (values.to(images.device).split(sizes) for values in (order, amounts[order]))
    result = images.clone()
    with torch.backends.cudnn.flags(enabled=False):  # it would search for kernels at each new size of group
        for operation, rows, own in zip(OPERATIONS.values(), *groups, strict=False):
            if len(rows):
                result[rows] = operation(images[rows], own)
    return result


def transformed(images: Tensor, settings: Augment, generator: torch.Generator) -> Tensor:
    """uint8 [N, S, S, 3], in and out. The generator's numbers go to the images in order, however they are batched."""
    boxes, draws, centres = torch.rand(len(images), sum(DRAWS), generator=generator).split(DRAWS, 1)
    images = images.permute(0, 3, 1, 2)
    if settings.min_area < 1:
        images = resized_crop(images, boxes.to(images.device), settings.min_area, settings.max_area)
    for edit in POLICIES[settings.policy](draws, images.shape[-1]) if settings.policy != "none" else ():
        images = edited(images, *edit)
    if settings.cutout:
        images = cutout(images, centres.to(images.device), settings.cutout)
    return images.permute(0, 2, 3, 1).contiguous()
