"""Rule `time_engagement`: what TLC's dynamic engagement saves in training (its Table 2)."""

from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import cast

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from aes import storage
from aes.analysis.clock import device_name, median_seconds
from aes.config import Settings
from aes.data.augment import DRAWS, augment
from aes.data.batches import shuffled_batches, stream
from aes.device import autocast, default_device
from aes.methods.tlc import TLC
from aes.steps.method import load_method

STEPS = 5
REPEATS = 3


class Spec(Settings):
    pass


def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    device, generator = default_device(), stream("engagement")
    trained, loaded = load_method(inputs["model"], inputs["dataset"])
    model = cast(TLC, loaded.to(device, memory_format=torch.channels_last))  # type: ignore[call-overload]
    data, _ = storage.load(inputs["dataset"], "train.")
    batches = []
    for rows in shuffled_batches(len(data["train.labels"]), trained.recipe.batch_size, generator)[:STEPS]:
        images = augment(data["train.images"][rows], torch.rand(len(rows), DRAWS, generator=generator), trained.augment)
        batches.append((images.to(device), data["train.labels"][rows].to(device)))

    def steps(copy: TLC) -> None:
        for images, labels in batches:
            with autocast(device, trained.recipe.precision):
                loss = copy.loss(images, labels, torch.ones((), device=device))
            loss.backward()

    copies = {}
    for name, engagement in ("off", False), ("last", True):
        copies[name] = deepcopy(model).train()
        copies[name].settings = model.settings.model_copy(update={"engagement": engagement})
        copies[name].engaged.zero_()
    times = median_seconds({name: partial(steps, copy) for name, copy in copies.items()}, REPEATS)

    image = batches[0][0][:1]
    trunk, expert = _cost(model.trunk, image), _cost(model.experts[0], model.trunk(image))
    rows = []
    for name, counted in {"off": copies["off"], "run": model, "last": copies["last"]}.items():
        experts = float(counted.engaged.sum() / counted.engaged[0])
        flops, parameters = (shared + experts * each for shared, each in zip(trunk, expert, strict=True))
        step = times[name] / len(batches) if name in times else None
        rows.append({"engagement": name, "experts": experts, "flops": flops, "parameters": parameters, "seconds": step})
    storage.save(output, {}, rows={"tlc": [row | {"device": device_name(device)} for row in rows]})


def _cost(part: nn.Module, single: Tensor) -> tuple[float, float]:
    """Multiply-adds for one image, which the supplement calls FLOPs, and parameters."""
    with FlopCounterMode(display=False) as counter:
        part(single)
    return counter.get_total_flops() / 2, sum(parameter.numel() for parameter in part.parameters())
