"""`aes_plus` on one or more experts: fitted on validation, then applied to the query images."""

from functools import lru_cache
from pathlib import Path

import torch

from aes.analysis.answers import answers, concatenated
from aes.config import AesPlus
from aes.config.params import MOST_EXPERTS
from aes.device import default_device
from aes.fusion.base import together
from aes.fusion.panels import fit_panels, panel_logits
from aes.heads.geometry import Geometry
from aes.heads.panel import Panel
from aes.heads.saved import load_run
from aes.steps import Inputs, Output, opened


@lru_cache(MOST_EXPERTS)
def _geometry(features: Path, settings: AesPlus) -> Geometry:
    return Geometry.fit(opened.features(features), settings)


@torch.no_grad()
def run(inputs: Inputs, aes_plus: AesPlus, validation: int, experts: int, trained_prior: float) -> Output:
    caches, queries, panels, members = [], [], [], []
    for expert in range(experts):
        caches.append(opened.features(inputs[f"features.{expert}"]))
        queries.append(opened.queries(inputs[f"queries.{expert}"]))
        heads = load_run(inputs[f"heads.{expert}"], caches[-1])[1].model
        panel = Panel(heads, _geometry(inputs[f"features.{expert}"], aes_plus), trained_prior)
        panels.append(panel.to(default_device()))
        members += [f"{name} {expert + 1}" if experts > 1 else name for name in panel.names]
    fusion, rule, accuracy = fit_panels(panels, caches, validation, aes_plus)
    parts = [
        answers([together(fusion(chunk).exp())]) | {"members": chunk.argmax(-1).T.int()}
        for chunk in panel_logits(panels, queries)
    ]
    return Output(concatenated(parts) | {"validation": accuracy}, rule=rule, members=members)
