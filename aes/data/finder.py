"""Finding the file that a label file's cell stands for."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from aes.data.listing import PARTS, is_image
from aes.errors import AesError

ELSEWHERE = re.compile(r"/|[A-Za-z][\w+]*:/")  # an absolute path, a drive or a URL


class Finder:
    """Relative paths start at `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._stems: dict[str, dict[str, list[str]]] = {}

    def __call__(self, cell: str) -> str | None:
        found = self.matches(cell)
        if len(found) > 1:
            raise AesError(f"{cell!r} may be {found[0]} or {found[1]}. Write each file's name in full.")
        return found[0] if found else None

    def matches(self, cell: str) -> list[str]:
        for spelling in _spellings(cell):
            if os.path.isfile(path := os.path.normpath(os.path.join(self.root, spelling))):
                return [path]
            if spelling and not is_image(path) and (found := self._without_ending(path)):
                return found
        return []

    def _without_ending(self, path: str) -> list[str]:
        """The images whose names are that and an ending. A spreadsheet makes 7 of 00007."""
        folder, stem = os.path.split(path)
        if folder not in self._stems:
            stems = self._stems.setdefault(folder, {})
            with suppress(OSError, ValueError):
                for name in filter(is_image, sorted(os.listdir(folder or "."))):
                    stems.setdefault(_unpadded(os.path.splitext(name)[0]), []).append(os.path.join(folder, name))
        found = self._stems[folder].get(_unpadded(stem), [])
        return [file for file in found if os.path.splitext(file)[0] == path] or found


def _unpadded(stem: str) -> str:
    return (stem.lstrip("0") or "0") if stem.isdecimal() else stem


def _spellings(cell: str) -> Iterator[str]:
    yield cell
    path = cell.replace("\\", "/")
    yield from (unicodedata.normalize(form, path) for form in ("NFC", "NFD"))
    parts = path.split("/")
    if len(parts) == 3 and parts[0].lower() in PARTS:  # ImageNet's `val/` unpacks without class folders
        yield f"{parts[0]}/{parts[2]}"
    if ELSEWHERE.match(path):  # from another machine or a labelling tool: the longest end of it that is here
        for parts in path.split("/"), re.split(r"/|\?d=", unquote(path)):
            yield from ("/".join(parts[start:]) for start in range(1, len(parts)))
