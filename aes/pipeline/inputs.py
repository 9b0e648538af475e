"""Finding and checking the user's files before any job starts."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from aes.config import Params
from aes.data.folders import images_under
from aes.data.formats import Found, module_of
from aes.digests import files_digest, home
from aes.errors import AesError


class External(NamedTuple):
    """An input that no job makes."""

    role: str
    id: str  # stands for its contents, wherever they are
    name: str = ""  # for captions; never a path
    path: Path | None = None

    def note(self) -> dict[str, str]:
        return {"digest": self.id, "name": self.name}


def user_path(text: str) -> Path:
    return (home() / os.path.expanduser(text)).resolve()


class Inputs:
    """An input whose role is `noted` is taken at its word, and its files are not looked for."""

    def __init__(self, params: Params, noted: Mapping[str, Mapping[str, str]]) -> None:
        self.params = params
        self.used = {role: External(role, note["digest"], note["name"]) for role, note in noted.items()}

    def _once(self, role: str, name: str, find: Callable[[], tuple[Path | None, str]]) -> External:
        if role not in self.used:
            path, digest = find()
            self.used[role] = External(role, digest, name, path)
        return self.used[role]

    @cached_property
    def found(self) -> Found:
        params, b = self.params, self.params.selected
        return import_module(module_of(b.source)).find(user_path(params.data) if params.data else None, b.split)

    @property
    def data(self) -> External:
        return self._once("data", self.params.selected.source, lambda: self.found[:2])

    @property
    def outliers(self) -> External | None:
        """None stands for the images that ship with scikit-learn."""
        b = self.params.selected
        if not (self.params.ood or "ood" in self.used):
            return External("ood", b.recorded_ood, b.recorded_ood) if b.recorded_ood else None
        root = user_path(self.params.ood)

        def find() -> tuple[Path, str]:
            if not root.is_dir() or not (paths := list(images_under(str(root)))):
                raise AesError(f"There are no images in {root}. Set `ood` to a folder of images, or leave it empty.")
            found = files_digest(root, paths)
            return root, b.recorded_ood if found == b.recorded_ood_digest else found

        return self._once("ood", root.name, find)

    def weights(self, text: str, role: str) -> External:
        path = user_path(text)
        if (known := self.used.get(role)) and known.path not in (None, path):
            raise AesError(f"{known.path} and {path} would both be recorded as the {role}. Rename one.")
        return self._once(role, path.name, lambda: (path, files_digest(path, [str(path)])))
