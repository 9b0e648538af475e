"""Reading and checking ready embeddings."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aes.data.listing import NO_VALUE, PARTS, check_classes, check_spellings, class_order, label_of, some
from aes.errors import AesError
from aes.fitting.samples import Samples, fingerprints, scored_classes

log = logging.getLogger(__name__)

EMBEDDINGS = ".npz", ".npy"
MAX_WIDTH = 16_384  # of an embedding; its covariance is factorised
SMALLEST, LARGEST = 1e-12, 1e15  # spreads whose squares float32 can sum
FILLERS = -999, -9999, -99999, -999999, -32768, 9999, 99999, 999999  # that tables use for a missing cell
STRAY = 1e6  # times the size of a usual row


def check_values(features: np.ndarray, source: object) -> None:
    """Refuse values [N, D] that would swamp the others, or overflow."""

    def refuse(bad: np.ndarray, what: str, remedy: str) -> None:
        if len(rows := np.flatnonzero(bad)):
            raise AesError(
                f"{source} has rows {what} ({len(rows)}). The first is row {rows[0]}, counted from 0. {remedy}"
            )

    refuse(~np.isfinite(features).all(1), "that are not finite", "Fill in or remove them.")
    sizes = abs(features).max(1)
    refuse(sizes > LARGEST, f"with values past {LARGEST:g}", "Rescale the features, or fill in missing cells.")
    if (suspect := np.isin(features, FILLERS)).any() and not suspect.all():
        low, high = features[~suspect].min(), features[~suspect].max()
        if (filler := suspect & (abs(features - (low + high) / 2) > high - low)).any():
            what = f"with {features[filler][0]:g}, which usually marks a missing value"
            refuse(filler.any(1), what, "Fill in or remove them.")
    if usual := np.median(sizes):
        refuse(sizes > STRAY * usual, "over a million times larger than most", "Fill in missing cells, or remove them.")


def check_spread(features: np.ndarray, source: object) -> None:
    if 0 < (spread := np.ptp(features, axis=0).max()) < SMALLEST:
        raise AesError(f"The features of {source} vary by only {spread:.1g}. Rescale them.")


def read_arrays(file: Path, group: str | None = None) -> dict[str, np.ndarray]:
    """`features` [N, D], checked, and the file's other arrays. Those that aes reads have a value for each row."""
    try:
        loaded = np.load(file)
        arrays = {"features": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except Exception as error:  # zipfile, zlib and NumPy's header parser share no narrower base
        hint = " Save text as np.array(names, dtype=str), which needs no pickle." * ("Object arrays" in str(error))
        raise AesError(f"Cannot read {file} as NumPy arrays ({str(error).split('. ')[0]}).{hint}") from error
    arrays = {name: np.asarray(array) for name, array in arrays.items()}  # other files in the archive come as bytes
    features = arrays.get("features")
    if features is None or features.ndim != 2 or not features.size or features.dtype.kind not in "biuf":
        found = some(f"{name} {array.dtype}{list(array.shape)}" for name, array in arrays.items())
        raise AesError(f"{file} should hold `features`, numbers [N, D]. It has {found or 'nothing'}.")
    if features.shape[1] > MAX_WIDTH:
        raise AesError(f"{file} has {features.shape[1]:,} features. The limit is {MAX_WIDTH:,}.")
    with np.errstate(over="ignore"):
        arrays["features"] = np.ascontiguousarray(features, np.float32)
    check_values(arrays["features"], file)
    for name in arrays.keys() & {"labels", "split", "paths", "group", "groups", group}:
        if arrays[name].shape not in ((len(features),), (len(features), 1)):
            raise AesError(
                f"{file}: `{name}` has the shape {arrays[name].shape}, for {len(features)} rows of features."
            )
        arrays[name] = arrays[name].ravel()
    return arrays


def texts(values: np.ndarray) -> list[str]:
    return [v.decode(errors="backslashreplace") if isinstance(v, bytes) else str(v) for v in values.tolist()]


def read_embeddings(
    file: Path, group: str | None = None, known: Sequence[str] | None = None, others: bool = False
) -> Samples:
    """Labelled embeddings: to train on, or of the classes that a model has `known`, and perhaps of `others`."""
    arrays = read_arrays(file, group)
    if group and group not in arrays:
        raise AesError(f"{file} has no array {group!r}. It has {some(arrays)}.")
    group, features = group or ("groups" if "groups" in arrays else "group"), arrays["features"]
    if unread := arrays.keys() - {"features", "labels", "split", "paths", group}:
        log.warning("%s: these arrays are not read: %s.", file, some(sorted(unread)))
    names = _class_names(arrays, file)
    given = [part.strip().lower() for part in texts(arrays.get("split", np.full(len(names), "train")))]
    if unknown := sorted(set(given) - PARTS.keys()):
        raise AesError(f"{file}: `split` has {some(unknown)}. It should hold train, val or test.")
    parts = np.array([PARTS[part] for part in given])
    if not known:
        check_spread(features, file)
    classes = (
        scored_classes(known, names, others, file) if known else sorted(set(names[parts == "train"]), key=class_order)
    )
    check_classes(number := {name: index for index, name in enumerate(classes)}, names, file)
    groups = ["" if name in NO_VALUE else name for name in texts(arrays.get(group, np.full(len(names), "")))]
    return Samples(
        list(classes),
        np.array([number[name] for name in names]),
        parts,
        np.array(groups, object),
        np.array(texts(arrays["paths"]), object) if "paths" in arrays else None,
        np.arange(len(names)),
        features[None],
        fingerprints(features),
    )


def _class_names(arrays: dict[str, np.ndarray], file: Path) -> np.ndarray:
    """Of each row."""
    if (labels := arrays.get("labels")) is None:
        raise AesError(f"{file} has no `labels`. Save it as np.savez(file, features=..., labels=...).")
    if labels.dtype.kind == "f":
        if not (np.isfinite(labels) & (labels == labels.round())).all():
            raise AesError(f"{file}: `labels` should be text or whole numbers, with none missing.")
        labels = labels.astype(np.int64)
    values, first, numbers = np.unique(labels, return_index=True, return_inverse=True)
    names = [label_of(text, f"{file}, row {row}") for text, row in zip(texts(values), first, strict=True)]
    check_spellings(((name, f"row {row}") for name, row in zip(names, first, strict=True)), file)
    if {"-1", "0"} <= set(names):
        log.warning("%s: -1 is taken for a class. If it marks rows with no label, remove them.", file)
    return np.array(names, object)[numbers]
