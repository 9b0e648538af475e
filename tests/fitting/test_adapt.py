"""Tuning the backbone: when it is chosen, what it may see, and that it resumes."""

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import aes
from aes.backbones.tuned import Tuned
from aes.data.augment import DRAWS, augment
from aes.data.batches import stream
from aes.data.loading import load
from aes.fitting import adapt, budget, tuning
from aes.fitting.folds import hold_out
from aes.fitting.tuning import AUGMENT
from tests.fitting.helpers import backbone, fails, metrics, rows, run
from tests.helpers import CPU, tiny_weights, write_images

STEPS = 250
SIZES = {"falling": 90, "level": 40, "rising": 20}


def write_stripes(folder, seed, sizes=SIZES):
    """Faint stripes in noise, on any colour. Random features miss them, and two classes are each other's mirror."""
    random, (y, x) = np.random.default_rng(seed), np.mgrid[:32, :32]
    for (name, count), phase in zip(sizes.items(), (x + y, 1.4 * y, x - y), strict=True):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            stripes = 25 * np.sin(0.8 * phase + random.uniform(0, 7))[..., None]
            pixels = random.normal(random.uniform(70, 190, 3) + stripes, random.uniform(3, 25))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / name / f"{number}.png")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("tuned")
    write_stripes(home / "train", 0)
    write_stripes(home / "test", 1, dict.fromkeys(SIZES, 40))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "BATCH_NORM_RATE", 5e-3)  # the weights are random, and not pretrained
        patch.setattr(tuning, "AUGMENT", AUGMENT.model_copy(update={"min_area": 0.9, "max_area": 1, "policy": "none"}))
        patch.setattr(budget, "USEFUL_STEPS", STEPS)
        fit(home, "model")
        yield home


def fit(home, name, *more):
    run(
        "fit",
        home / "train",
        "--test",
        home / "test",
        "--out",
        home / name,
        *backbone(home),
        "--heads",
        "bs",
        "--independent",
        *more,
    )


def test_tuning_is_chosen_where_it_pays_and_its_estimate_holds(home):
    fit(home, "frozen", "--frozen")
    tuned, frozen = (metrics(home / name) for name in ("model", "frozen"))
    assert tuned["aes_plus"]["balanced"] > frozen["aes_plus"]["balanced"] + 10
    estimate = tuned["aes_plus_without_test"]
    assert estimate["balanced_low"] <= tuned["aes_plus"]["balanced"]
    assert "The backbone is tuned" in (home / "model/report.html").read_text()
    assert [row["Training"] for row in rows(home / "model/classes.csv")] == ["90", "40", "20"]


def test_a_tuned_model_predicts_evaluates_and_exports(home, tmp_path):
    model, files = aes.load_model(home / "model"), sorted(home.glob("test/*/*"))
    right = [label == file.parent.name for label, file in zip(model.predict(files), files, strict=True)]
    run("evaluate", home / "model", home / "test", "--out", tmp_path / "report")
    for folder in home / "model", tmp_path / "report":
        assert metrics(folder)["aes_plus"]["all"] == pytest.approx(100 * np.mean(right), abs=0.01)
    run("export", home / "model", "--out", tmp_path / "m.onnx")
    images = np.stack([model.backbone.frame.read(str(file)) for file in files]).transpose(0, 3, 1, 2) / np.float32(255)
    exported = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"images": images})[0]
    assert exported == pytest.approx(model.predict_proba(files), abs=2e-3)


def test_scored_images_are_out_of_the_trial_and_a_killed_fit_resumes_to_the_same_model(home, monkeypatch):
    trained, steps, train, loss = [], [], tuning.train, Tuned.loss

    def watched(build, images, *rest):
        trained.append({image.numpy().tobytes() for image in images})
        return train(build, images, *rest)

    def killed_twice(*arguments):
        steps.append(1)
        if len(steps) in (20, 200):
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(tuning, "train", watched)
    monkeypatch.setattr(Tuned, "loss", killed_twice)
    monkeypatch.setattr(Tuned, "unsaved", 0)
    for _ in range(2):
        with pytest.raises(SystemExit, match="Interrupted"):
            fit(home, "resumed")
    fit(home, "resumed")
    assert len(steps) < STEPS + 15  # the plan's, and a part of two epochs
    assert (home / "resumed/weights.safetensors").read_bytes() == (home / "model/weights.safetensors").read_bytes()
    scored = [home / "model" / row["path"] for row in rows(home / "model/splits.csv") if row["fold"]]
    pixels = {np.asarray(Image.open(file)).tobytes() for file in scored}
    assert (len(pixels), len(pixels & trained[0]), len(trained[0]), len(trained[-1])) == (30, 0, 120, 150)


def test_the_frozen_model_is_kept_where_tuning_gains_nothing(tmp_path, capsys, monkeypatch):
    def ruined(self, model, rows):
        return np.random.default_rng(0).normal(size=(1, len(rows), model.linear.in_features))

    monkeypatch.setattr(tuning.Tuner, "features", ruined)
    monkeypatch.setattr(budget, "USEFUL_STEPS", 1)
    monkeypatch.setattr(adapt, "NO_ROOM", 101)
    for name, colour in ("red", (200, 0, 0)), ("blue", (0, 0, 200)):
        write_images(tmp_path / "data" / name, 60, colour)
    command = "fit", tmp_path / "data", *backbone(tmp_path), "--heads", "bs", "--independent", "--out"
    run(*command, tmp_path / "default")
    assert "stays frozen: tuning did not pay" in capsys.readouterr().out
    run(*command, tmp_path / "hurried", "--minutes", 0.01)
    assert "stays frozen: the time is too short" in capsys.readouterr().out
    run(*command, tmp_path / "frozen", "--frozen")
    assert len({(tmp_path / name / "weights.safetensors").read_bytes() for name in ("default", "frozen")}) == 1
    fails("above 0", *command, tmp_path / "m", "--minutes", "nan")
    fails("Give one", *command, tmp_path / "m", "--minutes", 1, "--frozen")


def test_the_augmentation_never_mirrors_or_recolours():
    image = torch.zeros(200, 16, 16, 3, dtype=torch.uint8)
    image[:, :, :8, 0] = 150
    (batch,) = load(image, [torch.arange(200)], AUGMENT, CPU, "test")
    seen = augment(batch, torch.rand(200, DRAWS, generator=stream("test")), AUGMENT)
    assert (seen[:, 0, :, :8].sum((1, 2)) > seen[:, 0, :, 8:].sum((1, 2))).all()
    assert not seen[:, 1:].any()
    assert len(seen.flatten(1).unique(dim=0)) == 200


def test_a_transformer_is_tuned_on_some_of_its_patches_and_exports_at_another_size(tmp_path):
    from aes.config import Objective, Recipe, Tuning

    settings = {"epochs": 1, "batch_size": 2, "lr": 1e-3, "weight_decay": 0}
    recipe = Recipe(network="tuned", tuning=Tuning(frozen=0.5, first_rate=0.01, tokens=0.5), **settings)
    model = Tuned(recipe, Objective(), torch.tensor([2, 2]), "test_vit", 64, tiny_weights(tmp_path, "test_vit"))
    network, tokens = model.encoder.network, []
    assert [block.mlp.fc1.weight.requires_grad for block in network.blocks] == [False] * 3 + [True] * 3
    shares = [group["share"] for group in model.optimiser(recipe, CPU).adam.param_groups]
    assert shares == pytest.approx([0.01 ** (2 / 6), 0.01 ** (1 / 6), 1, 6])
    network.blocks[0].register_forward_pre_hook(lambda _, inputs: tokens.append(inputs[0].shape[1]))
    images = torch.rand(2, 3, 96, 96, generator=stream("test"))
    model.train()(images)
    smaller = torch.nn.functional.interpolate(images, 64, mode="bicubic", antialias=True)
    torch.testing.assert_close(model.eval().features(images), model.features(smaller), atol=1e-4, rtol=0)
    assert tokens == [1 + 8, 1 + 16, 1 + 16]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 30)), min_size=1, max_size=120), st.booleans())
def test_a_hold_out_keeps_groups_whole_and_every_class_in_training(pairs, within_classes):
    labels, groups = np.array(pairs).T
    groups = groups * 5 + labels if within_classes else groups
    held = hold_out(labels, groups, 10, 0)
    assert not set(groups[held]) & set(groups[~held])
    assert set(labels[~held]) == set(labels)
    if within_classes:
        assert set(labels[held]) == {c for c in set(labels) if len(set(groups[labels == c])) > 1}


@given(st.floats(10, 3000), st.integers(100, 100_000), st.floats(16, 4000), st.sampled_from([14, 16, None]))
def test_a_plan_fits_its_time(time, images, side, patch):
    if plan := budget.plan(time, 0.02, budget.Work(images, images, side), 224, patch, 16):
        forward = 0.02 * (plan.size / 224) ** 2
        assert forward * (images + 2 * plan.tokens * 32 * plan.steps) <= time
        assert plan.steps * 32 <= max(16 * images, 32 * budget.USEFUL_STEPS)
        assert plan.size % (patch or 32) == 0
