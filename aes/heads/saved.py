"""A Stage 2 run on disk."""

from pathlib import Path

from torch import Tensor

from aes import storage
from aes.config import Run
from aes.heads.cache import Cache
from aes.heads.model import Heads
from aes.heads.train import Trained


def run_tensors(trained: Trained) -> dict[str, Tensor]:
    """They are saved with the note `run`."""
    tensors = {f"model.{name}": value for name, value in trained.model.state_dict().items()}
    return tensors | {f"history.{name}": value for name, value in trained.history.items()}


def load_run(path: Path, cache: Cache) -> tuple[Run, Trained]:
    tensors, notes = storage.load(path)
    run = Run(**notes["run"])
    model = Heads(run, cache.task(run))
    model.load_state_dict(storage.within(tensors, "model."))
    return run, Trained(model.to(cache.val.device).eval(), storage.within(tensors, "history."))
