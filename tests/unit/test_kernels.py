"""Each CPU kernel against the plain layer, in float64."""

from copy import deepcopy

import pytest
import timm
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from aes import storage
from aes.backbones.extract import frozen
from aes.backbones.model import Classifier
from aes.backbones.train import train
from aes.config import Augment, Recipe
from aes.gradients.base import CHUNK, LONG, moments
from aes.kernels import dense, winograd
from aes.kernels.rearrange import rearranged
from aes.kernels.transformer import Transformer
from aes.kernels.workers import by_parts
from tests.helpers import CPU

pytestmark = pytest.mark.skipif(not dense.has_onednn(), reason="the kernels are for x86 processors")


def assert_near(found, expected, tolerance=2e-5):
    for ours, exact in zip(found, expected, strict=True):
        assert ours.shape == exact.shape
        assert (ours - exact).norm() <= tolerance * exact.norm()


def with_gradients(layer, *inputs):
    y = layer(*inputs)
    weights = torch.arange(y.numel()).view(y.shape).sin().to(y.dtype)
    return y, *torch.autograd.grad(y, [*inputs, *getattr(layer, "parameters", list)()], weights)


@given(st.tuples(*[st.integers(1, most) for most in (5, 6, 6, 17, 17)]), st.booleans(), st.booleans())
def test_winograd_s_outputs_and_gradients(shape, bias, channels_last):
    count, inputs, outputs, height, width = shape
    torch.manual_seed(0)
    conv, x = nn.Conv2d(inputs, outputs, 3, padding=1, bias=bias), torch.randn(count, inputs, height, width)
    x = x.contiguous(memory_format=torch.channels_last) if channels_last else x
    expected = with_gradients(deepcopy(conv).double(), x.double().requires_grad_())
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"FILLED": 0, "TILES": 4, "VALUES": 1, "PAIRS": 12}.items():  # several chunks of each kind
            patch.setattr(winograd, name, value)
        assert_near(with_gradients(winograd.Conv3x3(conv, frozen=False), x.requires_grad_()), expected, 1e-4)
        assert_near([winograd.Conv3x3(conv, frozen=True)(x.detach())], expected[:1], 1e-4)


def test_a_frozen_network_is_the_same_and_only_its_wide_plain_convolutions_change():
    torch.manual_seed(0)
    model, images = Classifier("resnet34", 16, 5), torch.rand(3, 3, 32, 32)
    model(images)  # so that batch norm has something to fold
    quick = frozen(model, CPU)
    widths = [layer.in_channels for layer in quick.modules() if isinstance(layer, winograd.Conv3x3)]
    assert widths == [64] * 11 + [128] * 5
    assert_near([quick(images)], [model.eval().double()(images.double())])


def test_training_through_winograd_resumes_exactly(tmp_path, monkeypatch):
    recipe = Recipe(network="resnet9", width=24, epochs=3, batch_size=8, lr=0.02, weight_decay=0, precision="float32")
    torch.manual_seed(0)
    data = torch.randint(256, (16, 16, 16, 3), dtype=torch.uint8), torch.arange(16) % 2
    save = storage.save

    def trained(resume=None):
        augment = Augment(pad=1, flip=True, rotate=0)
        return train(lambda: Classifier("resnet9", 24, 2), *data, recipe, augment, CPU, resume)

    def killed(*arguments, **notes):
        save(*arguments, **notes)
        raise KeyboardInterrupt

    straight = trained()
    assert any(isinstance(layer, winograd.Conv3x3) for layer in straight.model.modules())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(storage, "save", killed)
        trained(tmp_path / "state")
    torch.testing.assert_close(
        trained(tmp_path / "state").model.state_dict(), straight.model.state_dict(), rtol=0, atol=0
    )
    monkeypatch.setattr(winograd, "FEWEST_CHANNELS", 1000)
    assert trained().notes["losses"][0] == pytest.approx(straight.notes["losses"][0], rel=1e-3)


@given(st.integers(1, 70), st.integers(1, 200), st.integers(1, 70))
def test_onednn_s_linear_layer(rows, inputs, outputs):
    torch.manual_seed(0)
    values = [torch.randn(shape, requires_grad=True) for shape in ((rows, inputs), (outputs, inputs), (outputs,))]
    exact = with_gradients(F.linear, *(value.double() for value in values))
    assert_near(with_gradients(dense._Linear.apply, *values), exact, 1e-4)


@given(st.integers(1, 3), st.integers(1, 40), st.integers(1, 200), st.integers(1, 70))
def test_onednn_s_stacked_layers(copies, rows, inputs, outputs):
    torch.manual_seed(0)
    values = [torch.randn(copies, *shape, requires_grad=True) for shape in ((rows, inputs), (inputs, outputs))]
    exact = with_gradients(torch.bmm, *(value.double() for value in values))
    assert_near(with_gradients(dense._Stacked.apply, *values), exact, 1e-4)


@pytest.mark.parametrize("length", [LONG - 1, LONG, 3 * CHUNK + 5])
def test_a_long_gradient_s_moments(length):
    torch.manual_seed(0)
    gradient = torch.randn(3, length) * torch.tensor([[1e-3], [10], [0]])
    size = gradient.double().abs()
    exact = torch.stack([size.sum(1), size.xlogy(size).sum(1), size.square().sum(1)], 1)
    torch.testing.assert_close(moments(gradient).double(), exact, rtol=1e-4, atol=1e-12)


def test_a_batch_is_shared_out_in_order_and_leaves_the_threads_as_they_were():
    before, batch, seen = torch.get_num_threads(), torch.arange(7.0), []

    def network(part):
        seen.append((len(part), torch.get_num_threads()))
        return 2 * part

    torch.set_num_threads(2)
    try:
        assert by_parts(network, batch).equal(2 * batch)
        assert (sorted(seen), torch.get_num_threads()) == ([(3, 1), (4, 1)], 2)
    finally:
        torch.set_num_threads(before)


def transformer(**options):
    torch.manual_seed(0)
    network = timm.create_model("vit_tiny_patch16_224", img_size=48, depth=3, num_classes=0, **options)
    for parameter in network.requires_grad_(False).parameters():
        parameter.add_(torch.randn_like(parameter), alpha=0.05)
    return network.eval()


PLAIN = [{}, {"init_values": 0.5}, {"num_heads": 6, "mlp_ratio": 2}]
OTHERS = [
    {"global_pool": "avg"},
    {"reg_tokens": 2},
    {"no_embed_class": True},
    {"pre_norm": True},
    {"qk_norm": True},
    {"qkv_bias": False},
    {"act_layer": "gelu_tanh"},
    {"norm_layer": "rmsnorm"},
    {"fc_norm": True},
]


@pytest.mark.parametrize("options", PLAIN + OTHERS, ids=str)
def test_a_rearranged_transformer_gives_timm_s_features(options):
    plain = transformer(**options)
    quick, images = rearranged(deepcopy(plain)), torch.randn(3, 3, 48, 48)
    assert not any(type(layer) is nn.Linear for layer in quick.modules())
    assert isinstance(quick, Transformer) == (options in PLAIN)
    assert_near([quick(images)], [plain.double()(images.double())])


def test_int8_is_near_float32_and_blind_to_the_batch():
    quick, images = rearranged(transformer()), torch.randn(4, 3, 48, 48)
    images[0] *= 100
    with dense.int8_products():
        rounded, alone = quick(images), quick(images[1:2])
    assert 0 < (rounded - quick(images)).norm() / rounded.norm() < 0.05
    assert (rounded[1] - alone).norm() < 0.2 * (rounded[1] - quick(images)[1]).norm()
