"""`aes evaluate`: a model's scores on labelled data."""

from pathlib import Path

import numpy as np
import torch

from aes.errors import AesError
from aes.fitting.backbone import read_headers
from aes.fitting.data import samples_to_score
from aes.fitting.model import SEEN, load_model
from aes.fitting.output import check_folder, new_folder, tell
from aes.fitting.prior import Prior
from aes.fitting.related import find_groups
from aes.fitting.report import REPORT_FILES, Account, summary, write_report
from aes.fitting.scores import score


def evaluate(
    folder: Path,
    data: Path,
    *,
    out: Path | None,
    root: Path | None = None,
    group: str | None = None,
    independent: bool = False,
    prior: Prior = "balanced",
    force: bool = False,
) -> None:
    """Of split data, the test set is scored. Samples that the model was fitted on are left out."""
    if out:
        check_folder(out, REPORT_FILES, force)
    model = load_model(folder)
    model.prior(prior)
    samples = samples_to_score(data, root, group, model.classes)
    if samples.are_images:
        samples = model.needs_backbone().embed(samples, read_headers(samples))
    else:
        model.embeddings(samples.views[0, :1], f"A row of {data}")
    fresh, notes = np.array([content not in (model.seen or ()) for content in samples.contents]), []
    if not fresh.any():
        raise AesError(f"The model was fitted on every sample of {data}, so a score would mean nothing.")
    if not fresh.all():
        notes.append(f"{fresh.sum():,} samples. Left out: {(~fresh).sum():,} that the model was fitted on.")
    if model.seen is None:
        notes.append(f"{folder} has no {SEEN}, so any samples that the model was fitted on are scored too.")
    samples = samples[fresh]
    grouping = find_groups(samples, independent)
    outputs = model.classifier.outputs(torch.from_numpy(samples.views))
    account = Account(score(model, outputs, samples, grouping.groups, prior), "on these data", [*notes, str(grouping)])
    if out:
        with new_folder(out, REPORT_FILES, force) as partial:
            write_report(partial, account)
    tell(summary(account))
