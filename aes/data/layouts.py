"""Listing a user's images in whichever layout they have: class folders or a label file."""

from pathlib import Path

from aes.data.folders import list_folders
from aes.data.labels import list_labelled
from aes.data.listing import Listing
from aes.errors import AesError


def list_any(data: Path, root: Path | None = None) -> Listing:
    """It need not be enough to train on."""
    if not data.exists():
        raise AesError(f"{data} does not exist. Name a folder of class folders, or a label file.")
    return list_folders(data) if data.is_dir() else list_labelled(data, root)
