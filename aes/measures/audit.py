"""What reading the test labels would be worth."""

import torch

from aes import storage
from aes.analysis.audit import audit
from aes.analysis.metrics import accuracy
from aes.config import Scaf
from aes.heads.cache import Cache
from aes.heads.saved import load_run
from aes.measures import Rows, labels_of
from aes.steps import Inputs

NEEDS = "heads", "features", "dataset", "scaf", "validation", "strengths"
RULE = "diagnose"


@torch.inference_mode()
def run(inputs: Inputs, scaf: Scaf, validation: int, strengths: tuple[float, ...]) -> Rows:
    cache = Cache.open(inputs["features"], torch.device("cpu"))
    test, labels = storage.load(inputs["features"], "test")[0]["test"], torch.from_numpy(labels_of(inputs, "test"))
    _, trained = load_run(inputs["heads"], cache)
    for way, (right, truth) in audit(trained, cache, test, labels, scaf, validation, strengths).items():
        yield {"way": way} | accuracy(right.numpy(), truth.numpy(), cache.counts.numpy())
