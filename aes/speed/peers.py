"""Accuracy and time on one image set, of `aes fit` or of another tool: rows of results/peers.csv.

Run it as `python -m aes.speed.peers`, in an environment that has the tool. It imports no other.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from sklearn.metrics import balanced_accuracy_score

from aes.release import VERSION

PACKAGES = {"fastai": "fastai", "AutoGluon": "autogluon.multimodal"}
TIMED_BATCHES = 3
Predict = Callable[[list[str]], Any]


class Trial(NamedTuple):
    train: Path
    test: Path
    seconds: float  # that a peer is given
    size: int
    flip: bool
    scratch: Path


class Result(NamedTuple):
    tool: str
    seconds: float
    balanced: float


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    return sum(os.times()[:4])


def listed(folder: Path) -> pd.DataFrame:
    files = sorted(folder.glob("*/*"))
    return pd.DataFrame({"image": list(map(str, files)), "label": [file.parent.name for file in files]})


def fastai(trial: Trial) -> Predict:
    """`fine_tune` on all the images but one, for as many epochs as fit the time."""
    from fastai.vision import all as vision

    start, table = time.process_time(), listed(trial.train)
    loaders = vision.ImageDataLoaders.from_df(
        table.assign(valid=table.index == 0),
        "/",
        valid_col="valid",
        item_tfms=vision.Resize(trial.size, "squish"),
        batch_tfms=vision.aug_transforms(do_flip=trial.flip),
        num_workers=0,
    )
    learner, probe = (vision.vision_learner(loaders, "resnet18.tv_in1k", path=trial.scratch) for _ in range(2))
    probe.unfreeze()
    for batch in range(1 + TIMED_BATCHES):
        if batch == 1:
            warm = time.process_time()
        images, labels = loaders.one_batch()
        probe.loss_func(probe.model(images), labels).backward()
    epoch = (time.process_time() - warm) / TIMED_BATCHES * len(loaders.train)
    with learner.no_bar():
        learner.fine_tune(max(1, round((trial.seconds - time.process_time() + start) / epoch) - 1))

    def predict(paths: list[str]) -> Any:
        test = loaders.test_dl(pd.DataFrame({"image": paths}))
        with learner.no_bar():
            return loaders.vocab[learner.get_preds(dl=test)[0].argmax(1).tolist()]

    return predict


def autogluon(trial: Trial) -> Predict:
    """The preset for little compute, which has a MobileNetV3."""
    from autogluon.multimodal import MultiModalPredictor

    predictor = MultiModalPredictor("label", "multiclass", presets="medium_quality", path=str(trial.scratch / "model"))
    predictor.fit(listed(trial.train), time_limit=trial.seconds)
    return lambda paths: predictor.predict(pd.DataFrame({"image": paths}))


def peer(name: str, trial: Trial) -> Iterator[Result]:
    start = cpu_seconds()
    predict = {"fastai": fastai, "AutoGluon": autogluon}[name](trial)
    seconds, test = cpu_seconds() - start, listed(trial.test)
    yield Result(name, seconds, 100 * balanced_accuracy_score(test.label, list(predict(list(test.image)))))


def ours(trial: Trial) -> Iterator[Result]:
    """Logistic regression, the frozen fit and the default one. The frozen pass is made once, and counts for each."""
    os.environ["AES_CACHE"], start = str(trial.scratch / "cache"), cpu_seconds()
    from sklearn.linear_model import LogisticRegression

    from aes.cli import main as command
    from aes.fitting.backbone import new_backbone
    from aes.fitting.cache import Cache
    from aes.fitting.commands import BACKBONE
    from aes.fitting.data import samples_to_score, training_samples
    from aes.fitting.embed import embed
    from aes.runtime import tune_process

    tune_process()
    backbone, cache = new_backbone(BACKBONE, None, None, False, []), Cache(enabled=True)
    train = embed(training_samples(trial.train, None, None), backbone, cache)
    shared = cpu_seconds() - start
    model = LogisticRegression(class_weight="balanced", max_iter=1000).fit(train.views[0], train.labels)
    seconds = cpu_seconds() - start
    test = embed(samples_to_score(trial.test, None, None, train.classes, False), backbone, cache)
    yield Result(
        "logistic regression", seconds, 100 * balanced_accuracy_score(test.labels, model.predict(test.views[0]))
    )
    for name, options in {"frozen": ["--frozen"], "default": []}.items():
        start, folder, report = cpu_seconds(), trial.scratch / name, trial.scratch / f"{name}-test"
        command(["fit", str(trial.train), "--out", str(folder), *options])
        seconds = shared + cpu_seconds() - start
        command(["evaluate", str(folder), str(trial.test), "--out", str(report)])
        balanced = json.loads((report / "metrics.json").read_text())["aes_plus"]["balanced"]
        yield Result(" ".join(["aes fit", *options]), seconds, balanced)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["aes", *PACKAGES])
    parser.add_argument("data", type=Path, help="a folder with train/ and test/, each of class folders")
    parser.add_argument("--core-minutes", type=float, default=8, help="the time to give a peer, times its threads")
    parser.add_argument("--size", type=int, default=224, help="fastai's pixels")
    parser.add_argument("--no-flip", action="store_true", help="for fastai, where a mirror image is another class")
    parser.add_argument("--keep", type=Path, help="a new folder for the models and their reports")
    parser.add_argument("--out", type=Path, default=Path("results/peers.csv"))
    given, threads = parser.parse_args(), torch.get_num_threads()
    data, is_ours = given.data.resolve(), given.tool == "aes"
    release = VERSION if is_ours else version(PACKAGES[given.tool])
    with tempfile.TemporaryDirectory() as scratch:
        seconds, folder = 60 * given.core_minutes / threads, given.keep or Path(scratch)
        trial = Trial(data / "train", data / "test", seconds, given.size, not given.no_flip, folder)
        for result in ours(trial) if is_ours else peer(given.tool, trial):
            row = {"set": data.name, "tool": result.tool, "version": release, "threads": threads}
            row |= {"given": None if is_ours else given.core_minutes, "core_minutes": round(result.seconds / 60, 1)}
            table = pd.DataFrame([row | {"balanced": round(result.balanced, 1)}])
            table.to_csv(given.out, mode="a", header=not given.out.exists(), index=False)


if __name__ == "__main__":
    main()
