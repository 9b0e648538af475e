"""The features of a set of image files, from the cache where it has them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version

import numpy as np
import torch
from torch import Tensor

from aes import storage
from aes.backbones.extract import gathered
from aes.data.images import attempts
from aes.digests import digest
from aes.errors import AesError
from aes.fitting.backbone import Backbone
from aes.fitting.cache import Cache
from aes.fitting.headers import refuse_unreadable
from aes.fitting.samples import Samples
from aes.release import VERSION

LOOKED_UP = 512  # files at a time
PRINT = 16  # bytes of a cached value that are the picture's fingerprint; its features follow
LIBRARIES = "timm", "pillow"


def identity(backbone: Backbone) -> str:
    """All that its features depend on, but the image and the precision."""
    weights = [storage.digest_of(encoder.state_dict()) for encoder in backbone.encoders]
    reading = asdict(backbone.frame), backbone.mirror, backbone.device.type
    return digest(str(backbone), weights, reading, [VERSION, *map(version, LIBRARIES)])


def embed(samples: Samples, backbone: Backbone, cache: Cache) -> Samples:
    """Test images come last, and are read as `predict` reads them. The others take the machine's fastest precision."""
    samples = samples[np.argsort(samples.parts == "test", kind="stable")]
    if len(backbone.encoders) > 1:  # the frozen one's features may be cached
        parts = [embed(samples, part, cache) for part in backbone.parts()]
        return replace(parts[0], features=np.concatenate([part.views for part in parts], -1))
    paths, trained, prints = samples.files, int((samples.parts != "test").sum()), []
    reader = _Reader(backbone, cache)

    def features() -> Iterator[Tensor]:
        for own, precision in (paths[:trained], backbone.fastest_precision), (paths[trained:], "float32"):
            for value in reader.values(own, precision):
                prints.append(value[:PRINT])
                yield torch.tensor(np.frombuffer(value[PRINT:], np.float32)).view(1 + backbone.mirror, 1, -1)

    try:
        found = gathered(features(), len(paths), "all images").numpy()
    except AesError:
        refuse_unreadable(paths[len(prints) :], backbone.frame)
    return replace(samples, features=found, prints=np.array(prints, f"V{PRINT}"))


class _Reader:
    def __init__(self, backbone: Backbone, cache: Cache) -> None:
        self.backbone, self.cache, self.name = backbone, cache, identity(backbone) if cache.enabled else ""

    def _keys(self, paths: Sequence[str], precision: str) -> list[bytes]:
        def key(path: str) -> bytes:
            with open(path, "rb") as file:
                return hashlib.file_digest(file, lambda: hashlib.sha256(f"{self.name} {precision}".encode())).digest()

        return list(attempts(key, paths))  # type: ignore[arg-type]

    def values(self, paths: Sequence[str], precision: str) -> Iterator[bytes]:
        """One for each file, in order."""
        for start in range(0, len(paths), LOOKED_UP):
            keys = dict(zip(own := paths[start : start + LOOKED_UP], self._keys(own, precision), strict=True))
            known = self.cache.get(list(keys.values()))
            new = self._worked_out({path: key for path, key in keys.items() if key not in known}, precision)
            for path in own:
                while keys[path] not in known:
                    known |= next(new)
                yield known[keys[path]]

    def _worked_out(self, keys: dict[str, bytes], precision: str) -> Iterator[dict[bytes, bytes]]:
        for block in self.backbone.blocks(keys, precision, even=True):
            for fault in filter(None, block.faults):
                raise fault  # `embed` then names every unreadable file
            own = [keys[path] for path in block.paths]
            if own != self._keys(block.paths, precision):
                raise AesError("An image changed while it was being read.")
            features = (row.tobytes() for row in block.features.transpose(0, 1).numpy())
            values = {key: mark + row for key, mark, row in zip(own, block.prints, features, strict=True)}
            self.cache.put(values)
            yield values
