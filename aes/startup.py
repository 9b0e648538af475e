"""Starting and ending a process quickly."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """For a process that aes owns. Otherwise, looking for garbage in PyTorch's modules doubles their cost."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    if "triton" in sys.modules:  # it prints every object of its own that is left at exit
        gc.unfreeze()
    else:
        gc.freeze()
