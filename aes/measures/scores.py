"""Test accuracy and calibration, and which test images were right."""

from aes.analysis.bits import packed
from aes.analysis.metrics import accuracy, calibration_error
from aes.measures import Outcome, Rows
from aes.steps import Inputs

NEEDS = "answers", "dataset"


def run(inputs: Inputs) -> Rows:
    o = Outcome(inputs)
    row = accuracy(o.right, o.labels, o.counts) | {"validation": o.answers["validation"]}
    row["ece"] = calibration_error(o.answers["confidence"], o.right)
    if "tuned" in o.answers:
        row["tuned"] = accuracy(o.answers["tuned"] == o.labels, o.labels, o.counts)["all"]
        row |= {name: o.answers[name] for name in ("tuned_validation", "tuned_strength")}
    yield row | {"strength": o.answers.get("strength"), "bits": packed(o.right)}
