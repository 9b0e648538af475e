"""The Stage 1 classifier's answers, adjusted for the prior with the strength that does best on validation."""

import torch
import torch.nn.functional as F
from torch import Tensor

from aes.analysis.answers import answers
from aes.fusion.base import together
from aes.fusion.prior import adjusted, strength_scores
from aes.steps import Inputs, Output, opened

ROWS = 1024  # of logits at a time


@torch.no_grad()
def run(inputs: Inputs, validation: int, strengths: tuple[float, ...]) -> Output:
    """With no strengths, it is plain cross-entropy."""
    cache, tried = opened.features(inputs["features"]), strengths or (0.0,)

    def logits(views: Tensor) -> Tensor:
        return F.linear(views.mean(0), cache.weight, cache.bias)

    used, counts = cache.first_validation(validation), cache.counts
    chunks = (logits(chunk)[None] for chunk in cache.val[:, used].split(ROWS, 1))
    score, best = strength_scores(chunks, cache.val_labels[used].cpu(), counts, tried)[:, 0].max(0)
    queries = opened.queries(inputs["queries"]).split(ROWS, 1)
    found = answers(together(adjusted(logits(chunk), counts, tried[best]).softmax(-1)) for chunk in queries)
    return Output(found | {"validation": 100 * score} | ({"strength": torch.tensor(tried[best])} if strengths else {}))
