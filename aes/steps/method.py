"""Rule `method`: an end-to-end method on the Stage 1 loop."""

from functools import partial
from pathlib import Path

from aes import storage
from aes.backbones.train import train
from aes.config import Augment, Choice, Recipe, Settings
from aes.device import default_device
from aes.methods.base import EndToEnd, build_method


class Spec(Settings):
    method: Choice
    recipe: Recipe
    augment: Augment


def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    data, notes = storage.load(inputs["dataset"], "train.")
    images, labels, resume = data["train.images"], data["train.labels"], output.with_suffix(".resume")
    build = partial(build_method, spec.method, spec.recipe, labels)
    model, losses = train(build, images, labels, spec.recipe, spec.augment, default_device(), resume)
    storage.save(output, model.state_dict(), spec=spec.model_dump(mode="json"), classes=notes["classes"], losses=losses)
    resume.unlink(missing_ok=True)


def load_method(path: Path, dataset: Path) -> tuple[Spec, EndToEnd]:
    weights, notes = storage.load(path)
    spec = Spec(**notes["spec"])
    model = build_method(spec.method, spec.recipe, storage.load(dataset, "train.labels")[0]["train.labels"])
    model.load_state_dict(weights)
    return spec, model.eval()
