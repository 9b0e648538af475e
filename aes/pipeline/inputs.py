"""Finding and checking the user's data before any job starts."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from aes.config import Params
from aes.data.folders import Listing, images_under, list_images
from aes.errors import AesError
from aes.pipeline.job import External
from aes.pipeline.keys import files_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cifar:
    folder: str
    classes: int
    sizes: dict[str, int]


CIFAR = {
    "cifar10": Cifar("cifar-10-batches-py", 10, {"train": 5000, "test": 1000}),
    "cifar100": Cifar("cifar-100-python", 100, {"train": 500, "test": 100}),
}
ARCHIVES = {"cifar10": "cifar-10-python.tar.gz", "cifar100": "cifar-100-python.tar.gz"}


def home() -> Path:
    """The project's folder. DVC runs queued experiments in a copy, and names the original in DVC_ROOT."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def _user_path(text: str) -> Path:
    return (home() / os.path.expanduser(text)).resolve()


def _files(root: Path, paths: list[str]) -> External:
    try:
        return External(root, files_key(root, paths, home() / "work" / "fingerprints"))
    except OSError as error:
        raise AesError(f"Cannot read {error.filename}: {error.strerror}. Restore or remove it.") from error


def find_data(params: Params) -> tuple[str, External | None]:
    """The data's layout, as the dataset step names it, and its place."""
    source = params.selected.source
    if source == "digits":
        if params.data:
            log.warning("The %s benchmark does not read `data`. Set `benchmark` to use it.", params.benchmark)
        return "bundled", None
    if source in CIFAR:
        # torchvision checks the official checksums, so every accepted archive has the same contents.
        if not params.data:
            return "download", External(home() / "work" / "downloads", "official")
        root = _user_path(params.data)
        root = root.parent if root.name in (CIFAR[source].folder, ARCHIVES[source]) and root.exists() else root
        if (root / CIFAR[source].folder).is_dir():
            return "archive", External(root, "official")
        if (root / ARCHIVES[source]).is_file():
            return "download", External(root, "official")  # unpacks the archive that it finds
    elif not params.data:
        raise AesError(f"The {params.benchmark} benchmark reads class folders. Name them with data=DIR.")
    root = _user_path(params.data)
    if params.selected.split.order == "archive":
        raise AesError("split.order `archive` needs the official CIFAR archive. With class folders, use `name`.")
    listing = list_images(root)
    if source in CIFAR:
        _check_cifar(listing, source, root)
    return "folders", _files(root, [path for part in listing.values() for paths in part.values() for path in paths])


def _check_cifar(listing: Listing, source: str, root: Path) -> None:
    """Other images must not be reported under CIFAR's name."""
    cifar, remedy = CIFAR[source], f"Complete the copy of {source}, or use benchmark=folder for other images."
    if "val" in listing:
        raise AesError(f"{root} has a validation folder, which {source} has not. Remove it, or use benchmark=folder.")
    for part, size in cifar.sizes.items():
        classes = listing.get(part, {})
        if len(classes) != cifar.classes:
            raise AesError(f"{root} has {len(classes)} {part} classes, not {cifar.classes}. {remedy}")
        for name, paths in classes.items():
            if len(paths) != size:
                raise AesError(f"{root} has {len(paths)} {part} images of {name!r}, not {size}. {remedy}")


def find_outliers(params: Params) -> External | None:
    if not params.ood:
        return None
    root = _user_path(params.ood)
    if not root.is_dir() or not (paths := images_under(str(root))):
        raise AesError(f"There are no images in {root}. Set `ood` to a folder of images, or leave it empty.")
    return _files(root, paths)


def find_checkpoint(params: Params, ratio: str) -> External | None:
    if not params.selected.checkpoint:
        return None
    path = _user_path(params.selected.checkpoint.replace("{ratio}", ratio))
    return _files(path, [str(path)])


def find_file(path: Path) -> External:
    return _files(path.resolve(), [str(path.resolve())])
