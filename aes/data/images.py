"""Decoding image files to upright RGB squares."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from aes.errors import AesError


def read_images(paths: Sequence[str], size: int) -> np.ndarray:
    """uint8 [N, size, size, 3], resized and centre-cropped. One error names every unreadable file."""
    pixels = np.empty((len(paths), size, size, 3), np.uint8)
    faults = []
    for index, path in enumerate(paths):
        try:
            with Image.open(path) as image:
                pixels[index] = np.asarray(ImageOps.fit(_rgb(ImageOps.exif_transpose(image)), (size, size)))
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            faults.append(f"  {path}: {error}")
    if faults:
        raise AesError("\n".join([f"Unreadable images ({len(faults)}). Replace or remove them:", *faults]))
    return pixels


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # `convert` would clip these at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
