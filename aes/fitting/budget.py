"""How much tuning fits the time: at how many pixels, and for how many steps.

The default plan follows from the data, the network and the kind of hardware, and from no clock.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from aes.analysis.clock import seconds
from aes.device import autocast, default_device, native_bfloat16
from aes.fitting.backbone import Backbone

USUAL = 240  # seconds on two cores, or twice the frozen pass if that is more
MARGIN = 0.9  # the share of the time that is planned
START = 8  # seconds, for imports and the report
BATCH = 32
BACKWARD = 2.4  # its cost, in forward passes
QUICKEST = 0.05  # seconds that a step takes however small it is, as on a GPU
OVERHEAD = 800  # of a pass, in pixels
PASSES = 2, 8, 16  # over the images: fewer pixels below the first, and more above the second; the most by default
LEAST_STEPS, USEFUL_STEPS = 30, 150  # a small set gets the second, in however many passes
ENLARGEMENT = 40  # pixels, of small pictures
FEWEST_PIXELS, USUAL_PIXELS = 56, 140
TOKENS, FEWEST_TOKENS = 40, 0.4  # that a transformer sees of a training image, and as a share of its patches
FROZEN = (70, 140), (0, 0.5)  # pixels, and the share of its layers: small pictures are cheap, and unlike its own


class Speed(NamedTuple):
    """Of two cores, or of a modest GPU, in a second."""

    operations: float
    values: float  # that layers put out
    pixels: float  # that are augmented
    head_weights: float  # features times classes, times the samples that the heads are fitted to


SPEEDS = {
    "cpu": Speed(180e9, 3e9, 8e6, 5e7),
    "cpu with bfloat16": Speed(850e9, 4e9, 11e6, 8e7),
    "cuda": Speed(10e12, 50e9, 1e9, 5e8),
}


class Plan(NamedTuple):
    size: int
    tokens: float  # the share of the patches that each step sees
    frozen: float  # the share of the layers that stay as they are
    steps: int


class Work(NamedTuple):
    """What tuning has to do besides its steps."""

    images: int
    embedded: int  # passes of an image through the tuned network
    side: float  # the pictures' usual, in pixels


def _speed(device: torch.device) -> Speed:
    return SPEEDS["cuda" if device.type == "cuda" else "cpu" + " with bfloat16" * native_bfloat16(device)]


def nominal_pace(backbone: Backbone, device: torch.device) -> float:
    """Seconds for one image's forward pass, from its arithmetic and the values that it moves."""
    encoder, size, values = backbone.encoders[0], backbone.frame.size, []

    def count(module: nn.Module, inputs: object, output: object) -> None:
        if isinstance(output, Tensor) and not isinstance(module, nn.Identity | nn.Dropout):
            values.append(output.numel())

    hooks = [module.register_forward_hook(count) for module in encoder.modules() if not any(module.children())]
    with FlopCounterMode(display=False) as counter:
        encoder(torch.zeros(1, 3, size, size))
    for hook in hooks:
        hook.remove()
    return counter.get_total_flops() / _speed(device).operations + sum(values) / _speed(device).values


def usual_seconds(pace: float, passes: int, head_weights: int, device: torch.device) -> float:
    """What the default leaves for tuning, after so many frozen passes of an image and the heads' training."""
    frozen, heads = pace * passes, head_weights / _speed(device).head_weights
    return MARGIN * max(USUAL, 2 * (frozen + START) + heads) - frozen - START - 2 * heads


def measured_pace(forward: Callable[[Tensor], Tensor], size: int, device: torch.device) -> float:
    """Likewise, by the clock."""
    images = torch.zeros(8 if device.type == "cpu" else 4 * BATCH, 3, size, size, device=device)
    with torch.inference_mode(), autocast(device, "auto"):
        return min(seconds(lambda: forward(images)) for _ in range(4)) / len(images)


def plan(
    time: float, pace: float, work: Work, largest: int, patch: int | None, most_passes: float, resizable: bool = True
) -> Plan | None:
    """For `time` seconds, given the `pace` at the `largest` size. None if too few steps fit."""

    def at(size: int) -> Plan:
        tokens = min(1, max(FEWEST_TOKENS, TOKENS / (size // patch) ** 2)) if patch else 1
        frozen = float(np.interp(size, *FROZEN)) if patch else 0
        each = pace * (size**2 + OVERHEAD) / (largest**2 + OVERHEAD)
        network = each * tokens * (1 + BACKWARD * (1 - frozen))
        step = max(QUICKEST, BATCH * (network + size**2 / _speed(default_device()).pixels))
        steps = (time - each * work.embedded) / step
        return Plan(size, tokens, frozen, int(min(steps, max(most_passes * work.images / BATCH, USEFUL_STEPS))))

    def passes(option: Plan) -> float:
        return option.steps * BATCH / work.images

    grid = patch or 32
    sizes = range(grid * math.ceil(FEWEST_PIXELS / grid), largest, grid) if resizable else ()
    options = [at(size) for size in (*sizes, largest)]
    usual = min(work.side + ENLARGEMENT, USUAL_PIXELS)
    start = min(options, key=lambda option: abs(option.size - usual))
    larger = [one for one in options if start.size <= one.size <= 2 * usual and passes(one) >= PASSES[1]]
    smaller = [one for one in options if 0.75 * start.size <= one.size <= start.size]
    enough = [one for one in smaller if passes(one) >= PASSES[0]]
    chosen = (larger or enough or smaller[:1])[-1]
    return chosen if chosen.steps >= LEAST_STEPS else None
