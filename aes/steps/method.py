"""Rule `method`: an end-to-end method on the Stage 1 loop."""

from functools import partial
from pathlib import Path

from aes import storage
from aes.backbones.parallel import place, process_group
from aes.backbones.train import train
from aes.config import Augment, Choice, Recipe, Settings, Training
from aes.data.pictures import labelled_part
from aes.methods.base import EndToEnd, build_method


class Spec(Settings):
    method: Choice
    recipe: Recipe
    augment: Augment
    later: Training | None = None


def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    images, labels, notes = labelled_part(inputs, "train")
    build = partial(build_method, spec.method, spec.recipe, labels)
    resumes = output.with_suffix(".resume"), output.with_suffix(".later.resume")
    with process_group(spec.recipe.processes) as device:
        model, history = train(build, images, labels, spec.recipe, spec.augment, device, resumes[0])
        if spec.later:
            model.begin_later()
            _, more = train(lambda: model, images, labels, spec.later, spec.augment, device, resumes[1])
            history |= {name: history[name] + more[name] for name in ("losses", "seconds")}
        if place()[0] == 0:
            storage.save(
                output, model.state_dict(), spec=spec.model_dump(mode="json"), classes=notes["classes"], **history
            )
            for resume in resumes:
                resume.unlink(missing_ok=True)


def load_method(path: Path, dataset: Path) -> tuple[Spec, EndToEnd]:
    weights, notes = storage.load(path)
    spec = Spec(**notes["spec"])
    model = build_method(spec.method, spec.recipe, storage.load(dataset, "train.labels")[0]["train.labels"])
    model.load_state_dict(weights)
    return spec, model.eval()
