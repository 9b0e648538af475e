"""The thread budget of this process. Imports no torch."""

import os


def thread_budget() -> int:
    """Snakemake and `aes run` give each job its share in OMP_NUM_THREADS."""
    return int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
