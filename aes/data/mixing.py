"""Mixup and CutMix as masks: the weight of the first of two images at each pixel. No value reaches the host."""

import torch
from torch import Tensor
from torch.distributions import Beta


def draw_share(alpha: float, device: torch.device) -> Tensor:
    concentration = torch.full((), float(alpha), device=device)
    return Beta(concentration, concentration, validate_args=False).sample()


def inside(images: Tensor, centres: Tensor, half: Tensor | float) -> Tensor:
    """[..., H, W]: the pixels within `half` of `centres` [..., 2], both as shares of the image's sides."""
    rows, columns = (
        ((torch.arange(side, device=images.device) + 0.5) / side - middle[..., None]).abs() < half
        for side, middle in zip(images.shape[-2:], centres.unbind(-1), strict=True)
    )
    return rows[..., :, None] & columns[..., None, :]


def box_mask(images: Tensor, keep: Tensor) -> Tensor:
    """[H, W]: zero in a box of area 1 - keep around a random point, less whatever falls outside the image."""
    return 1 - inside(images, torch.rand(2, device=images.device), (1 - keep).sqrt() / 2).float()


def mixed_targets(first: Tensor, second: Tensor, share: Tensor, classes: int) -> Tensor:
    """Soft labels [B, K], with `share` on the first."""
    each = torch.arange(classes, device=first.device)
    return share * (first[:, None] == each) + (1 - share) * (second[:, None] == each)


def mixup(images: Tensor, labels: Tensor, alpha: float, classes: int) -> tuple[Tensor, Tensor]:
    """Each image of a shuffled batch blended with its neighbour, and their soft labels."""
    share = draw_share(alpha, images.device)
    return images.roll(1, 0).lerp(images, share), mixed_targets(labels, labels.roll(1), share, classes)
