"""iNaturalist 2018, by its JSON files or the standard lists. Its "val" is the set that papers test on."""

import json
from pathlib import Path

from aes.data.labels import Item, gather, list_labelled
from aes.data.listing import Listing
from aes.data.on_disk import OnDisk, class_folders
from aes.data.sheets import read_text
from aes.errors import AesError

JSON = {"train": "train2018.json", "test": "val2018.json"}
LISTS = {"train": "iNaturalist18_train.txt", "test": "iNaturalist18_val.txt"}


def listing(data: Path) -> Listing:
    for files, read in (JSON, _annotated), (LISTS, list_labelled):
        if (data / files["train"]).is_file():
            return {part: read(data / name)["train"] for part, name in files.items()}
    return class_folders(data, f"{', '.join(JSON.values())} or {', '.join(LISTS.values())}")


def _annotated(file: Path) -> Listing:
    try:
        coco = json.loads(read_text(file))
        paths = {image["id"]: image["file_name"] for image in coco["images"]}
        items = [
            Item(f"annotation {note['id']}", paths[note["image_id"]], str(note["category_id"]))
            for note in coco["annotations"]
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise AesError(f"{file} does not hold iNaturalist's images and annotations ({error!r}).") from error
    return gather(items, file.parent, file)


FILES = OnDisk(listing)
find, catalogue = FILES.find, FILES.catalogue
