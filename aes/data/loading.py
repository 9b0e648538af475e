"""Bringing one view's batches to the device, with their resized crop, policy and cutout."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from aes.config import Augment
from aes.data.augment import crop_boxes
from aes.data.batches import stream
from aes.data.images import open_image
from aes.data.pictures import Files, Pictures

PIXELS = {"cpu": 2**21, "cuda": 2**25}  # edited at once, so that each operation gets many images


class _Decoded(Dataset[Tensor]):
    """A file's resized crop is cut from the whole image, and not from its frame."""

    def __init__(self, files: Files, batches: Sequence[Tensor], min_area: float, names: tuple[object, ...]) -> None:
        self.files, self.batches, self.min_area, self.names = files, batches, min_area, names

    def _read(self, path: str, draws: Tensor) -> np.ndarray:
        frame = self.files.frame
        if self.min_area == 1:
            return frame.read(path)
        image = open_image(path, 4 * frame.size)
        sides, centres = crop_boxes(draws[None], self.min_area, image.width / image.height)
        corners = (torch.cat([centres - sides, centres + sides], 1)[0].clamp(-1, 1) + 1) / 2
        box = (corners * torch.tensor(image.size).repeat(2)).tolist()
        return np.asarray(image.resize((frame.size, frame.size), Image.Resampling.BILINEAR, tuple(box)))

    def __getitem__(self, step: int) -> Tensor:
        paths = self.files[self.batches[step]].paths
        draws = torch.rand(len(paths), 4, generator=stream(*self.names, step))
        return torch.from_numpy(np.stack(list(map(self._read, paths, draws))))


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
