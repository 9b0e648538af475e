"""What the formats whose images are files have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from aes.config import Split
from aes.data.catalogue import Catalogue
from aes.data.formats import Found
from aes.data.images import Frame
from aes.data.layouts import list_any
from aes.data.listing import Listing, every_path, trainable
from aes.data.sources import listed
from aes.digests import digest, files_digest
from aes.errors import AesError


@dataclass(frozen=True)
class OnDisk:
    """A format's two functions, given the one that lists its files."""

    listing: Callable[[Path], Listing]

    def find(self, data: Path | None, split: Split) -> Found:
        if not data:
            raise AesError("This benchmark reads images from disk. Name them with data=DIR.")
        if split.order == "archive":
            raise AesError("split.order `archive` is for the official CIFAR archive. Use `name`.")
        listing = trainable(self.listing(data), data)
        # A label file can move an image to another class without touching it.
        sizes = [(part, name, len(paths)) for part, classes in listing.items() for name, paths in classes.items()]
        files = files_digest(data if data.is_dir() else data.parent, every_path(listing))
        return Found(data, digest(files, sizes), len(listing["train"]), sum(map(len, listing["train"].values())))

    def catalogue(self, path: Path, split: Split) -> Catalogue:
        files = listed(self.listing(path), Frame(split.image_size, split.centre))
        if split.stream:
            return files
        pixels = files.read(range(len(files.paths)))  # once, for the search for copies and for the sets
        return Catalogue(files.classes, files.parts, lambda numbers: pixels[list(numbers)])


def class_folders(data: Path, wanted: str) -> Listing:
    """What a large benchmark reads when its own lists, which are `wanted`, are absent."""
    if not all((data / part).is_dir() for part in ("train", "test")):
        raise AesError(f"{data} should hold {wanted}, beside the images that they name.")
    return list_any(data)
