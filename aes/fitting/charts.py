"""The report's charts, as points for its template to draw in SVG."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aes.fitting.scores import Scores

LEFT, RIGHT, TOP, BOTTOM = 44, 346, 10, 200  # of the plotted area
CEILINGS = 2, 4, 8, 12, 20, 40, 60, 80, 100  # percent
DOTS = 1000


class Chart(NamedTuple):
    points: list[tuple[float, float, str]]  # x, y and a title
    across: list[tuple[float, str]]  # ticks
    up: list[tuple[float, str]]


def _chart(x: np.ndarray, percents: np.ndarray, titles: Sequence[str], ticks: dict[float, str], top: float) -> Chart:
    def across(values: np.ndarray) -> list[float]:
        return np.interp(values, [min(ticks), max(ticks)], [LEFT, RIGHT]).round(1).tolist()

    def up(values: np.ndarray) -> list[float]:
        return np.interp(values, [0, top], [BOTTOM, TOP]).round(1).tolist()

    levels = np.linspace(0, top, 5)
    return Chart(
        list(zip(across(x), up(percents), titles, strict=True)),
        list(zip(across(np.array(list(ticks))), ticks.values(), strict=True)),
        list(zip(up(levels), (f"{level:g}%" for level in levels), strict=True)),
    )


def acceptance(scores: Scores) -> Chart:
    """Error against the share accepted."""
    curve = scores.curve
    titles = [f"{a:.0%} accepted, {e:.1%} of them wrong" for a, e in zip(curve.accepted, curve.errors, strict=True)]
    top = next(top for top in CEILINGS if top >= min(100, 100 * curve.errors.max(initial=0)))
    return _chart(100 * curve.accepted, 100 * curve.errors, titles, {x: f"{x}%" for x in range(0, 101, 25)}, top)


def by_size(scores: Scores) -> Chart:
    """Each class's recall against its training samples."""
    classes = np.flatnonzero(scores.tested)
    classes = classes[:: len(classes) // DOTS + 1]
    recall, counts = scores.recall[classes], scores.counts[classes]
    titles = [
        f"{scores.model.classes[c]}: {r:.0f}%, from {n:,}" for c, r, n in zip(classes, recall, counts, strict=True)
    ]
    powers = range(int(np.log10(counts.min())), int(np.log10(counts.max())) + 2)
    return _chart(np.log10(counts), recall, titles, {power: f"{10**power:,}" for power in powers}, 100)
