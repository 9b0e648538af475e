"""Cross-validating `aes_plus`, and fitting it to every sample.

Each fold's heads are trained without it. The fusion is fitted to what the heads make of the folds that they did not
see, and each fold is scored by a fusion that was fitted to the other folds.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from aes.config import AesPlus, Run
from aes.errors import AesError
from aes.fitting.classifier import FeatureClassifier, Output, sized, train_panel
from aes.fitting.folds import NEVER, deal
from aes.fusion.panels import ROWS
from aes.fusion.plus import Plus, affordable, cross_fit_plus
from aes.params import shipped

FOLDS = 5
FUSED = 3000  # samples that the fusion is fitted to, the largest classes giving way first; or three a class


class Untestable(AesError):
    """No class has two groups."""


class Fold:
    """Heads that were trained without some rows, and perhaps without some classes."""

    def __init__(self, views: Tensor, labels: Tensor, held: Tensor, run: Run, settings: AesPlus) -> None:
        self.views, self.classes = views, int(labels.max()) + 1
        self.known, numbers = labels[~held].unique(return_inverse=True)
        self.rows = (held & torch.isin(labels, self.known)).nonzero()[:, 0]  # those that it can test
        self.rescale, self.panel = train_panel(views[:, ~held], numbers, run, settings)

    def logits(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Every head's [T, n, K], and the cross-entropy classifier's [n, K]."""
        features = self.rescale(self.views[:, rows].to(self.panel.bias.device))
        return self._widened(self.panel(features)), self._widened(self.panel.stage1(features))

    def _widened(self, logits: Tensor) -> Tensor:
        """A class that it never saw is as unlikely as the least likely one."""
        whole = logits.amin(-1, keepdim=True).expand(*logits.shape[:-1], self.classes).clone()
        whole[..., self.known] = logits
        return whole


@dataclass(frozen=True)
class Validated:
    classifier: FeatureClassifier
    fold: np.ndarray  # of each sample
    folds: list[Fold]
    fusions: dict[int, Plus]  # each fitted without the samples of that fold

    def outputs(self) -> Iterator[Output]:
        """For every sample that can be tested, from heads and a fusion that were not fitted to its group."""
        for heads in self.folds:
            for index in np.unique(self.fold[heads.rows]).tolist():
                fusion = self.fusions.get(index, self.classifier.fusion)  # which then saw none of this fold
                for rows in heads.rows[self.fold[heads.rows.numpy()] == index].split(ROWS):
                    logits, plain = heads.logits(rows)
                    yield Output(rows, fusion(logits).cpu(), plain.cpu())


@torch.inference_mode(False)  # which also turns gradients on, whatever the caller's mode
def cross_validate(
    features: np.ndarray, labels: np.ndarray, groups: np.ndarray, given: np.ndarray, run: Run, refit: bool = True
) -> Validated:
    """From features [V, N, D]. If a validation set is `given`, as a mask, it alone is held out.

    Without `refit`, the classifier is not trained on that set either.
    """
    settings, views, targets = shipped().aes_plus, torch.from_numpy(features), torch.from_numpy(labels)
    run = sized(run, len(labels))
    if given.any():
        fold, masks = np.full(len(labels), NEVER), [given]
        fold[given] = deal(labels[given], groups[given], FOLDS, run.seed).clip(0)
    else:
        fold = deal(labels, groups, FOLDS, run.seed)
        masks = [fold == index for index in range(FOLDS)]
    masks = [held for held in masks if _can_test(labels, held)]
    if not masks:
        raise Untestable(
            "No sample is left for validation: that takes a class with two samples that are not copies or of one "
            "group. Add samples, or give a validation set."
        )
    bar = tqdm(masks, "Cross-validating", unit="fold", mininterval=2, delay=2)
    folds = [Fold(views, targets, torch.from_numpy(held), run, settings) for held in bar]
    rescale, panel = train_panel(views, targets, run, settings) if refit else (folds[0].rescale, folds[0].panel)
    rows, logits = _held_out_logits(folds, targets, len(panel.names))
    own_labels, own_fold = (tensor[rows].to(logits.device) for tensor in (targets, torch.from_numpy(fold)))
    chosen, fusions = cross_fit_plus(logits, own_labels, own_fold, panel.heads.task.counts, settings)
    notes = {"run": run.model_dump(mode="json"), "aes_plus": settings.model_dump(), "rule": chosen.rule}
    return Validated(FeatureClassifier(rescale, panel, chosen.fusion, notes), fold, folds, fusions)


def _can_test(labels: np.ndarray, held: np.ndarray) -> bool:
    known = np.unique(labels[~held])
    return len(known) > 1 and bool(np.isin(labels[held], known).any())


def _held_out_logits(folds: list[Fold], labels: Tensor, heads: int) -> tuple[Tensor, Tensor]:
    """The rows that the fusion is fitted to, and their logits [T, n, K]."""
    tested, classes = torch.cat([fold.rows for fold in folds]), folds[0].classes
    rows = tested[affordable(labels[tested], heads, classes, max(FUSED, 3 * classes))]
    chunks = ((fold, chunk) for fold in folds for chunk in rows[torch.isin(rows, fold.rows)].split(ROWS))
    return rows, torch.cat([fold.logits(chunk)[0] for fold, chunk in chunks if len(chunk)], 1)
