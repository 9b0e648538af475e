"""The base of every settings model, and the kinds of value that they hold."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("should not repeat an entry")
    return values


@cache
def modules_in(package: str, provides: str) -> list[str]:
    """The modules in `aes/<package>/` that define a name, so that a new one needs no registration."""
    defined = re.compile(rf"^(def {provides}\(|{provides}( =|:|,)|from .* import (.* )?{provides}\b)", re.MULTILINE)
    files = (Path(__file__).parents[1] / package).glob("*.py")
    return sorted(file.stem for file in files if defined.search(file.read_text("utf-8")))


def module_in(package: str, provides: str, spelled: str = "_") -> AfterValidator:
    """In a setting, the underscores of a module's name are `spelled` so."""

    def check(name: str) -> str:
        if name not in (names := [module.replace("_", spelled) for module in modules_in(package, provides)]):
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
Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Ratios = tuple[float | Literal["natural"], ...]
Precision = Literal["auto", "float32", "bfloat16"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Choice(Settings):
    """A module, by name, and the values of its section in params.yaml."""

    name: str
    settings: dict[str, Any] = Field(default_factory=dict)
