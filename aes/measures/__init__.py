"""What is measured of a run. A study's `measures` name modules here, and only these read test labels.

A measure's `run(inputs, **settings)` yields the rows of its record. `NEEDS` lists the inputs and settings that it
takes, from those of `aes.pipeline.graph.Entry`; a row that lacks one is passed over. `RULE` is "diagnose" if it loads a
model, and "time" if it must also have the machine to itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aes import storage
from aes.steps import Inputs

Rows = Iterator[dict[str, Any]]


def labels_of(inputs: Inputs, part: str) -> np.ndarray:
    return storage.load(inputs["dataset"], f"{part}.labels", framework="np")[0][f"{part}.labels"]


@dataclass(frozen=True)
class Outcome:
    """A run's answers, joined at last with the test labels."""

    inputs: Inputs

    @cached_property
    def answers(self) -> dict[str, np.ndarray]:
        return storage.load(self.inputs["answers"], framework="np")[0]

    @cached_property
    def labels(self) -> np.ndarray:
        return labels_of(self.inputs, "test")

    @cached_property
    def counts(self) -> np.ndarray:
        """Training images by class."""
        return np.bincount(labels_of(self.inputs, "train"))

    @property
    def right(self) -> np.ndarray:
        return self.answers["predicted"] == self.labels
