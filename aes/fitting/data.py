"""Reading the DATA of a command: images in any layout, or ready embeddings."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aes.data.catalogue import Catalogue
from aes.data.layouts import list_any
from aes.data.listing import PARTS, Listing, check_classes, class_name, some, trainable
from aes.errors import AesError

POOL = 100  # validation samples a class, at most
MAX_WIDTH = 16_384  # of an embedding; its covariance is factorised
EMBEDDINGS = ".npz", ".npy"


def image_listing(data: Path, root: Path | None, **given: Path | None) -> Listing:
    """`given` names the val and test sets, if they are kept apart from `data`."""
    listing = list_any(data, root)
    for part, path in given.items():
        if path:
            if part in listing:
                raise AesError(f"{data} has {part} images already. Leave out --{part}.")
            listing[part] = only_part(list_any(path, root), part, path)
    return trainable(listing, data)


def only_part(listing: Listing, part: str, source: Path) -> dict[str, list[str]]:
    """That part, or all that there is if the data are not split."""
    if len(listing) > 1 and part not in listing:
        raise AesError(f"{source} has {' and '.join(listing)} images, and no {part} ones. Name the set itself.")
    classes = listing.get(part) or next(iter(listing.values()))
    if not any(classes.values()):
        raise AesError(f"{source} has no labelled image. Sort images into class folders, or name a label file.")
    return classes


def embedded(features: np.ndarray, labels: np.ndarray, parts: np.ndarray, classes: Sequence[object]) -> Catalogue:
    """From rows, their class numbers and their parts' names."""
    members: dict[str, list[list[int]]] = {part: [[] for _ in classes] for part in np.unique(parts).tolist()}
    for row, (part, label) in enumerate(zip(parts.tolist(), labels.tolist(), strict=True)):
        members[part][label].append(row)
    return Catalogue(list(map(str, classes)), members, lambda rows: features[list(rows)])


def read_arrays(file: Path) -> dict[str, np.ndarray]:
    """`features` [N, D], checked, and whichever other arrays have a row for each of them."""
    try:
        loaded = np.load(file)
        arrays = {"features": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (OSError, EOFError, ValueError, zipfile.BadZipFile) as error:
        hint = " Save text as np.array(names, dtype=str), which needs no pickle." * ("Object arrays" in str(error))
        raise AesError(f"Cannot read {file} as NumPy arrays ({str(error).split('. ')[0]}).{hint}") from error
    features = arrays.get("features")
    if features is None or features.ndim != 2 or not features.size or features.dtype.kind not in "biuf":
        found = some(f"{name} {array.dtype}{list(array.shape)}" for name, array in arrays.items())
        raise AesError(f"{file} should hold `features`, numbers [N, D]. It has {found or 'nothing'}.")
    if features.shape[1] > MAX_WIDTH:
        raise AesError(f"{file} has {features.shape[1]:,} features. The limit is {MAX_WIDTH:,}.")
    arrays["features"] = features = np.ascontiguousarray(features, np.float32)
    if len(bad := np.flatnonzero(~np.isfinite(features).all(1))):
        raise AesError(f"{file} has rows that are not finite ({len(bad)}). The first is row {bad[0]}, counted from 0.")
    for name in arrays.keys() & {"labels", "split", "paths"}:
        if arrays[name].shape not in ((len(features),), (len(features), 1)):
            raise AesError(
                f"{file}: `{name}` has the shape {arrays[name].shape}, for {len(features)} rows of features."
            )
        arrays[name] = arrays[name].ravel()
    return arrays


def read_embeddings(file: Path, known: Sequence[str] | None = None) -> Catalogue:
    """Labelled embeddings: to train on, or of the classes that a model has `known`."""
    arrays = read_arrays(file)
    if (labels := arrays.get("labels")) is None:
        raise AesError(f"{file} has no `labels`. Save it as np.savez(file, features=..., labels=...).")
    if labels.dtype.kind == "f":
        if not (np.isfinite(labels) & (labels == labels.round())).all():
            raise AesError(f"{file}: `labels` should be text or whole numbers, with none missing.")
        labels = labels.astype(np.int64)
    values, labels = np.unique(labels, return_inverse=True)
    names = [
        class_name(value.decode() if isinstance(value, bytes) else str(value)).strip() for value in values.tolist()
    ]
    given = np.strings.lower(arrays.get("split", np.full(len(labels), "train")).astype(str)).tolist()
    if unknown := sorted(set(given) - PARTS.keys()):
        raise AesError(f"{file}: `split` has {some(unknown)}. It should hold train, val or test.")
    parts = np.array([PARTS[part] for part in given])
    classes = known or list(dict.fromkeys(names[label] for label in np.unique(labels[parts == "train"])))
    check_classes(number := {name: index for index, name in enumerate(classes)}, names, file)
    return embedded(arrays["features"], np.array([number[name] for name in names])[labels], parts, classes)
