"""The features of a fit that has not finished, so that the same command goes on where it stopped."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path
from torch import nn

from aes.digests import digest


@contextmanager
def kept_until_done(out: Path) -> Iterator[Path | None]:
    """A folder in the user's cache that only they can read, which is removed on success. None if there is no cache."""
    folder = user_cache_path("aes") / "unfinished" / digest(str(out.resolve()))
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        yield folder if os.access(folder, os.W_OK) else None
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        with suppress(OSError):
            folder.rmdir()  # if it failed before any feature


def weights_digest(network: nn.Module) -> str:
    total = hashlib.sha256()
    for value in network.state_dict().values():
        total.update(value.cpu().numpy().tobytes())
    return total.hexdigest()
