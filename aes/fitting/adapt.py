"""Finding out, on held-out groups, whether a tuned backbone beats the frozen one."""

import json
import math
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from safetensors import SafetensorError

from aes import storage
from aes.backbones.encoder import Encoder
from aes.backbones.extract import frozen
from aes.backbones.train import Diverged
from aes.device import default_device
from aes.digests import digest
from aes.errors import AesError
from aes.fitting import budget
from aes.fitting.backbone import Backbone, working_encoder
from aes.fitting.cache import Cache
from aes.fitting.calibration import class_weights
from aes.fitting.classifier import Member
from aes.fitting.crossval import Folds, Task, Validated, fuse
from aes.fitting.embed import identity
from aes.fitting.folds import deal_within, hold_out
from aes.fitting.samples import Samples
from aes.fusion.plus import evenly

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


class Split(NamedTuple):
    """Masks of the samples, for the trial."""

    trained: np.ndarray  # the backbone's
    heads: np.ndarray  # some of those
    tested: np.ndarray


class Tested(NamedTuple):
    """By held-out sample."""

    losses: np.ndarray
    right: np.ndarray


class NoGain(Exception):
    """With the reason."""


def adapt(samples: Samples, task: Task, validated: Validated, backbone: Backbone, request: Request) -> Choice:
    """`validated` is the frozen backbone's result."""
    prints = np.frombuffer(b"".join(samples.contents), np.uint8)
    data = storage.digest_of({"prints": prints, "y": task.labels, "groups": task.groups, "val": samples.parts == "val"})
    name = digest(request.name, identity(backbone), data, task.run.seed, request.minutes)
    with request.cache.unfinished(name) as folder:
        try:
            return _tuned(samples, task, validated, backbone, request, folder)
        except (NoGain, Diverged) as error:
            reason = error if isinstance(error, NoGain) else "its tuning diverged"
            return Choice(validated, [task.member()], backbone, f"The backbone stays frozen: {reason}.")
        except (OSError, SafetensorError) as error:
            raise AesError(
                f"Cannot keep the tuning's state in {folder} ({error}). Make room, or add --no-cache."
            ) from error


def _split(samples: Samples, task: Task, validated: Validated) -> Split:
    labels, classes, given = task.labels, len(samples.classes), samples.parts == "val"
    held = given if given.any() else hold_out(labels, task.groups, max(1, HELD // classes), task.run.seed)
    tested = held & np.isin(np.arange(len(held)), validated.rows.numpy())
    if len(set(task.groups[tested])) < LEAST_GROUPS:
        raise NoGain(f"fewer than {LEAST_GROUPS} groups can be held out, too few to tell whether tuning pays")
    rows, heads = np.flatnonzero(~held), np.zeros(len(held), bool)
    heads[rows[evenly(torch.from_numpy(labels[rows]), max(TRIAL_HEADS, 8 * classes)).numpy()]] = True
    return Split(~held, heads, tested)


def _tuned(
    samples: Samples, task: Task, validated: Validated, backbone: Backbone, request: Request, folder: Path | None
) -> Choice:
    if validated.chosen.accuracy >= NO_ROOM:
        raise NoGain("it leaves next to nothing to gain")
    split = _split(samples, task, validated)
    embedded = np.flatnonzero(split.heads | split.tested)
    if not (plan := _plan(task, backbone, request, len(embedded), folder)):
        raise NoGain("the time is too short for tuning. More --minutes would try it")
    from aes.fitting.tuning import Tuner  # timm takes seconds to import

    tuner = Tuner(samples, backbone, request.weights, plan, task.run.seed, folder)
    trial, features = tuner.trial(split.trained), np.zeros_like(task.features)
    features[:, embedded] = tuner.features(trial, embedded)
    folds = [task._replace(features=features).fold(split.heads, split.tested)]
    fold = deal_within(split.tested, task.labels, task.groups, task.run.seed)
    backbones: dict[str, list[Folds]] = {"tuned": [folds], "both": [*validated.backbones, folds]}
    options = {name: fuse(own, task.labels, fold) for name, own in backbones.items()}
    best, evidence = _compared({"frozen": validated} | options, task, split.tested)
    if best == "frozen":
        raise NoGain(f"tuning did not pay. {evidence}")

    model = tuner.finish(trial)
    members = [task._replace(features=tuner.features(model)).member()]
    encoders: list[Encoder] = [model.encoder]
    if best == "both":
        members, encoders = [task.member(), *members], [*backbone.encoders, *encoders]
    kept = "and fused with the frozen one" if best == "both" else "and takes the frozen one's place"
    note = f"The backbone is tuned, for {plan.steps:,} steps at {plan.size} pixels, {kept}. {evidence}."
    return Choice(options[best], members, Backbone(encoders, backbone.frame, backbone.mirror, tuned=True), note)


def _plan(task: Task, backbone: Backbone, request: Request, embedded: int, folder: Path | None) -> budget.Plan | None:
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
    work = budget.Work(images, views * (images + embedded), request.side)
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
