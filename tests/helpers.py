"""Small inputs that several test files share."""

from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file

from aes.config import Augment, Params
from aes.config.base import modules_in
from aes.data.images import Frame
from aes.data.layouts import list_any
from aes.data.listing import trainable
from aes.data.sources import listed
from aes.heads.cache import Cache
from aes.heads.runs import choice, stage2_run
from aes.losses.base import Task
from aes.params import checked, merged, read_yaml

ROOT = Path(__file__).parents[1]
HEADS = modules_in("losses", "HEAD")
CPU = torch.device("cpu")
STILL = Augment(pad=0, flip=False, rotate=0)


@cache
def _shipped():
    return read_yaml(ROOT / "params.yaml")


def params(overrides=None):
    """The shipped settings on the demo. `this.` stands for the demo's own section."""
    overrides = {key.replace("this.", "benchmarks.demo."): value for key, value in (overrides or {}).items()}
    return checked(Params, merged(_shipped(), {"benchmark": "demo"} | overrides), "a test")


def make_head(name, counts, features=6, epochs=10, batch_size=8, **settings):
    torch.manual_seed(0)
    task = Task(torch.tensor(counts), features, batch_size, epochs)
    return import_module(f"aes.losses.{name}").HEAD(task, **choice(params(), name).settings | settings)


def make_run(heads, seed=0, epochs=2, rate=0.01, **overrides):
    rates = dict.fromkeys([*HEADS, "adapter"], rate) | {"ars": rate / 10}
    schedule = {"epochs": epochs, "batch_size": 16, "projector": [8, 4], "rates": rates}
    overrides = {key.replace("__", "."): value for key, value in overrides.items()}
    return stage2_run(
        params({"stage2.heads": heads, "stage2.adapter_width": 8, "this.stage2": schedule} | overrides), seed
    )


def make_cache(counts=(7, 30, 3, 8), features=12, noise=0.7, per_class=6):
    generator = torch.Generator().manual_seed(0)
    centres = torch.randn(len(counts), features, generator=generator)
    labels = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
    val_labels = torch.arange(len(counts)).repeat_interleave(per_class)

    def views(count, y):
        return (centres[y] + noise * torch.randn(count, len(y), features, generator=generator)).relu()

    parts = views(4, labels), views(1, labels), labels, views(2, val_labels), val_labels
    return Cache(*parts, centres / 4, torch.zeros(len(counts)))


def write_images(folder, count, colour=(200, 30, 30), size=8, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng([seed, *colour])
    for index in range(count):
        pixels = np.clip(np.array(colour) + random.integers(-25, 25, (size, size, 3)), 0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{index:03}.png")


def list_images(data):
    return trainable(list_any(data), data)


def class_folders(root, size):
    return listed(list_images(root), Frame(size))


def softmax(values):
    exp = np.exp(np.array(values, float) - max(values))
    return exp / exp.sum()


def tiny_weights(folder, name="test_resnet"):
    """Random weights of one of timm's smallest models, so that nothing is downloaded."""
    import timm

    torch.manual_seed(0)
    save_file(timm.create_model(name).state_dict(), path := folder / f"{name}.safetensors")
    return path
