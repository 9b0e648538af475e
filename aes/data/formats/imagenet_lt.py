"""ImageNet-LT (Liu et al., 2019), by its standard lists."""

from pathlib import Path

from aes.data.labels import list_labelled
from aes.data.listing import Listing
from aes.data.on_disk import OnDisk, class_folders

LISTS = {part: f"ImageNet_LT_{part}.txt" for part in ("train", "val", "test")}


def listing(data: Path) -> Listing:
    if (data / LISTS["train"]).is_file():
        return {part: list_labelled(data / name)["train"] for part, name in LISTS.items()}
    return class_folders(data, ", ".join(LISTS.values()))


FILES = OnDisk(listing)
find, catalogue = FILES.find, FILES.catalogue
