"""Each head that `aes_plus` fused, scored alone, and the rule that validation chose."""

from aes import storage
from aes.analysis.metrics import accuracy
from aes.measures import Outcome, Rows
from aes.steps import Inputs

NEEDS = "blend", "dataset"


def run(inputs: Inputs) -> Rows:
    o, (tensors, notes) = Outcome(inputs), storage.load(inputs["blend"], "members", framework="np")
    for name, own in zip(notes["members"], tensors["members"].T, strict=True):
        yield {"rule": notes["rule"], "member": name} | accuracy(own == o.labels, o.labels, o.counts)
