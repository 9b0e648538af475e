"""Generated inputs in the shapes of CIFAR-100-LT. Time does not depend on their values."""

import multiprocessing.util
import shutil
import tempfile
from dataclasses import dataclass

import torch
from PIL import Image
from torch import Tensor

from aes.data.batches import stream
from aes.data.splits import long_tailed_counts
from aes.heads.cache import Cache

VIEWS = 4
VALIDATION_SHARE = 0.89  # of the training set's size, as the pool is at ratio 100


def counts(classes: int) -> Tensor:
    return torch.tensor(long_tailed_counts(classes, 500, 100))


def labels(samples: int, classes: int) -> Tensor:
    return torch.multinomial(counts(classes).float(), samples, replacement=True, generator=stream("labels"))


def images(samples: int) -> Tensor:
    return torch.randint(256, (samples, 32, 32, 3), dtype=torch.uint8, generator=stream("images"))


@dataclass(frozen=True)
class Sample(Cache):
    """Part of a data set, which reports the whole's class counts."""

    @property
    def counts(self) -> Tensor:
        return counts(len(self.bias))


def cache(samples: int, features: int, classes: int, device: torch.device) -> Cache:
    generator, y = stream("features"), labels(samples, classes)
    centres = torch.rand(classes, features, generator=generator)
    views = torch.rand(VIEWS, samples, features, generator=generator).add_(centres[y])
    held = int(VALIDATION_SHARE * samples)
    tensors = views, views[:1], y, views[:2, :held], y[:held], (centres - 0.5) / 10, torch.zeros(classes)
    return Sample(*(tensor.to(device) for tensor in tensors))


def photos(count: int) -> list[str]:
    """JPEG files of 1024 by 768 pixels, which last as long as the process."""
    folder = tempfile.mkdtemp()
    multiprocessing.util.Finalize(None, shutil.rmtree, [folder], exitpriority=0)  # a pool's workers skip `atexit`
    paths = [f"{folder}/{number}.jpg" for number in range(count)]
    for path, pixels in zip(paths, images(count).numpy(), strict=True):
        Image.fromarray(pixels).resize((1024, 768)).save(path, quality=90)
    return paths
