"""`aes predict`: any number of files to CSV, a block at a time."""

import csv
import io
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import torch
from tqdm import tqdm

from aes.data.folders import files_under, note_others
from aes.data.images import unreadable
from aes.data.labels import listed_paths
from aes.data.listing import is_image
from aes.data.sheets import as_text, check_packing
from aes.errors import AesError
from aes.fitting.backbone import Block
from aes.fitting.calibration import Decisions
from aes.fitting.embeddings import EMBEDDINGS, read_arrays, texts
from aes.fitting.model import FittedModel, load_model
from aes.fitting.output import check_replaceable, text_output
from aes.fitting.prior import Prior
from aes.fusion.panels import ROWS

log = logging.getLogger(__name__)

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
    max_error: float | None = None,
    sets: float | None = None,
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
    policy, ranks, faults = model.policy(prior, max_error, sets), min(top_k, len(model.classes)), []
    for caveat in policy.caveats:
        log.warning(caveat)
    asked = {"accepted": max_error, "set": sets, "unknown": max_error or sets}
    header = [*HEADER, *(f"{name}_{rank}" for rank in range(2, ranks + 1) for name in HEADER[1:])]
    header += [name for name, value in asked.items() if value]
    output = text_output(out) if out else nullcontext(sys.stdout)
    with output as file, tqdm(desc="Predicting", unit="image", mininterval=2, delay=2) as bar:
        writer, done = csv.DictWriter(file, header, extrasaction="ignore", lineterminator="\n"), 0
        writer.writeheader()
        for names, own_faults, features, _ in _blocks(model, inputs, root):
            outputs = model.classifier.outputs(features) if features.numel() else ()
            cells = (row for each in outputs for row in _cells(policy(each), model.classes, ranks))
            for name, fault in zip(names, own_faults, strict=True):
                writer.writerow({"path": as_text(name)} | ({"accepted": "false"} if fault else next(cells)))
            faults += list(filter(None, own_faults))
            done += len(names)
            bar.update(len(names))
        if not done:
            raise AesError(f"There is no image in {', '.join(inputs)}.")
    if faults:
        raise AesError(f"{unreadable(faults)}\nTheir rows have no label. The other {done - len(faults):,} are written.")


def _cells(decisions: Decisions, classes: Sequence[str], ranks: int) -> Iterator[dict[str, str]]:
    best = torch.from_numpy(decisions.probabilities).topk(ranks).indices.tolist()
    for row, shares in enumerate(decisions.probabilities):
        cells: dict[str, str] = {}
        for rank, number in enumerate(best[row], 1):
            ending = f"_{rank}" * (rank > 1)
            cells |= {f"label{ending}": as_text(classes[number]), f"confidence{ending}": f"{shares[number]:.4f}"}
        for name, marks in ("accepted", decisions.accepted), ("unknown", decisions.unknown):
            if marks is not None:
                cells[name] = "true" if marks[row] else "false"
        if decisions.sets is not None:
            held = sorted(decisions.sets[row].nonzero()[0], key=lambda number: -shares[number])
            cells["set"] = as_text(_joined(classes[number] for number in held))
        yield cells


def _joined(names: Iterable[str]) -> str:
    """By bars. A name that holds one is quoted, as in any CSV."""
    csv.writer(text := io.StringIO(), delimiter="|", lineterminator="").writerow(names)
    return text.getvalue()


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
