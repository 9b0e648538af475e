"""`aes predict`: any number of files to CSV, a block at a time."""

import csv
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from torch import Tensor
from tqdm import tqdm

from aes.data.folders import images_under
from aes.data.images import unreadable
from aes.data.sheets import as_text
from aes.errors import AesError
from aes.fitting.data import EMBEDDINGS, read_arrays
from aes.fitting.model import FittedModel, load_model
from aes.fitting.prior import Prior
from aes.fusion.panels import ROWS
from aes.storage import atomic

HEADER = "path", "label", "confidence"


def predict(
    folder: Path,
    inputs: Sequence[str],
    *,
    out: Path | None,
    top_k: int = 1,
    prior: Prior = "balanced",
    force: bool = False,
) -> None:
    """An unreadable image gets a row with no label, and an error once every other row is written."""
    for name in inputs:
        if name != "-" and not os.path.exists(name):
            raise AesError(f"{name} does not exist. Name images, or folders of them.")
    if out and out.exists() and not (out.is_file() and (force or _holds_predictions(out))):
        raise AesError(f"{out} exists, and holds no predictions. Name another file, or add --force to replace it.")
    model = load_model(folder)
    weights, ranks, faults = model.prior(prior), min(top_k, len(model.classes)), []
    header = [*HEADER, *(f"{name}_{rank}" for rank in range(2, ranks + 1) for name in HEADER[1:])]
    with _opened(out) as file, tqdm(desc="Predicting", unit="image", mininterval=2, delay=2) as bar:
        writer, done = csv.writer(file, lineterminator="\n"), 0
        writer.writerow(header)
        for names, own_faults, features in _blocks(model, inputs):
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


def _holds_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(100).startswith(",".join(HEADER).encode())


@contextmanager
def _opened(out: Path | None) -> Iterator[TextIO]:
    if out is None:
        yield sys.stdout
        return
    with (
        atomic(out.resolve()) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def _cells(model: FittedModel, probabilities: Tensor, ranks: int) -> Iterator[list[str]]:
    for values, classes in zip(*(part.tolist() for part in probabilities.topk(ranks)), strict=True):
        yield [cell for p, c in zip(values, classes, strict=True) for cell in (as_text(model.classes[c]), f"{p:.4f}")]


def _blocks(model: FittedModel, inputs: Sequence[str]) -> Iterator[tuple[list[str], Sequence[AesError | None], Tensor]]:
    if not any(name.lower().endswith(EMBEDDINGS) for name in inputs):
        yield from model.needs_backbone().features(_paths(inputs))
        return
    for name in inputs:
        arrays = read_arrays(Path(name))
        features = model.embeddings(arrays["features"], name)
        paths = (
            arrays["paths"].astype(str).tolist()
            if "paths" in arrays
            else [f"{name}:{n}" for n in range(features.shape[1])]
        )
        for start in range(0, len(paths), ROWS):
            yield (block := paths[start : start + ROWS]), [None] * len(block), features[:, start : start + ROWS]


def _paths(inputs: Sequence[str]) -> Iterator[str]:
    for name in inputs:
        if name == "-":
            yield from filter(None, (line.rstrip("\r\n") for line in sys.stdin))
        else:
            yield from images_under(name) if os.path.isdir(name) else [name]
