"""Reading the DATA of a command: images in any layout, or ready embeddings."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aes.data.labels import listing_of, read_items
from aes.data.layouts import list_any
from aes.data.listing import PARTS, Listing, class_name, class_order, some, trainable
from aes.errors import AesError
from aes.fitting.embeddings import EMBEDDINGS, read_embeddings
from aes.fitting.hints import natural_order
from aes.fitting.samples import Samples, scored_classes

log = logging.getLogger(__name__)


def training_samples(data: Path, root: Path | None, group: str | None, **given: Path | None) -> Samples:
    """`given` names the val and test sets, if they are kept apart from `data`."""
    if data.suffix.lower() in EMBEDDINGS:
        if any(given.values()):
            raise AesError("With embeddings, give the sets in a `split` array, and leave out --val and --test.")
        return read_embeddings(data, group)
    listing, groups = _listed(data, root, group)
    for part, path in given.items():
        if path:
            if part in listing:
                raise AesError(f"{data} has {part} images already. Leave out --{part}.")
            other, other_groups = _listed(path, root, None if path.is_dir() else group)
            listing[part], groups = _only_part(other, part, path), other_groups | groups
    classes = sorted(trainable(listing, data)["train"], key=class_order)
    if data.is_dir():
        _note_nesting(listing["train"], data)
    return _samples(listing, groups, classes)


def samples_to_score(data: Path, root: Path | None, group: str | None, classes: Sequence[str], others: bool) -> Samples:
    """The test set of `data`, or all of it if it is not split. If `others` may be there, they follow the `classes`."""
    if data.suffix.lower() in EMBEDDINGS:
        samples = read_embeddings(data, group, classes, others)
        if len(parts := set(samples.parts)) > 1 and "test" not in parts:
            raise AesError(f"{data} is split, and has no test rows.")
        return samples[samples.parts == "test"] if "test" in parts else samples
    listing, groups = _listed(data, root, group)
    test = {name: paths for name, paths in _only_part(listing, "test", data).items() if paths}
    return _samples({"test": test}, groups, scored_classes(classes, test, others, data))


def _listed(data: Path, root: Path | None, group: str | None) -> tuple[Listing, dict[str, str]]:
    """The images, and each one's group if a label file gives it."""
    if data.is_file():
        items = read_items(data, root, group)
        return listing_of(items), {item.path: item.group for item in items}
    listing = list_any(data, root)
    if group:
        raise AesError(f"--group names a column of a label file, and {data} is a folder.")
    return listing, {}


def _only_part(listing: Listing, part: str, source: Path) -> dict[str, list[str]]:
    """That part, or all that there is if the data are not split."""
    if len(listing) > 1 and part not in listing:
        raise AesError(f"{source} has {' and '.join(listing)} images, and no {part} ones. Name the set itself.")
    classes = listing.get(part) or next(iter(listing.values()))
    if not any(classes.values()):
        raise AesError(f"{source} has no labelled image. Sort images into class folders, or name a label file.")
    return classes


def _note_nesting(classes: dict[str, list[str]], data: Path) -> None:
    """The level of folders that was taken for the classes may not be the one that was meant."""
    inner = {
        f"{name}/{Path(path).parent.name}" for name, paths in classes.items() for path in paths if _nested(name, path)
    }
    if inner:
        log.warning(
            "The classes are the outer folders of %s, and not those inside them, such as %s. "
            "If those are the classes, move them up or name a label file.",
            data,
            some(sorted(inner), 5),
        )
    if parts := [name for name in classes if PARTS.get(name.lower()) in ("val", "test")]:
        log.warning("%s is taken for a class. If it is a set of images to test on, move it out.", some(parts))


def _nested(label: str, path: str) -> bool:
    folder = Path(path).parent.name
    return class_name(folder) != label and folder.lower() not in PARTS


def _samples(listing: Listing, groups: dict[str, str], classes: Sequence[str]) -> Samples:
    """In the order of their paths, so that the order of a label file's rows makes no difference."""
    number = {name: index for index, name in enumerate(classes)}
    rows = [
        (path, number[name], part) for part, own in listing.items() for name, paths in own.items() for path in paths
    ]
    paths, labels, parts = zip(*sorted(rows, key=lambda row: natural_order(row[0])), strict=True)
    given = np.array([groups.get(path, "") for path in paths], object)
    return Samples(list(classes), np.array(labels), np.array(parts), given, np.array(paths, object))
