"""Settings of the data, the backbone and its features."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from aes.config.base import Count, Momentum, NonNegative, Positive, Precision, Settings, Share, Text, Whole

Network = Literal["resnet9", "resnet9plus", "resnet32", "resnet34", "resnet50"]
Policy = Literal["none", "trivial", "auto", "colour", "gentle"]
Part = Annotated[Share, Field(gt=0)]


class Split(Settings):
    seed: Whole
    order: Literal["name", "archive"]
    largest: Count
    pool: Count
    image_size: Annotated[int, Field(ge=8, le=1024)]
    stream: bool = False
    centre: Part = 1


class Augment(Settings):
    pad: Annotated[Whole, Field(le=64)]
    flip: bool
    rotate: Annotated[NonNegative, Field(le=180)]
    min_area: Part = 1
    max_area: Annotated[Positive, Field(ge=1, le=4)] = 1
    policy: Policy = "none"
    cutout: Share = 0


class Training(Settings):
    """How the Stage 1 loop trains a model."""

    epochs: Count
    steps: Whole = 0  # in an epoch, if fewer than the images would fill
    batch_size: Annotated[Count, Field(ge=2)]
    lr: Positive
    momentum: Annotated[Momentum, Field(gt=0)] = 0.9
    nesterov: bool = False
    weight_decay: NonNegative
    muon_lr: NonNegative = 0
    muon_decay: NonNegative = 0
    warmup_epochs: NonNegative = 0
    schedule: Literal["cosine", "linear", "step"] = "cosine"
    milestones: tuple[Positive, ...] = ()
    drop: Share = 0.1
    scales: Annotated[tuple[Part, ...], Field(min_length=1)] = (1,)
    average: Share = 0
    precision: Precision = "auto"
    processes: Count = 1
    seed: Whole = 0


class Tuning(Settings):
    """How a pretrained network's layers learn. The last has the recipe's `lr`."""

    frozen: Momentum = 0.35  # the share of them, from the first, that stay as they are
    first_rate: Part = 0.15  # the first's rate as a share of the last's; those between follow a geometric series
    tokens: Part = 1  # the share of a vision transformer's patches that each step sees
    classifier_lr: Positive = 0.006


class Recipe(Training):
    """A network and its training."""

    network: Literal[Network, "tuned"]
    width: Whole = 0
    tuning: Tuning = Tuning()

    @model_validator(mode="after")
    def _wide_enough(self) -> Self:
        if self.network != "tuned" and not self.width:
            raise ValueError(f"{self.network} needs a width")
        # PyTorch's CPU kernel for a strided 1x1 convolution crashes on fewer channels than a vector register holds.
        if self.network == "resnet34" and self.width < 16:
            raise ValueError("resnet34 needs a width of 16 or more")
        return self


class Objective(Settings):
    """The backbone's loss. By default it is plain cross-entropy."""

    prior: NonNegative = 0
    balance: Share = 0
    mixing: Share = 0
    mixing_balance: Share = 0.5
    mixing_until: Share = 0.95


class Pretrained(Settings):
    model: Text = ""
    weights: Text = ""
    size: Annotated[Whole, Field(le=1024)] = 0
    precision: Precision = "auto"

    @model_validator(mode="after")
    def _named(self) -> Self:
        if self.weights and not self.model:
            raise ValueError("weights need the name of their timm model")
        return self


class Features(Settings):
    views: Whole
    mirror: bool
