"""Running tasks on this machine, without Snakemake."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from aes.errors import AesError
from aes.pipeline.tasks import Task, Tasks, processes

ONE_THREAD = "outliers", "stage2", "calibrate", "fuse", "score", "diagnose"  # as in workflow/rules
# These wait for each small result. On a shared GPU every wait costs the others' turns, so a core is quicker.
OFF_THE_GPU = "dataset", "outliers", "calibrate", "fuse", "score", "diagnose"
GRACE = 2  # seconds that a task is given to stop


class Share(NamedTuple):
    """What a task takes. The running tasks' parts of the `device`, and of the `spare` cores, each add up to one."""

    device: float
    threads: int
    spare: float = 0


@dataclass(frozen=True)
class Machine:
    cores: int
    jobs: int | None = None  # small tasks at once; without it, those that can use every core take turns
    gpu: bool = False

    def share(self, task: Task) -> Share:
        if not self.jobs:
            return Share(1 / self.cores, 1) if task.rule in ONE_THREAD else Share(1, self.cores)
        large = any(job.step == "dataset" and job.spec["split"].stream for job in task.jobs[0].ancestry)
        if large or task.rule == "time" or processes(task.jobs[0]) > 1:
            return Share(1, self.cores, spare=1)
        threads = max(1, self.cores // self.jobs)
        if self.gpu and task.rule in OFF_THE_GPU:
            return Share(0, threads, spare=1 / self.jobs)
        return Share(1 / self.jobs, 1 if task.rule in ONE_THREAD else threads)

    def fits(self, tasks: Iterable[Task]) -> bool:
        shares = list(map(self.share, tasks))
        return max(sum(share.device for share in shares), sum(share.spare for share in shares)) <= 1.001

    def environment(self, task: Task) -> dict[str, str]:
        share = self.share(task)
        hidden = {} if share.device else {"CUDA_VISIBLE_DEVICES": ""}
        return os.environ | {"OMP_NUM_THREADS": str(share.threads)} | hidden


def run_tasks(
    tasks: Tasks,
    order: Sequence[Task],
    machine: Machine,
    finished: Callable[[Task], None] = lambda task: None,
    deadline: float = math.inf,
) -> list[Task]:
    """Returns the tasks that time ran out for. After a failure, those that do not depend on it still run."""
    waiting = sorted(order, key=lambda task: task.rule not in ("score", "calibrate", "fuse", "predict"))
    parents = {task: set(tasks.parents(task)) for task in order}
    running: dict[Task, subprocess.Popen[bytes]] = {}
    done, failed = set[Task](), []
    try:
        while time.monotonic() < deadline - GRACE:
            for task in [task for task in waiting if parents[task] <= done]:
                if not machine.fits([task, *running]):
                    if machine.gpu:  # a later task may need only a core
                        continue
                    break
                print(f"{task.rule}: {task.output.stem}", file=sys.stderr)
                command = sys.executable, "-m", "aes.steps", tasks.file(task), task.log
                running[task] = subprocess.Popen(command, env=machine.environment(task))
                waiting.remove(task)
            if not running:
                break
            time.sleep(0.05)
            for task in [task for task, process in running.items() if process.poll() is not None]:
                if running.pop(task).returncode:
                    failed.append(task)
                else:
                    done.add(task)
                    finished(task)
    finally:
        _stop(list(running.values()))
    if failed:
        raise AesError("\n".join(f"The {task.rule} step failed. Its log is {task.log}." for task in failed))
    return [task for task in order if task not in done]


def _stop(running: Sequence[subprocess.Popen[bytes]]) -> None:
    end = time.monotonic() + GRACE / 2
    for process in running:
        process.terminate()
    for process in running:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, end - time.monotonic()))
        process.kill()
        process.wait()
