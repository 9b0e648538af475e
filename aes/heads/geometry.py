"""Two heads that need no training: the nearest class mean and the nearest neighbours, in a whitened space."""

from typing import Self

import torch
from torch import Tensor, nn

from aes.config import AesPlus
from aes.data.batches import rank_in_class
from aes.heads.cache import Cache
from aes.losses.layers import unit

EXEMPLARS = 2**15  # training images kept as neighbours, the largest classes giving way first
ROWS = 4096


def _flattened(features: Tensor, power: float) -> Tensor:
    return unit(features.sign() * features.abs() ** power)


class Geometry(nn.Module):
    centre: Tensor  # [D]
    whitening: Tensor  # [D, D]
    means: Tensor  # [K, D]
    exemplars: Tensor  # [E, D]
    labels: Tensor  # [E]
    sizes: Tensor  # [K]: exemplars of each class

    def __init__(self, settings: AesPlus, **buffers: Tensor) -> None:
        super().__init__()
        self.settings = settings
        self.names = ["nearest_mean", "neighbours"] if "exemplars" in buffers else ["nearest_mean"]
        for name, value in buffers.items():
            self.register_buffer(name, value)

    @classmethod
    def fit(cls, cache: Cache, settings: AesPlus, neighbours: bool = True) -> Self:
        """Whitens by the covariance within classes, shrunk toward a sphere, and further if images are few.

        Without the `neighbours`, it keeps no single image's features.
        """
        labels, (classes, width) = cache.train_labels, cache.weight.shape
        views = [*cache.train, *(() if cache.augmented is cache.train else cache.augmented)]
        counts = len(views) * cache.counts.to(labels.device)[:, None]
        sums, scatter = cache.weight.new_zeros(classes, width), cache.weight.new_zeros(width, width).double()
        for view in views:
            for x, y in zip(view.split(ROWS), labels.split(ROWS), strict=True):
                x = _flattened(x, settings.power)
                sums.index_add_(0, y, x)
                scatter += x.T @ x
        means = sums / counts
        values, vectors = torch.linalg.eigh((scatter - sums.double().T @ means.double()) / counts.sum())
        values = values.clamp_min(0)
        shrinkage = max(settings.shrinkage, width / (width + len(labels) - classes))
        whitening = (vectors * (values.lerp(values.mean(), shrinkage) + 1e-8).rsqrt()).float()
        centre = means.mean(0)
        shared = {"centre": centre, "whitening": whitening, "means": unit((means - centre) @ whitening)}
        if not neighbours:
            return cls(settings, **shared)
        kept = rank_in_class(labels).argsort(stable=True)[: max(EXEMPLARS, classes)]
        exemplars = sum(_flattened(view[kept], settings.power) for view in views) / len(views)
        return cls(
            settings,
            **shared,
            exemplars=unit((exemplars - centre) @ whitening),
            labels=labels[kept],
            sizes=labels[kept].bincount().float(),
        )

    def forward(self, views: Tensor) -> Tensor:
        """[T, N, K]: the cosine to each class's mean, and the log of its exemplars' mean kernel."""
        x = unit((_flattened(views, self.settings.power).mean(0) - self.centre) @ self.whitening)
        cosines = x @ self.means.T
        if "neighbours" not in self.names:
            return cosines[None]
        kernel = (self.settings.sharpness * (x @ self.exemplars.T)).exp()
        mass = torch.zeros_like(cosines).scatter_add(1, self.labels.expand_as(kernel), kernel)
        return torch.stack([cosines, (mass / self.sizes).log()])
