"""Finding the text of a module as it was when a record was made."""

import ast
from collections.abc import Iterator
from pathlib import Path

from aes.digests import digest
from aes.source import Source, canonical, file_of
from aes.steps.origin import git


def path_of(name: str, source: Source) -> Path:
    """From the project's root."""
    is_package = any(other.startswith(f"{name}.") for other in source.modules)
    path = Path(*name.split("."))
    return path / "__init__.py" if is_package or (file_of(name) or path).stem == "__init__" else path.with_suffix(".py")


def digest_of(text: bytes) -> str:
    try:
        return digest(canonical(ast.parse(text)))
    except SyntaxError:
        return ""


def at_commit(commit: str, path: Path) -> bytes | None:
    text = git("show", f"{commit}:./{path.as_posix()}")
    return None if text is None else text.encode(errors="surrogateescape")


def earlier_text(name: str, source: Source, copies: Path) -> bytes | None:
    """From the working tree, the copies in work/, or any commit. So a dirty tree or a rebase loses nothing."""
    wanted, path = source[name].digest, path_of(name, source)

    def candidates() -> Iterator[bytes | None]:
        yield from (file.read_bytes() for file in (file_of(name), copies / f"{wanted}.py") if file and file.exists())
        for commit in (git("log", "--all", "--full-history", "--format=%H", "--", path) or "").split():
            yield at_commit(commit, path)

    return next((text for text in candidates() if text is not None and digest_of(text) == wanted), None)
