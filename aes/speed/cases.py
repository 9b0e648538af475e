"""The benchmark's cases. A side prepares its inputs for some number of steps and returns the work to time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import torch
from torch import Tensor, nn

from aes.backbones.extract import frozen, outputs
from aes.backbones.model import Classifier
from aes.backbones.train import train
from aes.config import Params, Recipe, Run
from aes.device import default_device
from aes.fitting.backbone import new_backbone
from aes.fitting.commands import BACKBONE
from aes.fusion.base import Validation, fit
from aes.heads.cache import Cache
from aes.heads.model import Heads
from aes.heads.runs import fusion_rule, stage2_run
from aes.heads.train import train_runs
from aes.params import load_params
from aes.predictor import Predictor
from aes.speed import data, plain

Side = Callable[[int], Callable[[], object]]
BATCH, EPOCH, EPOCHS = 64, 170, 20  # CIFAR-100-LT at ratio 100 takes 170 steps
PHOTOS = 16  # in a step
PAPER, SMALL, BEST = "cifar100-paper", "cifar100", "cifar100-best"
SINGLE = [["los", "bcl", "ars"]]
OTHERS = ("ce", "bs", "ldam_drw", "ce_drw", "kps", "bcl", "shike")
SWEEP = [[*others, "los", "ars"] for size in (1, 2) for others in combinations(OTHERS, size)]


@dataclass(frozen=True)
class Case:
    baseline: Side
    ours: Side
    steps: int  # in the whole work
    timed: tuple[int, int]  # steps that each side runs on a CPU without bfloat16


def _params(benchmark: str, heads: list[str] = SINGLE[0]) -> Params:
    schedule = {"epochs": 1, "batch_size": BATCH}
    stage2 = {"heads": heads, "gradients": "epcg", "agreement": False, "fusion": "scaf"}
    overrides = {"benchmark": benchmark, "stage2": stage2, f"benchmarks.{benchmark}.stage2": schedule}
    return load_params(Path("params.yaml"), overrides)


def _recipe(benchmark: str) -> Recipe:
    recipe = _params(benchmark).selected.stage1
    assert recipe is not None
    return recipe


def _run(benchmark: str, heads: list[str]) -> Run:
    run = stage2_run(_params(benchmark, heads), seed=0)
    assert run is not None
    return run


def _resnet34() -> Classifier:
    return Classifier("resnet34", 64, 100)


def stage1(name: str, ours: bool, steps: int) -> Callable[[], object]:
    benchmark, device = _params(name).selected, default_device()
    recipe = _recipe(name).model_copy(update={"epochs": 1, "scales": (1,), "warmup_epochs": 0})
    images, labels = data.images(steps * recipe.batch_size), data.labels(steps * recipe.batch_size, 100)
    augment = benchmark.augment.model_copy(update={"policy": "none"})
    model = Classifier(recipe.network, recipe.width, 100)
    if ours:
        return partial(train, lambda: model, images, labels, recipe, augment, device)
    return partial(plain.stage1_epoch, nn.Sequential(model.network, model.linear), images, labels, recipe, device)


def features(ours: bool, steps: int) -> Callable[[], object]:
    images, model, device = data.images(steps * BATCH), _resnet34(), default_device()
    if ours:
        return lambda: [batch.cpu() for batch in outputs(frozen(model, device).features, images, False, "auto", device)]
    return partial(plain.features, model.network, images, data.labels(len(images), 100), device)


def embed(ours: bool, steps: int) -> Callable[[], object]:
    """From JPEG files to the default backbone's features."""
    paths, backbone = data.photos(steps * PHOTOS), new_backbone(BACKBONE, None, None, False, [])
    if ours:
        return lambda: [block.features for block in backbone.blocks(paths, backbone.fastest_precision, even=True)]
    return partial(plain.embed, backbone.encoders[0].network, paths, backbone.frame.size, backbone.device)


def stage2(
    benchmark: str, width: int, classes: int, heads: list[list[str]], ours: bool, steps: int
) -> Callable[[], object]:
    runs, cache = (
        [_run(benchmark, names) for names in heads],
        data.cache(steps * BATCH, width, classes, default_device()),
    )
    return (lambda: list(train_runs(runs, cache))) if ours else (lambda: [plain.stage2(run, cache) for run in runs])


def stage2_uncached(steps: int) -> Callable[[], object]:
    """The backbone runs on three fresh views at every step. Validation still reads cached features."""
    device = default_device()
    images, cache = data.images(steps * BATCH), data.cache(steps * BATCH, 512, 100, device)
    network = _resnet34().network.to(device).eval().requires_grad_(False)

    def batches(run: Run, cache: Cache, epoch: int, views: int) -> Iterator[tuple[Tensor, Tensor]]:
        for batch, labels in plain.pictures(
            images, cache.train_labels.cpu(), BATCH, device, training=True, views=views
        ):
            yield torch.stack([network(view) for view in batch]), labels

    return partial(plain.stage2, _run(PAPER, SINGLE[0]), cache, batches)


def prediction(heads: list[str], steps: int) -> Callable[[], object]:
    """With the small network, beside which the heads weigh the most."""
    params, run, device = _params(SMALL, heads), _run(SMALL, heads), default_device()
    backbone = Classifier(_recipe(SMALL).network, _recipe(SMALL).width, 100)
    cache = data.cache(2000, backbone.linear.in_features, 100, device)
    model = Heads(run, cache.task(run)).to(device).eval()
    validation = Validation(model.predictions(cache.val).cpu()[None], cache.val_labels.cpu(), cache.counts)
    predictor = Predictor(backbone, model, fit(fusion_rule(params, run), validation), False, "auto")
    images = data.images(steps * BATCH)
    return lambda: list(predictor(images))


def _both(side: Callable[..., Callable[[], object]], *arguments: object) -> tuple[Side, Side]:
    return partial(side, *arguments, False), partial(side, *arguments, True)


CASES = {
    "stage1": Case(*_both(stage1, PAPER), EPOCH, (3, 3)),
    "stage1_small": Case(*_both(stage1, BEST), EPOCH // 4, (4, 4)),
    "features": Case(*_both(features), EPOCH, (5, 5)),
    "embed": Case(*_both(embed), 3000 // PHOTOS, (3, 3)),
    "stage2_single": Case(*_both(stage2, PAPER, 512, 100, SINGLE), EPOCHS * EPOCH, (EPOCH, EPOCH)),
    "stage2_sweep": Case(*_both(stage2, PAPER, 512, 100, SWEEP), EPOCHS * EPOCH, (17, 34)),
    "stage2_uncached": Case(stage2_uncached, _both(stage2, PAPER, 512, 100, SINGLE)[1], EPOCHS * EPOCH, (2, EPOCH)),
    "stage2_single_small": Case(*_both(stage2, SMALL, 192, 100, SINGLE), EPOCHS * EPOCH, (EPOCH, EPOCH)),
    "stage2_sweep_small": Case(*_both(stage2, SMALL, 192, 100, SWEEP), EPOCHS * EPOCH, (17, 51)),
    "stage2_tenfold_samples": Case(*_both(stage2, SMALL, 192, 100, SINGLE), 10 * EPOCHS * EPOCH, (EPOCH, 10 * EPOCH)),
    "stage2_8142_classes": Case(*_both(stage2, SMALL, 2048, 8142, SINGLE), EPOCH, (2, 3)),
    "prediction": Case(partial(prediction, ["los"]), partial(prediction, ["kps", *SINGLE[0]]), 157, (32, 32)),
}
