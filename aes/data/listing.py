"""Image files by part and class, whatever named them."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

from aes.errors import AesError

SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
)
PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
PARTS |= dict.fromkeys(["val", "valid", "validation"], "val")
# What R, pandas, databases and spreadsheets write in an empty cell.
NO_VALUE = {"NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "#N/A", "#REF!", "#VALUE!", "#NAME?"}
MAX_CLASSES = 30_000

Listing = dict[str, dict[str, list[str]]]  # part, class, paths


def class_name(text: str) -> str:
    """One spelling for names that look the same. Bytes of a file name that are not UTF-8 are spelled out."""
    return unicodedata.normalize("NFC", text.encode(errors="surrogateescape").decode(errors="backslashreplace"))


def class_order(name: str) -> tuple[int, str]:
    """A sort key that puts whole numbers in their own order."""
    return len(name) if name.isdecimal() else 0, name


def is_image(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def label_of(text: str, place: str) -> str:
    """A class's name from a cell, in which a spreadsheet may have made 2.0 of 2."""
    label = class_name(re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(text.split())))
    if not label:
        raise AesError(f"{place} has no label. Add it, or remove the row.")
    if label in NO_VALUE:
        raise AesError(
            f"{place} has the label {label!r}, which usually marks a missing one. "
            "Label or remove such rows. If it is a class, give it another name."
        )
    return label


def check_spellings(places: Iterable[tuple[str, str]], source: object) -> None:
    """Refuse names that differ only in case or spacing, given each with its place. Single letters may."""
    first: dict[str, tuple[str, str]] = {}
    for name, place in places:
        other, other_place = first.setdefault(" ".join(name.split()).casefold() if name[1:] else name, (name, place))
        if other != name:
            raise AesError(
                f"{source}, {place} has {name!r}, and {other_place} has {other!r}. "
                "Spell one class in one way, or give two classes names that differ by more than case."
            )


def every_path(listing: Listing) -> list[str]:
    return [path for part in listing.values() for paths in part.values() for path in paths]


def some(names: Iterable[object], most: int = 20) -> str:
    shown = list(map(repr, names))
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def check_classes(trained: Collection[str], named: Iterable[str], source: object) -> None:
    """Every class that is `named` anywhere needs a training sample."""
    if len(trained) > MAX_CLASSES:
        raise AesError(f"{source} has {len(trained):,} classes. The limit is {MAX_CLASSES:,}.")
    if unseen := [name for name in dict.fromkeys(named) if name not in trained]:
        raise AesError(
            f"No training image for {some(unseen)}, found in {source}. Add training images, or remove the class."
        )
    if len(trained) < 2:
        raise AesError(
            f"{source} has {len(trained)} classes{f' ({some(trained)})' * len(trained)}. "
            "Two or more are needed, as in <class>/<image>."
        )


def trainable(listing: Listing, source: Path) -> Listing:
    if "train" not in listing:
        raise AesError(f"{source} has {next(iter(listing))} images and no train ones. Add those.")
    trained = {name for name, paths in listing["train"].items() if paths}
    check_classes(trained, (name for part in listing.values() for name in part), source)
    return listing
