"""Rule `predict`: an end-to-end method's answers for a set of images."""

from pathlib import Path

import torch

from aes import storage
from aes.analysis.answers import answers, balanced_accuracy, joined
from aes.backbones.extract import frozen, outputs
from aes.config import Settings
from aes.device import default_device
from aes.fusion.base import rank_in_class, together
from aes.steps.method import load_method


class Spec(Settings):
    mirror: bool
    validation: int


def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    device = default_device()
    trained, model = load_method(inputs["model"], inputs["dataset"])
    model = frozen(model, device)

    def answer(images: torch.Tensor) -> dict[str, torch.Tensor]:
        parts = []
        for views in outputs(model, images, spec.mirror, trained.recipe.precision, device):
            probabilities, uncertainty = model.decide(views.mean(0))
            own = {} if uncertainty is None else {"uncertainty": uncertainty}
            parts.append(answers([together(probabilities)]) | own)
        return joined(parts)

    data, _ = storage.load(inputs["dataset"], "val.", "train.labels")
    used = rank_in_class(data["val.labels"]) < spec.validation
    predicted = answer(data["val.images"][used])["predicted"]
    result = answer(storage.load(inputs["queries"], "test.images")[0]["test.images"])
    result["validation"] = balanced_accuracy(predicted, data["val.labels"][used], data["train.labels"].bincount())
    storage.save(output, {f"{trained.method.name}.{name}": value for name, value in result.items()})
