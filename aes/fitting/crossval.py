"""Cross-validating `aes_plus`, and fitting it to every sample.

Each fold's heads are trained without it. The fusion is fitted to what the heads make of the folds that they did not
see, and each fold is scored by a fusion that was fitted to the other folds.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from aes.config import Run
from aes.errors import AesError
from aes.fitting.classifier import FeatureClassifier, Member, Output, Votes, output, pooled
from aes.fitting.folds import FOLDS, NEVER, deal, deal_within
from aes.fusion.panels import ROWS
from aes.fusion.plus import Chosen, Plus, affordable, cross_fit_plus
from aes.params import shipped

FUSED = 1500  # samples that the fusion is fitted to, the largest classes giving way first
LOGITS, FEWEST = 2**20, 300  # with many classes it takes only so many logits, or else so many samples
KEPT = 2**25  # samples times classes, up to which the held-out outputs stay in memory


class Untestable(AesError):
    """No class has two groups."""


class Fold:
    """Heads that were trained on some rows, and perhaps without some classes, to test some others."""

    def __init__(self, views: Tensor, labels: Tensor, trained: Tensor, held: Tensor, run: Run) -> None:
        self.views, self.classes = views, int(labels.max()) + 1
        self.known, numbers = labels[trained].unique(return_inverse=True)
        self.tests = held & torch.isin(labels, self.known)
        self.member = Member.fit(views[:, trained], numbers, run, shipped().aes_plus)

    def votes(self, rows: Tensor) -> Votes:
        logits, plain, familiarity = self.member(self.views[:, rows])
        return Votes(self._widened(logits), self._widened(plain), familiarity)

    def _widened(self, logits: Tensor) -> Tensor:
        """A class that it never saw is as unlikely as the least likely one."""
        if len(self.known) == self.classes:
            return logits
        whole = logits.amin(-1, keepdim=True).expand(*logits.shape[:-1], self.classes).clone()
        whole[..., self.known] = logits
        return whole


Folds = Sequence[Fold]  # of one backbone; no two test the same row


def _unseen_votes(backbones: Sequence[Folds], rows: Tensor) -> Votes:
    """Each row's, from the heads of each backbone that were trained without it."""
    found = []
    for folds in backbones:
        places = [fold.tests[rows].nonzero()[:, 0] for fold in folds]
        votes = [fold.votes(rows[own]) for fold, own in zip(folds, places, strict=True) if len(own)]
        order, (logits, plain, familiarity) = torch.cat(places).argsort(), zip(*votes, strict=True)
        found.append(Votes(torch.cat(logits, 1)[:, order], torch.cat(plain)[order], torch.cat(familiarity)[order]))
    return pooled(found)


@dataclass(frozen=True)
class Validated:
    """The fusion of some backbones' heads, and how it does on the `rows` that all of them can test."""

    backbones: Sequence[Folds]
    fold: np.ndarray  # of each sample
    rows: Tensor
    chosen: Chosen
    fusions: dict[int, Plus]  # each fitted without the samples of that fold

    def outputs(self) -> Iterable[Output]:
        """From heads and a fusion that were not fitted to the sample's group."""
        return self._kept if len(self.rows) * len(self.chosen.fusion.groups) <= KEPT else self._worked_out()

    @cached_property
    def _kept(self) -> list[Output]:
        return list(self._worked_out())

    def _worked_out(self) -> Iterator[Output]:
        fold = self.fold[self.rows.numpy()]
        for index in np.unique(fold).tolist():
            fusion = self.fusions.get(index, self.chosen.fusion)  # which then saw none of this fold
            for rows in self.rows[fold == index].split(ROWS):
                yield output(rows, _unseen_votes(self.backbones, rows), fusion)

    def classifier(self, members: Sequence[Member], run: Run) -> FeatureClassifier:
        """With the heads that take the folds' place."""
        notes = {"run": run.model_dump(mode="json"), "aes_plus": shipped().aes_plus.model_dump()}
        counts = members[0].panel.heads.task.counts
        return FeatureClassifier(members, self.chosen.fusion, counts, notes | {"rule": self.chosen.rule})


class Task(NamedTuple):
    """Features [V, N, D], and what is known of their samples."""

    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    run: Run

    def member(self) -> Member:
        """Trained on every sample."""
        return Member.fit(torch.from_numpy(self.features), torch.from_numpy(self.labels), self.run, shipped().aes_plus)

    def fold(self, trained: np.ndarray, held: np.ndarray) -> Fold:
        return Fold(*map(torch.from_numpy, (self.features, self.labels, trained, held)), self.run)  # type: ignore[call-arg, arg-type]


def cross_validate(task: Task, given: np.ndarray | None = None) -> Validated:
    """If a validation set is `given`, as a mask, it alone is held out."""
    if given is not None and given.any():
        fold, masks = deal_within(given, task.labels, task.groups, task.run.seed), [given]
    else:
        fold = deal(task.labels, task.groups, FOLDS, task.run.seed)
        masks = [fold == index for index in range(FOLDS)]
    masks = [held for held in masks if _can_test(task.labels, held)]
    if not masks:
        raise Untestable(
            "No sample is left for validation: that takes a class with two samples that are not copies or of one "
            "group. Add samples, or give a validation set."
        )
    folds = [task.fold(~held, held) for held in tqdm(masks, "Cross-validating", unit="fold", mininterval=2, delay=2)]
    return fuse([folds], task.labels, fold)


def _can_test(labels: np.ndarray, held: np.ndarray) -> bool:
    known = np.unique(labels[~held])
    return len(known) > 1 and bool(np.isin(labels[held], known).any())


def testable(folds: Folds) -> Tensor:
    return torch.stack([fold.tests for fold in folds]).any(0)


def fuse(backbones: Sequence[Folds], labels: np.ndarray, fold: np.ndarray) -> Validated:
    tested = torch.stack([*map(testable, backbones), torch.from_numpy(fold != NEVER)]).all(0).nonzero()[:, 0]
    targets, heads = torch.from_numpy(labels), sum(len(folds[0].member.panel.names) for folds in backbones)
    counts = targets.bincount()
    rows = tested[
        affordable(targets[tested], heads, len(counts), min(FUSED, max(FEWEST, LOGITS // (heads * len(counts)))))
    ]
    logits = torch.cat([_unseen_votes(backbones, chunk).logits for chunk in rows.split(ROWS)], 1)
    own_labels, own_fold = (tensor[rows].to(logits.device) for tensor in (targets, torch.from_numpy(fold)))
    chosen, fusions = cross_fit_plus(logits, own_labels, own_fold, counts, shipped().aes_plus)
    return Validated(backbones, fold, tested, chosen, fusions)
