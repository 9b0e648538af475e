"""Feature files on the default device, opened once for all the jobs of a task."""

from functools import lru_cache
from pathlib import Path

from torch import Tensor

from aes import storage
from aes.config.params import MOST_EXPERTS
from aes.device import default_device
from aes.heads.cache import Cache


@lru_cache(MOST_EXPERTS)
def features(path: Path) -> Cache:
    return Cache.open(path, default_device())


@lru_cache(MOST_EXPERTS)
def queries(path: Path) -> Tensor:
    """The features of the images to answer for, [V, N, D]."""
    return storage.load(path, "test")[0]["test"].to(default_device())
