"""From image files to features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from PIL import ExifTags, Image
from torch import Tensor

from aes.backbones.extract import frozen, gathered, plain_features
from aes.backbones.memo import Memo
from aes.data.catalogue import fingerprint
from aes.data.images import FAULTS, Frame, attempts, opened, read_all, tags
from aes.device import inference_device
from aes.digests import digest
from aes.errors import AesError
from aes.fitting.intensity import ScaledFrame, has_depth, measure_levels
from aes.fitting.samples import Samples
from aes.fitting.unfinished import weights_digest

if TYPE_CHECKING:
    from aes.backbones.pretrained import Encoder

LARGEST = 224  # pixels, unless asked for: some models' own size is 518, and five times the work
BLOCK = {"cpu": 32, "mps": 128, "cuda": 512}  # images between results


class Block(NamedTuple):
    paths: list[str]
    faults: Sequence[AesError | None]  # for each path
    features: Tensor  # [V, n, D], of those without one
    prints: Sequence[bytes] = ()  # likewise


class Backbone:
    """An encoder, ready to run on files."""

    def __init__(self, encoder: "Encoder", mirror: bool) -> None:
        self.encoder, self.mirror, self.device = encoder, mirror, inference_device()
        self.network = frozen(encoder, self.device)

    def _extractor(self, precision: str, kept: Path | None) -> Callable[[Tensor], Tensor]:
        """From pixels to features [V, n, D]. With a folder, no picture whose features are `kept` there is run again."""
        extract = partial(plain_features, self.network, mirror=self.mirror, precision=precision, device=self.device)
        if not kept:
            return extract
        name = digest(self.encoder.name, weights_digest(self.encoder), self.mirror, precision, self.device.type)
        memo = Memo(kept / name, lambda pixels: extract(pixels).transpose(0, 1))
        return lambda pixels: memo(pixels).transpose(0, 1)

    def blocks(self, paths: Iterable[str], precision: str = "float32", kept: Path | None = None) -> Iterator[Block]:
        """Float32 by default, so that a label does not depend on whether the processor has bfloat16."""
        waiting, extract = iter(paths), self._extractor(precision, kept)
        while block := list(islice(waiting, BLOCK[self.device.type])):
            results = list(attempts(self.encoder.frame.read, block))
            faults = [result if isinstance(result, AesError) else None for result in results]
            if images := [result for result in results if isinstance(result, np.ndarray)]:
                features = extract(torch.from_numpy(np.stack(images)))
                yield Block(block, faults, features, list(map(fingerprint, images)))
            else:
                yield Block(block, faults, torch.empty(1, 0, 0))

    def whole_blocks(
        self, paths: Sequence[str], precision: str = "float32", kept: Path | None = None
    ) -> Iterator[Block]:
        """Likewise, but the first unreadable file stops the network, and one error names them all."""
        done = 0
        for block in self.blocks(paths, precision, kept):
            if any(block.faults):
                _refuse_unreadable(paths[done:], self.encoder.frame)
            done += len(block.paths)
            yield block

    def embed(self, samples: Samples, headers: "Headers", kept: Path | None = None) -> Samples:
        """Test images are read as `predict` reads them. The others take the machine's fastest precision."""
        assert samples.paths is not None
        order = np.argsort(samples.parts == "test", kind="stable")
        prints: list[bytes] = []
        paths, trained = samples.paths[order].tolist(), int((samples.parts != "test").sum())

        def features() -> Iterator[Tensor]:
            for own, precision in (paths[:trained], "auto"), (paths[trained:], "float32"):
                for block in self.whole_blocks(own, precision, kept):
                    prints.extend(block.prints)
                    yield block.features

        found = gathered(features(), len(paths), "all images").numpy()
        return replace(samples[order], features=found, prints=np.array(prints, "V16"), times=headers.times[order])


class Headers(NamedTuple):
    """What the files tell before they are decoded."""

    deep: np.ndarray
    times: np.ndarray


def read_headers(samples: Samples) -> Headers:
    assert samples.paths is not None
    found = list(attempts(_header, samples.paths))
    if any(isinstance(header, AesError) for header in found):
        _refuse_unreadable(samples.paths.tolist(), Frame(32))
    return Headers(*map(np.array, zip(*found, strict=True)))


def _header(path: str) -> tuple[bool, float]:
    with opened(path) as image:
        return has_depth(image), _capture_time(image)


def _capture_time(image: Image.Image) -> float:
    if image.format != "PNG" or "exif" in image.info:  # Pillow would decode a PNG to look for tags at its end
        with suppress(*FAULTS):
            exif = tags(image)
            text = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, exif.get(ExifTags.Base.DateTime))
            return datetime.strptime(str(text)[:19], "%Y:%m:%d %H:%M:%S").replace(tzinfo=UTC).timestamp()
    return np.nan


def _refuse_unreadable(paths: Sequence[str], frame: Frame) -> None:
    for _ in read_all(frame.read, paths):
        pass
    raise AesError("An image changed while it was being read. Try again once the files are at rest.")


def new_backbone(name: str, weights: Path | None, size: int | None, mirror: bool, deep: Sequence[str]) -> Backbone:
    """It sees each picture whole, and on the intensity scale of the `deep` training images."""
    from aes.backbones.pretrained import native_size  # timm takes seconds to import

    if weights and not weights.is_file():
        raise AesError(f"{weights} does not exist. Name a file of {name}'s weights.")
    levels, native = measure_levels(deep), native_size(name)
    try:
        encoder = _working_encoder(name, size or min(native, LARGEST), weights)
    except AesError:
        if size or native <= LARGEST:
            raise
        encoder = _working_encoder(name, native, weights)  # it may take no other
    encoder.frame = ScaledFrame(encoder.frame.size, 1, encoder.frame.interpolation, squash=True, levels=levels)
    return Backbone(encoder, mirror)


def _working_encoder(name: str, size: int, weights: Path | None) -> "Encoder":
    from aes.backbones.pretrained import Encoder

    encoder = Encoder(name, size, weights or True)
    try:
        with torch.no_grad():
            encoder(torch.zeros(1, 3, size, size))
    except (RuntimeError, AssertionError, ValueError) as error:
        raise AesError(f"{name} does not take {size} pixels ({error!s:.200}). Try another --size.") from error
    return encoder
