"""Where tensors live, in which precision, and how a training step is launched there."""

import os
from collections.abc import Callable

import torch
from torch import Tensor

EAGER_CALLS = 3


def default_device() -> torch.device:
    """The first visible GPU, or the CPU. An empty CUDA_VISIBLE_DEVICES forces the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def inference_device() -> torch.device:
    """Likewise, or else Apple's GPU. That has no float64, so it only runs frozen networks."""
    on_apple = torch.backends.mps.is_available() and os.environ.get("CUDA_VISIBLE_DEVICES") != ""
    return torch.device("mps") if on_apple else default_device()


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else f"{torch.get_num_threads()}-thread CPU"


def native_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return (
        device.type == "cpu"
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.cpu._is_avx512_bf16_supported()
    )


def in_bfloat16(device: torch.device, precision: str) -> bool:
    return precision == "bfloat16" or (precision == "auto" and native_bfloat16(device))


def autocast(device: torch.device, precision: str) -> torch.autocast:
    """Mixed precision for `bfloat16`, and for `auto` where the hardware has it."""
    # A cached cast would be frozen into a CUDA graph and miss later weight updates.
    return torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16(device, precision), cache_enabled=False)


class GraphedStep:
    """Replays a step as one CUDA graph; on other devices, calls it.

    The step takes tensors of fixed shapes, keeps all its state in tensors that it updates in
    place, and never reads a value back to the host. Every call performs exactly one step.
    """

    def __init__(self, step: Callable[..., None]) -> None:
        self.step = step
        self.calls = 0
        self.graph: torch.cuda.CUDAGraph | None = None
        self.inputs: list[Tensor] = []

    def __call__(self, *inputs: Tensor) -> None:
        self.calls += 1
        if not inputs[0].is_cuda:
            self.step(*inputs)
        elif self.calls <= EAGER_CALLS:
            # Capture needs lazy state (momentum, cuDNN plans) to exist, made on a side stream.
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                self.step(*inputs)
            torch.cuda.current_stream().wait_stream(side)
        else:
            if self.graph is None:
                self.inputs = [value.clone() for value in inputs]
                self.graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(self.graph, capture_error_mode="thread_local"):  # a loader may be pinning memory
                    self.step(*self.inputs)
            for static, value in zip(self.inputs, inputs, strict=True):
                static.copy_(value)
            self.graph.replay()
