"""Data set formats. A benchmark's `source` names a module here, which has two functions and imports no torch.

`find(data, split)` checks the user's `data`, which may be None, before any job starts, and returns a `Found`.
`catalogue(path, split)` lists the images at the path that `find` gave.
"""

from pathlib import Path
from typing import NamedTuple

from aes.config import Split
from aes.errors import AesError


class Found(NamedTuple):
    path: Path | None
    digest: str  # the same for any copy of the images
    classes: int
    images: int  # that may be trained on


def module_of(source: str) -> str:
    return f"aes.data.formats.{source.replace('-', '_')}"


def check_size(split: Split, size: int, source: str) -> None:
    if (split.image_size, split.centre, split.stream) != (size, 1, False):
        raise AesError(f"split.image_size should be {size} for {source}, with no centre or stream.")
