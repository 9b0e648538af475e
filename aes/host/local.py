"""Running tasks on this machine, without Snakemake."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from aes.errors import AesError
from aes.pipeline.tasks import Task, Tasks, processes

ONE_THREAD = "outliers", "stage2", "calibrate", "fuse", "score", "diagnose"  # as in workflow/rules
GRACE = 2  # seconds that a task is given to stop


@dataclass(frozen=True)
class Machine:
    cores: int
    jobs: int | None = None  # small tasks that share a GPU; without it, those that can use every core take turns

    def share(self, task: Task) -> tuple[float, int]:
        """The part of the machine that a task takes, and its threads."""
        if not self.jobs:
            return (1 / self.cores, 1) if task.rule in ONE_THREAD else (1, self.cores)
        large = any(job.step == "dataset" and job.spec["split"].stream for job in task.jobs[0].ancestry)
        if large or task.rule == "time" or processes(task.jobs[0]) > 1:
            return 1, self.cores
        return 1 / self.jobs, 1 if task.rule in ONE_THREAD else max(1, self.cores // self.jobs)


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
                if sum(machine.share(each)[0] for each in (task, *running)) > 1.001:
                    break
                print(f"{task.rule}: {task.output.stem}", file=sys.stderr)
                command = sys.executable, "-m", "aes.steps", tasks.file(task), task.log
                running[task] = subprocess.Popen(
                    command, env=os.environ | {"OMP_NUM_THREADS": str(machine.share(task)[1])}
                )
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
