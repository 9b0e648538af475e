"""A job in miniature: its own networks, losses and settings, on generated images for a few steps of each phase."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from aes.config import Choice, Objective, Pretrained, Recipe, Run, Split, Training
from aes.data.splits import long_tailed_counts
from aes.pipeline.inputs import External
from aes.pipeline.job import Job
from aes.pipeline.methods import stretched

CLASSES, LARGEST, RATIO = 7, 110, 25  # so that there are head, medium and tail classes
SPARE, SIZE = 6, 16  # validation or test images a class; pixels
EPOCHS = 5  # the last begins four fifths of the way, where several losses switch
PROJECTOR = 32, 16
PRETRAINED = "test_vit"


def _shrunk(value: Any) -> Any:
    if isinstance(value, Training):
        value = stretched(value, min(value.epochs, EPOCHS)).model_copy(update={"batch_size": 96, "processes": 1})
    if isinstance(value, Recipe):
        return value.model_copy(update={"width": 16 if value.network == "resnet34" else 8})
    if isinstance(value, Pretrained):
        return Pretrained(model=PRETRAINED, size=2 * SIZE)
    if isinstance(value, Objective):
        return value.model_copy(update={"mixing_until": min(value.mixing_until, 0.7)})
    if isinstance(value, Run):
        less = {"epochs": min(value.epochs, EPOCHS), "batch_size": 64, "heads": tuple(map(_shrunk, value.heads))}
        return value.model_copy(update=less | {"seed": 0})
    if isinstance(value, Choice) and "projector" in value.settings:
        return value.model_copy(update={"settings": value.settings | {"projector": PROJECTOR}})
    if isinstance(value, Split):
        sizes = {"largest": LARGEST, "pool": min(value.pool, SPARE), "image_size": min(value.image_size, SIZE)}
        return value.model_copy(update=sizes | {"order": "name"})
    return value


class Miniatures:
    """Call it with a job. Jobs that differ only in ratio, size or Stage 2 seed have the same miniature."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.of = folder, cache(self._of)
        self._jobs: dict[str, Job] = {}

    def _of(self, job: Job) -> Job:
        spec = {name: _shrunk(value) for name, value in job.spec.items()}
        inputs: dict[str, Job | External] = {name: self.of(parent) for name, parent in job.parents.items()}
        inputs |= {name: External(name, "generated", path=self._images) for name in job.inputs.keys() & {"data", "ood"}}
        if job.step == "dataset" and spec["ratio"]:
            spec["ratio"] = RATIO
        elif job.step == "outliers":
            spec["size"] = min(spec["size"], SIZE)
        elif job.step == "embed":
            spec |= {"model": PRETRAINED, "size": 2 * SIZE}
        if job.step == "embed" or "pretrained" in spec:
            inputs["weights"] = External("weights", "generated", path=self._weights)
        small = Job(job.module, str(RATIO), spec, inputs, job.plugins)
        return self._jobs.setdefault(small.id, small)

    @cached_property
    def _images(self) -> Path:
        """Noisy copies of a pattern for each class, so that a model gets some right and some wrong."""
        root, random = self.folder / "images", np.random.default_rng(0)
        for label, count in enumerate(long_tailed_counts(CLASSES, LARGEST, RATIO)):
            pattern = random.normal(128, 25, (4, 4, 3)).repeat(SIZE // 4, 0).repeat(SIZE // 4, 1)
            for part, images in ("train", count + SPARE), ("test", SPARE):
                (folder := root / part / str(label)).mkdir(parents=True)
                for number in range(images):
                    Image.fromarray(random.normal(pattern, 60).clip(0, 255).astype(np.uint8)).save(
                        folder / f"{number}.png"
                    )
        return root

    @cached_property
    def _weights(self) -> Path:
        import timm
        import torch
        from safetensors.torch import save_file

        torch.manual_seed(0)
        save_file(timm.create_model(PRETRAINED).state_dict(), path := self.folder / "pretrained.safetensors")
        return path
