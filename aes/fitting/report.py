"""The account of a model on labelled data, as files: a page, metrics.json and classes.csv."""

import base64
import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from aes.analysis.metrics import class_accuracy
from aes.data.groups import GROUPS, group_of
from aes.data.listing import class_name
from aes.fitting import charts, summary
from aes.fitting.backbone import Backbone
from aes.fitting.intervals import accuracy_interval
from aes.fitting.output import write_csv
from aes.fitting.partitions import members
from aes.fitting.samples import Samples
from aes.fitting.scores import Scores
from aes.fitting.summary import DASH, Account, percent

REPORT_FILES = "report.html", "metrics.json", "classes.csv"
CONFUSIONS, PICTURES, SUSPECTS, THUMBNAIL = 10, 6, 48, 128
WANTING, GOOD = 8, 90  # classes that are named as needing more samples; the recall at which none does


def _by_class(scores: Scores) -> list[list[str]]:
    counts, labels, size, tested = scores.counts, scores.samples.labels, len(scores.counts), scores.tested
    ours, plain = (scores.answers[name].predicted for name in ("aes_plus", "ce"))
    right, sizes, ends = ours == labels, group_of(counts), np.full((size, 2), np.nan)
    for rows in members(labels):
        ends[labels[rows[0]]] = accuracy_interval(right[rows], labels[rows], scores.groups[rows])
    percents = {
        "aes_plus": scores.recall,
        "Cross-entropy": class_accuracy(plain == labels, labels, size),
        "Precision of aes_plus": class_accuracy(right, ours, size),
        "aes_plus, low": ends[:, 0],
        "aes_plus, high": ends[:, 1],
    }
    return [["Class", "Group", "Training", "Tested", *percents]] + [
        [scores.model.classes[c], GROUPS[sizes[c]], str(counts[c]), str(tested[c])]
        + [percent(column[c]) for column in percents.values()]
        for c in np.argsort(-counts, kind="stable")
    ]


def _wanting(scores: Scores) -> list[dict[str, Any]]:
    """The classes in which one more sample should gain the most: those with much error and few samples."""
    recall, counts = scores.recall, scores.counts
    unproven = np.isnan(recall) & (group_of(counts) == GROUPS.index("tail"))
    gains = np.where(unproven, 50, np.where(recall < GOOD, 100 - recall, 0)) / counts
    return [
        {"name": scores.model.classes[c], "count": counts[c], "recall": None if unproven[c] else round(recall[c])}
        for c in np.argsort(-gains, kind="stable")[:WANTING]
        if gains[c]
    ]


def _picture(samples: Samples, row: int, backbone: Backbone | None) -> dict[str, str]:
    """Its name, and a thumbnail if it is an image."""
    name = {"name": class_name(Path(samples.name(row)).name)}
    if not backbone:
        return name
    image, data = backbone.frame.open(samples.name(row), THUMBNAIL), io.BytesIO()
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    image.info.clear()  # no comment or profile of the original
    image.save(data, "JPEG")
    return name | {"data": base64.b64encode(data.getvalue()).decode()}


def _confusions(scores: Scores) -> Iterable[dict[str, Any]]:
    """The commonest, each with its most confident mistakes."""
    (predicted, confidence), labels, names = scores.answers["aes_plus"], scores.samples.labels, scores.model.classes
    wrong, backbone = predicted != labels, scores.model.backbone
    for (true, taken), count in Counter(zip(labels[wrong], predicted[wrong], strict=True)).most_common(CONFUSIONS):
        rows = np.flatnonzero((labels == true) & (predicted == taken))
        pictures = [
            _picture(scores.samples, row, backbone) | {"confidence": f"{confidence[row]:.0%}"}
            for row in rows[np.argsort(-confidence[rows], kind="stable")][:PICTURES]
            if backbone
        ]
        yield {
            "true": names[true],
            "taken": names[taken],
            "count": count,
            "of": scores.tested[true],
            "pictures": pictures,
        }


def _suspects(account: Account) -> Iterable[dict[str, Any]]:
    for suspect in [each for each in account.suspects if each.issue != "duplicate"][:SUSPECTS]:
        picture = _picture(suspect.sample, 0, account.scores.model.backbone)
        yield picture | suspect._asdict() | {"given": suspect.sample.classes[suspect.sample.labels[0]]}


def write_report(folder: Path, account: Account, model_files: Sequence[str] = ()) -> None:
    scores = account.scores
    by_class, metrics = _by_class(scores), dict(scores.metrics)
    if account.estimate:
        metrics["aes_plus_without_test"] = account.estimate.metrics["aes_plus"]
    if account.fresh and scores.decisions:
        metrics["decisions"] = {"max_error": scores.policy.max_error, "sets": scores.policy.coverage} | scores.decisions
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
    write_csv(folder / "classes.csv", ([cell * (cell != DASH) for cell in row] for row in by_class))
    pages = Environment(loader=PackageLoader("aes.report", "."), autoescape=True, trim_blocks=True)
    text = pages.get_template("model.html").render(
        score={end: percent(scores.metrics["aes_plus"][f"balanced{end}"]) for end in ("", "_low", "_high")},
        headline=summary.headline(account),
        notes=[note.split("\n") for note in summary.notes(account)],
        promises=summary.promises(account),
        to_review=summary.to_review(account),
        wanting=_wanting(scores),
        suspects=list(_suspects(account)),
        confusions=list(_confusions(scores)),
        overall=summary.overall(scores),
        by_class=by_class,
        charts=charts,
        scores=scores,
        model_files=model_files,
    )
    (folder / "report.html").write_text(text, "utf-8", errors="backslashreplace")
