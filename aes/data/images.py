"""Decoding image files to upright RGB squares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from math import ceil
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps
from pillow_heif import register_heif_opener
from tqdm import tqdm

from aes.errors import AesError
from aes.threads import thread_budget

T = TypeVar("T")
MAX_PIXELS = Image.MAX_IMAGE_PIXELS = 2**28  # Pillow's own limit is below a phone's 200 megapixels
FAULTS = OSError, ValueError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError
register_heif_opener()


@dataclass(frozen=True)
class Frame:
    """The square that a network sees: the middle of an image, resized."""

    size: int
    centre: float = 1  # the share of the shorter side that is kept
    interpolation: str = "bicubic"
    squash: bool = False  # keep that share of each side, and lose the aspect ratio

    def __call__(self, image: Image.Image) -> np.ndarray:
        width, height = (self.centre * (side if self.squash else min(image.size)) for side in image.size)
        left, top = (image.width - width) / 2, (image.height - height) / 2
        resample = Image.Resampling[self.interpolation.upper()]
        return np.asarray(image.resize((self.size, self.size), resample, (left, top, left + width, top + height)))

    def read(self, path: str) -> np.ndarray:
        return self(open_image(path, ceil(2 * self.size / self.centre)))


def open_image(path: str, least: int | None = None) -> Image.Image:
    """Upright and RGB. A large JPEG is decoded at a reduced size, with sides of `least` pixels or more."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError  # Pillow only warns, up to twice its limit
            if least:
                image.draft(None, (least, least))
            return _rgb(ImageOps.exif_transpose(image))
    except FAULTS as error:
        raise AesError(f"{path}: {_cause(error)}") from error


def _cause(error: Exception) -> object:
    if isinstance(error, Image.DecompressionBombError):
        return f"past the limit of {MAX_PIXELS:,} pixels"
    if isinstance(error, Image.UnidentifiedImageError):
        return "not an image, or cut short"
    return getattr(error, "strerror", None) or error


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # `convert` would clip these at 255
        values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        whites = (65535,) if image.mode.startswith("I;16") else (1, 255, 65535, values.max())
        white = next(white for white in whites if values.max() <= white)
        image = Image.fromarray((values * (255 / white)).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def attempts(read: Callable[[str], T], paths: Iterable[str]) -> Iterator[T | AesError]:
    """Each file's result or fault, in order. Pillow decodes outside the interpreter's lock, so threads help."""

    def attempt(path: str) -> T | AesError:
        try:
            return read(path)
        except AesError as error:
            return error

    threads, waiting = thread_budget(), iter(paths)
    with ThreadPoolExecutor(threads) as pool:
        while some := list(islice(waiting, 32 * threads)):
            yield from pool.map(attempt, some)


def unreadable(faults: Sequence[AesError]) -> AesError:
    return AesError("\n  ".join([f"Unreadable images ({len(faults)}). Replace or remove them:", *map(str, faults)]))


def read_all(read: Callable[[str], T], paths: Sequence[str]) -> Iterator[T]:
    """Each file's result. At the end, one error names every unreadable file."""
    faults = []
    for result in tqdm(attempts(read, paths), "Reading", len(paths), unit="image", mininterval=2, delay=2):
        if isinstance(result, AesError):
            faults.append(result)
        else:
            yield result
    if faults:
        raise unreadable(faults)


def read_images(paths: Sequence[str], frame: Frame) -> np.ndarray:
    """uint8 [N, size, size, 3]."""
    pixels = np.empty((len(paths), frame.size, frame.size, 3), np.uint8)
    for index, image in enumerate(read_all(frame.read, paths)):
        pixels[index] = image
    return pixels
