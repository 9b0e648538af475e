"""Rule `backbone`: Stage 1, or the user's own checkpoint."""

from functools import partial
from pathlib import Path

from aes import storage
from aes.backbones.model import Classifier, Model
from aes.backbones.train import train
from aes.config import Augment, Recipe, Settings
from aes.device import default_device
from aes.errors import AesError


class Spec(Settings):
    recipe: Recipe
    augment: Augment


def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    data, notes = storage.load(inputs["dataset"], "train.")
    recipe, classes = spec.recipe, notes["classes"]
    build = partial(Classifier, recipe.network, recipe.width, len(classes))
    resume = output.with_suffix(".resume")
    if "checkpoint" in inputs:
        model, losses = _adopt(build(), inputs["checkpoint"], classes)
    else:
        images, labels = data["train.images"], data["train.labels"]
        model, losses = train(build, images, labels, recipe, spec.augment, default_device(), resume)
    storage.save(output, model.state_dict(), network=recipe.network, width=recipe.width, classes=classes, losses=losses)
    resume.unlink(missing_ok=True)


def _adopt(model: Model, checkpoint: Path, classes: list[str]) -> tuple[Model, list[float]]:
    weights, notes = storage.load(checkpoint)
    if notes.get("classes", classes) != classes:
        raise AesError(f"{checkpoint} was trained on other classes than this data set's. Name another checkpoint.")
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        first = str(error).splitlines()[1].strip()[:200]
        raise AesError(f"{checkpoint} does not fit stage1.network and stage1.width: {first}") from error
    return model, notes.get("losses", [])
