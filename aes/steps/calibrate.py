"""SCAF or another fusion rule: fitted on validation, then applied to the query images."""

import torch

from aes.analysis.answers import answers, balanced_accuracy, cross_fitted, first_validation
from aes.config import Choice
from aes.fusion.base import fit
from aes.heads.saved import load_run
from aes.steps import Inputs, Output, opened


@torch.inference_mode()
def run(inputs: Inputs, fusion: Choice, validation: int) -> Output:
    cache = opened.features(inputs["features"])
    _, trained = load_run(inputs["heads"], cache)
    model, (evidence, features) = trained.model, first_validation(trained, cache, validation)
    rule = fit(fusion, evidence)
    found = answers(rule(model(chunk)) for chunk in model.chunks(opened.queries(inputs["queries"])))
    found |= {name: trained.history[name] for name in ("loss", "weight", "cosine")}
    scored = {"validation": cross_fitted(model, fusion, evidence, features), "head_accuracy": evidence.predictions}
    found |= {name: balanced_accuracy(own, evidence.labels, evidence.counts) for name, own in scored.items()}
    return Output(found | ({} if rule.history is None else {"class_weights": rule.history}))
