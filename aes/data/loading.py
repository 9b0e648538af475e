"""Bringing one view's batches to the device, with their resized crop, policy and cutout."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from aes.config import Augment
from aes.data.batches import stream, stream_seed
from aes.data.images import open_image
from aes.data.pictures import Files, Pictures

PIXELS = {"cpu": 2**21, "cuda": 2**25}  # edited at once, so that each operation gets many images


class _Decoded(Dataset[Tensor]):
    """A file's resized crop is cut from the whole image, and not from its frame."""

    def __init__(self, files: Files, batches: Sequence[Tensor], min_area: float, names: tuple[object, ...]) -> None:
        self.files, self.batches, self.min_area, self.names = files, batches, min_area, names

    def _read(self, path: str) -> np.ndarray:
        frame = self.files.frame
        if self.min_area == 1:
            return frame.read(path)
        from torchvision.transforms import RandomResizedCrop

        return np.asarray(RandomResizedCrop(frame.size, (self.min_area, 1))(open_image(path, 4 * frame.size)))

    def __getitem__(self, step: int) -> Tensor:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(stream_seed(*self.names, step))
            return torch.from_numpy(np.stack([self._read(path) for path in self.files[self.batches[step]].paths]))


def load(
    images: Pictures, batches: Sequence[Tensor], settings: Augment, device: torch.device, *names: object
) -> Iterator[Tensor]:
    """uint8 [len(rows), S, S, 3] for each batch of rows. The names alone decide what is random."""
    generator = stream("policy", *names)

    def finished(block: Tensor) -> Tensor:
        block = block.to(device, non_blocking=True)
        if (settings.min_area, settings.policy, settings.cutout) == (1, "none", 0):
            return block
        from aes.data.policies import transformed  # torchvision takes a second, which a plain view need not pay

        return transformed(block, settings, generator)

    if isinstance(images, Files):
        decoded, order = _Decoded(images, batches, settings.min_area, names), range(len(batches))
        settings = settings.model_copy(update={"min_area": 1})
        # Workers feed a GPU. On a CPU they would take the network's cores.
        workers = torch.get_num_threads() if device.type == "cuda" else 0
        loader = DataLoader(
            decoded, None, sampler=order, num_workers=workers, pin_memory=workers > 0, generator=torch.Generator()
        )
        yield from map(finished, loader)
        return
    together = max(1, PIXELS[device.type] // (len(batches[0]) * images.shape[1] * images.shape[2]))
    for start in range(0, len(batches), together):
        some = list(batches[start : start + together])
        yield from finished(images[torch.cat(some).to(images.device)]).split([len(rows) for rows in some])
