"""The account of a model on labelled data: a page, metrics.json and classes.csv."""

import base64
import csv
import io
import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from tabulate import tabulate

from aes.analysis.metrics import accuracy, calibration_error, class_accuracy
from aes.data.catalogue import Catalogue
from aes.data.groups import GROUPS, group_of
from aes.data.images import open_image
from aes.data.listing import class_name
from aes.data.sheets import as_text
from aes.data.sources import FileCatalogue
from aes.fitting.model import FittedModel

REPORT_FILES = "report.html", "metrics.json", "classes.csv"
COLUMNS = {"balanced": "Balanced", "all": "Plain", **{group: group.title() for group in GROUPS}, "ece": "ECE"}
CONFUSIONS, PICTURES, THUMBNAIL = 10, 6, 128
DASH = "\N{EN DASH}"


@dataclass(frozen=True)
class Scores:
    model: FittedModel
    labels: np.ndarray
    answers: dict[str, tuple[np.ndarray, np.ndarray]]  # each method's predicted classes and confidence
    paths: list[str]  # empty for embeddings
    prior: str

    @property
    def counts(self) -> np.ndarray:
        return self.model.classifier.counts.cpu().numpy()

    def metrics(self) -> dict[str, dict[str, float | None]]:
        found = {}
        for name, (predicted, confidence) in self.answers.items():
            right = predicted == self.labels
            values = accuracy(right, self.labels, self.counts) | {"ece": calibration_error(confidence, right)}
            found[name] = {key: None if value is None else round(value, 2) for key, value in values.items()}
        return found


def _percent(value: float | None) -> str:
    return DASH if value is None or np.isnan(value) else f"{value:.1f}"


def _overall(scores: Scores) -> list[list[str]]:
    titles = {"aes_plus": f"aes_plus, {scores.prior} prior", "aes_plus_training_prior": "aes_plus, training prior"}
    rows = {titles.get(name, "Cross-entropy"): values for name, values in scores.metrics().items()}
    return [
        ["Accuracy (%)", *COLUMNS.values()],
        *([t, *(_percent(v[key]) for key in COLUMNS)] for t, v in rows.items()),
    ]


def summary(scores: Scores) -> str:
    return tabulate(_overall(scores), "firstrow", disable_numparse=True)


def _by_class(scores: Scores) -> list[list[str]]:
    counts, labels, size = scores.counts, scores.labels, len(scores.counts)
    ours, plain = (scores.answers[name][0] for name in ("aes_plus", "ce"))
    columns = class_accuracy(ours == labels, labels, size), class_accuracy(plain == labels, labels, size)
    precision, tested, groups = (
        class_accuracy(ours == labels, ours, size),
        np.bincount(labels, minlength=size),
        group_of(counts),
    )
    return [["Class", "Group", "Training", "Tested", "aes_plus", "Cross-entropy", "Precision of aes_plus"]] + [
        [scores.model.classes[c], GROUPS[groups[c]], str(counts[c]), str(tested[c])]
        + [_percent(column[c]) for column in (*columns, precision)]
        for c in np.argsort(-counts, kind="stable")
    ]


def _thumbnail(path: str) -> dict[str, str]:
    image, data = open_image(path, THUMBNAIL), io.BytesIO()
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    image.info.clear()  # no comment or profile of the original
    image.save(data, "JPEG")
    return {"name": class_name(Path(path).name), "data": base64.b64encode(data.getvalue()).decode()}


def _confusions(scores: Scores) -> Iterable[dict[str, Any]]:
    """The commonest, each with its most confident mistakes."""
    (predicted, confidence), labels, names = scores.answers["aes_plus"], scores.labels, scores.model.classes
    wrong = predicted != labels
    for (true, taken), count in Counter(zip(labels[wrong], predicted[wrong], strict=True)).most_common(CONFUSIONS):
        rows = np.flatnonzero((labels == true) & (predicted == taken))
        shown = rows[np.argsort(-confidence[rows], kind="stable")][: PICTURES if scores.paths else 0]
        pictures = [_thumbnail(scores.paths[row]) | {"confidence": f"{confidence[row]:.0%}"} for row in shown]
        yield {
            "true": names[true],
            "taken": names[taken],
            "count": count,
            "of": (labels == true).sum(),
            "pictures": pictures,
        }


def _write_csv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)


def write_splits(path: Path, catalogue: Catalogue, parts: dict[str, tuple[list[int], np.ndarray]]) -> None:
    """A label file of the split that was used. An embedding's path is its row."""

    def name(row: int) -> str:
        return os.path.relpath(catalogue.paths[row], path.parent) if isinstance(catalogue, FileCatalogue) else str(row)

    rows = ((name(n), catalogue.classes[c], part) for part, pair in parts.items() for n, c in zip(*pair, strict=True))
    _write_csv(path, [("path", "label", "split"), *rows])


def write_report(folder: Path, scores: Scores, note: str) -> None:
    by_class, backbone = _by_class(scores), scores.model.backbone
    (folder / "metrics.json").write_text(json.dumps(scores.metrics(), indent=2) + "\n")
    _write_csv(folder / "classes.csv", ([cell * (cell != DASH) for cell in row] for row in by_class))
    tested = np.bincount(scores.labels, minlength=len(scores.counts))
    page = Environment(loader=PackageLoader("aes.report", "."), autoescape=True, trim_blocks=True).get_template(
        "model.html"
    )
    text = page.render(
        note=note,
        backbone=f"{backbone.encoder.name}, frozen, at {backbone.encoder.frame.size} pixels"
        if backbone
        else "ready embeddings",
        rule=scores.model.classifier.notes["rule"],
        overall=_overall(scores),
        by_class=by_class,
        untested=int((tested == 0).sum()),
        thin=int(((tested > 0) & (tested < 5)).sum()),
        confusions=list(_confusions(scores)),
    )
    (folder / "report.html").write_text(text, "utf-8")
