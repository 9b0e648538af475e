"""Reading params.yaml and overrides into checked settings."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from aes import config
from aes.errors import AesError
from aes.template import shipped_files


def read_yaml(source: Path | str) -> Any:
    """YAML 1.2, as DVC writes it: `1e-3` is a number, and a repeated key is an error."""
    try:
        return YAML(typ="safe").load(source)
    except (OSError, YAMLError) as error:
        raise AesError(f"Cannot read {source}: {str(error).split('To suppress')[0].strip()}") from error


def load_params(path: Path, overrides: Mapping[str, Any] | None = None) -> config.Params:
    values = read_yaml(path)
    if not isinstance(values, dict):
        raise AesError(f"{path} holds no settings. Restore it with `git checkout {path.name}`.")
    return checked(config.Params, merged(values, overrides or {}), f"{path.name} or its overrides")


def merged(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Apply overrides, given as nested mappings or dotted keys."""
    result = dict(values)
    for key, value in overrides.items():
        key, dot, rest = str(key).partition(".")
        value = {rest: value} if dot else value
        below = result.get(key)
        result[key] = (
            merged(below if isinstance(below, Mapping) else {}, value) if isinstance(value, Mapping) else value
        )
    return result


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    found: dict[str, Any] = {}
    for key, value in values.items():
        found |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return found


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`key=value` arguments. Lists and mappings are YAML; the schema reads anything else from its text."""
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise AesError(f"{assignment!r} is not a setting. Write key=value, as in ars.max_margin=0.3.")
        overrides[key] = read_yaml(text) if text.startswith(("[", "{")) and key not in ("data", "ood") else text
    return overrides


def checked[S: BaseModel](model: type[S], values: Any, where: str) -> S:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults: dict[str, str] = {}
        for fault in error.errors():
            # Members of a union report one value several times, each under its type's name.
            key = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
            if fault["type"] != "too_short" or not fault["input"]:
                faults.setdefault(key, _explain(key, fault))
        raise AesError("\n  ".join([f"Bad settings in {where}:", *faults.values()])) from None


def _field_names(model: type[BaseModel]) -> set[str]:
    return set(model.model_fields).union(*map(_field_names, model.__subclasses__()))


def _explain(key: str, fault: Mapping[str, Any]) -> str:
    if fault["type"] == "extra_forbidden":
        name = str(fault["loc"][-1])
        close = get_close_matches(name, _field_names(config.Settings), 1, 0.7)
        if close == [name]:
            return f"{key} belongs elsewhere. Settings that depend on the data are under benchmarks.<name>."
        return f"{key} is not a setting. " + (f"Did you mean {close[0]}?" if close else "Remove it.")
    if fault["type"] == "missing":
        return f"{key} is missing. Add it."
    message = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if isinstance(fault["input"], Mapping):
        return f"{key}: {message}." if key else f"{message}."
    return f"{key} {message}, but is {fault['input']!r}."


def shipped(overrides: Mapping[str, Any] | None = None, where: str = "the arguments") -> config.Params:
    """The package's own settings, as they are for a user's own data."""
    return changed(_template(), overrides or {}, where)


@cache
def _template() -> config.Params:
    return load_params(shipped_files()["params.yaml"], {"benchmark": "folder"})


def changed(params: config.Params, overrides: Mapping[str, Any], where: str) -> config.Params:
    """With overrides, and without the other benchmarks. A section that is passed on whole is not checked again."""
    touched = {key.partition(".")[0] for key in overrides}
    dumped = params.model_dump(include=touched, exclude={"benchmarks": params.benchmarks.keys() - {params.benchmark}})
    values = dict(params) | {"benchmarks": {params.benchmark: params.selected}} | dumped
    return checked(config.Params, merged(values, overrides), where)
