"""From params.yaml to a Stage 2 run and its fusion rule. Imports no torch."""

from typing import Any

from aes.config import Choice, HeadChoice, Params, Run, Settings


def section(params: Params, name: str) -> dict[str, Any]:
    """A module's section of params.yaml, if it has one."""
    found = getattr(params, name, None)
    return found.model_dump(mode="json") if isinstance(found, Settings) else {}


def choice(params: Params, name: str) -> Choice:
    projector = {"projector": params.selected.stage2.projector} if name == "bcl" else {}
    return Choice(name=name, settings=section(params, name) | projector)


def head_choice(params: Params, name: str) -> HeadChoice:
    if plugin := params.plugins.get(name):
        return HeadChoice(name=name, settings=plugin.settings, plugin=plugin.module)
    return HeadChoice(**choice(params, name).model_dump())


def _rate(params: Params, head: str) -> float:
    """A head with no rate takes the CE head's, since the adapter's may be far too small to train it."""
    rates = params.selected.stage2.rates
    return rates.get(head) or rates.get("ce") or rates["adapter"]


def stage2_run(params: Params, seed: int, without: str = "") -> Run | None:
    """The run in a normal form, so that settings which make no difference give an equal one."""
    heads = sorted(set(params.stage2.heads) - {without})
    if not heads:
        return None
    schedule, alone = params.selected.stage2, len(heads) == 1
    return Run(
        heads=tuple(head_choice(params, head) for head in heads),
        rates=tuple(_rate(params, head) for head in heads),
        adapter_rate=schedule.rates["adapter"],
        adapter_width=params.stage2.adapter_width,
        gradients=choice(params, "summed" if alone else params.stage2.gradients),
        agreement=params.stage2.agreement and not alone,
        epochs=schedule.epochs,
        batch_size=schedule.batch_size,
        momentum=params.stage2.momentum,
        seed=seed,
    )


def fusion_rule(params: Params, run: Run) -> Choice:
    return choice(params, params.stage2.fusion if len(run.heads) > 1 else "mean")


def run_plugins(run: Run) -> tuple[str, ...]:
    return (*(head.module for head in run.heads), f"aes.gradients.{run.gradients.name}")
