"""CIFAR, from its official archive or from class folders."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from aes.config import Split
from aes.data.catalogue import Catalogue, Part
from aes.data.folders import list_folders
from aes.data.formats import Found, check_size
from aes.data.images import Frame, read_all
from aes.data.listing import Listing, trainable
from aes.data.sources import listed
from aes.digests import home, remembered
from aes.errors import AesError

SIZE = 32
IMAGES = {"train": 50_000, "test": 10_000}
OFFICIAL = "official"  # torchvision checks the archive's checksums, so every accepted one has the same contents


@dataclass(frozen=True)
class Cifar:
    name: str
    folder: str
    archive: str
    classes: int
    pixels: str = ""  # the digest of a lossless copy in class folders, which then counts as the archive

    def find(self, data: Path | None, split: Split) -> Found:
        check_size(split, SIZE, self.name)
        root = data or _downloads()
        root = root.parent if root.name in (self.folder, self.archive) and root.exists() else root
        if self._is_archive(root):
            return Found(root, OFFICIAL, self.classes, IMAGES["train"])
        if split.order == "archive":
            raise AesError("split.order `archive` needs the official CIFAR archive. With class folders, use `name`.")
        listing = self._whole(root)
        paths = [path for part in IMAGES for members in listing[part].values() for path in members]
        found = remembered("pixels", paths, lambda: _pixels_digest(paths))
        return Found(root, OFFICIAL if found == self.pixels else found, self.classes, IMAGES["train"])

    def _is_archive(self, root: Path) -> bool:
        return root == _downloads() or (root / self.folder).is_dir() or (root / self.archive).is_file()

    def _whole(self, root: Path) -> Listing:
        """Other images must not be reported under CIFAR's name."""
        if not root.exists():
            raise AesError(f"{root} does not exist. Name {self.name}'s archive or class folders.")
        listing = trainable(list_folders(root), root)
        remedy = f"Complete the copy of {self.name}, or use benchmark=folder for other images."
        if "val" in listing:
            raise AesError(f"{root} has a validation folder, which {self.name} has not. {remedy}")
        for part, images in IMAGES.items():
            classes, size = listing.get(part, {}), images // self.classes
            if len(classes) != self.classes:
                raise AesError(f"{root} has {len(classes)} {part} classes, not {self.classes}. {remedy}")
            for name, paths in classes.items():
                if len(paths) != size:
                    raise AesError(f"{root} has {len(paths)} {part} images of {name!r}, not {size}. {remedy}")
        return listing

    def catalogue(self, path: Path, split: Split) -> Catalogue:
        if not self._is_archive(path):
            return listed(list_folders(path), Frame(split.image_size))
        if (path / self.folder).is_dir() and path != _downloads():
            return self.from_archive(path, split.order, download=False)
        with FileLock(_downloads() / f"{self.name}.lock"):  # one ratio downloads or unpacks, and the others wait
            return self.from_archive(path, split.order, download=True)

    def from_archive(self, root: Path, order: str, download: bool) -> Catalogue:
        """Order `name` gives the same subsets as class folders do."""
        from torchvision import datasets

        dataset = getattr(datasets, self.name.upper())
        try:
            train, test = (dataset(root, train=flag, download=download) for flag in (True, False))
        except (OSError, RuntimeError) as error:
            cause = f"Could not download {self.name}" if download else f"{root} holds a damaged copy of {self.name}"
            raise AesError(
                f"{cause} ({error}). Set `data` to a folder that holds an intact {self.folder}/, "
                "or train/<class>/ and test/<class>/."
            ) from error
        parts, sets = {}, {"train": (train, train.train_list, 0), "test": (test, test.test_list, len(train))}
        for part, (data, files, start) in sets.items():
            ranks: Sequence[int] = range(len(data))
            if order == "name":
                names = [image for file, _ in files for image in _file_names(root / self.folder / file)]
                ranks = sorted(ranks, key=names.__getitem__)
            members: Part = [[] for _ in train.classes]
            for rank in ranks:
                members[data.targets[rank]].append(start + rank)
            parts[part] = members
        pixels = np.concatenate([train.data, test.data])
        return Catalogue(train.classes, parts, lambda numbers: pixels[list(numbers)])


def _downloads() -> Path:
    return home() / "work" / "downloads"


def _pixels_digest(paths: Sequence[str]) -> str:
    total = hashlib.sha256()
    for image in read_all(Frame(SIZE).read, paths):
        total.update(image.tobytes())
    return total.hexdigest()[:16]


def _file_names(batch: Path) -> list[str]:
    # A pickle, but torchvision has just matched it with the official checksum.
    return np.load(batch, allow_pickle=True, encoding="latin1")["filenames"]
