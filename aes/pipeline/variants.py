"""From a study's rows to the Stage 2 runs and fusion rules behind them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aes.config import Params
from aes.params import changed
from aes.studies import Row, Study, Variant

THIS = "this."  # a setting of the selected benchmark


@dataclass(frozen=True)
class Resolved:
    row: Row
    variant: Variant
    params: Params

    @property
    def method(self) -> str:
        """The module of an end-to-end row."""
        return "tlc" if self.variant.model == "tlc" else self.variant.method or self.row.variant


def ratio_name(ratio: float | str) -> str:
    return ratio if isinstance(ratio, str) else f"{ratio:.12g}"


def _full_key(params: Params, key: str) -> str:
    return f"benchmarks.{params.benchmark}.{key.removeprefix(THIS)}" if key.startswith(THIS) else key


def _with(params: Params, settings: dict[str, Any]) -> Params:
    if not settings:
        return params
    overrides = {_full_key(params, key): value for key, value in settings.items()}
    return changed(params, overrides, "workflow/studies.yaml")


def resolve(params: Params, name: str, variant: Variant) -> Resolved:
    return Resolved(
        Row(name=name, variant=name, label=variant.label, model=variant.model), variant, _with(params, variant.set)
    )


def study_rows(study: Study, resolved: Callable[[str], Resolved]) -> list[Resolved]:
    rows = list(map(resolved, study.variants))
    for grid in study.grids:
        for name in grid.of:
            base = resolved(name)
            if base.variant.model == "method" and base.method not in base.params.methods:
                continue
            key = grid.setting.replace("{method}", base.method)
            setting, path = key.removeprefix(THIS), _full_key(base.params, key).split(".")
            current: Any = base.params.model_dump(mode="json", include={path[0]})
            for part in path:
                current = (current or {}).get(part)
            current = 1 if current is None and setting.startswith("comparison.rates.") else current
            for value in grid.values:
                if grid.setting == "this.validation" and value > base.params.selected.split.pool:
                    continue
                text = "+".join(value) if isinstance(value, list) else value
                fields = {
                    "name": f"{name} {setting}={text}",
                    "setting": setting,
                    "value": value,
                    "in_use": value == current,
                }
                variant = base.variant.model_copy(update={"metric": False})
                rows.append(Resolved(base.row.model_copy(update=fields), variant, _with(base.params, {key: value})))
    return rows
