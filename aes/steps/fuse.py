"""Rule `fuse`: `aes_plus` on one or more experts, fitted on validation and then applied to the query images."""

from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from aes import storage
from aes.analysis.answers import answers, concatenated
from aes.config import AesPlus, Blend, Settings
from aes.device import default_device
from aes.fusion.base import together
from aes.fusion.panels import fit_panels, panel_logits
from aes.heads.cache import Cache
from aes.heads.geometry import Geometry
from aes.heads.panel import Panel
from aes.heads.saved import load_run


class Spec(Settings):
    blends: dict[str, Blend]
    experts: int
    trained_prior: float


@torch.no_grad()
def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    device, experts = default_device(), range(spec.experts)
    caches = [Cache.open(inputs[f"features.{e}"], device) for e in experts]
    queries = [storage.load(inputs[f"queries.{e}"], "test")[0]["test"].to(device) for e in experts]

    @cache
    def geometry(expert: int, settings: AesPlus) -> Geometry:
        return Geometry.fit(caches[expert], settings)

    results: dict[str, Tensor] = {}
    notes = {}
    for name, blend in spec.blends.items():
        heads = [load_run(storage.keyed(inputs["runs"], key), caches[e])[1].model for e, key in enumerate(blend.runs)]
        panels = [Panel(heads[e], geometry(e, blend.settings), spec.trained_prior).to(device) for e in experts]
        members = [f"{head} {e + 1}" if spec.experts > 1 else head for e in experts for head in panels[e].names]
        fusion, rule, accuracy = fit_panels(panels, caches, blend.validation, blend.settings)
        parts = concatenated(
            [
                answers([together(fusion(chunk).exp())]) | {"members": chunk.argmax(-1).T.int()}
                for chunk in panel_logits(panels, queries)
            ]
        )
        parts["validation"] = accuracy
        results |= {f"{name}.{part}": value for part, value in parts.items()}
        notes[name] = {"rule": rule, "members": members}
    storage.save(output, results, blends=notes)
