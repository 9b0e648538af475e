"""One intensity scale for a set of 10-, 12- or 16-bit, signed or float images."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from aes.data.images import OVERSHOOT, Frame, eight_bit, is_deep, opened, read_all
from aes.errors import AesError

SAMPLE = 500  # images that the scale is measured on
STRAY = 0.05  # percent of an image's pixels at each end, which may be dead or hot
ODD = 1  # percent of the images at each end, likewise
NO_DATA = -9999, -32768  # and values past HUGE, as maps and instruments fill their gaps
HUGE = 1e30
WHITES = 1, 255, 65535
DARKEST = 1 / 8  # of a usual white: an image that stays below it is on some other scale

Levels = tuple[float, float]  # the values that become black and white


@dataclass(frozen=True)
class ScaledFrame(Frame):
    """Reads deep images on the training set's `levels`. Those are None if it had only 8-bit images."""

    levels: Levels | None = None

    def narrowed(self, image: Image.Image) -> Image.Image:
        return self.scaled(_values(image)) if has_depth(image) else image

    def scaled(self, values: np.ndarray) -> Image.Image:
        return eight_bit(values, *self.levels or _usual_levels(values))


def has_depth(image: Image.Image) -> bool:
    """Of a file that is not yet decoded."""
    return is_deep(image) or _raw_mode(image).startswith(("RGB;16", "RGBA;16", "RGBX;16"))


def _raw_mode(image: Image.Image) -> str:
    if image.format not in ("PNG", "TIFF") or not (tiles := getattr(image, "tile", None)):
        return ""
    return tiles[0].args if isinstance(tiles[0].args, str) else tiles[0].args[0]


def _values(image: Image.Image) -> np.ndarray:
    """With NaN where there are no data."""
    if not is_deep(image):
        low = _low_bytes(image)
        values = np.asarray(image, np.float32)[..., :3] * 256 + low[..., :3]
        return np.where(low[..., 3:].all(-1, keepdims=True), values, np.nan)  # transparent
    values = np.asarray(image, np.float32)
    return np.where(np.isin(values, NO_DATA) | (abs(values) > HUGE), np.nan, values)


def _low_bytes(image: Image.Image) -> np.ndarray:
    """Pillow keeps the high byte of 16-bit colour. Told that the bytes are swapped, it keeps the low one."""
    mode = _raw_mode(image)
    order = sys.byteorder[0].upper() if mode[-1] == "N" else mode[-1]
    swapped = mode[:-1] + ("L" if order == "B" else "B")
    with Image.open(image.filename) as again:  # type: ignore[attr-defined]
        again.tile = [
            tile._replace(args=(swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped)
            for tile in again.tile
        ]
        return np.asarray(again)


def _usual_levels(values: np.ndarray) -> Levels:
    known = np.nan_to_num(values)
    low, high = known.min(), known.max()
    for white in WHITES:
        if (high == 0 or DARKEST * white <= high <= OVERSHOOT * white) and low >= (1 - OVERSHOOT) * white:
            return 0, white
    raise ValueError(
        f"its values run from {low:g} to {high:g}, and the model was fitted on 8-bit images, so their scale is "
        "unknown. Convert it as the training images were converted"
    )


def _ends(path: str) -> list[float]:
    """The least value, the least and greatest that are not stray, and the greatest."""
    with opened(path) as image:
        values = _values(image)
    known = values[~np.isnan(values)]
    return np.percentile(known, [0, STRAY, 100 - STRAY, 100]).tolist() if known.size else [np.nan] * 4


def measure_levels(paths: Sequence[str]) -> Levels | None:
    """From the deep ones among the training images."""
    paths = paths[:: -(-len(paths) // SAMPLE) or 1]
    ends = np.array(list(read_all(_ends, paths))).reshape(-1, 4)
    if np.isnan(ends).all():
        return None
    black, white = np.nanpercentile(ends[:, 1], ODD), np.nanpercentile(ends[:, 2], 100 - ODD)
    if white <= black:  # the signal is a few pixels
        black, white = np.nanmin(ends), max(np.nanmax(ends), np.nanmin(ends) + 1)
    spans = ends[:, 3] - ends[:, 0]
    if (flat := (spans > 0) & (spans < (white - black) / 100)).mean() > 0.1:
        faint, strong = int(flat.argmax()), int(np.nanargmax(spans))
        raise AesError(
            f"The images are on different intensity scales: {paths[faint]} runs from {ends[faint, 0]:g} to "
            f"{ends[faint, 3]:g}, and {paths[strong]} from {ends[strong, 0]:g} to {ends[strong, 3]:g}. "
            "Convert them to one."
        )
    return float(black), float(white)
