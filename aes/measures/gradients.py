"""How a trained run's gradient sizes follow class frequency and difficulty."""

import torch

from aes.analysis.answers import cross_fitted, first_validation
from aes.analysis.blindness import class_gradients, gradient_statistics
from aes.config import Choice
from aes.fusion.base import Validation
from aes.heads.cache import Cache
from aes.heads.saved import load_run
from aes.measures import Rows
from aes.steps import Inputs

NEEDS = "heads", "features", "fusion", "validation"
RULE = "diagnose"


def run(inputs: Inputs, fusion: Choice, validation: int) -> Rows:
    cache = Cache.open(inputs["features"], torch.device("cpu"))
    settings, trained = load_run(inputs["heads"], cache)
    evidence, features = first_validation(trained, cache, validation)
    with torch.no_grad():
        predicted = cross_fitted(trained.model, fusion, evidence, features)
    difficulty = 1 - Validation(predicted, evidence.labels, cache.counts).class_accuracy()
    means = class_gradients(settings, trained, cache).double()
    yield gradient_statistics(means.numpy(), cache.counts.numpy(), difficulty.numpy())
