"""Finding out, on held-out groups, whether a tuned backbone beats the frozen one."""

import json
import math
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from aes import storage
from aes.backbones.extract import frozen
from aes.device import default_device
from aes.digests import digest
from aes.errors import AesError
from aes.fitting import budget
from aes.fitting.backbone import Backbone, working_encoder
from aes.fitting.cache import Cache
from aes.fitting.calibration import class_weights
from aes.fitting.classifier import Member
from aes.fitting.crossval import Task, Validated, fuse
from aes.fitting.embed import identity
from aes.fitting.folds import deal_within, hold_out
from aes.fitting.samples import Samples
from aes.fusion.plus import affordable

HELD = 2000  # samples that are held out, about, at most
LEAST_GROUPS = 20  # of them, below which a gain cannot be told from luck
TRIAL_HEADS = 1000  # samples that the trial's heads are trained on; or eight a class
NO_ROOM = 99.5  # percent, of the frozen model's balanced accuracy
TIMED_PASSES = 60  # over the images at most, however much time is given


class Choice(NamedTuple):
    validated: Validated
    members: list[Member]
    backbone: Backbone | None
    note: str


class Request(NamedTuple):
    weights: Path | None
    side: float  # of the pictures, usually
    minutes: float | None
    started: float  # by `time.monotonic`
    cache: Cache
    name: str  # of this fit, apart from others on the same data


class Tested(NamedTuple):
    """By held-out sample."""

    losses: np.ndarray
    right: np.ndarray


def adapt(samples: Samples, task: Task, validated: Validated, backbone: Backbone, request: Request) -> Choice:
    """`validated` is the frozen backbone's result."""

    def stay(reason: str) -> Choice:
        return Choice(validated, [task.member()], backbone, f"The backbone stays frozen: {reason}.")

    labels, seed, held = task.labels, task.run.seed, samples.parts == "val"
    if not held.any():
        held = hold_out(labels, task.groups, max(1, HELD // len(samples.classes)), seed)
    held &= np.isin(np.arange(len(held)), validated.rows.numpy())
    if len(set(task.groups[held])) < LEAST_GROUPS:
        return stay(f"fewer than {LEAST_GROUPS} groups can be held out, too few to tell whether tuning pays")
    if validated.chosen.accuracy >= NO_ROOM:
        return stay("it leaves next to nothing to gain")
    trained = ~held & (samples.parts != "val")
    heads = np.flatnonzero(trained)
    heads = heads[affordable(torch.from_numpy(labels[heads]), 1, 1, max(TRIAL_HEADS, 8 * len(samples.classes))).numpy()]
    tried = np.union1d(heads, np.flatnonzero(held))
    data = storage.digest_of({"prints": np.frombuffer(b"".join(samples.contents), np.uint8), "y": labels, "held": held})
    with request.cache.unfinished(digest(request.name, identity(backbone), data, seed, request.minutes)) as folder:
        if not (plan := _plan(task, backbone, request, len(tried), folder)):
            return stay("the time is too short for tuning. More --minutes would try it")
        from aes.fitting.tuning import Tuner  # torchvision takes a second

        tuner = Tuner(samples, backbone, request.weights, plan, seed, folder)
        trial = tuner.trial(trained)
        found = tuner.features(trial, tried)
        features = np.zeros((len(found), len(labels), found.shape[2]), np.float32)
        features[:, tried] = found
        folds = [task._replace(features=features).fold(np.isin(np.arange(len(held)), heads), held)]
        fold = deal_within(held, labels, task.groups, seed)
        options = {"tuned": fuse([folds], labels, fold), "both": fuse([*validated.backbones, folds], labels, fold)}
        best, evidence = _compared({"frozen": validated} | options, task, held)
        if best == "frozen":
            return stay(f"tuning did not pay. {evidence}")
        model = tuner.finish(trial)
        members = [task.member()] if best == "both" else []
        members.append(task._replace(features=tuner.features(model)).member())
    encoders = [*backbone.encoders * (best == "both"), model.encoder]
    chosen = Backbone(encoders, backbone.frame, backbone.mirror, tuned=True)
    kept = "and fused with the frozen one" if best == "both" else "and takes the frozen one's place"
    note = f"The backbone is tuned, for {plan.steps:,} steps at {plan.size} pixels, {kept}. {evidence}."
    return Choice(options[best], members, chosen, note)


def _plan(task: Task, backbone: Backbone, request: Request, tried: int, folder: Path | None) -> budget.Plan | None:
    """A plan that went by the clock is kept, so that a run that resumes has the same."""
    if folder and (folder / "plan.json").is_file():
        return budget.Plan(*json.loads((folder / "plan.json").read_text()))
    device, encoder, largest = default_device(), backbone.encoders[0], backbone.frame.size
    (views, images, width), classes = task.features.shape, int(task.labels.max()) + 1
    if request.minutes:
        spent = time.monotonic() - request.started
        pace = budget.measured_pace(frozen(encoder, device), largest, device)
        left, passes = budget.MARGIN * (60 * request.minutes - spent) - budget.START, TIMED_PASSES
    else:
        pace, passes = budget.nominal_pace(backbone, device), budget.PASSES[2]
        left = budget.usual_seconds(pace, views * images, images * width * classes, device)
    work = budget.Work(images, views * (images + tried), request.side)
    plan = budget.plan(left, pace, work, largest, encoder.patch, passes)
    if plan and plan.size < largest:
        try:
            working_encoder(encoder.name, [plan.size], request.weights)
        except AesError:
            plan = budget.plan(left, pace, work, largest, encoder.patch, passes, resizable=False)
    if plan and folder:
        storage.write_text(folder / "plan.json", json.dumps(plan))
    return plan


def _tested(validated: Validated, labels: np.ndarray) -> Tested:
    losses, right = np.zeros(len(labels)), np.zeros(len(labels))
    for output in validated.outputs():
        own = torch.from_numpy(labels)[output.rows]
        losses[output.rows.numpy()] = F.nll_loss(output.fused, own, reduction="none").numpy()
        right[output.rows.numpy()] = (output.fused.argmax(-1) == own).numpy()
    return Tested(losses, right)


def _compared(options: dict[str, Validated], task: Task, held: np.ndarray) -> tuple[str, str]:
    """The option of least balanced log loss, and the scores in words.

    It must be as accurate as the frozen one, and lower that one's loss by a standard error.
    """
    weights, groups = class_weights(task.labels[held], np.ones(task.labels.max() + 1)), task.groups[held]
    tested = {name: Tested(*(each[held] for each in _tested(own, task.labels))) for name, own in options.items()}

    def pays(option: Tested) -> bool:
        gains = tested["frozen"].losses - option.losses
        error = math.sqrt(np.square(np.bincount(groups, weights * (gains - weights @ gains))).sum())
        return weights @ gains > error and weights @ option.right >= weights @ tested["frozen"].right

    paying = [name for name, option in tested.items() if pays(option)]
    best = min(paying, key=lambda name: weights @ tested[name].losses, default="frozen")
    scores = ", ".join(f"{name} {100 * weights @ own.right:.1f}" for name, own in tested.items())
    return best, f"Balanced accuracy on {held.sum():,} held-out samples: {scores}"
