"""Short digests of settings and of users' files."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from aes.errors import AesError
from aes.storage import atomic


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def home() -> Path:
    """The project's folder. DVC runs queued experiments in a copy, and names the original in DVC_ROOT."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def remembered(kind: str, paths: Sequence[str], work_out: Callable[[], str]) -> str:
    """A digest of some files, worked out again only when a name, size or change time differs."""
    try:
        stamps = [(p, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p in paths for s in [os.stat(p)]]
        noted = home() / "work" / "fingerprints" / digest(kind, stamps)
        if not (noted.exists() and noted.stat().st_size == len(digest())):
            with atomic(noted) as partial:
                partial.write_text(work_out())
    except OSError as error:
        raise AesError(f"Cannot read {error.filename}: {error.strerror}. Restore or remove it.") from error
    return noted.read_text()


def files_digest(root: Path, paths: Sequence[str]) -> str:
    """Of the files' contents and their names below `root`, so the same for any copy of them."""

    def read() -> str:
        bar = tqdm(paths, "Hashing the data, once", unit="file", mininterval=2, delay=5)
        return digest([(p.removeprefix(str(root)), hashlib.sha256(Path(p).read_bytes()).hexdigest()) for p in bar])

    return remembered(str(root), paths, read)
