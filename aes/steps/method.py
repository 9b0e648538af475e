"""An end-to-end method on the Stage 1 loop."""

from functools import partial

from aes import storage
from aes.backbones.parallel import process_group
from aes.backbones.train import train
from aes.config import Augment, Choice, Recipe, Settings, Training
from aes.data.pictures import labelled_part
from aes.methods.base import EndToEnd, build_method
from aes.steps import Inputs, Output


class Spec(Settings):
    method: Choice
    recipe: Recipe
    augment: Augment
    later: Training | None = None


def run(inputs: Inputs, method: Choice, recipe: Recipe, augment: Augment, later: Training | None = None) -> Output:
    images, labels, notes = labelled_part(inputs, "train")
    build, resume = partial(build_method, method, recipe, labels), inputs["resume"]
    with process_group(recipe.processes) as device:
        model, history = train(build, images, labels, recipe, augment, device, resume)
        if later:
            model.begin_later()
            _, more = train(lambda: model, images, labels, later, augment, device, resume.with_suffix(".later.resume"))
            history |= {name: history[name] + more[name] for name in ("losses", "seconds")}
    spec = Spec(method=method, recipe=recipe, augment=augment, later=later)
    return Output(model.state_dict(), spec=spec.model_dump(mode="json"), classes=notes["classes"], **history)


def load_method(inputs: Inputs) -> tuple[Spec, EndToEnd]:
    weights, notes = storage.load(inputs["model"])
    spec, labels = Spec(**notes["spec"]), storage.load(inputs["dataset"], "train.labels")[0]["train.labels"]
    model = build_method(spec.method, spec.recipe, labels)
    model.load_state_dict(weights)
    return spec, model.eval()
