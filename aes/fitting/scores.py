"""How well a model did on labelled samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from aes.analysis.metrics import accuracy, calibration_error
from aes.data.groups import GROUPS, group_of
from aes.fitting.classifier import Output
from aes.fitting.intervals import accuracy_interval, calibration_interval
from aes.fitting.model import FittedModel
from aes.fitting.prior import Prior
from aes.fitting.samples import Samples


class Answers(NamedTuple):
    predicted: np.ndarray
    confidence: np.ndarray


@dataclass(frozen=True)
class Scores:
    model: FittedModel
    samples: Samples  # those that were tested
    groups: np.ndarray
    answers: dict[str, Answers]  # by method
    prior: str

    @property
    def counts(self) -> np.ndarray:
        return self.model.classifier.counts.cpu().numpy()

    @property
    def tested(self) -> np.ndarray:
        """Samples of each class."""
        return np.bincount(self.samples.labels, minlength=len(self.counts))

    @cached_property
    def metrics(self) -> dict[str, dict[str, float | None]]:
        """By method. Each score has a `_low` and a `_high`."""
        return {
            method: {key: None if value is None else round(value, 2) for key, value in self._measured(own).items()}
            for method, own in self.answers.items()
        }

    def _measured(self, answers: Answers) -> dict[str, float | None]:
        labels, groups = self.samples.labels, self.groups
        right, size = answers.predicted == labels, group_of(self.counts)[labels]
        values = accuracy(right, labels, self.counts) | {"ece": calibration_error(answers.confidence, right)}
        intervals: dict[str, tuple[float | None, float | None]] = {
            "all": accuracy_interval(right, np.zeros_like(labels), groups),
            "balanced": accuracy_interval(right, labels, groups),
            "ece": calibration_interval(answers.confidence, right, groups),
        }
        for index, name in enumerate(GROUPS):
            own = size == index
            intervals[name] = accuracy_interval(right[own], labels[own], groups[own]) if own.any() else (None, None)
        for name, ends in intervals.items():
            values[f"{name}_low"], values[f"{name}_high"] = ends
        covered = int(np.count_nonzero(self.tested))
        worst = (values["balanced"] or 0) * covered / len(self.counts)
        return values | {"classes": len(self.counts), "classes_tested": covered, "balanced_if_untested_fail": worst}


def score(
    model: FittedModel, outputs: Iterable[Output], samples: Samples, groups: np.ndarray, prior: Prior = "balanced"
) -> Scores:
    """Of the samples that have an output, which was made from their features alone."""
    chosen, training = model.prior(prior).log(), model.prior("training").log()
    predicted, confidence = np.full((3, len(samples)), -1), np.zeros((3, len(samples)))
    for rows, fused, plain in outputs:
        best = torch.stack([fused + chosen, fused + training, plain]).softmax(-1).max(-1)
        confidence[:, rows.numpy()], predicted[:, rows.numpy()] = best.values.numpy(), best.indices.numpy()
    tested = predicted[0] >= 0
    methods = "aes_plus", "aes_plus_training_prior", "ce"
    answers = {name: Answers(predicted[m, tested], confidence[m, tested]) for m, name in enumerate(methods)}
    named = prior if isinstance(prior, str) and prior in ("balanced", "training") else "given"
    return Scores(model, samples[tested], groups[tested], answers, named)
