"""Stage 1's ingredients: the prior-aware loss, mixing, resizing and averaging."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aes import storage
from aes.backbones.model import Classifier
from aes.backbones.objective import PriorAware
from aes.backbones.train import train
from aes.config import Objective
from aes.data.batches import stream
from aes.data.mixing import box_mask, mixup
from aes.data.views import Feed, Labelled, View
from tests.helpers import CPU, STILL, params, softmax

RECIPE = params().selected.stage1.model_copy(update={"width": 4, "epochs": 4, "batch_size": 8})
COUNTS = np.array([100, 25, 4])
IMAGES = torch.randint(256, (16, 16, 16, 3), dtype=torch.uint8, generator=stream("test"))


@given(st.integers(0, 999), st.sampled_from([0.5, 0.99]))
def test_the_labels_and_the_prior_are_mixed_as_the_pixels_are(seed, progress):
    torch.manual_seed(seed)
    model, shown = PriorAware(RECIPE, Objective(prior=0.8, mixing=1), torch.tensor(COUNTS)).eval(), []
    model.register_forward_hook(lambda _, inputs, logits: shown.extend([inputs[0], logits]))
    partner = Labelled(torch.zeros(1, 3, 8, 8), torch.tensor([2]))
    loss = model.loss(torch.ones(1, 3, 8, 8), torch.tensor([0]), torch.tensor(progress), partner)
    share = shown[0].mean().item()
    prior = share * COUNTS / 129 + (1 - share) * np.array([10, 5, 2]) / 17
    p = softmax(shown[1][0].detach().numpy() + 0.8 * np.log(prior))
    assert loss.item() == pytest.approx(-share * np.log(p[0]) - (1 - share) * np.log(p[2]), rel=1e-4)
    assert share == 1 or progress < 0.95


@given(st.integers(0, 999), st.floats(0, 1))
def test_a_cutmix_box_is_one_rectangle_of_at_most_its_area(seed, keep):
    torch.manual_seed(seed)
    hole = 1 - box_mask(torch.empty(1, 3, 64, 64), torch.tensor(keep))
    assert hole.sum() == hole.any(0).sum() * hole.any(1).sum()
    side = 64 * (1 - keep) ** 0.5
    assert max(side / 2 - 1, 0) ** 2 <= hole.sum() <= (side + 1) ** 2


def test_mixup_gives_each_image_the_labels_of_its_pixels():
    images, targets = mixup(torch.eye(3)[:, :, None, None], torch.arange(3), 0.4, 3)
    torch.testing.assert_close(images[..., 0, 0], targets)


def test_partners_are_drawn_by_the_inverse_root_and_views_of_one_balance_share_images():
    labels = torch.arange(3).repeat_interleave(torch.tensor(COUNTS) * 40)
    views = View(), View(balance=0.5), View(balance=0.5)
    feed = Feed(torch.zeros(len(labels), 1, 1, 3, dtype=torch.uint8), labels, views, STILL, CPU)
    own, partners, again = (torch.cat(part) for part in list(zip(*feed.epoch(129, "test"), strict=True))[1::3])
    assert own.bincount().tolist() == (40 * COUNTS).tolist()
    assert (partners.bincount() / len(partners)).tolist() == pytest.approx([10 / 17, 5 / 17, 2 / 17], abs=0.02)
    assert partners.equal(again)


def test_processes_share_each_batch_between_them():
    def labels(*place):
        return torch.stack(
            [batch[1] for batch in Feed(IMAGES, torch.arange(16), [View()], STILL, CPU, *place).epoch(8)]
        )

    assert torch.stack([labels(0, 2), labels(1, 2)], -1).flatten(1).equal(labels())


def test_resizing_follows_its_schedule_and_averaging_takes_the_last_epochs(monkeypatch, tmp_path):
    sides, epochs = [], []
    model = Classifier("resnet9", 4, 2)
    model.register_forward_pre_hook(lambda _, inputs: sides.append(inputs[0].shape[-1]))
    monkeypatch.setattr(storage, "save", lambda _, state, **__: epochs.append(state["model.linear.weight"].clone()))
    recipe = RECIPE.model_copy(update={"scales": (0.5, 0.75, 0.75, 1), "average": 0.5})
    train(lambda: model, IMAGES, torch.arange(16) % 2, recipe, STILL, CPU, tmp_path / "resume")
    assert sides == [8, 8, 12, 12, 12, 12, 16, 16]
    torch.testing.assert_close(model.linear.weight.detach(), (epochs[2] + epochs[3]) / 2)
