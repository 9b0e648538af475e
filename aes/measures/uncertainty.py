"""A method's own uncertainty, by class."""

import numpy as np

from aes.measures import Outcome, Rows
from aes.steps import Inputs

NEEDS = "answers", "dataset"


def run(inputs: Inputs) -> Rows:
    o = Outcome(inputs)
    for c in np.unique(o.labels) if "uncertainty" in o.answers else ():
        values = o.answers["uncertainty"][o.labels == c]
        yield {"class": c, "images": o.counts[c], "mean": values.mean(), "std": values.std()}
