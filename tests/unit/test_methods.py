"""The contract of every comparison method, and their formulas against values worked out separately."""

import math
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ive

from aes import storage
from aes.backbones.optimiser import Optimiser
from aes.config.base import modules_in
from aes.data.augment import to_float
from aes.data.batches import stream
from aes.data.views import Labelled
from aes.errors import AesError
from aes.methods import concutmix, featrecon, lade, lsc, mdcs, mislas, proco, sade
from aes.methods.base import EndToEnd, Unlabelled, build_method
from aes.pipeline.methods import method_spec
from aes.steps import method, predict
from tests.helpers import params, softmax

METHODS = [name for name in modules_in("methods", "METHOD") if name != "tlc"]
LABELS = torch.arange(3).repeat_interleave(torch.tensor([6, 30, 12]))
PRIOR = np.array([6, 30, 12]) / 48
SMALL = {"this.comparison": {"width": 4, "epochs": 3, "batch_size": 24, "policies": True}}


def pictures(labels, seed=0):
    """Each class is bright in another third of the rows."""
    bright = (torch.arange(8) // 3 == labels[:, None])[:, :, None, None]
    return (150 * bright + torch.randint(100, (len(labels), 8, 8, 3), generator=stream(seed))).to(torch.uint8)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    path, held = tmp_path_factory.mktemp("data") / "dataset", torch.arange(3).repeat(4)
    parts = {"train.images": pictures(LABELS), "val.images": pictures(held, 1), "test.images": pictures(held, 2)}
    storage.save(path, parts | {"train.labels": LABELS, "val.labels": held}, classes=list("abc"))  # no test label
    return {"dataset": path, "queries": path}


def build(name, overrides=SMALL, published=False):
    torch.manual_seed(0)
    spec = method.Spec(**method_spec(params(overrides), name, published))
    return spec, build_method(spec.method, spec.recipe, LABELS)


def batch(model, size=8):
    labels = torch.arange(6) % 3
    return [Labelled(torch.rand(6, 3, size, size, generator=stream(view)), labels) for view in range(len(model.views))]


def loss_of(model, views, progress=0.9):
    return model.loss(*views[0], torch.tensor(progress, device=views[0].images.device), *views[1:])


def test_every_module_has_a_published_recipe():
    assert sorted(params().methods) == METHODS


@pytest.mark.parametrize("name", METHODS)
def test_it_trains_resumes_exactly_and_answers_each_image_alone(name, inputs, tmp_path, monkeypatch):
    spec, _ = build(name)
    straight = method.run(inputs | {"resume": tmp_path / "straight.resume"}, **dict(spec))
    storage.save(tmp_path / "model", straight.tensors, **straight.notes)
    save, inputs = storage.save, inputs | {"resume": tmp_path / "killed.resume", "model": tmp_path / "model"}

    def stop_after_each_epoch(path, state, **notes):
        save(path, state, **notes)
        raise KeyboardInterrupt

    monkeypatch.setattr(storage, "save", stop_after_each_epoch)
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            method.run(inputs, **dict(spec))
    torch.testing.assert_close(method.run(inputs, **dict(spec)).tensors, straight.tensors, atol=0, rtol=0)
    assert len(straight.notes["losses"]) == 3

    model, test = method.load_method(inputs)[1], to_float(storage.load(inputs["dataset"])[0]["test.images"])
    expected = model.decide((model(test) + model(test.flip(-1))) / 2)[0].detach()
    answers = predict.run(inputs, mirror=True, validation=4, adapted=False).tensors
    chosen = expected.gather(1, answers["predicted"].long()[:, None])[:, 0]
    torch.testing.assert_close([answers["confidence"], chosen], [expected.amax(1)] * 2, atol=0.05, rtol=0)
    with nullcontext() if name in ("lsc", "sade") else pytest.raises(AesError, match="does not adapt"):
        assert predict.run(inputs, mirror=True, validation=4, adapted=True).tensors["predicted"].shape == (12,)
    images = batch(model)[0].images
    torch.testing.assert_close(
        model.decide(model(images[2:3]))[0], model.decide(model(images))[0][2:3], atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("name", METHODS)
def test_it_can_fit_a_batch(name):
    spec, model = build(name, SMALL | {f"methods.{name}.recipe.precision": "float32"})
    labels = torch.arange(3).repeat(4)
    images = pictures(labels).permute(0, 3, 1, 2) / 128 - 1
    for stage in range(1 + bool(spec.later)):
        if stage:
            model.begin_later()
        shifts = [int(view.balance is not None) for view in model.views]
        views = [Labelled(images.roll(shift, 0), labels.roll(shift)) for shift in shifts]
        rate = min(0.01, spec.later.lr) if stage else 0.01
        optimiser = torch.optim.Adam([p for p in model.train().parameters() if p.requires_grad], rate)
        for step in range(40):
            optimiser.zero_grad()
            loss_of(model, views, step / 40).backward()
            optimiser.step()
    assert model.decide(model.eval()(images))[0].argmax(1).equal(labels)


@pytest.mark.parametrize("name", METHODS)
def test_its_published_network_takes_a_step_in_bfloat16_and_every_weight_learns(name):
    spec, model = build(name, {f"methods.{name}.recipe": {"precision": "bfloat16", "width": 16}}, published=True)
    reached = set()
    for stage in range(1 + bool(spec.later)):
        if stage:
            model.begin_later()
        model.train().zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            loss = loss_of(model, batch(model))
        loss.backward()
        assert loss.dtype == torch.float32
        assert loss.isfinite()
        reached |= {key for key, value in model.named_parameters() if value.grad is not None}
    assert reached == dict(model.named_parameters()).keys()


@pytest.mark.parametrize("name", ["los", "mislas", "ride", "shike"])
def test_a_second_stage_leaves_the_convolutions_alone(name):
    spec, model = build(name)
    model.begin_later()
    assert 0 < len(Optimiser(model, spec.later, torch.device("cpu")).velocities) <= 6
    assert not any(value.requires_grad for value in model.parameters() if value.ndim == 4)


def test_the_expert_networks_have_ride_s_and_balpoe_s_sizes():
    def convolutions(name):
        return sum(value.numel() for value in build(name, published=True)[1].parameters() if value.ndim == 4)

    shared = 9 * (3 * 16 + 10 * 16 * 16)
    assert convolutions("ride") == shared + 3 * 9 * (16 * 24 + 9 * 24 * 24 + 24 * 48 + 9 * 48 * 48)
    assert convolutions("balpoe") == shared + 3 * 9 * (16 * 32 + 9 * 32 * 32 + 32 * 64 + 9 * 64 * 64)


def test_a_shared_budget_stretches_the_schedule_and_covers_both_stages():
    shared = params({"this.comparison.epochs": 40})
    ldam, shike = (method_spec(shared, name) for name in ("ldam_drw", "shike"))
    assert (ldam["recipe"].epochs, ldam["recipe"].milestones, ldam["recipe"].warmup_epochs) == (40, (32, 36), 1)
    assert (shike["recipe"].epochs, shike["later"].epochs, shike["augment"].policy) == (36, 4, "none")
    assert method_spec(params({"benchmark": "cifar100-paper"}), "shike")["augment"].policy == "auto"
    assert method_spec(shared, "ldam_drw", published=True)["recipe"] == shared.methods["ldam_drw"].recipe


def test_a_benchmark_s_own_settings_leave_the_published_recipe_alone():
    own = params({"this.comparison.settings": {"glmc": {"reweighting": 0.5}, "tlc": {"scale": 20}}})
    assert method_spec(own, "glmc")["method"].settings == {"balance": 0, "reweighting": 0.5, "consistency": 4}
    assert method_spec(own, "glmc", published=True)["method"].settings["reweighting"] == 1.2
    assert method_spec(own, "tlc")["method"].settings["scale"] == 20
    with pytest.raises(AesError, match="names 'glcm'"):
        params({"this.comparison.settings": {"glcm": {"reweighting": 0.5}}})


def test_the_strength_is_picked_on_validation_and_leaves_the_plain_answers(tmp_path, monkeypatch):
    """An image's first row of pixels holds its probabilities. The prior is 6, 30 and 12 in 48."""

    class Reader(EndToEnd):
        def forward(self, images):
            return images[:, 0, 0, :3].log()

    def showing(*rows):
        images = torch.zeros(len(rows), 8, 8, 3, dtype=torch.uint8)
        images[:, 0, :3, 0] = torch.tensor(rows, dtype=torch.uint8)
        return images

    # Divided by the prior, each validation image is right. Divided by its square, the second is wrong.
    val, test = showing([30, 60, 10], [10, 80, 10], [10, 50, 40]), showing([20, 70, 10], [5, 90, 5], [5, 55, 40])
    parts = {"val.images": val, "val.labels": torch.arange(3), "test.images": test, "train.labels": LABELS}
    storage.save(path := tmp_path / "dataset", parts, classes=list("abc"))
    spec = build("ce_resnet32", SMALL | {"methods.ce_resnet32.recipe.precision": "float32"})[0]
    monkeypatch.setattr(predict, "load_method", lambda inputs: (spec, Reader()))
    found = predict.run({"dataset": path, "queries": path}, False, 1, False, strengths=(-1, 0, 1, 2)).tensors
    assert (found["predicted"].tolist(), found["tuned"].tolist()) == ([1, 1, 1], [0, 1, 2])
    scores = [found[name].item() for name in ("validation", "tuned_validation", "tuned_strength")]
    assert scores == pytest.approx([100 / 3, 100, 1])


def test_a_setting_that_a_method_does_not_take_is_named():
    with pytest.raises(AesError, match=r"methods.lade.*'wieght'"):
        build("lade", SMALL | {"methods.lade.settings.wieght": 1})


def divergence(a, b):
    return (softmax(a) * np.log(softmax(a) / softmax(b))).sum()


def expert_logits(model, views):
    return model.logits(model.features(views[0].images)).detach().double().numpy()


def test_sade_and_prl_objectives():
    offsets = [0, np.log(PRIOR), np.log(PRIOR) - 2 * np.log(PRIOR[[1, 0, 2]])]
    for name in "sade", "prl":
        model = build(name)[1].eval()
        views = batch(model)
        z = expert_logits(model, views)
        losses = [np.mean([-np.log(softmax(z[m, i] + offsets[m])[i % 3]) for i in range(6)]) for m in range(3)]
        expected = sum(losses) + (name == "prl") * 0.3 * np.log(np.exp(losses).sum())
        assert loss_of(model, views).item() == pytest.approx(expected, rel=1e-4)


def test_ride_s_objective_and_routing():
    model = build("ride")[1].eval()
    views, counts = batch(model), 48 * PRIOR
    z, weights, t = (
        expert_logits(model, views),
        1 / (1 - 0.9999**counts),
        (0.15 * PRIOR + 0.95) / (0.15 * 30 / 48 + 0.95),
    )
    expected = 0
    for m, i in np.ndindex(3, 6):
        y = i % 3
        fit = -np.log(softmax(z[m, i] - 15 * (6 / counts[y]) ** 0.25 * np.eye(3)[y])[y])
        apart = divergence(z[:, i].mean(0) / t, z[m, i] / t)
        expected += weights[y] * fit / (2 * weights.sum()) - 0.45 * t.mean() ** 2 * apart / 6
    assert loss_of(model, views).item() == pytest.approx(expected, rel=1e-4)
    routes = torch.tensor([[-1.0, 1, 0], [1, -1, 0], [1, 1, 0]])
    outputs = torch.cat([torch.eye(3).expand(3, 3, 3), routes[..., None]], -1)
    assert model.decide(outputs)[0].argmax(1).tolist() == [0, 1, 2]


@given(st.integers(0, 999))
def test_lade_mdcs_and_ncl_terms(seed):
    z, y = torch.randn(3, 5, 3, generator=stream(seed)), torch.tensor([0, 0, 1, 1, 1])
    a, b = z[0].numpy(), z[1].numpy()
    own = np.array([a[:2, 0].mean(), a[2:, 1].mean(), 0])
    bound = np.log(np.exp(a).mean(0) / (3 * PRIOR))
    expected = (PRIOR * (bound + 0.01 * bound**2 - own)).sum()
    assert lade.regulariser(z[0], y, torch.tensor(PRIOR).log(), 0.01).item() == pytest.approx(expected, abs=1e-5)
    sure = [divergence(a[i], b[i]) for i in range(5) if a[i].argmax() == y[i]]
    assert mdcs.self_distillation(z[:1], z[1:2], y).item() == pytest.approx(np.mean(sure or [0]), abs=1e-5)
    fit = sum(-np.log(softmax(z[m, i].numpy())[y[i]]) for m, i in np.ndindex(3, 5)) / 5
    mutual = sum(divergence(z[k, i].numpy(), z[m, i].numpy()) for k, m, i in np.ndindex(3, 3, 5)) / 5
    assert lsc.collaboration(z, y, 0.6).item() == pytest.approx(fit + 0.3 * mutual, rel=1e-4)


@given(st.floats(0.01, 1e5))
def test_proco_s_bessel_function_against_scipy(kappa):
    expected = math.log(ive(63, kappa)) + kappa - 63 * math.log(kappa)
    assert proco.log_normaliser(torch.tensor(kappa, dtype=torch.float64) ** 2, 63).item() == pytest.approx(
        expected, abs=1e-6
    )


def test_proco_s_logit_tends_to_the_scaled_cosine_of_a_tight_class():
    means = torch.eye(128)[:2] * torch.tensor([[0.99999], [0.0]])
    embedding = 0.6 * torch.eye(128)[:1] + 0.8 * torch.eye(128)[5:6]
    assert proco.contrast_logits(embedding, means, 0.1)[0].tolist() == pytest.approx([6, 100 / 256], abs=0.01)


def test_mislas_smoothing_concutmix_targets_and_featrecon_caps():
    assert mislas.smoothing_by_class(torch.tensor([5, 35, 15]), 0.4, 0.1).tolist() == pytest.approx([0.1, 0.4, 0.25])
    area, counts = torch.tensor([[0.5, 0.5]]), torch.tensor([12.0, 4.0])
    targets = concutmix.semantic_targets(
        area, torch.zeros(1, 1), torch.tensor([[1.0], [3.0]]), counts, torch.tensor(0.1)
    )
    trust = 0.1 * math.log(8) / math.log(48)
    assert targets[0].tolist() == pytest.approx([0.5 + trust / 4, 0.5 - trust / 4])
    means = torch.tensor([[0.5, 0], [0, 0.7], [0.6, 0.8]])
    assert featrecon.cap_cosines(means, torch.tensor([180.0, 80, 20]), 20)[2].item() == pytest.approx(0.8)


@pytest.mark.parametrize(("slope", "corrected"), [(0, False), (0.03, False), (0.4, True), (-0.4, True)])
def test_lsc_corrects_only_a_clearly_skewed_estimate(slope, corrected):
    estimate = (slope * torch.arange(10.0)).softmax(0)
    expected = estimate if corrected else torch.full((10,), 0.1)
    torch.testing.assert_close(lsc.corrected_prior(estimate, torch.arange(10)), expected)


def test_lsc_finds_a_shifted_prior():
    def logits(labels):
        return 3 * torch.eye(3)[labels][:, None] + torch.randn(len(labels), 3, 3, generator=stream(len(labels)))

    model, train, test = build("lsc")[1], LABELS.repeat(10), torch.tensor([0] * 180 + [2] * 20 + [1] * 2)
    adapted = model.adapted(Unlabelled(lambda: (logits(train), train), logits(test), None))
    assert adapted[:, 0].mean() > model.decide(logits(test))[0][:, 0].mean() + 0.02


def test_lsc_s_estimate_ignores_logits_below_those_that_it_learnt_from():
    def logits(labels, others):
        return torch.tensor(others).where(torch.eye(3)[labels] == 0, 5.0)[:, None].expand(-1, 3, -1)

    def correction(others):
        model, test = build("lsc")[1], logits(torch.arange(300) % 3, others)
        adapted = model.adapted(Unlabelled(lambda: (logits(LABELS, [-1.0, -1, -1]), LABELS), test, None))
        return (adapted / model.decide(test)[0]).log().softmax(1)

    torch.testing.assert_close(correction([4.0, -1, -1]), correction([-1.0, -1, -1]))


def test_sade_leans_on_the_expert_that_is_stable_across_views():
    stable = 4 * torch.eye(3)[torch.arange(600) % 3]

    def view(changes, seed):
        assert not {"pad", "min_area"} & changes.keys()
        return torch.stack([*(9 * torch.randn(2, 600, 3, generator=stream(seed))), stable], 1)

    model = build("sade")[1]
    before, after = model.decide(view({}, -1))[0], model.adapted(Unlabelled(None, view({}, -1), view))
    assert (after.argmax(1) == stable.argmax(1)).sum() > 1.5 * (before.argmax(1) == stable.argmax(1)).sum()
    assert sade.skill_offsets(torch.tensor(PRIOR).float().log(), 2)[2, 0].argmax() == 1
