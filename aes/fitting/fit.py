"""`aes fit`: from labelled images or embeddings to a model and an account of it."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from aes.config import Split
from aes.data.catalogue import flat
from aes.data.sources import listed
from aes.data.splits import split
from aes.errors import AesError
from aes.fitting.classifier import FeatureClassifier, default_run
from aes.fitting.data import EMBEDDINGS, POOL, image_listing, read_embeddings
from aes.fitting.evaluate import features_of, score
from aes.fitting.model import MANIFEST, WEIGHTS, Backbone, FittedModel
from aes.fitting.output import new_folder
from aes.fitting.report import REPORT_FILES, summary, write_report, write_splits

LARGEST = 224  # pixels, unless asked for: some models' own size is 518, and five times the work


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
    heads: Sequence[str] | None = None,
    seed: int = 0,
    force: bool = False,
) -> None:
    run = default_run(heads, seed)
    with new_folder(out, (MANIFEST, WEIGHTS, "model.onnx", "splits.csv", *REPORT_FILES), force) as folder:
        if data.suffix.lower() in EMBEDDINGS:
            if val or test:
                raise AesError("With embeddings, give the sets in a `split` array, and leave out --val and --test.")
            catalogue, network = read_embeddings(data), None
        else:
            listing = image_listing(data, root, val=val, test=test)
            network = _backbone(backbone, weights, size, mirror)
            catalogue = listed(listing, network.encoder.frame)
        settings = Split(seed=seed, order="name", largest=1, pool=POOL, image_size=LARGEST)
        parts = {name: flat(part) for name, part in split(catalogue, None, settings, official=False).items()}
        sizes = ", ".join(f"{len(rows):,} {name}" for name, (rows, _) in parts.items())
        print(f"{len(catalogue.classes):,} classes; {sizes}", file=sys.stderr)
        found = {name: features_of(catalogue, rows, network, name) for name, (rows, _) in parts.items()}
        train, validation = ((found[name], torch.from_numpy(parts[name][1])) for name in ("train", "val"))
        seen = b"".join(catalogue.fingerprints[row] for name in ("train", "val") for row in parts[name][0])
        prints = torch.tensor(np.frombuffer(seen, np.uint8)).view(-1, 16)
        model = FittedModel(catalogue.classes, FeatureClassifier.fit(*train, *validation, run), network, prints)
        model.save(folder)
        scores = score(model, catalogue, *parts["test"], found["test"])
        write_splits(folder / "splits.csv", catalogue, parts)
        write_report(folder, scores, f"{sizes}. The test set chose nothing.")
    print(f"{summary(scores)}\nThe model is in {out}; open report.html there.")


def _backbone(name: str, weights: Path | None, size: int | None, mirror: bool) -> Backbone:
    from aes.backbones.pretrained import Encoder, native_size  # timm takes seconds to import

    if weights and not weights.is_file():
        raise AesError(f"{weights} does not exist. Name a file of {name}'s weights.")
    return Backbone(Encoder(name, size or min(native_size(name), LARGEST), weights or True), mirror)
