"""Rule `backbone`: Stage 1, or the user's own checkpoint."""

from functools import partial
from pathlib import Path

from aes import storage
from aes.backbones.model import Model
from aes.backbones.objective import PriorAware
from aes.backbones.parallel import place, process_group
from aes.backbones.train import Fitted, train
from aes.config import Augment, Objective, Recipe, Settings
from aes.data.pictures import labelled_part
from aes.errors import AesError


class Spec(Settings):
    recipe: Recipe
    objective: Objective
    augment: Augment


def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    images, labels, notes = labelled_part(inputs, "train")
    recipe, classes = spec.recipe, notes["classes"]
    build = partial(PriorAware, recipe, spec.objective, labels.bincount())
    resume = output.with_suffix(".resume")
    with process_group(1 if "checkpoint" in inputs else recipe.processes) as device:
        if "checkpoint" in inputs:
            model, history = _adopt(build(), inputs["checkpoint"], classes)
        else:
            model, history = train(build, images, labels, recipe, spec.augment, device, resume)
        if place()[0] == 0:
            storage.save(
                output, model.state_dict(), network=recipe.network, width=recipe.width, classes=classes, **history
            )
            resume.unlink(missing_ok=True)


def _adopt(model: Model, checkpoint: Path, classes: list[str]) -> Fitted[Model]:
    weights, notes = storage.load(checkpoint)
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
