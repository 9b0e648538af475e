"""`aes fit`: from labelled images or embeddings to a model and an account of it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from aes.config import Run
from aes.data.listing import some
from aes.errors import AesError
from aes.fitting.backbone import Backbone, new_backbone, read_headers
from aes.fitting.classifier import default_run
from aes.fitting.copies import SETS, find_copies
from aes.fitting.crossval import Untestable, cross_validate
from aes.fitting.data import training_samples
from aes.fitting.folds import NEVER
from aes.fitting.model import MANIFEST, SEEN, WEIGHTS, FittedModel
from aes.fitting.output import check_folder, new_folder, tell
from aes.fitting.related import across_split, find_groups
from aes.fitting.report import NAMED, REPORT_FILES, Account, balanced, summary, write_csv, write_report
from aes.fitting.samples import Samples
from aes.fitting.scores import score
from aes.fitting.unfinished import kept_until_done

SPLITS = "splits.csv"
FILES = MANIFEST, WEIGHTS, SEEN, "model.onnx", SPLITS, *REPORT_FILES


def fit(
    data: Path,
    out: Path,
    *,
    backbone: str,
    weights: Path | None = None,
    size: int | None = None,
    mirror: bool = False,
    val: Path | None = None,
    test: Path | None = None,
    root: Path | None = None,
    group: str | None = None,
    independent: bool = False,
    heads: Sequence[str] | None = None,
    seed: int = 0,
    force: bool = False,
) -> None:
    run, network = default_run(heads, seed), None
    check_folder(out, FILES, force)
    every = training_samples(data, root, group, val=val, test=test)
    sizes = ", ".join(f"{count:,} {part}" for part in SETS if (count := (every.parts == part).sum()))
    tell(f"{sizes} samples in {len(every.classes):,} classes: {some(every.classes, NAMED)}")
    with kept_until_done(out) as unfinished:
        if every.paths is not None and every.are_images:
            headers = read_headers(every)
            deep = every.paths[headers.deep & (every.parts != "test")].tolist()
            network = new_backbone(backbone, weights, size, mirror, deep)
            every = network.embed(every, headers, unfinished)
        account = _fitted(every, network, run, independent, out, force)
    tell(f"{summary(account)}\nOpen {out / 'report.html'}.")
    tell(f"To share the model, copy only {MANIFEST} and {WEIGHTS}: the other files there name or show your data.")


def _fitted(every: Samples, network: Backbone | None, run: Run, independent: bool, out: Path, force: bool) -> Account:
    """From features to the model's folder."""
    originals, kept, notes = find_copies(every)
    samples = every[kept]
    seen = samples[samples.parts != "test"]
    grouping = find_groups(seen, independent)
    groups = grouping.groups
    try:
        validated = cross_validate(seen.views, seen.labels, groups, seen.parts == "val", run)
    except Untestable as error:
        remedy = " If the groups are wrong, give better ones in a `group` column, or none and --independent."
        raise AesError(f"{error} {grouping}{remedy * (len(set(groups)) < len(groups))}") from error
    model = FittedModel(seen.classes, validated.classifier, network, frozenset(seen.contents))

    how = "on your validation set" if "val" in seen.parts else f"cross-validated in {len(validated.folds)} folds"
    account = Account(score(model, validated.outputs(), seen, groups), how, [str(grouping), *notes])
    if "val" in seen.parts:
        account.notes.extend(across_split(seen, "val", independent))
    if "test" in samples.parts:
        account = _tested(account, samples, independent)
    account.notes.append(f"The saved model is fitted on all {len(seen):,} samples that are not test samples.")

    with new_folder(out, FILES, force) as folder:
        model.save(folder)
        rows = np.flatnonzero(kept & (every.parts != "test"))
        write_csv(folder / SPLITS, _splits(every, originals, rows, groups, validated.fold, out))
        write_report(folder, account, model_files=(MANIFEST, WEIGHTS))
    return account


def _tested(account: Account, samples: Samples, independent: bool) -> Account:
    """The account of the user's test set, beside the estimate that was made without it."""
    model, test = account.scores.model, samples[samples.parts == "test"]
    outputs = model.classifier.outputs(torch.from_numpy(test.views))
    scores = score(model, outputs, test, find_groups(test, independent).groups)
    notes = [f"Without the test set, {account.how}: {balanced(account.scores)}.", *account.notes]
    notes += across_split(samples, "test", independent)
    return replace(account, scores=scores, how="on your test set", notes=notes, estimate=account.scores)


def _splits(
    samples: Samples, originals: np.ndarray, seen: np.ndarray, groups: np.ndarray, folds: np.ndarray, out: Path
) -> list[Sequence[str]]:
    """A label file that gives the same model. An embedding's path is its row. `groups` and `folds` are of `seen`."""
    paths = [os.path.relpath(samples.name(row), out) if samples.are_images else str(row) for row in range(len(samples))]
    placed = {
        row: (str(group + 1), "" if fold == NEVER else str(fold + 1))
        for row, group, fold in zip(seen.tolist(), groups, folds, strict=True)
    }
    rows: list[Sequence[str]] = [("path", "label", "split", "group", "fold", "copy_of")]
    for row, (label, part, original) in enumerate(zip(samples.labels, samples.parts, originals, strict=True)):
        place = placed.get(original, ("", ""))
        rows.append((paths[row], samples.classes[label], part, *place, paths[original] * int(original != row)))
    return rows
