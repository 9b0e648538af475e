"""Running a task's jobs in this process, and saving each output with its origin."""

import json
import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import nullcontext
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import validate_call

from aes import storage
from aes.errors import AesError
from aes.source import ROOT, Source
from aes.startup import lasting_imports
from aes.steps import Call, Output
from aes.steps.origin import lineage, origin
from aes.threads import thread_budget

log = logging.getLogger("aes")

Job = dict[str, Any]  # as `aes.pipeline.tasks.Task.description` writes it
_source = Source()
_checked = {"__main__", "__mp_main__"}  # modules


def run_task(task: dict[str, Any]) -> None:
    if _source.closure(task["source"]) != task["source"]:
        raise AesError("The source changed after this run was planned. Start it again.")
    if task["processes"] > 1 and not _is_worker():
        with _lock(task["jobs"][0]):
            _torchrun(task["processes"])
        return
    for step, jobs in groupby(task["jobs"], lambda job: job["step"]):
        _run_step(step, list(jobs), task["source"])
    if task["receipt"]:
        with storage.atomic(Path(task["receipt"])) as partial:
            partial.write_text("".join(f"{job['output']}\n" for job in task["jobs"]))


def _run_step(step: str, jobs: list[Job], source: Iterable[str]) -> None:
    with lasting_imports():
        module = import_module(step)
    if "torch" in sys.modules:
        import_module("aes.runtime").tune_process()
    calls = [Call({name: Path(path) for name, path in job["inputs"].items()}, job["settings"]) for job in jobs]
    start = time.perf_counter()
    if hasattr(module, "run_all"):
        log.info("%s: %d together", step, len(jobs))
        for done, (index, output) in enumerate(module.run_all(calls), 1):
            _check_imports(source)
            log.info("finished %d", done)
            _save(jobs[index], output, (time.perf_counter() - start) / len(jobs))
        return
    run = validate_call(module.run)
    for job, call in zip(jobs, calls, strict=True):
        log.info("%s: %s", step, Path(job["output"]).stem)
        # A job that outlived a killed workflow may still be making this output.
        with _lock(job) if "resume" in call.inputs and not _is_worker() else nullcontext():
            if not Path(job["output"]).exists():
                start, output = time.perf_counter(), run(call.inputs, **call.settings)
                output = output if isinstance(output, Output) else Output({}, rows=list(output))
                _check_imports(source)
                _save(job, output, time.perf_counter() - start)


def _save(job: Job, output: Output, seconds: float) -> None:
    if _is_worker() and os.environ["RANK"] != "0":
        return
    path, notes = Path(job["output"]), json.loads(json.dumps(output.notes, default=lambda number: number.item()))
    earlier = {key: made for name in job["parents"] for key, made in lineage(Path(job["inputs"][name])).items()}
    made = {"id": job["id"], "step": job["step"].rpartition(".")[2], "seconds": notes.get("seconds", seconds)}
    storage.save(path, output.tensors, **notes, lineage=earlier, origin=made | origin(job["precision"]))
    for resume in path.parent.glob(f"{path.stem}.*resume") if "resume" in job["inputs"] else ():
        resume.unlink()


def _check_imports(source: Iterable[str]) -> None:
    """An edit to a module that no import statement leads to would leave old results in place."""
    _checked.update(source)
    for name in sys.modules.keys() - _checked:
        _checked.add(name)
        file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
        installed = file.is_relative_to(sys.prefix) or "site-packages" in file.parts
        if file.is_relative_to(ROOT / "aes") or (file.is_relative_to(Path.cwd()) and not installed):
            raise AesError(
                f"{file} was loaded in a way that aes cannot follow, so an edit to it would go unnoticed. "
                "Import it with a plain statement, by its path from the project's root."
            )


def _lock(job: Job) -> Any:
    return FileLock(Path(job["output"]).with_suffix(".lock"))


def _is_worker() -> bool:
    """Whether this is one of the processes that torchrun started for the task."""
    return "TORCHELASTIC_RUN_ID" in os.environ


def _torchrun(processes: int) -> None:
    launcher = sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"
    command = *launcher, f"--nproc-per-node={processes}", "-m", "aes.steps", *sys.argv[1:]
    threads = max(1, thread_budget() // processes)
    if subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": str(threads)}).returncode:
        raise AesError("A process of this job failed.")
