"""`aes evaluate`: a model's scores on labelled data."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from aes.errors import AesError
from aes.fitting.cache import Cache
from aes.fitting.commands import MAX_ERROR, SETS
from aes.fitting.data import samples_to_score
from aes.fitting.embed import embed
from aes.fitting.headers import read_headers
from aes.fitting.model import SEEN, load_model
from aes.fitting.output import check_folder, new_folder, tell
from aes.fitting.prior import Prior
from aes.fitting.related import find_groups
from aes.fitting.report import REPORT_FILES, write_report
from aes.fitting.scores import score
from aes.fitting.summary import Account, summary


def evaluate(
    folder: Path,
    data: Path,
    *,
    out: Path | None,
    root: Path | None = None,
    group: str | None = None,
    independent: bool = False,
    prior: Prior = "balanced",
    max_error: float | None = None,
    sets: float | None = None,
    unknown: bool = False,
    cache: bool = True,
    force: bool = False,
) -> None:
    """Of split data, the test set is scored. Samples that the model was fitted on are left out."""
    if out:
        check_folder(out, REPORT_FILES, force)
    model = load_model(folder)
    model.policy(prior, MAX_ERROR if unknown and max_error is None else max_error, sets)
    samples = samples_to_score(data, root, group, model.classes, unknown)
    if samples.are_images:
        samples = embed(replace(samples, times=read_headers(samples.files).times), model.needs_backbone(), Cache(cache))
    else:
        model.embeddings(samples.views[0, :1], f"A row of {data}")
    fresh, notes = np.array([content not in (model.seen or ()) for content in samples.contents]), []
    known = samples.labels < len(model.classes)
    if not known.any():
        raise AesError(f"{data} has no sample of a class that the model knows.")
    if not (fresh & known).any():
        raise AesError(f"The model was fitted on every sample of {data}, so a score would mean nothing.")
    if not fresh.all():
        notes.append(f"{fresh.sum():,} samples. Left out: {(~fresh).sum():,} that the model was fitted on.")
    if model.seen is None:
        notes.append(f"{folder} has no {SEEN}, so any samples that the model was fitted on are scored too.")
    samples, strangers = samples[fresh & known], samples[fresh & ~known]
    grouping = find_groups(samples, independent)
    outputs, others = (model.classifier.outputs(torch.from_numpy(each.views)) for each in (samples, strangers))
    scores = score(model, outputs, samples, grouping.groups, prior, max_error or MAX_ERROR, sets or SETS, others)
    account = Account(scores, "on these data", [*notes, str(grouping)], fresh=True)
    if out:
        with new_folder(out, REPORT_FILES, force) as partial:
            write_report(partial, account)
    tell(summary(account))
