"""A user's class folders or label file."""

from aes.data.layouts import list_any
from aes.data.on_disk import OnDisk

FILES = OnDisk(list_any)
find, catalogue = FILES.find, FILES.catalogue
OFFICIAL_SETS = False  # so an image that two sets share is left out of the later one
