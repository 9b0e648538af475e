"""Listing images that are sorted into class folders."""

import os
import unicodedata
from pathlib import Path

from aes.errors import AesError

SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".png", ".ppm", ".pgm", ".tif", ".tiff", ".webp")
PARTS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}

Listing = dict[str, dict[str, list[str]]]  # part, class, paths


def list_images(root: Path) -> Listing:
    """Read `root/train/<class>/`, with `val` and `test` beside it if present, or else `root/<class>/`."""
    if not root.is_dir():
        raise AesError(f"The data folder {root} does not exist. Set `data` to the folder that holds the images.")
    folders: dict[str, str] = {}
    for entry in _entries(root):
        if entry.is_dir() and (part := PARTS.get(entry.name.lower())):
            if part in folders:
                raise AesError(f"{folders[part]} and {entry.path} both hold the {part} images. Keep one.")
            folders[part] = entry.path
    if folders and "train" not in folders:
        raise AesError(f"{root} has a {next(iter(folders))} folder and no train folder. Add train/<class>/.")
    listing = {part: _classes(folder) for part, folder in (folders or {"train": str(root)}).items()}
    trained = listing["train"]
    for part, classes in listing.items():
        if unseen := [name for name in classes if not trained.get(name)]:
            raise AesError(
                f"No training image for {', '.join(map(repr, unseen))}, found in {folders.get(part, root)}. "
                "Add training images, or remove the class folder."
            )
    if len(trained) < 2:
        raise AesError(f"{root} has {len(trained)} class folders. Two or more are needed, as train/<class>/<image>.")
    return listing


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith(".") and entry.name != "__MACOSX"]
    return sorted(visible, key=lambda entry: entry.name)


def _classes(folder: str) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for entry in _entries(folder):
        if entry.is_dir():
            classes.setdefault(unicodedata.normalize("NFC", entry.name), []).extend(images_under(entry.path))
    return dict(sorted(classes.items()))


def images_under(folder: str) -> list[str]:
    paths = []
    for entry in _entries(folder):
        if entry.is_dir():
            paths += images_under(entry.path)
        elif entry.name.lower().endswith(SUFFIXES):
            paths.append(entry.path)
    return paths
