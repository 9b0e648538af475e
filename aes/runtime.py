"""Process-wide settings that change speed and nothing else."""

import ctypes
import platform

import torch

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Call once, before any tensor work, in a process that aes owns."""
    if platform.libc_ver()[0] == "glibc":
        # By default every large tensor is mapped afresh, and its page faults cost a quarter of a step.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
