"""Images as a Python caller has them: files, Pillow's images or arrays."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor

from aes.data.images import FAULTS, Frame, upright
from aes.errors import AesError
from aes.fitting.backbone import BLOCK, Backbone

Picture = str | os.PathLike[str] | Image.Image | np.ndarray
CHANNELS = 1, 3, 4


def listed(inputs: Picture | Iterable[Picture]) -> list[Picture]:
    """One image is a list of one. An array of three dimensions is one image if the last can be its channels."""
    one_array = isinstance(inputs, np.ndarray) and inputs.ndim == 3 and inputs.shape[2] in CHANNELS
    return [inputs] if one_array or isinstance(inputs, str | os.PathLike | Image.Image) else list(inputs)  # type: ignore[list-item]


def picture_features(pictures: Sequence[Picture], backbone: Backbone) -> Iterator[Tensor]:
    """[V, n, D], a block at a time."""
    if all(isinstance(picture, str | os.PathLike) for picture in pictures):
        yield from (block.features for block in backbone.whole_blocks(list(map(str, pictures))))
        return
    for start in range(0, len(pictures), size := BLOCK[backbone.device.type]):
        own = enumerate(pictures[start : start + size], start)
        yield backbone.features([_framed(picture, backbone.frame, place) for place, picture in own])


def _framed(picture: Picture, frame: Frame, place: int) -> np.ndarray:
    """The pixels that the same picture would give as a file."""
    if isinstance(picture, str | os.PathLike):
        return frame.read(os.fspath(picture))
    try:
        image = picture if isinstance(picture, Image.Image) else _from_array(picture, frame)
        return frame(upright(image, frame.narrowed))
    except FAULTS as error:
        raise AesError(f"Image {place}, counting from 0: {error}.") from error


def _from_array(picture: Any, frame: Frame) -> Image.Image:
    array = np.asarray(picture)
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in CHANNELS)
    if not (shaped and array.size and array.dtype.kind in "buif"):
        raise ValueError(
            "it should be a path, a PIL image, or an array [height, width] or [height, width, channels] of numbers, "
            f"but is {array.dtype} {list(array.shape)}"
        )
    array = array[..., 0] if array.shape[2:] == (1,) else array
    return Image.fromarray(array) if array.dtype in (np.uint8, bool) else frame.scaled(array.astype(np.float32))
