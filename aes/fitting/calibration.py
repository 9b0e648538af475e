"""How far a model's answers can be trusted, going by what it made of samples that it had not seen."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from aes.data.groups import GROUPS, group_of
from aes.errors import AesError
from aes.fitting.classifier import Output
from aes.fitting.intervals import effective_size
from aes.fusion.plus import affordable

SCORES = 2**23  # that a model keeps at most, the largest classes giving way first
SURE = 0.95  # the chance that the true error or coverage is on the safe side
THRESHOLDS = 100  # that are tried
STRANGEST = 0.05  # the share of a known class's samples that are marked as unknown
FLOOR = -80  # of a log-probability, so that no prior makes a row impossible


class Curve(NamedTuple):
    """What each threshold on the confidence would accept, from the highest down. All are shares of one."""

    thresholds: np.ndarray
    accepted: np.ndarray
    errors: np.ndarray
    bounds: np.ndarray  # above the errors, by what so few samples leave unsure


def class_weights(labels: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """For each sample, so that the classes that are there count as under the prior."""
    weights = prior[labels] / np.bincount(labels)[labels]
    return weights / max(weights.sum(), 1e-300)


def _highest_share(seen: float, size: float) -> float:
    """Clopper and Pearson's upper bound, from the share `seen` among so many independent samples."""
    from scipy.special import betaincinv  # a tenth of a plain prediction's time

    return float(betaincinv(seen * size + 1, max((1 - seen) * size, 1e-9), SURE))


def error_curve(confidence: np.ndarray, wrong: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> Curve:
    """A sample of confidence 0 is never accepted."""
    usable, groups = (confidence > 0) & (weights > 0), np.unique(groups, return_inverse=True)[1]
    levels = np.linspace(0, 1, THRESHOLDS, endpoint=False)
    thresholds = np.unique(np.quantile(confidence[usable], levels, method="lower")) if usable.any() else levels[:0]
    rows = []
    for threshold in thresholds[::-1]:
        own = weights * (confidence >= threshold)
        shares = own / own.sum()
        error = shares @ wrong
        size = effective_size(error, wrong - error, shares, groups)
        rows.append((threshold, own.sum(), error, _highest_share(error, size)))
    return Curve(*np.array(rows).reshape(-1, 4).T)


def _lower_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    """The highest cut that a new value falls below with at most that chance. It counts as one more, and the lowest."""
    order, shares = np.argsort(values), weights / weights.sum()
    newcomer = np.square(shares).sum()
    below = int(np.searchsorted(np.cumsum(shares[order]), share * (1 + newcomer) * (1 + 1e-9), "right"))
    return float(values[order[min(below, len(values)) - 1]]) if below else -np.inf


@dataclass(frozen=True)
class Calibration:
    """Held-out samples' answers, in no order that tells which sample is which."""

    scores: Tensor  # log-probabilities [n, K] under a balanced prior
    familiarity: Tensor
    labels: Tensor
    groups: Tensor
    counts: Tensor  # [K] training samples

    @classmethod
    def collect(cls, outputs: Iterable[Output], rows: Tensor, labels: np.ndarray, groups: np.ndarray) -> Self:
        """From the outputs for those `rows`."""
        targets, counts = torch.from_numpy(labels), torch.from_numpy(np.bincount(labels))
        kept = torch.zeros(len(labels), dtype=torch.bool)
        kept[rows[affordable(targets[rows], 1, len(counts), SCORES // len(counts))]] = True
        parts = [[part[kept[each.rows]] for part in (each.rows, each.fused, each.familiarity)] for each in outputs]
        rows, scores, familiarity = map(torch.cat, zip(*parts, strict=True))
        order = familiarity.argsort(stable=True)
        numbers = torch.from_numpy(groups)[rows[order]].unique(return_inverse=True)[1]
        return cls(scores[order].clamp_min(FLOOR), familiarity[order], targets[rows[order]], numbers, counts)

    def _weights(self, prior: Tensor | None = None) -> np.ndarray:
        return class_weights(self.labels.numpy(), np.ones(len(self.counts)) if prior is None else prior.numpy())

    @cached_property
    def least_familiarity(self) -> float:
        """Below it, a sample is taken to be of no known class. With few samples, it is the least that was seen."""
        cut = _lower_quantile(self.familiarity.numpy(), self._weights(), STRANGEST)
        return max(cut, float(self.familiarity.min()))

    def curve(self, prior: Tensor) -> Curve:
        confidence, predicted = (self.scores.double() + prior.log()).softmax(-1).max(-1)
        confidence = confidence * (self.familiarity >= self.least_familiarity)
        wrong = (predicted != self.labels).numpy()
        return error_curve(confidence.numpy(), wrong, self._weights(prior), self.groups.numpy())

    def floors(self, coverage: float) -> Tensor:
        """For each class, the least log-probability that puts it in a set: one for head, medium and tail classes.

        A size of class with too few samples for a floor of its own takes the lowest that any sample had.
        """
        own, weights = self.scores[torch.arange(len(self.labels)), self.labels].numpy(), self._weights()
        if (everyone := _lower_quantile(own, weights, 1 - coverage)) == -np.inf:
            return torch.full((len(self.counts),), everyone)
        sizes = torch.as_tensor(group_of(self.counts))
        cuts = np.full(len(GROUPS), -np.inf)
        for size in sizes[self.labels].unique().tolist():
            mask = (sizes[self.labels] == size).numpy()
            shares, miss = weights[mask] / weights[mask].sum(), 1 - coverage
            missed = own[mask] < _lower_quantile(own[mask], shares, miss)
            independent = effective_size(shares @ missed, missed - shares @ missed, shares, self.groups.numpy()[mask])
            cuts[size] = _lower_quantile(own[mask], shares, 1 - _highest_share(coverage, independent))
        return torch.tensor(cuts.clip(own.min()), dtype=torch.float32)[sizes]


class Decisions(NamedTuple):
    """For some samples. What was not asked for is None."""

    probabilities: np.ndarray  # [n, K]
    unknown: np.ndarray | None
    accepted: np.ndarray | None
    sets: np.ndarray | None  # [n, K]: which classes each set holds


class Policy:
    """Turns a model's outputs into decisions."""

    def __init__(
        self, prior: Tensor, calibration: Calibration | None, max_error: float | None, coverage: float | None
    ) -> None:
        for name, share in {"max_error": max_error, "sets": coverage}.items():
            if share is not None and not 0 < share < 1:
                raise AesError(f"{name} should be a share between 0 and 1, such as 0.05 or 0.9, but is {share}.")
        self.prior, self.max_error, self.coverage, self.caveats = prior, max_error, coverage, []
        self.least_familiarity = calibration.least_familiarity if calibration else None
        self.threshold = self.floors = None
        if calibration and max_error:
            curve = calibration.curve(prior)
            self.threshold = float(curve.thresholds[curve.bounds <= max_error].min(initial=np.inf))
            if self.threshold == np.inf:
                self.caveats.append(
                    f"The model's {len(calibration.labels):,} held-out samples cannot support an error of at most "
                    f"{100 * max_error:g}%, so nothing is accepted. The lowest bound that they support is "
                    f"{np.ceil(1000 * curve.bounds.min(initial=1)) / 10:g}%. Raise --max-error, or label more samples."
                )
        if calibration and coverage:
            self.floors = calibration.floors(coverage)
            if self.floors.isinf().all():
                self.caveats.append(
                    f"The model's {len(calibration.labels):,} held-out samples are too few for sets that are right "
                    f"{100 * coverage:g}% of the time, so each set holds every class. Lower --sets, or label more."
                )

    def __call__(self, output: Output) -> Decisions:
        probabilities = (output.fused.double() + self.prior.log()).softmax(-1)
        confidence, predicted = probabilities.max(-1)
        unknown = accepted = sets = None
        if self.least_familiarity is not None:
            unknown = (output.familiarity < self.least_familiarity).numpy()
            if self.threshold is not None:
                accepted = (confidence >= self.threshold).numpy() & ~unknown
        if self.floors is not None:
            likely = (output.fused.clamp_min(FLOOR) >= self.floors) & (self.prior > 0)
            sets = likely.scatter(1, predicted[:, None], True).numpy()
        return Decisions(probabilities.float().numpy(), unknown, accepted, sets)
