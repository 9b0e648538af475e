from functools import partial
from itertools import count
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torchvision.transforms import functional as TF

from aes import storage
from aes.backbones.extract import frozen, outputs
from aes.backbones.model import Classifier
from aes.backbones.objective import PriorAware
from aes.backbones.optimiser import Optimiser
from aes.backbones.train import UNSAVED, learning_rate, train
from aes.config import Augment, Choice, Objective
from aes.data.augment import augment, to_float
from aes.data.batches import shuffled_batches, stream
from aes.errors import AesError
from aes.methods.base import build_method
from tests.helpers import CPU, params

DEMO, PAPER = params().selected, params().benchmarks["cifar100-paper"]
RECIPE = DEMO.stage1.model_copy(update={"width": 4, "epochs": 4, "batch_size": 8})
IMAGES = torch.randint(256, (20, 8, 8, 3), dtype=torch.uint8, generator=stream("test"))
LABELS = torch.arange(20) % 3
CLASSIFIER = partial(Classifier, "resnet9", 4, 3)
MIXED = partial(PriorAware, RECIPE, Objective(prior=1, mixing=0.7), LABELS.bincount())
TLC = Choice(name="tlc", settings=params().tlc.model_dump() | DEMO.tlc.settings.model_dump() | {"threshold": 0.01})


@pytest.mark.parametrize(
    ("network", "width", "classes", "parameters"),
    [("resnet32", 16, 10, 464_154), ("resnet34", 64, 100, 21_328_292), ("resnet50", 64, 1000, 25_557_032)],
)
def test_networks_have_their_published_sizes(network, width, classes, parameters):
    assert sum(p.numel() for p in Classifier(network, width, classes).parameters()) == parameters


def test_resnet9plus_has_no_relu_and_pools_between_the_mean_and_the_maximum():
    network = Classifier("resnet9plus", 4, 3).network
    kinds = [type(module) for module in network.modules()]
    assert (kinds.count(torch.nn.ReLU), kinds.count(torch.nn.SiLU)) == (0, 8)
    assert network[-1](torch.tensor([[[[1.0, 2], [3, 10]]]])).tolist() == [[7]]


@given(st.integers(0, 4), st.integers(0, 4), st.booleans())
def test_crop_and_flip_match_torchvision(top, left, flip):
    draws = torch.tensor([[(top + 0.5) / 5, (left + 0.5) / 5, 0.9 - 0.8 * flip, 0]]).expand(20, -1)
    expected = TF.crop(TF.pad(to_float(IMAGES), [2]), top, left, 8, 8)
    ours = augment(IMAGES, draws, Augment(pad=2, flip=True, rotate=0))
    assert ours.equal(TF.hflip(expected) if flip else expected)
    assert ours.is_contiguous(memory_format=torch.channels_last)


def test_rotation():
    turned = augment(IMAGES, torch.ones(20, 4) - 1e-7, Augment(pad=0, flip=False, rotate=90))
    assert turned.equal(to_float(IMAGES).rot90(1, (2, 3)))


@given(st.integers(2, 50), st.integers(2, 20))
def test_batches_have_one_size_and_cover_every_sample(samples, size):
    batches = shuffled_batches(samples, size, stream(samples))
    assert batches.shape == (-(-samples // size), min(size, samples))
    assert set(batches.flatten().tolist()) == set(range(samples))


def test_schedules():
    step = PAPER.stage1.model_copy(update={"schedule": "step"})
    assert [learning_rate(step, e) for e in (59.9, 60, 80)] == pytest.approx([1e-2, 1e-3, 1e-4])
    assert [learning_rate(PAPER.stage1, e) for e in (0, 100, 200)] == pytest.approx([0.01, 0.005, 0])
    assert [learning_rate(PAPER.tlc.recipe, e) for e in (2.5, 100, 170)] == pytest.approx([0.05, 0.1, 0.001])


def test_the_loop_is_plain_sgd():
    recipe = RECIPE.model_copy(
        update={"batch_size": 20, "schedule": "step", "warmup_epochs": 0, "precision": "float32"}
    )
    ours, plain = CLASSIFIER(), CLASSIFIER()
    plain.load_state_dict(ours.state_dict())
    train(lambda: ours, IMAGES, LABELS, recipe, Augment(pad=0, flip=False, rotate=0), CPU)
    x = to_float(IMAGES)
    x = ((x - x.mean((0, 2, 3), keepdim=True)) / x.std((0, 2, 3), correction=0, keepdim=True)).contiguous()
    optimiser = torch.optim.SGD(plain.parameters(), recipe.lr, 0.9, weight_decay=recipe.weight_decay, nesterov=True)
    for _ in range(4):
        optimiser.zero_grad()
        F.cross_entropy(plain.linear(plain.network(x)), LABELS).backward()
        optimiser.step()
    torch.testing.assert_close(list(ours.parameters()), list(plain.parameters()), atol=1e-3, rtol=1e-2)


@pytest.mark.parametrize(("precision", "muon_lr"), [("float32", 0), ("float32", 0.02), ("bfloat16", 0.02)])
@pytest.mark.parametrize(
    "build", [CLASSIFIER, partial(build_method, TLC, RECIPE, LABELS), MIXED], ids=["ce", "tlc", "all"]
)
def test_a_resumed_run_equals_a_straight_one(tmp_path, monkeypatch, build, precision, muon_lr):
    recipe, views = RECIPE.model_copy(update={"precision": precision, "muon_lr": muon_lr}), DEMO.augment
    if build is MIXED:
        recipe = recipe.model_copy(update={"average": 0.75, "scales": (1.5, 1)})
        views = views.model_copy(update={"policy": "trivial", "min_area": 0.5, "cutout": 0.3})
    run = partial(train, build, IMAGES, LABELS, recipe, views, CPU)
    straight, notes = run()
    save, saved = storage.save, []

    def save_twice(path, state, **notes):
        if len(saved) == 2:
            saved.append("killed")
            raise KeyboardInterrupt
        saved.append(len(notes["losses"]))
        save(path, state, **notes)

    monkeypatch.setattr(storage, "save", save_twice)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "resume")
    resumed, resumed_notes = run(tmp_path / "resume")
    assert saved == [1, 2, "killed", 3, 4]
    assert resumed_notes["losses"] == notes["losses"]
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict(), atol=0, rtol=0)


def test_muon_against_its_polynomial_on_the_singular_values():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.Conv2d(4, 5, 3)).to(
        memory_format=torch.channels_last
    )
    recipe = RECIPE.model_copy(update={"lr": 0.1, "muon_lr": 0.02, "muon_decay": 0.5, "precision": "float32"})
    optimiser, expected, velocity = Optimiser(model, recipe, CPU), model[1].weight.detach().flatten(1).clone(), 0
    optimiser.rate.fill_(0.05)  # half way down
    for _ in range(2):
        model.zero_grad()
        model(to_float(IMAGES)).square().mean().backward()
        gradient = model[1].weight.grad.flatten(1)
        velocity = 0.9 * velocity + gradient
        left, values, right = torch.linalg.svd(gradient + 0.9 * velocity, full_matrices=False)
        values = values / values.norm()
        for _ in range(4):
            values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
        expected = (1 - 0.01 * 0.5) * expected - 0.01 * (left * values) @ right
        optimiser.step()
    torch.testing.assert_close(model[1].weight.flatten(1), expected, atol=1e-5, rtol=0)
    assert len(optimiser.filters) == 1


def test_divergence_stops_stage1():
    with pytest.raises(AesError, match="Stage 1 loss diverged in epoch 1"):
        train(CLASSIFIER, IMAGES, LABELS, RECIPE.model_copy(update={"lr": 1e30}), DEMO.augment, CPU)


@pytest.mark.parametrize("method", ["ce", "tlc"])
def test_the_published_recipes_take_a_few_steps(method):
    recipe, views = (PAPER.stage1, PAPER.augment) if method == "ce" else (PAPER.tlc.recipe, PAPER.tlc.augment)
    choice = Choice(name="tlc", settings=params().tlc.model_dump() | PAPER.tlc.settings.model_dump())
    images, labels = torch.randint(256, (6, 32, 32, 3), dtype=torch.uint8, generator=stream("test")), LABELS[:6]
    build = (
        partial(Classifier, recipe.network, recipe.width, 3)
        if method == "ce"
        else partial(build_method, choice, recipe, labels)
    )
    still = views.model_copy(update={"pad": 0, "flip": False, "rotate": 0})
    losses = train(build, images, labels, recipe.model_copy(update={"epochs": 3}), still, CPU).notes["losses"]
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("network", ["resnet9", "resnet9plus", "resnet32", "resnet34"])
def test_folding_batch_norm_keeps_the_features_and_the_model(network):
    model, _ = train(
        partial(Classifier, network, 16, 3), IMAGES, LABELS, RECIPE.model_copy(update={"epochs": 1}), DEMO.augment, CPU
    )
    before = {name: value.clone() for name, value in model.state_dict().items()}
    (views,) = outputs(frozen(model, CPU).features, IMAGES, True, "float32", CPU)
    x = to_float(IMAGES)
    torch.testing.assert_close(views, torch.stack([model.features(x), model.features(x.flip(3))]), atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(model.state_dict(), before, atol=0, rtol=0)


def test_a_run_that_saves_seldom_still_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setitem(UNSAVED, "cpu", 3)
    monkeypatch.setattr("aes.backbones.train.time", SimpleNamespace(perf_counter=count().__next__))  # a second an epoch
    run = partial(train, CLASSIFIER, IMAGES, LABELS, RECIPE, DEMO.augment, CPU, tmp_path / "resume")
    straight = run().model.state_dict()
    assert len(storage.load(tmp_path / "resume")[1]["losses"]) == 3
    torch.testing.assert_close(run().model.state_dict(), straight, atol=0, rtol=0)
