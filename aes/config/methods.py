"""Settings of the end-to-end methods."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from aes.config.base import (
    Count,
    Distinct,
    Momentum,
    Names,
    NonNegative,
    Numeric,
    Positive,
    Ratios,
    Settings,
    Share,
    Whole,
)
from aes.config.stage1 import Augment, Network, Policy, Recipe, Training


def _from_scratch(recipe: Recipe) -> Recipe:
    if recipe.network == "tuned":
        raise ValueError("should name a network to train from scratch: only stage1 can tune a pretrained one")
    return recipe


FromScratch = Annotated[Recipe, AfterValidator(_from_scratch)]
Constants = dict[str, Whole | float | tuple[float, ...]]


class Tlc(Settings):
    experts: Annotated[int, Field(ge=2, le=4)]
    engagement: bool
    scale: Positive
    max_margin: NonNegative
    switch: Share
    effective_beta: Momentum


class TlcData(Settings):
    """TLC's settings that depend on the data set."""

    fusion_temperature: Positive
    threshold: Share
    diversity_weight: NonNegative
    kl_weight: NonNegative
    shared_blocks: Count


class TlcMethod(Settings):
    ratios: Ratios
    augment: Augment
    recipe: FromScratch
    settings: TlcData


class Extras(Settings):
    """What a method adds to the benchmark's crop and flip."""

    rotate: Annotated[NonNegative, Field(le=180)] = 0
    policy: Policy = "none"
    cutout: Share = 0


class MethodRecipe(Settings):
    """A comparison method's published recipe."""

    recipe: FromScratch
    later: Training | None = None  # its second stage
    augment: Extras = Extras()
    settings: Constants = Field(default_factory=dict)


class Comparison(Settings):
    """Which methods a benchmark trains, and what they have in common. Zero or empty keeps the published value."""

    methods: Annotated[Names, Distinct] = ()
    published: Annotated[Names, Distinct] = ()
    ratios: Ratios = ()
    runs: Count = 1  # of the benchmark's whole runs
    like_stage1: bool = False  # give every method Stage 1's network, optimiser and epochs, whatever follows here
    rates: dict[str, Positive] = Field(default_factory=dict)  # a factor on a method's learning rates
    settings: dict[str, Constants] = Field(default_factory=dict)  # in place of a method's published ones
    strengths: Annotated[
        tuple[Annotated[float, Numeric], ...], Distinct
    ] = ()  # of logit adjustment, for a second score
    network: Network | Literal[""] = ""
    width: Whole = 0
    epochs: Annotated[Whole, Field(le=10_000)] = 0
    batch_size: Whole = 0
    policies: bool = True
    together: Count = 1
