"""Listing the images that a label file names: a CSV of paths and labels, or lines of `path label`."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from aes.data.columns import Table
from aes.data.finder import Finder
from aes.data.listing import SUFFIXES, Listing, check_spellings, class_order, is_image, label_of, some
from aes.data.sheets import check_packing, read_rows, read_text
from aes.errors import AesError

log = logging.getLogger(__name__)

LINE = re.compile(rf'"?(.+?(?:{"|".join(map(re.escape, SUFFIXES))}))"?\s+(\S.*)', re.IGNORECASE)


class Item(NamedTuple):
    place: str  # in its file, for messages
    path: str
    label: str
    part: str = "train"
    group: str = ""


def list_labelled(file: Path, root: Path | None = None) -> Listing:
    return listing_of(read_items(file, root))


def read_items(file: Path, root: Path | None = None, group: str | None = None) -> list[Item]:
    """Relative paths start at `root`, or else beside the file. `group` is the title of the groups' column."""
    find = Finder(root or file.parent)
    table = _table(file, find, least_cells=2)
    if group and not table:
        raise AesError(f"{file} has no columns, so none is {group!r}. Use a CSV with a header.")
    return _checked(_rows(table, group) if table else _lines(file, find), find, file)


def listed_paths(file: Path, root: Path | None = None) -> list[str]:
    """The file that each row names, labelled or not. One that is not found stays as it is written."""
    find = Finder(root or file.parent)
    if not (table := _table(file, find, least_cells=1)):
        raise AesError(f"{file} names no image. It needs a column of paths, which start at {find.root}.")
    return [find(cell) or os.path.join(find.root, cell) for cell in table.cells(table.path)]


def _table(file: Path, find: Finder, least_cells: int) -> Table | None:
    """Images are known by their endings, or failing that by being there."""
    check_packing(file)
    for names_image in is_image, find.matches:

        def holds_data(cells: list[str], least: int = 2) -> bool:
            return len(cells) >= least and any(map(names_image, cells))  # noqa: B023

        rows = read_rows(file, holds_data)
        if any(holds_data(cells, least_cells) for _, cells in rows):
            return Table(file, rows, find, names_image)
        if any(LINE.fullmatch(cells[0]) for _, cells in rows):
            break
    return None


def _rows(table: Table, group: str | None) -> Iterator[Item]:
    groups, parts, labels = table.groups(group), table.parts(), table.labels()
    if unread := [table.name(column) for column in table.unread if "".join(table.header[column : column + 1])]:
        log.warning("%s: these columns are not read: %s.", table.file, some(unread))
    for (line, cells), label, part, own_group in zip(table.body, labels, parts, groups, strict=True):
        if not cells[table.path]:
            raise AesError(f"{table.file}, line {line} has no path. Add it, or remove the line.")
        yield Item(f"line {line}", cells[table.path], label, part, own_group)


def _lines(file: Path, find: Finder) -> Iterator[Item]:
    """Titles above the first image, and comments, are passed over."""
    started = False
    for number, line in enumerate(map(str.strip, read_text(file).split("\n")), 1):
        words = match.groups() if (match := LINE.fullmatch(line)) else line.split(maxsplit=1)
        if len(words) == 2 and ((match and not line.startswith("#")) or find.matches(words[0])):
            started = True
            yield Item(f"line {number}", words[0], words[1])
        elif line and not line.startswith("#") and (started or is_image(line)):
            raise AesError(f"{file}, line {number}: {line[:80]!r} is not an image's path and a label.")


def gather(items: Iterable[Item], root: Path, source: Path) -> Listing:
    return listing_of(_checked(items, Finder(root), source))


def _checked(items: Iterable[Item], find: Finder, source: Path) -> list[Item]:
    """Find each file, once, and refuse rows that contradict each other."""
    items = [item._replace(label=label_of(item.label, f"{source}, {item.place}")) for item in items]
    check_spellings(((item.label, item.place) for item in items), source)
    seen: dict[str, Item] = {}
    missing = []
    for item in items:
        if not (path := find(item.path)):
            missing.append(item)
        elif (other := seen.setdefault(path, item))[2:] != item[2:]:
            raise AesError(f"{source} lists {path} as {_described(other)}, and as {_described(item)}. Keep one.")
    if missing:
        raise AesError(
            f"{source} names missing files ({len(missing)}). The first is {missing[0].path}, on {missing[0].place}. "
            f"Relative paths start at {find.root}."
        )
    if not seen:
        raise AesError(f"{source} names no image. Each line needs a path and a label, and paths start at {find.root}.")
    return [item._replace(path=path) for path, item in seen.items()]


def _described(item: Item) -> str:
    return f"{item.label!r} ({', '.join(filter(None, (item.part, item.group)))}) on {item.place}"


def listing_of(items: Iterable[Item]) -> Listing:
    listing: Listing = {}
    for item in sorted(items, key=lambda item: (class_order(item.label), item.path)):
        listing.setdefault(item.part, {}).setdefault(item.label, []).append(item.path)
    return listing
