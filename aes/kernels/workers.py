"""Giving each core a part of a batch, which then stays in that core's cache.

PyTorch would instead split every small operation between the cores, and pass the data from one to the other.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from threading import Barrier

import torch
from torch import Tensor

MOST = 4  # threads, beyond which the parts would be too small


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Of threads that each compute alone. A forked `process` has lost its parent's."""
    pool, started = ThreadPoolExecutor(threads), Barrier(threads)

    def start(_: int) -> None:
        torch.get_num_threads()  # a thread's first call would undo the next line
        torch.set_num_threads(1)
        started.wait()

    list(pool.map(start, range(threads)))
    torch.set_num_threads(threads)  # for this thread, and for any that start later
    return pool


def by_parts(network: Callable[[Tensor], Tensor], batch: Tensor) -> Tensor:
    """For a network that treats each image alone. It must set its own gradient mode and precision."""
    threads = torch.get_num_threads()
    if not (batch.is_cpu and 1 < threads <= MOST and len(batch) >= 2 * threads):
        return network(batch)
    pool = _pool(threads, os.getpid())
    parts = [pool.submit(copy_context().run, network, part) for part in batch.tensor_split(threads)]
    return torch.cat([part.result() for part in parts])
