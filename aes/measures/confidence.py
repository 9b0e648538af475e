"""A histogram of the top probability."""

from aes.analysis.metrics import confidence_bins
from aes.measures import Outcome, Rows
from aes.steps import Inputs

NEEDS = "answers", "dataset"
BINS = 20


def run(inputs: Inputs) -> Rows:
    o = Outcome(inputs)
    bins = confidence_bins(o.answers["confidence"], o.right, BINS)
    for index in range(BINS):
        yield {"centre": (index + 0.5) / BINS} | {name: values[index] for name, values in bins.items()}
