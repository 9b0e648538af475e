"""`aes evaluate`: a model's scores on labelled data."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from aes.analysis.answers import answers, concatenated
from aes.backbones.extract import gathered
from aes.data.catalogue import Catalogue, flat
from aes.data.layouts import list_any
from aes.data.listing import check_classes
from aes.data.sources import FileCatalogue, listed
from aes.errors import AesError
from aes.fitting.data import EMBEDDINGS, only_part, read_embeddings
from aes.fitting.model import Backbone, FittedModel, load_model
from aes.fitting.output import new_folder
from aes.fitting.prior import Prior
from aes.fitting.report import REPORT_FILES, Scores, summary, write_report
from aes.fusion.base import together
from aes.fusion.panels import ROWS


def features_of(catalogue: Catalogue, rows: list[int], backbone: Backbone | None, name: str) -> Tensor:
    """[V, N, D]."""
    if not (backbone and isinstance(catalogue, FileCatalogue)):
        return torch.from_numpy(catalogue.read(rows))[None]
    return gathered(backbone.all_features(catalogue.paths[row] for row in rows), len(rows), name)


def score(
    model: FittedModel,
    catalogue: Catalogue,
    rows: list[int],
    labels: np.ndarray,
    features: Tensor,
    prior: Prior = "balanced",
) -> Scores:
    """Predictions are made first, from the features alone."""
    priors = torch.stack([model.prior(prior), model.prior("training")])[:, None]  # one pass serves both
    parts: dict[str, list[dict[str, Tensor]]] = {"aes_plus": [], "aes_plus_training_prior": [], "ce": []}
    for chunk in features.split(ROWS, 1):
        found = *model.classifier.probabilities(chunk, priors), model.classifier.baseline(chunk)
        for part, probabilities in zip(parts.values(), found, strict=True):
            part.append(answers([together(probabilities)]))
    made = {name: concatenated(part) for name, part in parts.items()}
    return Scores(
        model,
        labels,
        {name: (own["predicted"].numpy(), own["confidence"].numpy()) for name, own in made.items()},
        [catalogue.paths[row] for row in rows] if isinstance(catalogue, FileCatalogue) else [],
        str(prior) if prior in ("balanced", "training") else "given",
    )


def evaluate(
    folder: Path,
    data: Path,
    *,
    out: Path | None,
    root: Path | None = None,
    prior: Prior = "balanced",
    force: bool = False,
) -> None:
    """Of split data, the test set is scored. Samples that the model was fitted on are left out."""
    with ExitStack() as stack:
        partial = stack.enter_context(new_folder(out, REPORT_FILES, force)) if out else None
        model = load_model(folder)
        model.prior(prior)
        catalogue = _catalogue(model, data, root)
        if len(catalogue.parts) > 1 and "test" not in catalogue.parts:
            raise AesError(f"{data} is split, and has no test rows.")
        rows, labels = flat(catalogue.parts.get("test") or next(iter(catalogue.parts.values())))
        seen = {row.tobytes() for row in model.seen.numpy()}
        fresh = np.array([catalogue.fingerprints[row] not in seen for row in rows])
        if not fresh.any():
            raise AesError(f"The model was fitted on every sample of {data}, so a score would mean nothing.")
        rows, note = np.array(rows)[fresh].tolist(), f"{fresh.sum():,} samples."
        if not fresh.all():
            note += f" Left out: {len(fresh) - fresh.sum():,} that the model was fitted on."
        features = features_of(catalogue, rows, model.backbone, "test")
        scores = score(model, catalogue, rows, labels[fresh], features, prior)
        if partial:
            write_report(partial, scores, note)
    print(f"{summary(scores)}\n{note}")


def _catalogue(model: FittedModel, data: Path, root: Path | None) -> Catalogue:
    if data.suffix.lower() in EMBEDDINGS:
        catalogue = read_embeddings(data, model.classes)
        model.embeddings(catalogue.read([0]), f"A row of {data}")
        return catalogue
    frame, classes = model.needs_backbone().encoder.frame, only_part(list_any(data, root), "test", data)
    check_classes(set(model.classes), (name for name, paths in classes.items() if paths), data)
    return listed({"train": {name: classes.get(name, []) for name in model.classes}}, frame)
