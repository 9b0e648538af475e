"""Cached features, as Stage 2 and fusion read them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from aes import storage
from aes.config import Run
from aes.data.batches import rank_in_class
from aes.heads.blocks import LastBlocks
from aes.losses.base import Task


@dataclass(frozen=True)
class Cache:
    """Features are [views, N, D]. With no augmented views, the plain ones stand in. Nothing of the test set is here."""

    augmented: Tensor
    train: Tensor
    train_labels: Tensor
    val: Tensor
    val_labels: Tensor
    weight: Tensor  # of the Stage 1 classifier, [K, D]
    bias: Tensor
    # With these, the features are the flattened maps that they take.
    blocks: LastBlocks | None = field(default=None, kw_only=True)

    @classmethod
    def open(cls, path: Path, device: torch.device) -> Self:
        """Memory-mapped on the CPU, resident on a GPU."""
        found, notes = storage.load(path, *cls.__dataclass_fields__)
        tensors = {name: value.to(device) for name, value in found.items() if name in cls.__dataclass_fields__}
        if blocks := LastBlocks(**notes["blocks"]) if "blocks" in notes else None:
            blocks.layers.load_state_dict(storage.within(found, "blocks."))
        return cls(**{"augmented": tensors["train"]} | tensors, blocks=blocks)

    @property
    def counts(self) -> Tensor:
        return torch.bincount(self.train_labels, minlength=len(self.bias)).cpu()

    def first_validation(self, per_class: int) -> Tensor:
        """Which validation images are among the first of their class."""
        return rank_in_class(self.val_labels.cpu()) < per_class

    def task(self, run: Run) -> Task:
        batch_size = min(run.batch_size, len(self.train_labels))
        classifier = self.weight.cpu(), self.bias.cpu()
        return Task(self.counts, self.weight.shape[1], batch_size, run.epochs, classifier, self.blocks)
