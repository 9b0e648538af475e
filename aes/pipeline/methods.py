"""From a method's published recipe to the one that a benchmark trains it with."""

from typing import Any

from aes.config import Choice, Params, Recipe, Training
from aes.config.methods import MethodRecipe
from aes.config.params import Benchmark
from aes.errors import AesError
from aes.heads.runs import section
from aes.params import checked
from aes.source import declared


def stretched[T: Training](training: T, epochs: int) -> T:
    """The same schedule over another number of epochs."""
    factor = epochs / training.epochs
    milestones = tuple(milestone * factor for milestone in training.milestones)
    return training.model_copy(
        update={"epochs": epochs, "warmup_epochs": training.warmup_epochs * factor, "milestones": milestones}
    )


def _constants(params: Params, name: str) -> dict[str, Any]:
    if listed := declared(f"aes.methods.{name}", "CONSTANTS"):
        return {key: section(params, where)[key] for where, key in (each.split(".") for each in listed)}
    return section(params, name)


def _faster[T: Training](training: T, factor: float) -> T:
    return training.model_copy(update={"lr": factor * training.lr, "muon_lr": factor * training.muon_lr})


def _shared(name: str, method: MethodRecipe, b: Benchmark) -> tuple[Recipe, Training | None]:
    """A method's two stages on the benchmark's terms."""
    shared, recipe, later = b.comparison, method.recipe, method.later
    if shared.like_stage1 and b.stage1:  # a second stage then comes on top of Stage 1's epochs, as AES's does
        later = later and later.model_copy(update={"batch_size": b.stage1.batch_size})
        return b.stage1.model_copy(update={"processes": 1}), later
    if later and shared.epochs:
        if shared.epochs < 2:
            raise AesError(f"{name} has two stages, so comparison.epochs should be 2 or more.")
        share = round(shared.epochs * later.epochs / (recipe.epochs + later.epochs))
        later = stretched(later, min(max(share, 1), shared.epochs - 1))
    if later and shared.batch_size:
        later = later.model_copy(update={"batch_size": shared.batch_size})
    common = {key: value for key, value in shared if key in ("network", "width", "batch_size") and value}
    recipe = checked(Recipe, recipe.model_dump() | common, "the benchmark's comparison")
    return stretched(recipe, shared.epochs - (later.epochs if later else 0)) if shared.epochs else recipe, later


def method_spec(params: Params, name: str, published: bool = False) -> dict[str, Any]:
    """The `method` step's settings."""
    b = params.selected
    factor = 1 if published else b.comparison.rates.get(name, 1)
    changes = {} if published else b.comparison.settings.get(name, {})
    if name not in params.methods and (own := getattr(b, name)):  # its recipe is the benchmark's
        choice = Choice(name=name, settings=_constants(params, name) | own.settings.model_dump() | changes)
        recipe = b.stage1 if b.comparison.like_stage1 and b.stage1 else own.recipe
        return {"method": choice, "recipe": _faster(recipe, factor), "later": None, "augment": own.augment}
    method = params.methods[name]
    if bool(method.later) != bool(declared(f"aes.methods.{name}", "TWO_STAGES")):
        raise AesError(f"methods.{name} {'takes no' if method.later else 'needs its'} second stage, `later`.")
    if method.recipe.processes > 1:
        raise AesError(f"methods.{name} trains in one process. Remove its `processes`.")
    recipe, later = (method.recipe, method.later) if published else _shared(name, method, b)
    extras = method.augment.model_dump() if published or b.comparison.policies else {}
    return {
        "method": Choice(name=name, settings=_constants(params, name) | method.settings | changes),
        "recipe": _faster(recipe, factor),
        "later": later and _faster(later, factor),
        "augment": b.augment.model_copy(update={"rotate": 0, "policy": "none", "cutout": 0} | extras),
    }


def is_selected(params: Params, name: str, published: bool, ratio: float | str) -> bool:
    """Whether the benchmark trains the method. A record of it is shown either way."""
    b = params.selected
    if name not in params.methods:
        return ratio in getattr(b, name).ratios
    chosen = b.comparison.published if published else b.comparison.methods
    return params.compare and ratio in b.comparison.ratios and (name in chosen or "all" in chosen)
