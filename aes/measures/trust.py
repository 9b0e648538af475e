"""Failure, tail and outlier detection, by each kind of uncertainty that the predictor has."""

import numpy as np

from aes import storage
from aes.analysis.metrics import calibration_error
from aes.analysis.trust import trust_scores
from aes.measures import Outcome, Rows
from aes.steps import Inputs

NEEDS = "answers", "outlier_answers", "dataset"


def run(inputs: Inputs) -> Rows:
    """The tail is the rarest third of the classes, as in TLC."""
    o, (outliers, _) = Outcome(inputs), storage.load(inputs["outlier_answers"], framework="np")
    in_tail = (o.counts <= np.sort(o.counts)[max(len(o.counts) // 3, 1) - 1])[o.labels]
    error = calibration_error(o.answers["confidence"], o.right)
    for kind in filter(o.answers.__contains__, ("uncertainty", "doubt")):
        row = {"signal": kind, "all": 100 * o.right.mean(), "ece": error}
        yield row | trust_scores(o.right, in_tail, o.answers[kind], outliers[kind])
