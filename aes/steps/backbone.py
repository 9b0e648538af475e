"""Stage 1, or the user's own checkpoint."""

from functools import partial
from pathlib import Path

from aes import storage
from aes.backbones.model import Classifier
from aes.backbones.objective import build_backbone
from aes.backbones.parallel import process_group
from aes.backbones.train import Fitted, train
from aes.config import Augment, Objective, Pretrained, Recipe
from aes.data.pictures import labelled_part
from aes.errors import AesError
from aes.steps import Inputs, Output


def run(
    inputs: Inputs, recipe: Recipe, objective: Objective, augment: Augment, pretrained: Pretrained | None = None
) -> Output:
    images, labels, notes = labelled_part(inputs, "train")
    build, classes = partial(build_backbone, recipe, objective, labels.bincount()), notes["classes"]
    if pretrained:
        weights = "checkpoint" not in inputs and inputs.get("weights", True)
        build = partial(build, name=pretrained.model, size=pretrained.size, weights=weights)
    if "checkpoint" in inputs:
        model, history = _adopt(build(), inputs["checkpoint"], classes)
    else:
        with process_group(recipe.processes) as device:
            model, history = train(build, images, labels, recipe, augment, device, inputs["resume"])
    described = {"network": recipe.network, "width": recipe.width} | ({"form": model.form} if model.form else {})
    return Output(model.state_dict(), classes=classes, **described, **history)


def _adopt(model: Classifier, checkpoint: Path, classes: list[str]) -> Fitted[Classifier]:
    weights, notes = storage.load(checkpoint)
    if not storage.intact(checkpoint):
        raise AesError(f"{checkpoint} is damaged: it does not match its checksum. Restore it, or name another.")
    if notes.get("classes", classes) != classes:
        raise AesError(f"{checkpoint} was trained on other classes than this data set's. Name another checkpoint.")
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        first = str(error).splitlines()[1].strip()[:200]
        raise AesError(f"{checkpoint} does not fit stage1.network and stage1.width: {first}") from error
    return Fitted(
        model, {"losses": []} | {name: notes[name] for name in notes.keys() & {"losses", "seconds", "device"}}
    )
