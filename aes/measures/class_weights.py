"""The fusion's weight for each head by epoch, in the largest, the middle and the smallest class."""

import numpy as np

from aes.measures import Outcome, Rows
from aes.steps import Inputs

NEEDS = "answers", "dataset", "head_names"


def run(inputs: Inputs, head_names: list[str]) -> Rows:
    o = Outcome(inputs)
    if (history := o.answers.get("class_weights")) is None:
        return
    by_size = np.argsort(-o.counts, kind="stable")
    for c in dict.fromkeys(by_size[[0, len(by_size) // 2, -1]]):
        for epoch, weights in enumerate(history[..., c], 1):
            for head, weight in zip(head_names, weights, strict=True):
                yield {"class": c, "images": o.counts[c], "epoch": epoch, "head": head, "weight": weight}
