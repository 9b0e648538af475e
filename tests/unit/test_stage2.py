from dataclasses import replace

import pytest
import torch

from aes import storage
from aes.analysis.blindness import class_gradients
from aes.errors import AesError
from aes.heads.blocks import LastBlocks
from aes.heads.model import Heads
from aes.heads.saved import load_run, run_tensors
from aes.heads.sweep import Sweep
from aes.heads.train import agreement_weights, epoch_batches, epoch_draws, train_runs
from aes.speed import plain
from tests.helpers import HEADS, ROOT, make_cache, make_run

CACHE = make_cache()


def train(runs, cache=CACHE):
    results = dict(train_runs(runs, cache))
    return [results[index] for index in range(len(runs))]


def assert_same_weights(a, b):
    torch.testing.assert_close(dict(a.named_parameters()), dict(b.named_parameters()), atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("heads", [*([head] for head in HEADS), ["los", "bcl", "ars"], ["bs", "bcl", "kps", "shike"]])
def test_the_batched_step_agrees_with_plain_pytorch(heads):
    run = make_run(heads)
    epcg = make_run(["los", "ars"]).gradients
    assert_same_weights(train([run])[0].model, plain.stage2(run.model_copy(update={"gradients": epcg}), CACHE)[0])


def test_shared_blocks_learn_as_in_plain_pytorch_and_keep_their_statistics():
    torch.manual_seed(0)
    blocks, maps = LastBlocks("resnet9", 1, 1, (2, 2, 8), "float32"), make_cache(features=32)
    cache, run = replace(maps, weight=maps.weight[:, :8], blocks=blocks), make_run(["los", "bcl", "ars"])
    model = train([run, make_run(["ce", "los"])], cache)[0].model
    assert_same_weights(model, plain.stage2(run, cache)[0])
    after = model.adapter.blocks.state_dict()
    moved = {name for name, value in blocks.state_dict().items() if not value.equal(after[name])}
    assert moved == {name for name, _ in blocks.named_parameters()}


def test_a_run_is_the_same_alone_and_inside_a_sweep():
    runs = [
        make_run(["los", "bcl", "ars"]),
        make_run(["los", "bcl", "ars"], seed=1),
        make_run(["los", "ars"], ars__max_margin=0.1),
        make_run(["kps", "bcl", "los"], stage2__gradients="rd_pcgrad", stage2__agreement=True),
        make_run(["ce", "ce_drw", "ldam_drw"], stage2__gradients="pcgrad", rate=0.03),
        make_run(["bs", "shike", "kps", "ars"], stage2__gradients="summed"),
        make_run(["bs"], epochs=1),
    ]
    together = train(runs)
    for run, inside in zip(runs, together, strict=True):
        (alone,) = train([run])
        torch.testing.assert_close(inside.model.state_dict(), alone.model.state_dict(), atol=2e-4, rtol=1e-3)
        assert inside.history["predictions"].equal(alone.history["predictions"])
    assert not together[0].model.heads[0].cosine.weight.allclose(together[1].model.heads[0].cosine.weight, atol=0.01)


def test_final_accuracy_agrees_within_one_point():
    cache = make_cache((150, 80, 40, 20, 10, 5), features=16, noise=1.0, per_class=300)
    run = make_run(["los", "bcl", "ars"], epochs=8)
    alone, inside = train([run], cache)[0], train([make_run(["kps", "bcl", "ars"], epochs=8), run], cache)[1]
    predictions = alone.history["predictions"][-1], inside.history["predictions"][-1], plain.stage2(run, cache)[1]
    scores = torch.stack([100 * (p == cache.val_labels).float().mean(-1) for p in predictions])
    assert scores.max() > 60
    assert (scores.amax(0) - scores.amin(0)).max() <= 1


def test_the_adapter_starts_as_the_identity_and_every_weight_moves():
    run = make_run(["los", "bcl", "ars"])
    fresh = Heads(run, CACHE.task(run)).eval()
    assert fresh.adapter(CACHE.val).equal(CACHE.val)
    torch.testing.assert_close(fresh(CACHE.val)[2], CACHE.val.mean(0) @ CACHE.weight.T)  # LOS continues Stage 1
    trained = train([run])[0].model
    assert [name for name, value in trained.named_parameters() if value.equal(fresh.get_parameter(name))] == []


def test_a_head_whose_weight_underflows_still_learns():
    run = make_run(["los", "bs"], epcg__temperature=1e-4)
    (trained,) = train([run])
    assert trained.history["weight"].min() == 0
    for head, fresh in zip(trained.model.heads, Heads(run, CACHE.task(run)).heads, strict=True):
        assert not head.linear.weight.allclose(fresh.linear.weight, atol=1e-3)


def test_repeating_a_run_repeats_weights_statistics_and_predictions(tmp_path):
    run = make_run(["los", "bcl", "ars"], epochs=4)
    storage.save(tmp_path / "run", run_tensors(train([run])[0]), run=run.model_dump(mode="json"))
    (loaded_run, loaded), again = load_run(tmp_path / "run", CACHE), train([run])[0]
    assert loaded_run.model_dump_json() == run.model_dump_json()
    torch.testing.assert_close(loaded.model.state_dict(), again.model.state_dict(), atol=0, rtol=0)
    torch.testing.assert_close(loaded.history, again.history, atol=0, rtol=0)
    assert loaded.model.predictions(CACHE.val).equal(again.history["predictions"][-1].long())


def test_validation_data_trains_nothing():
    run = make_run(["kps", "bcl", "los", "ars"], stage2__agreement=True)
    other = replace(CACHE, val=5 * CACHE.val + 1, val_labels=CACHE.val_labels.flip(0))
    torch.testing.assert_close(
        train([run])[0].model.state_dict(), train([run], other)[0].model.state_dict(), atol=0, rtol=0
    )


@pytest.mark.parametrize("head", ["ce", "los"])
def test_divergence_names_the_head(head):
    with pytest.raises(AesError, match=rf"diverged in epoch 1, at head {head}. Lower stage2.rates.{head}"):
        train([make_run(["bs", "ce", "los"], **{f"this__stage2__rates__{head}": 1e38})])


def test_an_epoch_shows_each_sample_with_distinct_views():
    rows = epoch_batches(CACHE, make_run(["bcl"]), 0, 3)
    assert sorted((rows[:, 0] % 48).flatten().tolist()) == list(range(48))
    assert (rows % 48 == rows[:, :1] % 48).all()
    assert all(len(set(views)) == 3 for views in (rows // 48).mT.flatten(0, 1).tolist())


@pytest.mark.parametrize("rule", ["epcg", "pcgrad", "rd_pcgrad", "summed"])
def test_a_step_never_reads_a_value_on_the_host(rule):
    """Meta tensors have no values, so whatever would stall a GPU or break a CUDA graph raises."""
    run = make_run(HEADS, stage2__gradients=rule, epcg__softmax=False)
    features, labels = CACHE.augmented.flatten(0, 1).to("meta"), CACHE.train_labels.to("meta")
    sweep = Sweep([run], [Heads(run, CACHE.task(run))], features, labels)
    inputs = epoch_batches(CACHE, run, 0, 3)[0], epoch_draws(run, 0, 1, len(HEADS)), torch.tensor(1.0)
    sweep.step(*(value.to("meta") for value in inputs))
    assert sweep.loss_sum.shape == (len(HEADS),)


def test_agreement_weights_project_on_the_last_head():
    predictions = torch.tensor([[0, 0, 0, 0], [0, 1, 1, 1]])  # class accuracies (1, 0) and (1/2, 1)
    weights = agreement_weights(predictions, torch.tensor([0, 0, 1, 1]), torch.tensor([2, 2]))
    assert weights.tolist() == pytest.approx([0.5 / 1.25, 1], abs=1e-4)


def test_class_gradients_against_the_closed_form_for_cross_entropy():
    cache = replace(CACHE, augmented=CACHE.train)
    run = make_run(["ce"])
    (trained,) = train([run], cache)
    head = trained.model.heads[0]
    errors = head(trained.model.adapter(cache.train[0])).softmax(-1) - torch.eye(4)[cache.train_labels]
    norms = (errors @ head.linear.weight.T).norm(dim=1) / 16
    expected = torch.stack([norms[cache.train_labels == c].mean() for c in range(4)])
    torch.testing.assert_close(class_gradients(run, trained, cache), expected.detach())


def test_divergence_names_the_faulty_head_whatever_its_rate():
    with pytest.raises(AesError, match="at head kps"):
        train([make_run(["bs", "kps", "los"], kps__scale=1e38, this__stage2__rates__kps=1e-6)])


def test_a_run_that_version_0_1_stored_opens_and_predicts_the_same():
    cache = make_cache()
    run, trained = load_run(ROOT / "tests/fixtures/run-0.1.safetensors", cache)
    assert run.model_dump_json() == make_run(["bcl", "ars"]).model_dump_json()
    assert trained.model.predictions(cache.val).equal(trained.history["predictions"][-1].long())
