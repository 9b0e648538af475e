"""The user's cache: features by file content and backbone, and the state of tuning that has not finished."""

import hashlib
import logging
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

log = logging.getLogger(__name__)

FEATURES, UNFINISHED = "features.sqlite", "unfinished"
MOST_BYTES = 2**30  # of features; those unused the longest go first
MOST_UNFINISHED = 3
PATIENCE = 60  # seconds, for another fit's write
CHECKSUM = 16  # bytes
SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, used REAL, value BLOB);
"""


def cache_folder() -> Path:
    return Path(os.environ.get("AES_CACHE") or user_cache_path("aes"))


def _checksum(key: bytes, value: bytes) -> bytes:
    return hashlib.sha256(key + value).digest()[:CHECKSUM]


class Cache:
    """A fit needs nothing of it. Whatever is damaged or out of reach is worked out again."""

    def __init__(self, enabled: bool) -> None:
        self.folder, self.enabled = cache_folder(), enabled

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        file = self.folder / FEATURES
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        os.close(os.open(file, os.O_CREAT | os.O_RDWR, 0o600))
        with closing(sqlite3.connect(file, timeout=PATIENCE)) as database, database:
            database.executescript(SCHEMA)
            yield database

    @contextmanager
    def _or_do_without(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            unreachable = "SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN"
            if isinstance(error, OSError) or getattr(error, "sqlite_errorname", "").startswith(unreachable):
                log.warning("Cannot use the cache in %s (%s). Going on without it.", self.folder, error)
                self.enabled = False
            else:
                log.warning("The cache in %s is damaged (%s). It starts again.", self.folder, error)
                (self.folder / FEATURES).unlink(missing_ok=True)

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        rows, among = [], f"WHERE key IN ({', '.join('?' * len(keys))})"
        if self.enabled:
            with self._or_do_without(), self._database() as database:
                rows = database.execute(f"SELECT key, CAST(value AS BLOB) FROM features {among}", keys).fetchall()
                database.execute(f"UPDATE features SET used = ? {among}", [time.time(), *keys])
        sound = {
            key: value[CHECKSUM:]
            for key, value in rows
            if key in keys and value and value[:CHECKSUM] == _checksum(key, value[CHECKSUM:])
        }
        if len(sound) < len(rows):
            log.warning(
                "The cached features of %d images are damaged. They are worked out again.", len(rows) - len(sound)
            )
        return sound

    def put(self, values: Mapping[bytes, bytes]) -> None:
        if self.enabled and values:
            rows = [(key, time.time(), _checksum(key, value) + value) for key, value in values.items()]
            with self._or_do_without(), self._database() as database:
                database.executemany("REPLACE INTO features VALUES (?, ?, ?)", rows)
                if (self.folder / FEATURES).stat().st_size > MOST_BYTES:
                    oldest = "SELECT key FROM features ORDER BY used LIMIT (SELECT count(*) / 4 + 1 FROM features)"
                    database.execute(f"DELETE FROM features WHERE key IN ({oldest})")

    @contextmanager
    def unfinished(self, name: str) -> Iterator[Path | None]:
        """A private folder that is kept only if the work in it is cut short. None if there is no cache."""
        folder = self.folder / UNFINISHED / name
        if self.enabled:
            with self._or_do_without():
                for each in self.folder, folder.parent, folder:
                    each.mkdir(0o700, parents=True, exist_ok=True)
                os.utime(folder)
                for old in sorted(folder.parent.iterdir(), key=os.path.getmtime)[:-MOST_UNFINISHED]:
                    shutil.rmtree(old, ignore_errors=True)
        try:
            yield folder if self.enabled else None
            if self.enabled:
                shutil.rmtree(folder, ignore_errors=True)
        finally:
            with suppress(OSError):
                folder.rmdir()


def show_or_clear(action: str) -> None:
    """`aes cache`. It touches only what aes put in the folder."""
    folder = cache_folder()
    if action == "clear":
        shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
        for file in folder.glob(f"{FEATURES}*"):
            file.unlink()
    files = [*folder.glob(f"{FEATURES}*"), *folder.glob(f"{UNFINISHED}/*/*")]
    print(f"{folder} holds {sum(file.stat().st_size for file in files) / 2**20:,.1f} MiB.")
