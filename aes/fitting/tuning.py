"""Stage 1 on a user's images: first without the held-out ones, and then on all."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from aes import storage
from aes.backbones.extract import frozen, gathered, outputs
from aes.backbones.train import train
from aes.backbones.tuned import Tuned
from aes.config import Augment, Objective, Recipe, Tuning
from aes.data.pictures import Files, Pictures, pixels
from aes.device import default_device
from aes.fitting.backbone import Backbone
from aes.fitting.budget import BATCH, Plan
from aes.fitting.samples import Samples
from aes.fusion.plus import evenly

PIXEL_BYTES = 5 * 2**28  # that a stage trains on; past that, the largest classes give way
OVERSIZE = 1.25  # pictures are kept larger than the network sees them, so that a crop stays sharp
TRIAL = 0.55  # the share of the steps before the decision
EPOCH = 40  # steps, at most, between chances to save
RATE, BATCH_NORM_RATE, LATER_RATE = 1.3e-4, 1e-3, 0.6  # the last is a share, for the steps after the decision
OBJECTIVE = Objective(prior=1, balance=0.5)
AUGMENT = Augment(pad=0, flip=False, rotate=0, min_area=0.6, max_area=1.5, policy="gentle")


class Tuner:
    """With a `folder`, each stage goes on from where an earlier run of it stopped."""

    def __init__(
        self, samples: Samples, backbone: Backbone, weights: Path | None, plan: Plan, seed: int, folder: Path | None
    ) -> None:
        self.labels, self.plan, self.folder = torch.from_numpy(samples.labels), plan, folder
        self.mirror, self.device, encoder = backbone.mirror, default_device(), backbone.encoders[0]
        side = min(backbone.frame.size, round(OVERSIZE * plan.size))
        self.most = PIXEL_BYTES // (3 * side**2)
        files = Files(samples.files, replace(backbone.frame, size=side))
        self.images: Pictures = pixels(files) if 2 * len(files) <= self.most else files  # the trial takes a copy
        normed = any(isinstance(module, torch.nn.BatchNorm2d) for module in encoder.modules())
        tuning = Tuning(tokens=plan.tokens, frozen=plan.frozen)
        self.recipe = partial(
            Recipe, network="tuned", tuning=tuning, batch_size=BATCH, weight_decay=0.01, schedule="linear", seed=seed
        )
        self.rate = BATCH_NORM_RATE if normed else RATE
        self.form = {"name": encoder.name, "size": plan.size, "weights": weights or True}

    def trial(self, trained: np.ndarray) -> Tuned:
        return self._stage("trial", torch.from_numpy(trained).nonzero()[:, 0], TRIAL, self.rate, None)

    def finish(self, trial: Tuned) -> Tuned:
        return self._stage("final", torch.arange(len(self.labels)), 1 - TRIAL, LATER_RATE * self.rate, trial)

    def _stage(self, name: str, rows: Tensor, share: float, rate: float, start: Tuned | None) -> Tuned:
        rows = rows[evenly(self.labels[rows], max(self.most, int(self.labels.max()) + 1))]
        labels, steps = self.labels[rows], share * self.plan.steps
        epochs = math.ceil(steps / min(EPOCH, math.ceil(len(rows) / BATCH)))
        recipe = self.recipe(epochs=epochs, steps=round(steps / epochs), lr=rate, warmup_epochs=0.1 * epochs)
        build: Callable[[], Tuned] = partial(Tuned, recipe, OBJECTIVE, labels.bincount(), **self.form)  # type: ignore[arg-type]
        done, resume = (self.folder and self.folder / f"{name}{end}.safetensors" for end in ("", "-state"))
        if done and storage.intact(done):
            return _loaded(build, storage.load(done)[0]).eval()
        if start:
            build = partial(_loaded, build, start.state_dict())
        images = self.images if len(rows) == len(self.labels) else self.images[rows]
        model, _ = train(build, pixels(images), labels, recipe, AUGMENT, self.device, resume)
        model.zero_grad()
        if done and resume:
            storage.save(done, model.state_dict())
            resume.unlink(missing_ok=True)
        return model.cpu()

    def features(self, model: Tuned, rows: np.ndarray | None = None) -> np.ndarray:
        """[V, n, D]"""
        images = self.images if rows is None else self.images[torch.from_numpy(rows)]
        batches = outputs(frozen(model.encoder, self.device), images, self.mirror, "auto", self.device)
        return gathered(batches, len(images), "tuned").numpy()


def _loaded(build: Callable[[], Tuned], state: dict[str, Tensor]) -> Tuned:
    model = build()
    model.load_state_dict(state)
    return model
