"""How well a model did on labelled samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from aes.analysis.metrics import accuracy, calibration_error, class_accuracy
from aes.data.groups import GROUPS, group_of
from aes.fitting.calibration import Curve, Decisions, Policy, class_weights, error_curve
from aes.fitting.classifier import Output
from aes.fitting.commands import MAX_ERROR, SETS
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
    prior: str  # its name
    policy: Policy
    marks: dict[str, np.ndarray]  # the policy's, for each sample; none if the model has no calibration
    strangers: list[Decisions]  # for samples of other classes

    @property
    def counts(self) -> np.ndarray:
        return self.model.classifier.counts.cpu().numpy()

    @property
    def tested(self) -> np.ndarray:
        """Samples of each class."""
        return np.bincount(self.samples.labels, minlength=len(self.counts))

    @cached_property
    def right(self) -> np.ndarray:
        return self.answers["aes_plus"].predicted == self.samples.labels

    @cached_property
    def recall(self) -> np.ndarray:
        return class_accuracy(self.right, self.samples.labels, len(self.counts))

    @cached_property
    def weights(self) -> np.ndarray:
        return class_weights(self.samples.labels, self.policy.prior.numpy())

    @property
    def curve(self) -> Curve:
        confidence = self.answers["aes_plus"].confidence * (1 - self.marks.get("unknown", 0))
        return error_curve(confidence, ~self.right, self.weights, self.groups)

    @cached_property
    def decisions(self) -> dict[str, float | None]:
        """In percent, with the classes weighted by the prior; `set_size` is in classes."""

        def mean(values: np.ndarray, among: np.ndarray | bool = True, unit: float = 100) -> float | None:
            weights = self.weights * among
            return round(unit * float(weights @ values / weights.sum()), 2) if weights.any() else None

        if not (marks := self.marks):
            return {}
        sizes = group_of(self.counts)[self.samples.labels]
        figures = {"accepted": mean(marks["accepted"]), "error": mean(~self.right, marks["accepted"])}
        figures |= {"set_size": mean(marks["set_size"], unit=1), "coverage": mean(marks["covered"])}
        figures |= {f"coverage_{name}": mean(marks["covered"], sizes == size) for size, name in enumerate(GROUPS)}
        figures["known_marked"] = mean(marks["unknown"])
        for name, field in (("unknown_marked", "unknown"), ("unknown_accepted", "accepted")) if self.strangers else ():
            figures[name] = round(100 * np.concatenate([getattr(each, field) for each in self.strangers]).mean(), 2)
        return figures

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
    model: FittedModel,
    outputs: Iterable[Output],
    samples: Samples,
    groups: np.ndarray,
    prior: Prior = "balanced",
    max_error: float = MAX_ERROR,
    sets: float = SETS,
    strangers: Iterable[Output] = (),
) -> Scores:
    """Of the samples that have an output, which was made from their features alone."""
    policy = model.policy(prior, max_error, sets) if model.calibration else model.policy(prior)
    chosen, training = policy.prior.log(), model.prior("training").log()
    predicted, confidence = np.full((3, len(samples)), -1), np.zeros((3, len(samples)))
    marks: dict[str, np.ndarray] = {}
    for output in outputs:
        rows, (_, unknown, accepted, held) = output.rows.numpy(), policy(output)
        best = torch.stack([output.fused + chosen, output.fused + training, output.plain]).softmax(-1).max(-1)
        confidence[:, rows], predicted[:, rows] = best.values.numpy(), best.indices.numpy()
        if held is not None:
            covered = held[np.arange(len(rows)), samples.labels[rows]]
            own = {"unknown": unknown, "accepted": accepted, "covered": covered, "set_size": held.sum(1)}
            for name, values in own.items():
                marks.setdefault(name, np.zeros(len(samples), values.dtype))[rows] = values
    tested = predicted[0] >= 0
    methods = "aes_plus", "aes_plus_training_prior", "ce"
    answers = {name: Answers(predicted[m, tested], confidence[m, tested]) for m, name in enumerate(methods)}
    named = prior if isinstance(prior, str) and prior in ("balanced", "training") else "given"
    marks = {name: values[tested] for name, values in marks.items()}
    return Scores(model, samples[tested], groups[tested], answers, named, policy, marks, list(map(policy, strangers)))
