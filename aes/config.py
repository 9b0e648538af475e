"""The typed form of params.yaml. Imports no torch.

Job keys hash the values of these models and not this file, so nothing here may compute a result.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("should not repeat an entry")
    return values


def _module_in(package: str, *helpers: str) -> AfterValidator:
    """Accepts the name of a module in `aes/<package>/`, so that a new one needs no registration."""

    def check(name: str) -> str:
        names = sorted({file.stem for file in (Path(__file__).parent / package).glob("[!_]*.py")} - set(helpers))
        if name not in names:
            raise ValueError(f"should be one of {', '.join(names)}")
        return name

    return AfterValidator(check)


Numeric = BeforeValidator(_not_boolean)
Distinct = AfterValidator(_distinct)
Count = Annotated[int, Numeric, Field(ge=1)]
Whole = Annotated[int, Numeric, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Numeric, Field(gt=0)]
NonNegative = Annotated[float, Numeric, Field(ge=0)]
Share = Annotated[float, Numeric, Field(ge=0, le=1)]
Momentum = Annotated[float, Numeric, Field(ge=0, lt=1)]
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
HeadName = Annotated[str, _module_in("losses", "base", "layers")]
Precision = Literal["auto", "float32", "bfloat16"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Split(Settings):
    seed: Whole
    order: Literal["name", "archive"]
    largest: Count
    pool: Count
    image_size: Annotated[int, Field(ge=8, le=256)]


class Augment(Settings):
    pad: Annotated[Whole, Field(le=64)]
    flip: bool
    rotate: Annotated[NonNegative, Field(le=180)]


class Recipe(Settings):
    """A network and how the Stage 1 loop trains it."""

    network: Literal["resnet9", "resnet32", "resnet34", "resnet50"]
    width: Count
    epochs: Count
    batch_size: Annotated[Count, Field(ge=2)]
    lr: Positive
    momentum: Annotated[Momentum, Field(gt=0)]
    nesterov: bool
    weight_decay: NonNegative
    muon_lr: NonNegative
    muon_decay: NonNegative
    warmup_epochs: NonNegative
    schedule: Literal["cosine", "linear", "step"]
    milestones: tuple[Count, ...]
    drop: Share
    precision: Precision
    seed: Whole

    @model_validator(mode="after")
    def _wide_enough(self) -> Self:
        # PyTorch's CPU kernel for a strided 1x1 convolution crashes on fewer channels than a vector register holds.
        if self.network == "resnet34" and self.width < 16:
            raise ValueError("resnet34 needs a width of 16 or more")
        return self


class Features(Settings):
    views: Count
    mirror: bool


class Schedule(Settings):
    """The part of Stage 2 that depends on the data."""

    epochs: Count
    batch_size: Annotated[Count, Field(ge=2)]
    projector: tuple[Count, Count]
    rates: dict[str, Positive]

    @model_validator(mode="after")
    def _rates_name_heads(self) -> Self:
        if "adapter" not in self.rates:
            raise ValueError("needs rates.adapter")
        for name in self.rates.keys() - {"adapter"}:
            if not (Path(__file__).parent / "losses" / f"{name}.py").is_file():
                raise ValueError(f"has a rate for {name!r}, which is not a head")
        return self


class Stage2(Settings):
    heads: Annotated[tuple[HeadName, ...], Field(min_length=1), Distinct]
    gradients: Annotated[str, _module_in("gradients", "base")]
    agreement: bool
    fusion: Annotated[str, _module_in("fusion", "base", "prior")]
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


class Method(Settings):
    """Where and how an end-to-end method is trained."""

    ratios: tuple[float | Literal["natural"], ...]
    augment: Augment
    recipe: Recipe


class TlcMethod(Method):
    settings: TlcData


class Benchmark(Settings):
    source: Literal["digits", "cifar10", "cifar100", "folder"]
    ratios: Annotated[tuple[Annotated[Positive, Field(ge=1)] | Literal["natural"], ...], Field(min_length=1), Distinct]
    seeds: Annotated[tuple[Whole, ...], Field(min_length=1), Distinct]
    validation: Count
    split: Split
    augment: Augment
    stage1: Recipe
    checkpoint: Text
    features: Features
    stage2: Schedule
    tlc: TlcMethod

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.validation > self.split.pool:
            raise ValueError(f"validation is {self.validation}, more than split.pool ({self.split.pool})")
        for ratio in self.ratios:
            if ratio != "natural" and ratio > self.split.largest:
                raise ValueError(f"ratio {ratio:g} leaves the last class no image; the limit is split.largest")
        if self.checkpoint and len(self.ratios) > 1 and "{ratio}" not in self.checkpoint:
            raise ValueError("checkpoint needs {ratio} in its path: one backbone has seen another ratio's validation")
        size = {"digits": 8, "cifar10": 32, "cifar100": 32}.get(self.source, self.split.image_size)
        if self.split.image_size != size:
            raise ValueError(f"split.image_size should be {size} for {self.source}")
        return self


class Params(Settings):
    benchmark: str
    data: Text
    ood: Text
    cores: Count
    studies: Annotated[
        tuple[str, ...], Field(min_length=1), BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
    ]
    stage2: Stage2
    ars: Ars
    epcg: Epcg
    scaf: Scaf
    los: Los
    bcl: Bcl
    ce_drw: CeDrw
    ldam_drw: LdamDrw
    kps: Kps
    shike: Shike
    logit_adjusted: LogitAdjusted
    tlc: Tlc
    benchmarks: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")], Benchmark]

    @model_validator(mode="after")
    def _benchmark_exists(self) -> Self:
        if self.benchmark not in self.benchmarks:
            raise ValueError(f"benchmark {self.benchmark!r} is not one of {', '.join(self.benchmarks)}")
        return self

    @property
    def selected(self) -> Benchmark:
        return self.benchmarks[self.benchmark]


class Choice(Settings):
    """A module, by name, and the values of its section in params.yaml."""

    name: str
    settings: dict[str, Any] = {}


class Run(Settings):
    """Everything that decides one Stage 2 run, given the features."""

    heads: tuple[Choice, ...]
    rates: tuple[float, ...]
    adapter_rate: float
    adapter_width: int
    gradients: Choice
    agreement: bool
    epochs: int
    batch_size: int
    momentum: float
    seed: int
    snapshots: bool = False  # keep every epoch's weights


class Evaluation(Settings):
    """A trained run and the rule that fuses its heads."""

    run: str
    fusion: Choice
    validation: int
