"""Settings of the heads, their losses and their fusion."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from aes.config.base import (
    Choice,
    Count,
    Distinct,
    Momentum,
    NonNegative,
    Positive,
    Settings,
    Share,
    Whole,
    module_in,
)


class Schedule(Settings):
    """The part of Stage 2 that depends on the data."""

    epochs: Count
    batch_size: Annotated[Count, Field(ge=2)]
    projector: tuple[Count, Count]
    rates: dict[str, Positive]
    shared_blocks: Whole = 0  # of the backbone, from its end, that learn with the adapter and at its rate

    @model_validator(mode="after")
    def _has_a_default(self) -> Self:
        if "adapter" not in self.rates:
            raise ValueError("needs rates.adapter")
        return self


class Stage2(Settings):
    heads: Annotated[tuple[str, ...], Field(min_length=1), Distinct]
    gradients: Annotated[str, module_in("gradients", "weigh")]
    agreement: bool
    fusion: Annotated[str, module_in("fusion", "FUSION")]
    adapter_width: Count
    momentum: Momentum


class Ars(Settings):
    max_margin: Annotated[NonNegative, Field(le=1.5)]
    margin_difficulty: NonNegative
    margin_scarcity: NonNegative
    scale: Positive
    temperature: Positive
    ramp_epochs: Count
    accuracy_momentum: Momentum
    count_momentum: Momentum
    effective_beta: Momentum
    difficulty_weight: NonNegative
    rarity_cap: Annotated[Positive, Field(ge=1)]
    focal_base: NonNegative
    focal_difficulty: NonNegative
    smoothing: Share
    negative_weight: NonNegative
    negatives: Whole
    ema: bool
    margin: bool
    adaptive_temperature: bool
    inference: Literal["cosine", "tempered", "linear"]


class Epcg(Settings):
    temperature: Positive
    entropy: bool
    magnitude: bool
    softmax: bool


class Scaf(Settings):
    specialist_weight: NonNegative
    specialist_clip: tuple[Annotated[float, Field(le=0)], NonNegative]
    boost: NonNegative
    tail_below: Whole
    temperature: Positive
    tail_temperature: Positive
    momentum: Momentum
    tail_momentum: Momentum
    prior_weight: NonNegative
    margin_weight: NonNegative
    confidence_temperature: Positive


class AesPlus(Settings):
    shrinkage: Annotated[Share, Field(gt=0)] = 0.1
    power: Annotated[Share, Field(gt=0)] = 0.5
    sharpness: Annotated[Positive, Field(le=40)] = 25
    class_spread: NonNegative = 0.06
    folds: Annotated[int, Field(ge=2, le=20)] = 4


class Los(Settings):
    smoothing: Momentum


class Bcl(Settings):
    classifier_weight: NonNegative
    contrastive_weight: NonNegative
    temperature: Positive


class CeDrw(Settings):
    switch: Share
    effective_beta: Momentum


class LdamDrw(CeDrw):
    max_margin: NonNegative
    scale: Positive


class Kps(Settings):
    switch: Share
    max_margin: NonNegative
    scale: Positive
    max_scale: Positive


class Shike(Settings):
    switch: Share
    experts: Count
    scale: Positive
    distillation_weight: NonNegative


class LogitAdjusted(Settings):
    strengths: Annotated[tuple[NonNegative, ...], Field(min_length=1)]


class HeadChoice(Choice):
    plugin: str = ""  # the user's module, if the loss is not shipped

    @property
    def module(self) -> str:
        return self.plugin or f"aes.losses.{self.name}"


class Run(Settings):
    """Everything that decides one Stage 2 run, given the features."""

    heads: tuple[HeadChoice, ...]
    rates: tuple[float, ...]
    adapter_rate: float
    adapter_width: int
    gradients: Choice
    agreement: bool
    epochs: int
    batch_size: int
    momentum: float
    seed: int
    steps: int = 0  # in an epoch, if fewer than the samples would fill
    snapshots: bool = False  # keep every epoch's weights
