"""A catalogue of image files."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

from aes.data.catalogue import Catalogue, fingerprint
from aes.data.images import Frame, read_all, read_images
from aes.data.listing import Listing


@dataclass(frozen=True)
class FileCatalogue(Catalogue):
    paths: list[str]
    frame: Frame

    @cached_property
    def fingerprints(self) -> list[bytes]:
        """Decodes every file and keeps none of them. One error names all that are unreadable."""
        return list(read_all(lambda path: fingerprint(self.frame.read(path)), self.paths))


def listed(listing: Listing, frame: Frame) -> FileCatalogue:
    classes = list(listing["train"])
    paths = [path for part in listing.values() for name in classes for path in part.get(name, [])]
    number = count()
    parts = {key: [[next(number) for _ in part.get(name, [])] for name in classes] for key, part in listing.items()}
    return FileCatalogue(classes, parts, lambda numbers: read_images([paths[i] for i in numbers], frame), paths, frame)
