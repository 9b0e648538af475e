"""What image files tell before they are decoded."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from aes.data.images import FAULTS, Frame, attempts, opened, read_all, tags
from aes.errors import AesError
from aes.fitting.intensity import has_depth


class Headers(NamedTuple):
    deep: np.ndarray
    times: np.ndarray  # of capture, in seconds; NaN where unknown
    sides: np.ndarray  # of a square with as many pixels


def read_headers(paths: Sequence[str]) -> Headers:
    found = list(attempts(_header, paths))
    if any(isinstance(header, AesError) for header in found):
        refuse_unreadable(paths, Frame(32))
    return Headers(*map(np.array, zip(*found, strict=True)))


def _header(path: str) -> tuple[bool, float, float]:
    with opened(path) as image:
        return has_depth(image), _capture_time(image), (image.width * image.height) ** 0.5


def _capture_time(image: Image.Image) -> float:
    if image.format != "PNG" or "exif" in image.info:  # Pillow would decode a PNG to look for tags at its end
        with suppress(*FAULTS):
            exif = tags(image)
            text = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, exif.get(ExifTags.Base.DateTime))
            return datetime.strptime(str(text)[:19], "%Y:%m:%d %H:%M:%S").replace(tzinfo=UTC).timestamp()
    return np.nan


def refuse_unreadable(paths: Sequence[str], frame: Frame) -> None:
    """With one error that names them all."""
    for _ in read_all(frame.read, paths):
        pass
    raise AesError("An image changed while it was being read. Try again once the files are at rest.")
