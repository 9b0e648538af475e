"""The typed form of workflow/studies.yaml: what each table and figure needs."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from aes.config import Settings
from aes.config.base import module_in
from aes.errors import AesError
from aes.report.layouts import FIGURES, TABLES

Measure = Annotated[str, module_in("measures", "NEEDS")]
METHODS = "methods"  # among a study's variants, it stands for every method of params.yaml
PUBLISHED = "published_methods"  # likewise, each by its published recipe
Kind = Literal["heads", "plus", "ce", "logit_adjusted", "tlc", "method", "none"]


class Variant(Settings):
    """A row of a table: a model, and how its settings differ from params.yaml."""

    label: str
    model: Kind = "heads"
    method: str = ""  # of a `method`: its name under `methods`, if that is not the variant's
    adapted: bool = False  # of a `method`: its answers after adapting to the unlabelled test images
    published: bool = False  # of a `method`: its published recipe, whatever the benchmark shares
    set: dict[str, Any] = Field(default_factory=dict)
    without: str = ""  # a head to drop
    metric: bool = False  # listed in metrics.json
    snapshots: bool = False


class Grid(Settings):
    of: tuple[str, ...]
    setting: str
    values: tuple[Any, ...]


class Claim(Settings):
    """`variant` scores above `than`, or at most `tolerance` below it."""

    text: str
    variant: str
    than: str
    on: Literal["all", "head", "medium", "tail", "blindness_mean"] = "all"
    tolerance: float = 0
    ratios: Literal["first", "all"] = "first"


class Study(Settings):
    file: Annotated[str, Field(pattern=r"^[^./\\]+$")]
    title: str
    caption: str
    table: str = ""  # a layout in aes.report.layouts
    figure: str = ""
    ratios: Literal["first", "all"] = "first"
    seeds: Literal["first", "heads", "all"] = "all"  # `heads` varies Stage 2 alone, on the first run's backbone
    versus: str = ""  # a row whose lead over each of the others is shown
    test: bool = True  # False: scored on validation only
    needs: Literal["", "tlc", "stage1", "scratch", "published"] = ""  # left out of a benchmark that lacks it
    extra: bool = False  # made only for the benchmarks that name it
    variants: tuple[str, ...] = ()
    grids: tuple[Grid, ...] = ()
    claims: tuple[Claim, ...] = ()
    measures: tuple[Measure, ...] = ()

    @model_validator(mode="after")
    def _has_a_layout(self) -> Self:
        if bool(self.table) == bool(self.figure):
            raise ValueError("needs either a table or a figure")
        kind, layout, known = ("table", self.table, TABLES) if self.table else ("figure", self.figure, FIGURES)
        if layout not in known:
            raise ValueError(f"{kind} should be one of {', '.join(known)}, but is {layout!r}")
        return self

    @property
    def beside(self) -> tuple[str, ...]:
        """Variants that its layout shows, though they are not its rows."""
        return ("logit_adjusted",) if self.table == "audit" else ()


class Studies(Settings):
    variants: dict[str, Variant]
    studies: dict[str, Study]

    def with_methods(self, methods: Iterable[str]) -> Self:
        """With a variant for each method that has none, and `methods` spelled out."""
        variants, rows = dict(self.variants), dict[str, list[str]]({METHODS: [], PUBLISHED: []})
        for name in methods:
            own = variants.setdefault(name, Variant(label=name, model="method", metric=True))
            label = f"{own.label}, published recipe"
            variants.setdefault(
                f"{name}_published", own.model_copy(update={"label": label, "method": name, "published": True})
            )
            rows[METHODS] += [name, *(key for key, v in variants.items() if v.method == name and not v.published)]
            rows[PUBLISHED].append(f"{name}_published")

        def spelled_out(names: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(row for name in names for row in rows.get(name, [name])))

        studies = {}
        for name, study in self.studies.items():
            listed = spelled_out([*filter(None, [study.versus]), *study.variants])
            grids = tuple(grid.model_copy(update={"of": spelled_out(grid.of)}) for grid in study.grids)
            used = {*listed, *study.beside, *(each for grid in grids for each in grid.of)}
            used |= {each for claim in study.claims for each in (claim.variant, claim.than)}
            if unknown := used - variants.keys():
                raise AesError(f"The study {name} uses {', '.join(sorted(unknown))}, which is not a variant.")
            studies[name] = study.model_copy(update={"variants": listed, "grids": grids})
        return type(self)(variants=variants, studies=studies)


class Row(Settings):
    """A variant in one study, perhaps at one point of a grid."""

    name: str  # in the records
    variant: str
    label: str
    model: Kind
    setting: str = ""
    value: Any = None
    in_use: bool = False  # whether `value` is the one in params.yaml
    mark: str = ""  # after its name, in a table
