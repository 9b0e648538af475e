"""`aes fit`: from labelled images or embeddings to a model and an account of it."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path

import numpy as np
import torch

from aes.data.listing import some
from aes.errors import AesError
from aes.fitting.adapt import Choice, Request, adapt
from aes.fitting.backbone import new_backbone
from aes.fitting.cache import Cache
from aes.fitting.calibration import Calibration
from aes.fitting.classifier import default_run
from aes.fitting.commands import BACKBONE, SEEDS, SIZES
from aes.fitting.copies import SETS, find_copies
from aes.fitting.corrections import corrected, read_corrections
from aes.fitting.crossval import Task, Untestable, Validated, cross_validate
from aes.fitting.data import training_samples
from aes.fitting.embed import embed
from aes.fitting.folds import NEVER
from aes.fitting.headers import read_headers
from aes.fitting.model import CALIBRATION, MANIFEST, SEEN, WEIGHTS, FittedModel
from aes.fitting.output import REVIEW, check_folder, new_folder, tell, write_csv
from aes.fitting.related import Grouping, across_split, find_groups
from aes.fitting.report import REPORT_FILES, write_report
from aes.fitting.review import review, write_review
from aes.fitting.samples import Samples
from aes.fitting.scores import score
from aes.fitting.summary import NAMED, Account, balanced, summary

SPLITS = "splits.csv"
FILES = MANIFEST, WEIGHTS, SEEN, CALIBRATION, "model.onnx", SPLITS, REVIEW, *REPORT_FILES
Name = str | os.PathLike[str]


@torch.inference_mode(False)  # which also turns gradients on, whatever the caller's mode
def fit(
    data: Name,
    out: Name | None = None,
    *,
    backbone: str = BACKBONE,
    weights: Name | None = None,
    size: int | None = None,
    mirror: bool = False,
    frozen: bool = False,
    minutes: float | None = None,
    val: Name | None = None,
    test: Name | None = None,
    root: Name | None = None,
    group: str | None = None,
    independent: bool = False,
    corrections: Name | None = None,
    heads: Sequence[str] | None = None,
    seed: int = 0,
    cache: bool = True,
    force: bool = False,
) -> FittedModel:
    """The arguments are the command's. It prints the scores, and writes the model's folder if `out` names one."""
    started, folder, store = time.monotonic(), _path(out), Cache(cache)
    _check(size, frozen, minutes, seed)
    run, network = default_run(heads, int(seed)), None
    if folder:
        check_folder(folder, FILES, force)
    every = training_samples(Path(data), _path(root), group, val=_path(val), test=_path(test))
    typed = read_corrections(Path(corrections), every) if corrections else []
    every, notes = corrected(every, typed)
    sizes = ", ".join(f"{count:,} {part}" for part in SETS if (count := (every.parts == part).sum()))
    tell(f"{sizes} samples in {len(every.classes):,} classes: {some(every.classes, NAMED)}")
    if every.are_images:
        headers, trained = read_headers(every.files), every.parts != "test"
        network = new_backbone(backbone, _path(weights), size, mirror, every[headers.deep & trained].files)
        every = embed(replace(every, times=headers.times), network, store)
    originals, kept, copies = find_copies(every)
    samples = every[kept]
    seen = samples[samples.parts != "test"]
    grouping = find_groups(seen, independent)
    task, given = Task(seen.views, seen.labels, grouping.groups, run), seen.parts == "val"
    validated = _validated(task, given, grouping)
    if network and not frozen:
        request = Request(_path(weights), float(np.median(headers.sides[trained])), minutes, started, store, str(out))
        with torch.random.fork_rng():
            choice = adapt(seen, task, validated, network, request)
    else:
        choice = Choice(validated, [task.member()], network, "")

    calibration = Calibration.collect(choice.validated.outputs(), choice.validated.rows, task.labels, task.groups)
    classifier = choice.validated.classifier(choice.members, run)
    model = FittedModel(seen.classes, classifier, choice.backbone, frozenset(seen.contents), calibration)
    account = _account(model, choice, seen, grouping, [*notes, *copies], independent)
    if "test" in samples.parts:
        account = _tested(account, samples, independent, store)
    account.notes.append(f"The saved model is fitted on all {len(seen):,} samples that are not test samples.")
    rows = np.flatnonzero(kept & (every.parts != "test"))
    account = replace(account, suspects=review(every, originals, rows, task, validated, typed))

    if folder:
        with new_folder(folder, FILES, force) as partial:
            model.save(partial)
            write_csv(partial / SPLITS, _splits(every, originals, rows, task.groups, choice.validated.fold, folder))
            write_review(partial / REVIEW, account.suspects, typed)
            write_report(partial, account, model_files=(MANIFEST, WEIGHTS))
    tell(summary(account))
    if folder:
        tell(f"Open {folder / 'report.html'}.")
        tell(f"To share the model, copy only {MANIFEST} and {WEIGHTS}, and {CALIBRATION} for --max-error and --sets.")
    return model


def _path(name: Name | None) -> Path | None:
    return None if name is None else Path(name)


def _check(size: int | None, frozen: bool, minutes: float | None, seed: int) -> None:
    for name, value, (low, high) in ("size", SIZES[0] if size is None else size, SIZES), ("seed", seed, SEEDS):
        if not (isinstance(value, Integral) and low <= value <= high):
            raise AesError(f"{name} should be a whole number from {low} to {high}, but is {value!r}.")
    if minutes is not None and not 0 < minutes < math.inf:
        raise AesError(f"minutes should be a number above 0, but is {minutes}.")
    if frozen and minutes:
        raise AesError("--minutes is the time for tuning, which --frozen turns off. Give one of them.")


def _validated(task: Task, given: np.ndarray, grouping: Grouping) -> Validated:
    try:
        return cross_validate(task, given)
    except Untestable as error:
        remedy = " If the groups are wrong, give better ones in a `group` column, or none and --independent."
        raise AesError(f"{error} {grouping}{remedy * (len(set(task.groups)) < len(task.groups))}") from error


def _account(
    model: FittedModel, choice: Choice, seen: Samples, grouping: Grouping, notes: list[str], independent: bool
) -> Account:
    notes = [*filter(None, [choice.note]), str(grouping), *notes]
    if "val" in seen.parts:
        how, notes = "on your validation set", notes + across_split(seen, "val", independent)
    elif model.backbone and model.backbone.tuned:
        how = "on groups that were held out of the tuning"
    else:
        how = f"cross-validated in {len(choice.validated.backbones[0])} folds"
    return Account(score(model, choice.validated.outputs(), seen, grouping.groups), how, notes)


def _tested(account: Account, samples: Samples, independent: bool, cache: Cache) -> Account:
    """The account of the user's test set, beside the estimate that was made without it."""
    model, test = account.scores.model, samples[samples.parts == "test"]
    views = embed(test, model.backbone, cache).views if model.backbone and model.backbone.tuned else test.views
    outputs = model.classifier.outputs(torch.from_numpy(views))
    scores = score(model, outputs, test, find_groups(test, independent).groups)
    notes = [f"Without the test set, {account.how}: {balanced(account.scores)}.", *account.notes]
    notes += across_split(samples, "test", independent)
    return replace(account, scores=scores, how="on your test set", notes=notes, estimate=account.scores, fresh=True)


def _splits(
    samples: Samples, originals: np.ndarray, seen: np.ndarray, groups: np.ndarray, folds: np.ndarray, out: Path
) -> list[Sequence[str]]:
    """A label file that gives the same model. An embedding's path is its row. `groups` and `folds` are of `seen`."""
    paths = [os.path.relpath(path, out) for path in samples.files] if samples.rows is None else samples.rows.astype(str)
    placed = {
        row: (str(group + 1), "" if fold == NEVER else str(fold + 1))
        for row, group, fold in zip(seen.tolist(), groups, folds, strict=True)
    }
    rows: list[Sequence[str]] = [("path", "label", "split", "group", "fold", "copy_of")]
    for row, (label, part, original) in enumerate(zip(samples.labels, samples.parts, originals, strict=True)):
        place = placed.get(original, ("", ""))
        rows.append((paths[row], samples.classes[label], part, *place, paths[original] if original != row else ""))
    return rows
