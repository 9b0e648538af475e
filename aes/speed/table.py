"""Timing the cases and writing results/speed.csv."""

import multiprocessing
import os
import statistics
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from aes.analysis.clock import peak_mib, seconds
from aes.device import default_device, device_name, native_bfloat16
from aes.errors import AesError
from aes.runtime import tune_process
from aes.speed.cases import CASES, EPOCH
from aes.storage import atomic

REPEATS = 3


def scaled(first: float, one: float, many: float, timed: int, steps: int) -> float:
    """The time for `steps`, from a cold call of one step and warm calls of one and `timed` steps.

    Start-up, such as making kernels or capturing a graph, counts once.
    """
    return first + (many - one) / (timed - 1) * (steps - 1)


def measure(name: str, ours: bool) -> dict[str, Any]:
    """One side of a case. It needs a fresh process, for cold caches and its own peak memory."""
    # Inherited from the pool, `forkserver` would have each of a DataLoader's workers import torch again.
    multiprocessing.set_start_method("fork", force=True)
    case, device = CASES[name], default_device()
    side, timed = (case.baseline, case.ours)[ours], case.timed[ours]
    if ours or name == "prediction":  # both sides of that case are ours
        tune_process()
    torch.backends.cudnn.benchmark = True
    if device.type == "cuda":
        timed = max(timed, EPOCH if ours or case.steps == EPOCH else 20)
    elif native_bfloat16(device) and name in ("stage1", "features", "embed"):
        timed *= 2
    first, one, many = (seconds(side(steps)) for steps in (1, 1, timed))
    return {"s": scaled(first, one, many, timed, case.steps), "peak_mib": peak_mib(), "timed_steps": timed}


def write_table(names: Sequence[str], path: Path) -> None:
    if unknown := set(names) - CASES.keys():
        raise AesError(f"{', '.join(sorted(unknown))} is not a case. Choose from {', '.join(CASES)}.")
    os.environ["TQDM_DISABLE"] = "1"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    device, rows = default_device(), []
    instructions = f" with {torch.backends.cpu.get_cpu_capability()}" * (device.type == "cpu")
    hardware = f"{device_name(device)}{instructions}, {'native' if native_bfloat16(device) else 'no'} bfloat16"
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for name in names or CASES:
            rounds = [[pool.submit(measure, name, ours).result() for ours in (False, True)] for _ in range(REPEATS)]
            baseline, ours = (
                {key: statistics.median(result[key] for result in side) for key in side[0]}
                for side in zip(*rounds, strict=True)
            )
            row = {"case": name, "device": device.type, "baseline_s": baseline["s"], "ours_s": ours["s"]}
            row["speedup"] = baseline["s"] / ours["s"]
            for key in "peak_mib", "timed_steps":
                row |= {f"baseline_{key}": round(baseline[key]), f"ours_{key}": round(ours[key])}
            steps = CASES[name].steps
            rows.append(row | {"steps": steps, "scaled": baseline["timed_steps"] < steps, "hardware": hardware})
            print(f"{name}: {baseline['s']:.1f} s against our {ours['s']:.1f} s, {row['speedup']:.2f}x", flush=True)
    table = pd.concat([*([pd.read_csv(path)] if path.exists() else []), pd.DataFrame(rows)])
    with atomic(path) as partial:  # rows of other cases and other hardware stay
        table.drop_duplicates(["case", "hardware"], keep="last").to_csv(partial, index=False, float_format="%.2f")
