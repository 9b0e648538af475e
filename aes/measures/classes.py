"""The number of images of each class in each set."""

import numpy as np

from aes.measures import Rows, labels_of
from aes.steps import Inputs

NEEDS = ("dataset",)


def run(inputs: Inputs) -> Rows:
    classes = int(labels_of(inputs, "train").max()) + 1
    sizes = {part: np.bincount(labels_of(inputs, part), minlength=classes) for part in ("train", "val", "test")}
    for number in range(classes):
        yield {"class": number} | {part: counts[number] for part, counts in sizes.items()}
