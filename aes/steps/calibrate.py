"""Rule `calibrate`: fit each fusion rule on validation, then answer for the query images."""

from collections import defaultdict
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from aes import storage
from aes.analysis.answers import answers, balanced_accuracy, concatenated, cross_fitted, first_validation
from aes.config import Evaluation, Settings
from aes.device import default_device
from aes.fusion.base import fit, together
from aes.fusion.prior import adjusted, strength_scores
from aes.heads.cache import Cache
from aes.heads.saved import load_run
from aes.heads.train import Trained

ROWS = 1024  # of Stage 1 logits at a time


class Spec(Settings):
    evaluations: dict[str, Evaluation]
    strengths: tuple[float, ...]
    validation: int


@torch.inference_mode()
def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    device = default_device()
    cache = Cache.open(inputs["features"], device)
    queries = storage.load(inputs["queries"], "test")[0]["test"].to(device)
    results = {
        "ce": _classifier(cache, queries, spec.validation, (0.0,)),
        "logit_adjusted": _classifier(cache, queries, spec.validation, spec.strengths),
    }
    by_run: dict[str, dict[str, Evaluation]] = defaultdict(dict)
    for name, evaluation in spec.evaluations.items():
        by_run[evaluation.run][name] = evaluation
    for key, evaluations in tqdm(by_run.items(), "Fusion", unit="run", mininterval=2, delay=2):
        results |= _fused(load_run(storage.keyed(inputs["runs"], key), cache)[1], evaluations, cache, queries)
    storage.save(output, {f"{name}.{part}": value for name, parts in results.items() for part, value in parts.items()})


def _classifier(cache: Cache, queries: Tensor, per_class: int, strengths: tuple[float, ...]) -> dict[str, Tensor]:
    """The Stage 1 classifier, adjusted with the strength that does best on validation."""

    def logits(views: Tensor) -> Tensor:
        return F.linear(views.mean(0), cache.weight, cache.bias)

    used, counts = cache.first_validation(per_class), cache.counts
    chunks = (logits(chunk)[None] for chunk in cache.val[:, used].split(ROWS, 1))
    score, best = strength_scores(chunks, cache.val_labels[used].cpu(), counts, strengths)[:, 0].max(0)
    decisions = (together(adjusted(logits(c), counts, strengths[best]).softmax(-1)) for c in queries.split(ROWS, 1))
    return answers(decisions) | {"validation": 100 * score, "strength": torch.tensor(strengths[best])}


def _fused(
    trained: Trained, evaluations: dict[str, Evaluation], cache: Cache, queries: Tensor
) -> dict[str, dict[str, Tensor]]:
    model, history = trained.model, trained.history
    fusions, results = {}, {}
    for name, evaluation in evaluations.items():
        validation, features = first_validation(trained, cache, evaluation.validation)
        fusion = fusions[name] = fit(evaluation.fusion, validation)
        predicted = cross_fitted(model, evaluation.fusion, validation, features)
        results[name] = {key: history[key] for key in ("loss", "weight", "cosine")} | {
            "validation": balanced_accuracy(predicted, validation.labels, validation.counts),
            "head_accuracy": balanced_accuracy(validation.predictions, validation.labels, validation.counts),
        }
        if fusion.history is not None:
            results[name]["class_weights"] = fusion.history
    parts = defaultdict(list)
    for chunk in model.chunks(queries):
        logits = model(chunk)
        for name, fusion in fusions.items():
            parts[name].append(answers([fusion(logits)]))
    return {name: results[name] | concatenated(parts[name]) for name in evaluations}
