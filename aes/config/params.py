"""params.yaml as a whole. A setting with a default may be left out."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from aes.config.base import Count, Distinct, Names, Positive, Settings, Text, Whole, module_in, modules_in
from aes.config.methods import Comparison, MethodRecipe, Tlc, TlcMethod
from aes.config.stage1 import Augment, Features, Objective, Pretrained, Recipe, Split
from aes.config.stage2 import (
    AesPlus,
    Ars,
    Bcl,
    CeDrw,
    Epcg,
    Kps,
    LdamDrw,
    LogitAdjusted,
    Los,
    Scaf,
    Schedule,
    Shike,
    Stage2,
)

MOST_EXPERTS = 16


class Plugin(Settings):
    """A loss in a module of the project, outside the package."""

    module: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$")]
    settings: dict[str, Any] = Field(default_factory=dict)


class Benchmark(Settings):
    source: Annotated[str, module_in("data/formats", "find", spelled="-")]
    studies: Annotated[Names, Field(min_length=1)] = ("standard",)
    ratios: Annotated[tuple[Annotated[Positive, Field(ge=1)] | Literal["natural"], ...], Field(min_length=1), Distinct]
    seeds: Annotated[tuple[Whole, ...], Field(min_length=1), Distinct]
    whole_runs: bool = False  # a seed has a split and a backbone of its own, and not only heads
    validation: Count
    split: Split
    augment: Augment
    stage1: Recipe | None = None
    objective: Objective = Objective()
    experts: Annotated[Count, Field(le=MOST_EXPERTS)] = 1
    checkpoint: Text = ""
    pretrained: Pretrained = Pretrained()
    features: Features
    stage2: Schedule
    tlc: TlcMethod | None = None
    comparison: Comparison = Comparison()
    recorded_ood: Text = ""  # the outliers' folder, by name, whose records are shown while `ood` is empty
    recorded_ood_digest: Text = ""  # a folder that has it counts as that one

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.validation > self.split.pool:
            raise ValueError(f"validation is {self.validation}, more than split.pool ({self.split.pool})")
        for ratio in self.ratios:
            if ratio != "natural" and ratio > self.split.largest:
                raise ValueError(f"ratio {ratio:g} leaves the last class no image; the limit is split.largest")
        return self

    @model_validator(mode="after")
    def _one_backbone(self) -> Self:
        if not (self.stage1 or self.pretrained.model):
            raise ValueError("needs stage1 or pretrained.model")
        if self.tuned and not self.pretrained.model:
            raise ValueError("needs pretrained.model, since stage1.network is tuned")
        if sum(map(bool, (self.checkpoint, not self.recipe, self.experts > 1))) > 1:
            raise ValueError("can have only one of checkpoint, a frozen pretrained.model and several experts")
        if self.checkpoint and len(self.ratios) > 1 and "{ratio}" not in self.checkpoint:
            raise ValueError("checkpoint needs {ratio} in its path: one backbone has seen another ratio's validation")
        return self

    @model_validator(mode="after")
    def _has_the_network(self) -> Self:
        own_network = self.recipe and not self.tuned
        if self.stage2.shared_blocks and not own_network:
            raise ValueError("stage2.shared_blocks needs one of our networks, and not a pretrained one")
        if self.comparison.like_stage1 and not own_network:
            raise ValueError("comparison.like_stage1 needs a stage1 that trains from scratch")
        return self

    @property
    def has_whole_runs(self) -> bool:
        """A checkpoint has seen another split's validation images, so its seeds can vary only the heads."""
        return self.whole_runs and not self.checkpoint

    @property
    def tuned(self) -> bool:
        return self.stage1 is not None and self.stage1.network == "tuned"

    @property
    def recipe(self) -> Recipe | None:
        """Stage 1's, unless a frozen pretrained model takes its place."""
        return None if self.pretrained.model and not self.tuned else self.stage1


class Params(Settings):
    benchmark: str
    data: Text
    ood: Text
    cores: Count
    studies: Annotated[Names, Field(min_length=1)]
    compare: bool = True
    stage2: Stage2
    plugins: dict[Annotated[str, Field(pattern=r"^[a-z]\w*$")], Plugin] = Field(default_factory=dict)
    ars: Ars
    epcg: Epcg
    scaf: Scaf
    aes_plus: AesPlus = AesPlus()
    los: Los
    bcl: Bcl
    ce_drw: CeDrw
    ldam_drw: LdamDrw
    kps: Kps
    shike: Shike
    logit_adjusted: LogitAdjusted
    tlc: Tlc
    methods: dict[Annotated[str, module_in("methods", "METHOD")], MethodRecipe] = Field(default_factory=dict)
    benchmarks: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")], Benchmark]

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        if self.benchmark not in self.benchmarks:
            raise ValueError(f"benchmark {self.benchmark!r} is not one of {', '.join(self.benchmarks)}")
        shipped = modules_in("losses", "HEAD")
        if taken := self.plugins.keys() & {*shipped, "adapter"}:
            raise ValueError(f"plugins.{min(taken)} has a name that aes uses. Rename it")
        heads = [*shipped, *self.plugins]
        for index, name in enumerate(self.stage2.heads):
            if name not in heads:
                raise ValueError(f"stage2.heads.{index} should be one of {', '.join(heads)}, but is {name!r}")
        for key, benchmark in self.benchmarks.items():
            for name in benchmark.stage2.rates.keys() - {"adapter", *heads}:
                raise ValueError(f"benchmarks.{key}.stage2 has a rate for {name!r}, which is not a head")
            shared = benchmark.comparison
            tuned = {*shared.rates, *shared.settings} - {"tlc"}
            for name in {*shared.methods, *shared.published, *tuned} - {"all", *self.methods}:
                raise ValueError(f"benchmarks.{key}.comparison names {name!r}, which is not under methods")
        return self

    @property
    def selected(self) -> Benchmark:
        return self.benchmarks[self.benchmark]
