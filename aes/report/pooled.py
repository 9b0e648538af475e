"""Pooling several runs' answers image by image.

Records from aes 0.3 do not say which images were right, so `aes upgrade` keeps the pooled figures, under `pool_key`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aes.analysis.bits import unpacked
from aes.analysis.metrics import class_accuracy
from aes.digests import digest
from aes.report.context import Context
from aes.results.record import POOLED, Record


def pool_key(what: str, *groups: Sequence[Record]) -> str:
    return digest(what, [[record.checksum for record in records] for records in groups])


def runs_of(context: Context, ratio: str, variant: str, measure: str = "scores") -> list[Record]:
    shown = context.shown.items()
    return [record for need, record in shown if (need.ratio, need.variant, need.job.step) == (ratio, variant, measure)]


def kept(context: Context, key: str) -> Any:
    rows = (row for record in context.ledger.by_id.get(POOLED, []) for row in record.rows)
    return next((row["value"] for row in rows if row["key"] == key), None)


def _has_bits(context: Context, records: Sequence[Record]) -> bool:
    known = all("bits" in record.rows[0] for record in records)
    return bool(records and known and runs_of(context, records[0].ratio, "", "classes"))


def labels_and_counts(context: Context, ratio: str) -> tuple[np.ndarray, np.ndarray]:
    """Of the test images, which are sorted by class; and the training counts."""
    classes = runs_of(context, ratio, "", "classes")[0].rows
    labels = np.repeat(np.arange(len(classes)), [row["test"] for row in classes])
    return labels, np.array([row["train"] for row in classes])


def by_class(context: Context, runs: list[Record]) -> list[float | None]:
    """The runs' mean test accuracy, from the largest class to the smallest."""
    if not _has_bits(context, runs):
        return kept(context, pool_key("by_class", runs)) or []
    labels, counts = labels_and_counts(context, runs[0].ratio)
    each = [class_accuracy(unpacked(record.rows[0]["bits"], len(labels)), labels, len(counts)) for record in runs]
    return np.mean(each, 0)[np.argsort(-counts, kind="stable")].tolist()
