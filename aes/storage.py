"""Versioned safetensors files that appear whole or not at all."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from aes.errors import AesError

FORMAT = 1


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """A file that holds this already is left alone."""
    if not (path.is_file() and path.read_bytes() == content):
        with atomic(path) as partial:
            partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def save(path: Path, tensors: Mapping[str, Any], **notes: Any) -> None:
    """Write NumPy arrays or torch tensors, and notes that JSON can hold. The note `digest` names the tensors."""
    arrays = _arrays(tensors)
    notes = {"format": FORMAT, **notes, "digest": digest_of(arrays)}
    with atomic(path) as partial:
        partial.touch()
        mode = partial.stat().st_mode  # safetensors writes for the owner alone
        save_file(arrays, partial, {"aes": json.dumps(notes | {"checksum": _checksum(notes)})})
        partial.chmod(mode)


def _arrays(tensors: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {
        name: np.asarray(value.detach().cpu() if hasattr(value, "detach") else value, order="C")
        for name, value in tensors.items()
    }


def digest_of(tensors: Mapping[str, Any]) -> str:
    return _digest(sorted(_arrays(tensors).items()))


def _digest(arrays: Iterable[tuple[str, np.ndarray]]) -> str:
    total = hashlib.sha256()
    for name, array in arrays:
        total.update(f"{name} {array.dtype} {array.shape}".encode())
        total.update(array.reshape(-1).view(np.uint8).data)
    return total.hexdigest()[:16]


def _checksum(notes: Mapping[str, Any]) -> str:
    text = json.dumps({name: value for name, value in notes.items() if name != "checksum"})
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def intact(path: Path) -> bool:
    """Whether the file is there, and holds what `save` wrote. One without a checksum has only to open."""
    try:
        with safe_open(path, "np") as file:
            notes = json.loads((file.metadata() or {}).get("aes", "{}"))
            if not notes.keys() & {"digest", "checksum"}:
                return True
            arrays = ((name, file.get_tensor(name)) for name in sorted(file.keys()))
            return _checksum(notes) == notes["checksum"] and _digest(arrays) == notes["digest"]
    except (SafetensorError, FileNotFoundError, KeyError, ValueError):
        return False


def notes_of(path: Path) -> dict[str, Any]:
    return load(path, "no tensor", framework="np")[1]


def load(path: Path, *prefixes: str, framework: str = "pt") -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the tensors whose names have one of the prefixes (default: all), and the notes.

    Torch tensors are memory-mapped. `framework="np"` gives arrays and imports no torch.
    """
    try:
        with safe_open(path, framework) as file:
            notes = json.loads((file.metadata() or {}).get("aes", "{}"))
            if notes.get("format", FORMAT) > FORMAT:
                raise AesError(f"{path} has format {notes['format']}, and this release reads {FORMAT}. Upgrade aes.")
            names = [name for name in list(file.keys()) if name.startswith(prefixes or "")]
            return {name: file.get_tensor(name) for name in names}, notes
    except SafetensorError as error:
        raise AesError(f"{path} is not a whole safetensors file ({error}). Replace or delete it.") from error


def within(tensors: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """The entries under a prefix, with the prefix removed."""
    return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}
