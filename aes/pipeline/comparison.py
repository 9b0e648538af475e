"""From a method's published recipe to the one that a benchmark trains it with."""

from typing import Any, TypeVar

from aes.config import Choice, Params, Recipe, Training
from aes.errors import AesError
from aes.heads.runs import choice
from aes.params import checked

T = TypeVar("T", bound=Training)
HEADS = {"concutmix": "bcl"}  # methods that take the constants of a head with another name
PROJECTOR = 512, 128
TWO_STAGES = "los", "mislas", "ride", "shike"


def _stretched(training: T, epochs: int) -> T:
    """The same schedule over another number of epochs."""
    factor = epochs / training.epochs
    milestones = tuple(milestone * factor for milestone in training.milestones)
    return training.model_copy(
        update={"epochs": epochs, "warmup_epochs": training.warmup_epochs * factor, "milestones": milestones}
    )


def method_spec(params: Params, name: str, published: bool = False) -> dict[str, Any]:
    """The `method` step's settings. With a shared number of epochs, a second stage takes its share of them."""
    method, b = params.methods[name], params.selected
    recipe, later, shared, extras = method.recipe, method.later, b.comparison, method.augment.model_dump()
    if bool(later) != (name in TWO_STAGES):
        raise AesError(f"methods.{name} {'takes no' if later else 'needs its'} second stage, `later`.")
    if recipe.processes > 1:
        raise AesError(f"methods.{name} trains in one process. Remove its `processes`.")
    if not published:
        if shared.epochs and later:
            if shared.epochs < 2:
                raise AesError(f"{name} has two stages, so comparison.epochs should be 2 or more.")
            share = round(shared.epochs * later.epochs / (recipe.epochs + later.epochs))
            later = _stretched(later, min(max(share, 1), shared.epochs - 1))
        if shared.epochs:
            recipe = _stretched(recipe, shared.epochs - (later.epochs if later else 0))
        common = {key: value for key, value in shared if key in ("network", "width", "batch_size") and value}
        recipe = checked(Recipe, recipe.model_dump() | common, "the benchmark's comparison")
        if later and shared.batch_size:
            later = later.model_copy(update={"batch_size": shared.batch_size})
        extras = extras if shared.policies else {}
    settings = choice(params, HEADS.get(name, name)).settings
    if "projector" in settings:
        settings["projector"] = PROJECTOR
    if name == "shike":  # its experts and its switch are the method's own
        settings = {key: settings[key] for key in ("scale", "distillation_weight")}
    return {
        "method": Choice(name=name, settings=settings | method.settings),
        "recipe": recipe,
        "later": later,
        "augment": b.augment.model_copy(update={"rotate": 0, "policy": "none", "cutout": 0} | extras),
    }
