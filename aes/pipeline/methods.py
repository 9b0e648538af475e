"""From a method's published recipe to the one that a benchmark trains it with."""

from typing import Any, TypeVar

from aes.config import Choice, Params, Recipe, Training
from aes.errors import AesError
from aes.heads.runs import section
from aes.params import checked
from aes.source import declared

T = TypeVar("T", bound=Training)


def stretched(training: T, epochs: int) -> T:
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


def method_spec(params: Params, name: str, published: bool = False) -> dict[str, Any]:
    """The `method` step's settings. With a shared number of epochs, a second stage takes its share of them."""
    b = params.selected
    if name not in params.methods and (own := getattr(b, name)):  # its recipe is the benchmark's
        choice = Choice(name=name, settings=_constants(params, name) | own.settings.model_dump())
        return {"method": choice, "recipe": own.recipe, "later": None, "augment": own.augment}
    method = params.methods[name]
    recipe, later, shared, extras = method.recipe, method.later, b.comparison, method.augment.model_dump()
    if bool(later) != bool(declared(f"aes.methods.{name}", "TWO_STAGES")):
        raise AesError(f"methods.{name} {'takes no' if later else 'needs its'} second stage, `later`.")
    if recipe.processes > 1:
        raise AesError(f"methods.{name} trains in one process. Remove its `processes`.")
    if not published:
        if shared.epochs and later:
            if shared.epochs < 2:
                raise AesError(f"{name} has two stages, so comparison.epochs should be 2 or more.")
            share = round(shared.epochs * later.epochs / (recipe.epochs + later.epochs))
            later = stretched(later, min(max(share, 1), shared.epochs - 1))
        if shared.epochs:
            recipe = stretched(recipe, shared.epochs - (later.epochs if later else 0))
        common = {key: value for key, value in shared if key in ("network", "width", "batch_size") and value}
        recipe = checked(Recipe, recipe.model_dump() | common, "the benchmark's comparison")
        if later and shared.batch_size:
            later = later.model_copy(update={"batch_size": shared.batch_size})
        extras = extras if shared.policies else {}
    return {
        "method": Choice(name=name, settings=_constants(params, name) | method.settings),
        "recipe": recipe,
        "later": later,
        "augment": b.augment.model_copy(update={"rotate": 0, "policy": "none", "cutout": 0} | extras),
    }


def is_selected(params: Params, name: str, published: bool, ratio: float | str) -> bool:
    """Whether the benchmark trains the method. A record of it is shown either way."""
    b = params.selected
    if name not in params.methods:
        return ratio in getattr(b, name).ratios
    chosen = b.comparison.published if published else b.comparison.methods
    return params.compare and ratio in b.comparison.ratios and (name in chosen or "all" in chosen)
