"""Folders and files that appear whole, and replace nothing unasked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aes.errors import AesError
from aes.storage import atomic


def occupied(folder: Path) -> bool:
    return folder.exists() and not (folder.is_dir() and not any(folder.iterdir()))


@contextmanager
def new_folder(folder: Path, owned: tuple[str, ...], force: bool) -> Iterator[Path]:
    """Yield an empty folder, which becomes `folder` on success. `force` replaces one that holds only `owned` files."""
    folder = folder.resolve()

    def check() -> None:
        if not occupied(folder):
            return
        found = sorted(path.name for path in folder.glob("*")) if folder.is_dir() else [folder.name]
        if foreign := [name for name in found if name not in (*owned, ".DS_Store", "Thumbs.db", "desktop.ini")]:
            raise AesError(f"{folder} holds {foreign[0]}, which this command does not write. Name a new folder.")
        if not force:
            raise AesError(f"{folder} exists. Name another folder, or add --force to replace it.")

    check()
    if folder == Path.cwd():
        raise AesError("The output would replace the current folder. Name a folder inside it.")
    old = folder.with_name(f".{folder.name}.{os.getpid()}.old")
    try:
        with atomic(folder) as partial:
            partial.mkdir()
            yield partial
            check()
            if occupied(folder):
                folder.rename(old)
    finally:
        if old.exists():
            shutil.rmtree(old) if folder.exists() else old.rename(folder)
