"""The same trained heads scored in several ways, some of which read the test labels.

Nothing here is a classifier: these functions return whether each image counted as right, never a
prediction, and no fusion rule can name them.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from aes import storage
from aes.analysis.answers import answers, concatenated, first_validation
from aes.config import Scaf
from aes.data.batches import stream
from aes.fusion.base import Validation
from aes.fusion.max_logit import MaxLogit
from aes.fusion.prior import adjusted, strength_scores
from aes.fusion.scaf import SCAF, arbitrate, head_scores
from aes.heads.cache import Cache
from aes.heads.model import Heads
from aes.heads.train import Trained


def label_oracle(logits: Tensor, shown: Tensor, labels: Tensor, weights: Tensor, settings: Scaf) -> Tensor:
    """Eq. 20 judged at the labels `shown` in place of each head's own prediction."""
    head = head_scores(logits, shown.expand(len(logits), -1), weights, settings).argmax(0)
    return logits.max(-1).indices.gather(0, head[None])[0] == labels


def audit(
    trained: Trained,
    cache: Cache,
    test: Tensor,
    labels: Tensor,
    settings: Scaf,
    per_class: int,
    strengths: Sequence[float],
) -> dict[str, tuple[Tensor, Tensor]]:
    """For each way of scoring: which images were right, and their labels. Needs a run with snapshots."""
    model, counts = trained.model, cache.counts
    validation, val = first_validation(trained, cache, per_class)
    history = SCAF(validation, **settings.model_dump()).history

    def decide(features: Tensor, weights: Tensor) -> Tensor:
        return answers(arbitrate(model(chunk), weights, settings) for chunk in model.chunks(features))["predicted"]

    on_test, by_epoch = [], []
    for weights, _ in zip(history, _replay(model, trained.history), strict=True):
        on_test.append(model.predictions(test))
        by_epoch.append(decide(val, weights) == validation.labels)
    fitted_on_test = SCAF(Validation(torch.stack(on_test), labels, counts), **settings.model_dump()).history[-1]

    best = int(validation.class_accuracy()[-1].mean(-1).argmax())
    scores = strength_scores(map(model, model.chunks(val)), validation.labels, counts, strengths)
    strength, head = divmod(int(scores.argmax()), len(model.heads))
    shuffled = labels[torch.randperm(len(labels), generator=stream("audit"))]
    parts, start = [], 0
    for logits in map(model, model.chunks(test)):
        y, wrong = labels[start : start + logits.shape[1]], shuffled[start : start + logits.shape[1]]
        start += len(y)
        parts.append(
            {
                "adjusted_head": adjusted(logits[head], counts, strengths[strength]).argmax(-1) == y,
                "max_logit": MaxLogit(validation)(logits).probabilities.argmax(-1) == y,
                "label_oracle": label_oracle(logits, y, y, history[-1], settings),
                "shuffled_oracle": label_oracle(logits, wrong, y, history[-1], settings),
            }
        )
    right = concatenated(parts) | {
        "best_head": on_test[-1][best] == labels,
        "aes": decide(test, history[-1]) == labels,
        "fitted_on_test": decide(test, fitted_on_test) == labels,
        "any_head": (on_test[-1] == labels).any(0),
    }
    best_epoch = max(by_epoch, key=lambda hits: int(hits.sum()))
    return {way: (hits, labels) for way, hits in right.items()} | {"best_epoch": (best_epoch, validation.labels)}


def _replay(model: Heads, history: dict[str, Tensor]) -> Iterator[None]:
    """Load each epoch's weights in turn, ending on the last."""
    states = storage.within(history, "state.")
    for epoch in range(len(history["loss"])):
        model.load_state_dict({name: values[epoch] for name, values in states.items()})
        yield
