"""Images that belong to none of the classes."""

from typing import Literal

import numpy as np
from PIL import Image

from aes.data.folders import images_under
from aes.data.formats import digits
from aes.data.images import Frame, read_images
from aes.steps import Inputs, Output

TILE = 32  # pixels of a photograph that make one image


def run(inputs: Inputs, source: Literal["folder", "digits", "photographs"], size: int, centre: float) -> Output:
    if source == "folder":
        return Output({"test.images": read_images(list(images_under(str(inputs["ood"]))), Frame(size, centre))})
    resized = (Image.fromarray(image).resize((size, size)) for image in _bundled(source))
    return Output({"test.images": np.stack([np.asarray(image) for image in resized])})


def _bundled(source: str) -> list[np.ndarray]:
    if source == "digits":
        catalogue = digits.catalogue()
        return list(catalogue.read([number for members in catalogue.parts["test"] for number in members]))
    from sklearn.datasets import load_sample_images

    return [
        np.asarray(Image.fromarray(photo[top : top + TILE, left : left + TILE]).convert("L").convert("RGB"))
        for photo in load_sample_images().images
        for top in range(0, photo.shape[0] - TILE + 1, TILE)
        for left in range(0, photo.shape[1] - TILE + 1, TILE)
    ]
