"""Where an output came from: the commit, the machine and the outputs before it."""

import platform
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from aes import storage

UNKNOWN = "unknown"
LIBRARIES = "torch", "torchvision", "timm", "numpy", "sklearn", "PIL"


def git(*arguments: str | Path) -> str | None:
    """Its output, or None if it fails, as it does outside a repository."""
    if not shutil.which("git"):
        return None
    done = subprocess.run(["git", "--no-optional-locks", *arguments], capture_output=True)
    return None if done.returncode else done.stdout.decode(errors="surrogateescape")


@cache
def commit() -> dict[str, Any]:
    head, edits = git("rev-parse", "HEAD"), git("status", "--porcelain", "--", ".", ":!results", ":!dvc.lock")
    return {"commit": head.strip(), "dirty": bool(edits)} if head else {"commit": UNKNOWN, "dirty": UNKNOWN}


@cache
def processor() -> str:
    if platform.system() != "Linux":
        return platform.processor()
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def origin(precision: str) -> dict[str, Any]:
    """Of work that this process has just done, with that setting of precision."""
    loaded = {name: str(sys.modules[name].__version__) for name in LIBRARIES if name in sys.modules}
    machine = {"device": processor(), "threads": 1, "precision": "float64"}
    if torch := sys.modules.get("torch"):
        from aes.device import device_name, native_bfloat16

        device = torch.device("cuda" if torch.cuda.is_initialized() else "cpu")  # some steps leave a GPU unused
        if precision == "auto":
            precision = "bfloat16" if native_bfloat16(device) else "float32"
        name = processor() if device.type == "cpu" else device_name(device)
        machine = {"device": name, "threads": torch.get_num_threads(), "precision": precision}
    return commit() | machine | {"date": now(), "versions": {"python": platform.python_version()} | loaded}


def lineage(path: Path) -> dict[str, dict[str, Any]]:
    """By job id, the origin and digest of an output and of all that it was made from."""
    notes = storage.notes_of(path)
    return notes["lineage"] | {notes["origin"]["id"]: notes["origin"] | {"digest": notes["digest"]}}
