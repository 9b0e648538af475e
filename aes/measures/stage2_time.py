"""One Stage 2 run in a process of its own, validation after each epoch included, beside its Stage 1's time."""

from aes import config, storage
from aes.analysis.clock import peak_mib, seconds
from aes.device import default_device, device_name
from aes.heads.train import train_runs
from aes.measures import Rows
from aes.steps import Inputs, opened

NEEDS = "run", "features", "backbone"
RULE = "time"
OWN_PROCESS = True  # since its peak memory is measured


def run(inputs: Inputs, run: config.Run) -> Rows:
    cache, plain = opened.features(inputs["features"]), run.model_copy(update={"snapshots": False})
    yield {
        "stage1_seconds": storage.notes_of(inputs["backbone"]).get("seconds"),
        "seconds": seconds(lambda: list(train_runs([plain], cache))),
        "peak_mib": peak_mib(),
        "device": device_name(default_device()),
    }
