"""The account of a model on labelled data: a page, metrics.json and classes.csv."""

import base64
import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from tabulate import tabulate

from aes.analysis.metrics import class_accuracy
from aes.data.groups import GROUPS, group_of
from aes.data.images import Frame
from aes.data.listing import class_name, some
from aes.data.sheets import as_text
from aes.fitting.intervals import accuracy_interval
from aes.fitting.partitions import members
from aes.fitting.scores import Scores

REPORT_FILES = "report.html", "metrics.json", "classes.csv"
TITLES = {"balanced": "Balanced", "all": "Plain", **{group: group.title() for group in GROUPS}, "ece": "ECE"}
CONFUSIONS, PICTURES, THUMBNAIL = 10, 6, 128
NAMED = 200  # classes in a sentence; classes.csv has them all
DASH = "\N{EN DASH}"


@dataclass(frozen=True)
class Account:
    scores: Scores
    how: str  # the samples were tested
    notes: list[str]
    estimate: Scores | None = None  # from the training data alone, if `scores` are of a test set


def _percent(value: float | None) -> str:
    return DASH if value is None or np.isnan(value) else f"{value:.1f}"


def _with_interval(values: dict[str, float | None], key: str) -> str:
    value, low, high = (_percent(values[key + end]) for end in ("", "_low", "_high"))
    return value if value == DASH else f"{value} ({low} to {high})"


def balanced(scores: Scores) -> str:
    """The main score, with the classes that it covers."""
    covered, classes = np.count_nonzero(scores.tested), len(scores.tested)
    over = f"all {classes:,}" if covered == classes else f"{covered:,} of {classes:,}"
    return f"{_with_interval(scores.metrics['aes_plus'], 'balanced')} over {over} classes"


def _headline(account: Account) -> str:
    return f"Balanced accuracy, {account.how}: {balanced(account.scores)} and {len(account.scores.samples):,} samples."


def _notes(account: Account) -> list[str]:
    scores = account.scores
    if not (untested := [scores.model.classes[c] for c in np.flatnonzero(scores.tested == 0)]):
        return account.notes
    worst = _percent(scores.metrics["aes_plus"]["balanced_if_untested_fail"])
    note = f"Not tested, having one group or no sample in the scored set: {some(untested, NAMED)}."
    return [f"{note} If they were always missed, the balanced accuracy would be {worst}.", *account.notes]


def _overall(scores: Scores) -> list[list[str]]:
    header = ["Percent (95% interval)", f"aes_plus, {scores.prior} prior", "aes_plus, training prior", "Cross-entropy"]
    rows = [[title, *(_with_interval(own, key) for own in scores.metrics.values())] for key, title in TITLES.items()]
    return [header, *rows]


def summary(account: Account) -> str:
    table = tabulate(_overall(account.scores), "firstrow", disable_numparse=True)
    return "\n".join([table, "", _headline(account), *_notes(account)])


def _by_class(scores: Scores) -> list[list[str]]:
    counts, labels, size, tested = scores.counts, scores.samples.labels, len(scores.counts), scores.tested
    ours, plain = (scores.answers[name].predicted for name in ("aes_plus", "ce"))
    right, sizes, ends = ours == labels, group_of(counts), np.full((size, 2), np.nan)
    for rows in members(labels):
        ends[labels[rows[0]]] = accuracy_interval(right[rows], labels[rows], scores.groups[rows])
    percents = {
        "aes_plus": class_accuracy(right, labels, size),
        "Cross-entropy": class_accuracy(plain == labels, labels, size),
        "Precision of aes_plus": class_accuracy(right, ours, size),
        "aes_plus, low": ends[:, 0],
        "aes_plus, high": ends[:, 1],
    }
    return [["Class", "Group", "Training", "Tested", *percents]] + [
        [scores.model.classes[c], GROUPS[sizes[c]], str(counts[c]), str(tested[c])]
        + [_percent(column[c]) for column in percents.values()]
        for c in np.argsort(-counts, kind="stable")
    ]


def _thumbnail(path: str, frame: Frame) -> dict[str, str]:
    image, data = frame.open(path, THUMBNAIL), io.BytesIO()
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    image.info.clear()  # no comment or profile of the original
    image.save(data, "JPEG")
    return {"name": class_name(Path(path).name), "data": base64.b64encode(data.getvalue()).decode()}


def _confusions(scores: Scores) -> Iterable[dict[str, Any]]:
    """The commonest, each with its most confident mistakes."""
    (predicted, confidence), labels, names = scores.answers["aes_plus"], scores.samples.labels, scores.model.classes
    wrong, backbone = predicted != labels, scores.model.backbone
    for (true, taken), count in Counter(zip(labels[wrong], predicted[wrong], strict=True)).most_common(CONFUSIONS):
        rows = np.flatnonzero((labels == true) & (predicted == taken))
        pictures = [
            _thumbnail(scores.samples.name(row), backbone.encoder.frame) | {"confidence": f"{confidence[row]:.0%}"}
            for row in rows[np.argsort(-confidence[rows], kind="stable")][:PICTURES]
            if backbone
        ]
        yield {
            "true": names[true],
            "taken": names[taken],
            "count": count,
            "of": (labels == true).sum(),
            "pictures": pictures,
        }


def write_csv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)


def write_report(folder: Path, account: Account, model_files: Sequence[str] = ()) -> None:
    scores = account.scores
    by_class, backbone, metrics = _by_class(scores), scores.model.backbone, dict(scores.metrics)
    if account.estimate:
        metrics["aes_plus_without_test"] = account.estimate.metrics["aes_plus"]
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
    write_csv(folder / "classes.csv", ([cell * (cell != DASH) for cell in row] for row in by_class))
    pages = Environment(loader=PackageLoader("aes.report", "."), autoescape=True, trim_blocks=True)
    text = pages.get_template("model.html").render(
        headline=_headline(account),
        notes=[note.split("\n") for note in _notes(account)],
        model_files=model_files,
        encoder=backbone and backbone.encoder,
        rule=scores.model.classifier.notes["rule"],
        overall=_overall(scores),
        by_class=by_class,
        confusions=list(_confusions(scores)),
    )
    (folder / "report.html").write_text(text, "utf-8", errors="backslashreplace")
