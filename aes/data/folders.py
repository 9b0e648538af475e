"""Listing images that are sorted into class folders."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from aes.data.listing import PARTS, Listing, check_spellings, class_name, is_image, some
from aes.errors import AesError

log = logging.getLogger(__name__)

CLUTTER = ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
CLUTTER_FILES = ("Thumbs.db", "desktop.ini")
OUTPUT = "metrics.json"  # in every folder that `aes fit` or `aes evaluate` writes


def list_folders(root: Path) -> Listing:
    """Read `root/<class>/`, `root/train/<class>/` or `root/<class>/train/`, with `val` and `test` beside `train`."""
    folder = _unwrapped(str(root))
    if parts := _part_folders(folder):
        for entry in _folders(folder):
            if entry.path not in parts.values() and next(images_under(entry.path), None):
                log.warning("%s is left out: it holds no train, val or test images in class folders.", entry.path)
        _note_loose(folder)
        return _by_part(parts)
    classes = _classes(folder)
    if len(classes) > 1 and all(map(_part_named, classes)) and {"train"} < set(map(_part_named, classes)):
        raise AesError(f"{root} has {some(classes)}, with no class folders inside. Name a label file for them.")
    return _split_within(classes, folder) or {"train": classes}


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            visible = [
                e for e in entries if not e.name.startswith((".", "~$")) and e.name not in CLUTTER + CLUTTER_FILES
            ]
    except OSError as error:
        raise AesError(f"Cannot list {folder}: {error.strerror}.") from error
    return sorted(visible, key=lambda entry: entry.name)


def _folders(folder: str) -> list[os.DirEntry[str]]:
    return [entry for entry in _entries(folder) if entry.is_dir() and not _is_output(entry.path)]


def _is_output(folder: str) -> bool:
    """Whether it holds a model or a report, at any depth, and no image."""
    found = False
    with suppress(OSError), os.scandir(folder) as entries:
        if any(is_image(entry.name) for entry in entries):  # the usual case, without listing a whole class
            return False
    for path in files_under(folder):
        if is_image(path):
            return False
        found |= os.path.basename(path) == OUTPUT
    return found


def _unwrapped(folder: str) -> str:
    """Past the `photos/photos/` that unpacking an archive leaves."""
    inside = _folders(folder)
    twice = len(inside) == 1 and inside[0].name == os.path.basename(os.path.abspath(folder))
    return inside[0].path if twice and _folders(inside[0].path) else folder


def _part_named(name: str) -> str | None:
    """The set that a name such as `Test`, `training_set`, `seg_train` or `val2017` stands for."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    parts = {PARTS.get(re.sub("(set|data|images)$", "", word)) for word in words} - {None}
    return parts.pop() if len(parts) == 1 else None


def _part_folders(root: str) -> dict[str, str]:
    """A class may be called `train`, but then it holds no folders; or `test_tube`, but then it is not one of a pair."""
    entries = _folders(root)
    named = {entry: part for entry in entries if (part := _part_named(entry.name))}
    paired = {"train"} < set(named.values()) or len(entries) == 1
    folders: dict[str, str] = {}
    for entry, part in named.items():
        if (paired or entry.name.lower() in PARTS) and _folders(entry.path):
            if part in folders:
                raise AesError(f"{folders[part]} and {entry.path} both hold the {part} images. Keep one.")
            folders[part] = entry.path
    return folders


def _by_part(folders: dict[str, str]) -> Listing:
    listing = {part: _classes(_unwrapped(folder)) for part, folder in folders.items()}
    for part, classes in list(listing.items()):
        if len(classes) == 1 and "train" in listing and not classes.keys() & listing["train"].keys():
            log.warning("%s is left out as unlabelled: its one folder, %s, is no class.", folders[part], some(classes))
            del listing[part]
    return listing


def _split_within(classes: dict[str, list[str]], root: str) -> Listing | None:
    """The listing of `<class>/train/` and the like, if every image is in such a folder."""
    listing: Listing = {}
    for name, paths in classes.items():
        for path in paths:
            below = os.path.relpath(path, root).split(os.sep)[1:-1]
            if not (part := below and PARTS.get(below[0].lower())):
                return None
            listing.setdefault(part, {}).setdefault(name, []).append(path)
    return listing if all(classes.values()) else None


def _classes(folder: str) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    others = []
    for entry in _folders(folder):
        files = list(files_under(entry.path, folder))
        classes.setdefault(class_name(entry.name), []).extend(filter(is_image, files))
        others += [path for path in files if not is_image(path)]
    check_spellings(((name, f"folder {n}") for n, name in enumerate(classes, 1)), folder)
    note_others(others)
    if classes:
        _note_loose(folder)
    return dict(sorted(classes.items()))


def _note_loose(folder: str) -> None:
    if loose := [entry.path for entry in _entries(folder) if not entry.is_dir() and is_image(entry.name)]:
        log.warning("Images in no class folder are left out (%d), such as %s.", len(loose), loose[0])


def note_others(paths: Sequence[str]) -> None:
    """Say which files were passed over, by their endings."""
    if endings := Counter(os.path.splitext(path)[1].lower() or "no ending" for path in paths):
        counts = ", ".join(f"{ending}: {count:,}" for ending, count in endings.most_common(8))
        log.warning("Files with no image's ending are left out (%s), such as %s.", counts, paths[0])


def files_under(folder: str, *above: str) -> Iterator[str]:
    """At any depth. A link back to the folder or to one `above` it is not followed."""
    if any(os.path.samefile(folder, parent) for parent in above):
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from files_under(entry.path, folder, *above)
        else:
            yield entry.path


def images_under(folder: str, *above: str) -> Iterator[str]:
    return filter(is_image, files_under(folder, *above))
