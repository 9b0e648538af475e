"""`aes predict`: any number of files to CSV, a block at a time."""

import csv
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from torch import Tensor
from tqdm import tqdm

from aes.data.folders import files_under, note_others
from aes.data.images import unreadable
from aes.data.labels import listed_paths
from aes.data.listing import is_image
from aes.data.sheets import as_text, check_packing
from aes.errors import AesError
from aes.fitting.backbone import Block
from aes.fitting.embeddings import EMBEDDINGS, read_arrays, texts
from aes.fitting.model import FittedModel, load_model
from aes.fitting.output import check_replaceable, text_output
from aes.fitting.prior import Prior
from aes.fusion.panels import ROWS

LISTS = ".csv", ".tsv", ".txt"
HEADER = "path", "label", "confidence"


def predict(
    folder: Path,
    inputs: Sequence[str],
    *,
    out: Path | None,
    root: Path | None = None,
    top_k: int = 1,
    prior: Prior = "balanced",
    force: bool = False,
) -> None:
    """An unreadable image gets a row with no label, and an error once every other row is written."""
    for name in inputs:
        if name != "-" and not os.path.exists(name):
            raise AesError(f"{name} does not exist. Name images, or folders of them.")
        if os.path.isfile(name):
            check_packing(name)
    if out:
        check_replaceable(out, force)
    model = load_model(folder)
    weights, ranks, faults = model.prior(prior), min(top_k, len(model.classes)), []
    header = [*HEADER, *(f"{name}_{rank}" for rank in range(2, ranks + 1) for name in HEADER[1:])]
    output = text_output(out) if out else nullcontext(sys.stdout)
    with output as file, tqdm(desc="Predicting", unit="image", mininterval=2, delay=2) as bar:
        writer, done = csv.writer(file, lineterminator="\n"), 0
        writer.writerow(header)
        for names, own_faults, features, _ in _blocks(model, inputs, root):
            cells = (
                _cells(model, model.classifier.probabilities(features, weights), ranks)
                if features.numel()
                else iter(())
            )
            for name, fault in zip(names, own_faults, strict=True):
                writer.writerow([as_text(name), *([""] * 2 * ranks if fault else next(cells))])
            faults += list(filter(None, own_faults))
            done += len(names)
            bar.update(len(names))
        if not done:
            raise AesError(f"There is no image in {', '.join(inputs)}.")
    if faults:
        raise AesError(f"{unreadable(faults)}\nTheir rows have no label. The other {done - len(faults):,} are written.")


def _cells(model: FittedModel, probabilities: Tensor, ranks: int) -> Iterator[list[str]]:
    for values, classes in zip(*(part.tolist() for part in probabilities.topk(ranks)), strict=True):
        yield [cell for p, c in zip(values, classes, strict=True) for cell in (as_text(model.classes[c]), f"{p:.4f}")]


def _blocks(model: FittedModel, inputs: Sequence[str], root: Path | None) -> Iterator[Block]:
    if not any(name.lower().endswith(EMBEDDINGS) for name in inputs):
        yield from model.needs_backbone().blocks(_paths(inputs, root))
        return
    for name in inputs:
        arrays = read_arrays(Path(name))
        features = model.embeddings(arrays["features"], name)
        paths = texts(arrays["paths"]) if "paths" in arrays else [f"{name}:{n}" for n in range(features.shape[1])]
        for start in range(0, len(paths), ROWS):
            yield Block(block := paths[start : start + ROWS], [None] * len(block), features[:, start : start + ROWS])


def _paths(inputs: Sequence[str], root: Path | None) -> Iterator[str]:
    others = []
    for name in inputs:
        if name == "-":
            yield from filter(None, (line.rstrip("\r\n") for line in sys.stdin))
        elif os.path.isdir(name):
            for path in files_under(name):
                if is_image(path):
                    yield path
                else:
                    others.append(path)
        else:
            yield from listed_paths(Path(name), root) if name.lower().endswith(LISTS) else [name]
    note_others(others)
