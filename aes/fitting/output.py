"""Folders and files that appear whole, and replace nothing unasked."""

import csv
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from logging import getLogger
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from aes.data.sheets import as_text
from aes.errors import AesError
from aes.storage import atomic

log = getLogger(__name__)

CLUTTER = ".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".~lock.", "~$", "._"
REVIEW = "review.csv"  # the user's to edit, and to keep copies of beside it
STAGING = ".aes-partial-"


def tell(text: str) -> None:
    """Print, spelling out what the terminal cannot show of a user's names."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def occupied(folder: Path) -> bool:
    return folder.exists() and not (folder.is_dir() and not any(folder.iterdir()))


def check_folder(folder: Path, owned: tuple[str, ...], force: bool) -> None:
    """Refuse a folder that cannot be written. `force` allows one that holds only `owned` files."""
    if folder.exists() and not folder.is_dir():
        raise AesError(f"{folder} is a file. Name a folder.")
    found = sorted(path.name for path in folder.glob("*") if not path.name.startswith((*CLUTTER, STAGING)))
    copies = [name for name in found if REVIEW in owned and name.startswith(Path(REVIEW).stem)]
    if foreign := [name for name in found if name not in (*owned, *copies)]:
        raise AesError(f"{folder} holds {foreign[0]}, which this command does not write. Name a new folder.")
    if found and not force:
        raise AesError(f"{folder} exists. Name another folder, or add --force to replace it.")
    nearest = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise AesError(f"Cannot write in {nearest}. Name another folder.")


@contextmanager
def new_folder(folder: Path, owned: tuple[str, ...], force: bool) -> Iterator[Path]:
    """Yield an empty folder, whose files are `folder`'s on success.

    A folder that exists is filled and not renamed, since it may be a mount point or have permissions of its own.
    """
    check_folder(folder, owned, force)
    folder = folder.resolve()
    with _writing(folder):
        if not folder.exists():
            with atomic(folder) as partial:
                partial.mkdir()
                yield partial
            return
        for abandoned in folder.glob(f"{STAGING}*"):
            shutil.rmtree(abandoned)
        with TemporaryDirectory(prefix=STAGING, dir=folder) as staging:
            yield Path(staging)
            if REVIEW in owned:
                _keep_if_edited(folder / REVIEW)
            _exchange(Path(staging), folder, owned)


def _exchange(staging: Path, folder: Path, names: tuple[str, ...]) -> None:
    """Move the old files out and the new ones in, or else leave the old ones as they were."""
    old = [name for name in names if (folder / name).exists()]
    for name in old:
        with suppress(FileNotFoundError):
            shutil.copymode(folder / name, staging / name)
    moves = [(folder / name, staging / f"{name}.old") for name in old]
    moves += [(path, folder / path.name) for path in staging.iterdir()]
    done = []
    try:
        for source, target in moves:
            done.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(done):
            if not source.exists():
                target.replace(source)
        raise


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Name the output in a full disk's error, and not its temporary file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise AesError(f"Cannot write {path}: {error.strerror or error}. Nothing was replaced.") from error


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a temporary name, which becomes `path` on success and keeps the permissions of what it replaces."""
    with _writing(path), atomic(path.resolve()) as partial:
        partial.touch()
        if path.exists():
            shutil.copymode(path, partial)
        yield partial


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or an open descriptor such as /dev/stdout, even one that leads to a file."""
    descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return descriptor or (path.exists() and not (path.is_file() or path.is_dir()))


def _seal(path: Path) -> int:
    """A checksum that fits the microseconds of a file's time. An edit changes both, and no other file is needed."""
    total = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            total = zlib.crc32(block, total)
    return 1 + total % 999_999


def _expendable(path: Path) -> bool:
    """Whether it is missing, empty, or as `_stamp` left it. On a disk with coarse times, it never is that."""
    return not (path.exists() and path.stat().st_size) or path.stat().st_mtime_ns // 1000 % 10**6 == _seal(path)


def check_replaceable(path: Path, force: bool) -> None:
    """For `text_output`, before the work starts."""
    if path.is_dir():
        raise AesError(f"{path} is a folder. Name a file.")
    if not (force or is_stream(path) or _expendable(path)):
        raise AesError(
            f"{path} exists, and holds no predictions as aes left them: it may have been edited. "
            "Name another file, or add --force, which keeps a backup."
        )


@contextmanager
def text_output(path: Path) -> Iterator[TextIO]:
    """A stream is appended to. A file is replaced on success; if it may have been edited, it is kept as a backup."""
    if is_stream(path):
        with _writing(path), path.open("a", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
        return
    with new_file(path) as partial:
        with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
        _stamp(partial)
        _keep_if_edited(path)


def write_csv(path: Path, rows: Iterable[Sequence[str]], sealed: bool = False) -> None:
    """If `sealed`, a later edit can be told."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)
    if sealed:
        _stamp(path)


def _stamp(path: Path) -> None:
    sealed = (int(path.stat().st_mtime) - 1) * 10**9 + 1000 * _seal(path)
    with suppress(OSError):  # some network disks refuse
        os.utime(path, ns=(sealed, sealed))


def _keep_if_edited(path: Path) -> None:
    if not _expendable(path):
        backup = next(name for n in count(1) if not (name := Path(f"{path}.{n}.bak")).exists())
        shutil.copy2(path, backup)
        log.warning("The earlier %s may have been edited, so it is kept as %s.", path, backup)
