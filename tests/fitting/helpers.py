"""Running commands, and small data for them."""

import csv
import io
import json

import numpy as np
import pytest

from aes import cli, runtime
from aes.fitting.samples import Samples, fingerprints
from tests.helpers import tiny_weights


def run(*arguments):
    with pytest.MonkeyPatch.context() as patch:  # these would outlast the command
        patch.setattr(runtime, "tune_process", lambda: None)
        patch.setattr(cli.signal, "signal", lambda *_: None)
        cli.main(list(map(str, arguments)))


def fails(message, *arguments):
    with pytest.raises(SystemExit, match=message):
        run(*arguments)


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8"))))


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def backbone(folder):
    return "--backbone", "test_resnet", "--weights", tiny_weights(folder), "--size", 32


def bursts(seed, classes=4, scenes=8, size=5, width=32, signal=0.0, jitter=0.05):
    """Features, labels and scenes, in order. With no `signal`, a scene says nothing of its class."""
    random, scene = np.random.default_rng(seed), np.arange(classes * scenes).repeat(size)
    labels, centres = scene // scenes, np.random.default_rng(99).normal(size=(classes, width))
    features = signal * centres[labels] + random.normal(size=(classes * scenes, width))[scene]
    return (features + jitter * random.normal(size=features.shape)).astype(np.float32), labels, scene


def samples(features, labels, paths=None, times=None, groups=None):
    size, names = len(labels), list(map(str, range(max(labels) + 1)))
    given = np.array([""] * size if groups is None else groups, object)
    paths = None if paths is None else np.array(paths, object)
    arrays = np.arange(size), features[None], fingerprints(features), times
    return Samples(names, labels, np.full(size, "train"), given, paths, *arrays)
