"""What TLC's dynamic engagement saves in training (its Table 2)."""

from copy import deepcopy
from functools import partial
from itertools import islice
from typing import cast

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from aes.analysis.clock import median_seconds
from aes.data.augment import augment
from aes.data.pictures import labelled_part
from aes.data.views import Feed
from aes.device import autocast, default_device, device_name
from aes.measures import Rows
from aes.methods.tlc import TLC
from aes.steps import Inputs
from aes.steps.method import load_method

NEEDS = "model", "images"
RULE = "time"
STEPS = 5
REPEATS = 3


def run(inputs: Inputs) -> Rows:
    device = default_device()
    trained, loaded = load_method(inputs)
    model = cast(TLC, loaded.to(device, memory_format=torch.channels_last))  # type: ignore[call-overload]
    feed = Feed(*labelled_part(inputs, "train")[:2], model.views, trained.augment, device)
    epoch = islice(feed.epoch(trained.recipe.batch_size, "engagement"), STEPS)
    batches = [(augment(images, draws, trained.augment), labels) for images, labels, draws in epoch]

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
    for name, counted in {"off": copies["off"], "run": model, "last": copies["last"]}.items():
        experts = float(counted.engaged.sum() / counted.engaged[0])
        flops, parameters = (shared + experts * each for shared, each in zip(trunk, expert, strict=True))
        step = times[name] / len(batches) if name in times else None
        row = {"engagement": name, "experts": experts, "flops": flops, "parameters": parameters}
        yield row | {"seconds": step, "device": device_name(device)}


def _cost(part: nn.Module, single: Tensor) -> tuple[float, float]:
    """Multiply-adds for one image, which the supplement calls FLOPs, and parameters."""
    with FlopCounterMode(display=False) as counter:
        part(single)
    return counter.get_total_flops() / 2, sum(parameter.numel() for parameter in part.parameters())
