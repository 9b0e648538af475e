"""Running one job from its description, in this process."""

import json
import logging
import sys
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from aes.errors import AesError
from aes.pipeline.keys import code_key

log = logging.getLogger("aes")


def execute(description: Path, log_file: Path) -> None:
    job = json.loads(description.read_text())
    log_file.parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(filename=log_file, format="%(asctime)s %(message)s", encoding="utf-8")
    log.setLevel(logging.INFO)
    log.info("%s: %s", job["step"], job["label"])
    output = Path(job["output"])
    try:
        modules = {name: import_module(name) for name in job["modules"]}
        if code_key(*job["modules"]) != job["code"]:
            raise AesError(f"The source of the {job['step']} step changed after this run was planned. Start it again.")
        if "torch" in sys.modules:
            import_module("aes.runtime").tune_process()
        step = modules[f"aes.steps.{job['step']}"]
        # A job that outlived a killed workflow may still be making this output.
        with FileLock(description.with_suffix(".lock")):
            if not output.exists():
                step.run(step.Spec(**job["spec"]), {name: Path(path) for name, path in job["inputs"].items()}, output)
    except Exception as error:
        log.error("%s", error, exc_info=not isinstance(error, AesError))
        raise
    log.info("done")
