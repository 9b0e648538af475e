"""Corrections that a user has typed into review.csv. They change labels in memory, and never a file."""

import difflib
import logging
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aes.data.listing import check_classes, class_name, class_order, label_of, some
from aes.data.sheets import check_packing, read_rows
from aes.errors import AesError
from aes.fitting.samples import Samples

log = logging.getLogger(__name__)

COLUMNS = "path", "issue", "given", "suggested", "score", "other", "correction"
DROP, KEEP, NEW = "drop", "ok", "new:"
HOW = f"Under `correction`, type a class, `{DROP}`, `{KEEP}`, or `{NEW} NAME` for a new class."


class Correction(NamedTuple):
    row: int
    label: str | None  # None leaves the sample out
    path: str
    issue: str
    given: str
    typed: str


def identifier(samples: Samples, row: int) -> str:
    """An image's absolute path, so that review.csv may be saved anywhere. An embedding's path, or its row."""
    if samples.rows is None:
        return os.path.abspath(samples.name(row))
    return str(samples.rows[row]) if samples.paths is None else samples.name(row)


def read_corrections(file: Path, samples: Samples) -> list[Correction]:
    check_packing(file)
    rows = read_rows(file, lambda cells: "correction" in map(str.lower, cells) and len(cells) > 1)
    headers = [n for n, (_, cells) in enumerate(rows) if {"path", "correction"} <= set(map(str.lower, cells))]
    if not headers:
        raise AesError(f"{file} needs the columns `path` and `correction`, as in the review.csv that `aes fit` writes.")
    header, find, classes = list(map(str.lower, rows[headers[0]][1])), _Paths(samples), _Classes(samples.classes)
    body = {
        f"{file}, line {n}": defaultdict(str, zip(header, cells, strict=False)) for n, cells in rows[headers[0] + 1 :]
    }
    moved = all(find(cell["path"], place) is None for place, cell in body.items())
    found: dict[int, Correction] = {}
    gone = []
    for place, cell in body.items():
        if (row := find(cell["path"], place, moved)) is None:
            gone += [cell["path"]] * bool(cell["correction"])
            continue
        own = samples.classes[samples.labels[row]]
        if not cell["correction"]:
            if classes.known(cell["given"]) not in (None, own):
                raise AesError(f"{place} gives the label {cell['given']!r}, where the data have {own!r}. {HOW}")
            continue
        label, typed = classes.meant(cell["correction"], own, place), cell["correction"]
        correction = Correction(row, label, identifier(samples, row), cell["issue"] or "label", own, typed)
        if found.setdefault(row, correction).label != label:
            raise AesError(f"{place} corrects {cell['path']} again, and differently. Keep one correction.")
    if not found:
        raise AesError(f"{file} corrects none of these samples. {HOW}")
    if gone:
        log.warning("%s corrects %d samples that are no longer in the data: %s.", file, len(gone), some(gone, 3))
    return list(found.values())


class _Paths:
    """Finds the sample whose path ends as a given one; or if the data have moved, as the longest end of that."""

    def __init__(self, samples: Samples) -> None:
        self.rows = defaultdict(list)
        for row in range(len(samples)):
            parts = self._parts(identifier(samples, row))
            self.rows[parts[-1]].append((parts, row))

    @staticmethod
    def _parts(path: str) -> list[str]:
        return [_plain(class_name(part)) for part in re.split(r"[/\\]", path)]

    def __call__(self, path: str, place: str, moved: bool = False) -> int | None:
        parts = self._parts(path)
        shortest = min(len(parts), 2) if moved else len(parts)  # a file's name alone could be another class's
        for length in range(len(parts), shortest - 1, -1):
            rows = [row for own, row in self.rows.get(parts[-1], ()) if own[-length:] == parts[-length:]]
            if len(rows) > 1:
                raise AesError(f"{place}: {path} may be any of {len(rows)} samples. Give its whole path.")
            if rows:
                return rows[0]
        return None


def _plain(text: str) -> str:
    """A spreadsheet makes 7 or 7.0 of 00007."""
    return re.sub(r"^0*(\d+?)(\.0+)?$", r"\1", text)


class _Classes:
    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.loosely = set(names), defaultdict(list)
        for name in names:
            self.loosely[_plain(name.casefold())].append(name)

    def known(self, text: str) -> str | None:
        """Whatever its case or its leading zeros, unless that leaves a doubt."""
        name = class_name(" ".join(text.split()))
        like = self.loosely.get(_plain(name.casefold()), [])
        return name if name in self.names else like[0] if len(like) == 1 else None

    def meant(self, text: str, own: str, place: str) -> str | None:
        word, name = text.lower().strip("()"), self.known(text)
        if name and word in (DROP, KEEP):
            raise AesError(f"{place}: {text!r} is also a class. Type `({word})`, or `{NEW} {name}` for the class.")
        if name or word in (DROP, KEEP):
            return name or (own if word == KEEP else None)
        if word.startswith(NEW):
            name = self.known(text[len(NEW) :]) or label_of(text[len(NEW) :], place)
            self.loosely.setdefault(_plain(name.casefold()), [name])
            return name
        guess = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(text, self.names, 1))
        raise AesError(f"{place}: {text!r} is not a class.{guess} {HOW}")


def corrected(samples: Samples, corrections: Sequence[Correction]) -> tuple[Samples, list[str]]:
    """And what to tell the user. A class that loses every sample is no longer one."""
    if not corrections:
        return samples, []
    names = np.array(samples.classes, object)[samples.labels]
    for correction in corrections:
        names[correction.row] = correction.label
    kept = np.array([name is not None for name in names])
    classes = sorted(set(names[kept & (samples.parts == "train")]), key=class_order)
    check_classes(classes, names[kept], "The corrected data")
    number = {name: index for index, name in enumerate(classes)}
    changed = sum(each.label not in (None, each.given) for each in corrections)
    note = f"Your corrections relabel {changed:,} samples, and leave out {(~kept).sum():,}."
    return replace(samples[kept], classes=classes, labels=np.array([number[name] for name in names[kept]])), [note]
