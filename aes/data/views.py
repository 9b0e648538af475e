"""What each training step is given: the views that a model asks for, of the images that are due."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

from aes.config import Augment
from aes.data.augment import DRAWS
from aes.data.batches import shuffled_batches, stream
from aes.data.loading import load
from aes.data.pictures import Pictures


class Labelled(NamedTuple):
    images: Tensor
    labels: Tensor


@dataclass(frozen=True)
class View:
    """One augmented batch. Views with the same `balance` show the same images.

    With no balance they are the epoch's next images. With one, they are drawn with weight n^-balance,
    for a class of n images: 0 is as they come, and 1 is class-balanced.
    """

    changes: Mapping[str, Any] = field(default_factory=dict)  # to the run's own augmentation
    balance: float | None = None


class Feed:
    """An epoch's batches depend on its name alone. Of each, process `rank` takes one share in `processes`."""

    def __init__(
        self,
        images: Pictures,
        labels: Tensor,
        views: Sequence[View],
        augmentation: Augment,
        device: torch.device,
        rank: int = 0,
        processes: int = 1,
    ) -> None:
        self.images = images.to(device) if isinstance(images, Tensor) else images
        self.labels, self.views, self.device = labels, views, device
        self.rank, self.processes = rank, processes
        self.settings = [augmentation.model_copy(update=dict(view.changes)) for view in views]

    def epoch(self, batch_size: int, *names: object, steps: int | None = None) -> Iterator[list[Tensor]]:
        """For each step, every view's uint8 pixels, labels and draws for `augment`, in one flat list."""
        generator = stream(*names)
        order = shuffled_batches(len(self.labels), batch_size, generator)[:steps]
        draws = [torch.rand(*order.shape, DRAWS, generator=generator) for _ in self.views]
        drawn: dict[float | None, Tensor] = {None: order}
        for balance in dict.fromkeys(view.balance for view in self.views if view.balance is not None):
            weights = self.labels.bincount()[self.labels].double() ** -balance
            drawn[balance] = torch.multinomial(weights, order.numel(), True, generator=generator).view_as(order)
        own = slice(self.rank, order.shape[1] // self.processes * self.processes, self.processes)
        columns: list[Iterable[Tensor]] = []
        for index, (view, settings, numbers) in enumerate(zip(self.views, self.settings, draws, strict=True)):
            rows = drawn[view.balance][:, own]
            images = load(self.images, rows.unbind(), settings, self.device, *names, self.rank, index)
            columns += [images, self.labels[rows].to(self.device), numbers[:, own].to(self.device)]
        return map(list, zip(*columns, strict=True))
