"""Running one job from its description, in this process."""

import json
import logging
import os
import subprocess
import sys
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from aes.errors import AesError
from aes.pipeline.keys import code_key

log = logging.getLogger("aes")


def execute(description: Path, log_file: Path, worker: bool = False) -> None:
    """A `worker` is one of the processes that torchrun starts for the job."""
    job = json.loads(description.read_text())
    log_file.parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(filename=log_file, format="%(asctime)s %(message)s", encoding="utf-8", force=True)
    log.setLevel(logging.INFO)
    log.info("%s: %s", job["step"], job["label"])
    output = Path(job["output"])
    # A job that outlived a killed workflow may still be making this output.
    lock = FileLock(description.with_suffix(".lock"))
    if job["processes"] > 1 and not worker:
        with lock:
            _torchrun(job["processes"], description, log_file)
        return
    try:
        sys.path.append(os.getcwd())  # for the project's plugins
        modules = {name: import_module(name) for name in job["modules"]}
        if code_key(*job["modules"]) != job["code"]:
            raise AesError(f"The source of the {job['step']} step changed after this run was planned. Start it again.")
        if "torch" in sys.modules:
            import_module("aes.runtime").tune_process()
        step = modules[f"aes.steps.{job['step']}"]
        with nullcontext() if worker else lock:
            if not output.exists():
                step.run(step.Spec(**job["spec"]), {name: Path(path) for name, path in job["inputs"].items()}, output)
    except Exception as error:
        log.error("%s", error, exc_info=not isinstance(error, AesError))
        raise
    log.info("done")


def _torchrun(processes: int, description: Path, log_file: Path) -> None:
    threads = max(1, int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1) // processes)
    launcher = sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"
    command = *launcher, f"--nproc-per-node={processes}", "-m", "aes", "job", "--worker", description, log_file
    if subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": str(threads)}).returncode:
        raise AesError(f"A process of this job failed. Its log is {log_file}.")
