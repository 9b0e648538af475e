"""Telling which column of a label file holds the paths, the labels, the split and the groups."""

import logging
import re
from collections.abc import Callable, Collection
from pathlib import Path

from aes.data.finder import Finder
from aes.data.listing import NO_VALUE, PARTS, SUFFIXES, is_image, some
from aes.data.sheets import Row
from aes.errors import AesError

log = logging.getLogger(__name__)

PATHS = ("path", "file path", "filepath", "file", "file name", "filename", "image", "image path", "image name")
IDS = ("image id", "id")
LABELS = ("label", "labels", "class", "class name", "category", "species", "target", "choice")
SPLITS = ("split", "set", "subset", "part")
# A column of yes and no, by its title: the parts that these stand for.
FLAGS = {f"is {word}": (part, "test" if part == "train" else "train") for word, part in PARTS.items()}
YES, NO = {"1", "1.0", "true", "t", "yes", "y"}, {"0", "0.0", "false", "f", "no", "n", ""}
SWALLOWED = re.compile(rf"\n.*({'|'.join(map(re.escape, SUFFIXES))})[,;|\t\n]", re.IGNORECASE)  # a row inside a cell


def plain(title: str) -> str:
    return " ".join(re.split(r"[\s_-]+", title.lower())).strip()


class Table:
    """The header of a label file, if it has one, and every row below it. Columns are known by their numbers."""

    def __init__(self, file: Path, rows: list[Row], find: Finder, names_image: Callable[[str], object]) -> None:
        self.file = file
        for line, cells in rows:
            if any(SWALLOWED.search(cell) for cell in cells if "\n" in cell):
                raise AesError(f"{file}: a cell that ends on line {line} holds other rows. Close its quotation mark.")
        rows = [(line, cells) for line, cells in rows if not _is_comment(cells, find)]
        first = next(index for index, (_, cells) in enumerate(rows) if any(map(names_image, cells)))
        start = _first_of_body(rows, first, find)
        self.titles = rows[start - 1][1] if start else []
        self.header = list(map(plain, self.titles))
        body = [(line, cells) for line, cells in rows[start:] if cells != self.titles]
        width = max(len(self.header), *(len(cells) for _, cells in body))
        self.body = [(line, cells + [""] * (width - len(cells))) for line, cells in body]
        self.unread = [column for column in range(width) if any(cells[column] for _, cells in self.body)]
        paths = [column for column, cell in enumerate(rows[first][1]) if names_image(cell)]
        self.path = self._only("path", self._headed(*PATHS, *IDS, among=paths) or paths)

    def _headed(self, *titles: str, among: Collection[int] | None = None) -> list[int]:
        """The columns with the first of these titles that any has."""
        columns = [c for c in range(len(self.header)) if among is None or c in among]
        return next(filter(None, ([c for c in columns if self.header[c] == title] for title in titles)), [])

    def _only(self, what: str, found: list[int]) -> int:
        if len(found) != 1:
            among = f" among {some(map(self.name, found))}" if found else ""
            raise AesError(f"{self.file}: cannot tell which column holds the {what}{among}. Head one column `{what}`.")
        self.unread = [column for column in self.unread if column != found[0]]
        return found[0]

    def name(self, column: int) -> str:
        return "".join(self.titles[column : column + 1]) or f"column {column + 1}"

    def cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.body]

    def _values(self, column: int) -> set[str]:
        return {cell.lower() for cell in self.cells(column)}

    def _labelled(self) -> list[int]:
        return self._headed("label") or [column for column, title in enumerate(self.header) if title in LABELS]

    def groups(self, title: str | None) -> list[str]:
        """From the column of that title, or else from `group` if there is one. An empty cell is in no group."""
        found = self._headed(plain(title or "group"))
        if title and not found:
            raise AesError(f"{self.file} has no column {title!r}. Its columns are {some(self.titles) or 'not headed'}.")
        if not found or not (title or len(self.unread) > 1):  # or else it is all that could be the label
            return [""] * len(self.body)
        return ["" if cell in NO_VALUE else cell for cell in self.cells(self._only("group", found))]

    def parts(self) -> list[str]:
        """From a column headed as the split, one such as `is_valid`, or any that holds `train` and another part."""
        others = [column for column in self.unread if column not in self._labelled()]
        flags = [column for column in others if plain(self.name(column)) in FLAGS]
        by_value = [column for column in others if {"train"} < {PARTS.get(v) for v in self._values(column)} - {None}]
        if not (found := self._headed(*SPLITS) or flags + by_value * (len(self.unread) > 1)):
            return ["train"] * len(self.body)
        column, meanings = self._only("split", found), PARTS
        if column in flags:
            yes, no = FLAGS[self.header[column]]
            meanings = dict.fromkeys(YES, yes) | dict.fromkeys(NO - {""}, no)
        if not self._headed(*SPLITS):
            log.warning("%s: %r is taken as the split.", self.file, self.name(column))
        for line, cells in self.body:
            if cells[column].lower() not in meanings:
                wanted = "true or false" if column in flags else "train, val or test"
                raise AesError(f"{self.file}, line {line}: the split is {cells[column]!r}. It should be {wanted}.")
        return [meanings[cell.lower()] for cell in self.cells(column)]

    def labels(self) -> list[str]:
        """From a column headed as the label, the only one left, or one-hot columns. Read the other columns first."""
        headed = self._labelled()
        flags = [c for c in self.unread if self.titles[c : c + 1] not in ([], [""]) and self._values(c) <= YES | NO]
        if not headed and len(flags) > 1:
            return self._one_hot(flags)
        for line, cells in self.body if headed else []:
            if any(cells[len(self.header) :]):
                raise AesError(
                    f"{self.file}, line {line} has more cells than the header. Quote a cell that holds the delimiter."
                )
        return self.cells(self._only("label", headed or self.unread))

    def _one_hot(self, columns: list[int]) -> list[str]:
        self.unread, labels = [column for column in self.unread if column not in columns], []
        for line, cells in self.body:
            marked = [self.titles[column] for column in columns if cells[column].lower() in YES]
            if len(marked) != 1:
                raise AesError(
                    f"{self.file}, line {line} marks {len(marked)} of the one-hot columns "
                    f"{some(map(self.name, columns))}. Mark one class an image, or head one column `label`."
                )
            labels += marked
        return labels


def _is_comment(cells: list[str], find: Finder) -> bool:
    return cells[0].startswith("#") and not any(cells[1:]) and not find.matches(cells[0])


def _first_of_body(rows: list[Row], first_image: int, find: Finder) -> int:
    """The row after the header. Rows that name other files than images are data too, and none is passed over."""
    known = {*PATHS, *IDS, *LABELS}
    for index in reversed(range(first_image)):
        if known.intersection(map(plain, rows[index][1])):
            return index + 1
    start = first_image
    while start and any(is_image(cell) or ("." in cell and find.matches(cell)) for cell in rows[start - 1][1]):
        start -= 1
    return start
