"""Decoding image files to upright RGB squares."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from math import ceil

import numpy as np
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener
from tqdm import tqdm

from aes.errors import AesError
from aes.threads import thread_budget

MAX_PIXELS = Image.MAX_IMAGE_PIXELS = 2**28  # Pillow's own limit is below a phone's 200 megapixels
FAULTS = OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error, Image.DecompressionBombError
OVERSHOOT = 1.5
# By EXIF orientation. `ImageOps.exif_transpose` also writes the tags again, and fails on those of some cameras.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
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
        return self(self.open(path, ceil(2 * self.size / self.centre)))

    def open(self, path: str, least: int) -> Image.Image:
        return open_image(path, least, self.narrowed)

    def narrowed(self, image: Image.Image) -> Image.Image:
        """In eight bits."""
        return _by_convention(image)

    def scaled(self, values: np.ndarray) -> Image.Image:
        """Likewise, from numbers."""
        return eight_bit(values, 0, usual_white(np.nanmax(values)))


@contextmanager
def opened(path: str) -> Iterator[Image.Image]:
    """A file whose header has been read. A fault in decoding it becomes an error that names it."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError  # Pillow only warns, up to twice its limit
            yield image
    except FAULTS as error:
        raise AesError(f"{path}: {_cause(path, error)}") from error


def _cause(path: str, error: Exception) -> object:
    if isinstance(error, Image.DecompressionBombError):
        return f"past the limit of {MAX_PIXELS:,} pixels"
    if isinstance(error, Image.UnidentifiedImageError):
        kinds = ", or a TIFF of floats in colour or of many bands" * path.lower().endswith((".tif", ".tiff"))
        return f"not an image in a format that aes reads, or cut short{kinds}"
    return getattr(error, "strerror", None) or error


def is_deep(image: Image.Image) -> bool:
    """Whether Pillow holds it in more than eight bits, which `convert` would clip at 255."""
    return image.mode[0] in "IF"


def eight_bit(values: np.ndarray, black: float, white: float) -> Image.Image:
    scaled = (np.nan_to_num(values, nan=black).clip(black, white) - black) * (255 / (white - black))
    return Image.fromarray(scaled.round().astype(np.uint8))


def usual_white(peak: float) -> float:
    """White by convention, for a deep image on its own. Filtering may have taken its peak somewhat past that."""
    return next((white for white in (1, 255, 65535) if peak <= OVERSHOOT * white), peak)


def _by_convention(image: Image.Image) -> Image.Image:
    if not is_deep(image):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32))
    return eight_bit(values, 0, 65535 if image.mode.startswith("I;16") else usual_white(float(values.max())))


def open_image(
    path: str, least: int | None = None, narrowed: Callable[[Image.Image], Image.Image] = _by_convention
) -> Image.Image:
    """Upright and RGB. A large JPEG is decoded at a reduced size, with sides of `least` pixels or more."""
    with opened(path) as file:
        if least:
            file.draft(None, (least, least))
        return upright(file, narrowed)


def upright(file: Image.Image, narrowed: Callable[[Image.Image], Image.Image]) -> Image.Image:
    """As its orientation tag asks, and in RGB over white."""
    image = narrowed(file)
    file.load()  # a TIFF turns itself here, and drops its tag
    if (orientation := tags(file).get(ExifTags.Base.Orientation, 1)) in TURNS:
        image = image.transpose(TURNS[orientation])
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def tags(image: Image.Image) -> Image.Exif:
    """Its EXIF data, or none if they are damaged: the picture is still good."""
    try:
        return image.getexif()
    except FAULTS:
        return Image.Exif()


def attempts[T](read: Callable[[str], T], paths: Iterable[str]) -> Iterator[T | AesError]:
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


def read_all[T](read: Callable[[str], T], paths: Sequence[str]) -> Iterator[T]:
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
