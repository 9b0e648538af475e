import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Dirichlet, kl_divergence
from torch.utils.flop_counter import FlopCounterMode

from aes.errors import AesError
from aes.methods.evidence import agreement, opinion, prefix_weights, wrong_evidence
from aes.methods.tlc import TLC
from tests.helpers import params, softmax

COUNTS = torch.tensor([40, 3, 12])
IMAGES = torch.rand(12, 3, 8, 8, generator=torch.Generator().manual_seed(0))
LABELS = torch.arange(12) % 3


def make_tlc(network="resnet9", **settings):
    torch.manual_seed(0)
    p = params()
    recipe = p.selected.tlc.recipe.model_copy(update={"network": network, "width": 4})
    return TLC(recipe, COUNTS, **p.tlc.model_dump() | p.selected.tlc.settings.model_dump() | settings)


def random_logits(seed, scale, *shape):
    return (scale * torch.randn(*shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)).clamp(
        -30, 30
    )


def weights_by_loops(logits):
    """w^1 to w^M and U, with the conflict as a double sum."""
    classes = range(logits.shape[1])
    strengths = (np.exp(logits) + 1).sum(1)
    b, u, weights = np.exp(logits) / strengths[:, None], len(classes) / strengths, [1.0]
    for m in range(len(logits)):
        conflict = sum(b[m - 1, i] * b[m, j] for i in classes for j in classes if i != j) if m else 0
        weights.append(weights[-1] * u[m] / (1 - conflict))
    return np.array(weights)


@given(st.integers(0, 999), st.sampled_from([0.1, 3, 30]), st.integers(2, 12))
def test_beliefs_and_uncertainty_add_up_to_one_and_conflict_is_the_double_sum(seed, scale, classes):
    logits = random_logits(seed, scale, 2, 1, classes)
    a, b = opinion(logits[0]), opinion(logits[1])
    assert (a.beliefs.sum() + a.uncertainty).item() == pytest.approx(1)
    assert a.uncertainty.item() == pytest.approx(classes / sum(math.exp(z) + 1 for z in logits[0, 0]))
    double_sum = sum(a.beliefs[0, i] * b.beliefs[0, j] for i in range(classes) for j in range(classes) if i != j)
    assert 1 - agreement(a, b).item() == pytest.approx(double_sum.item(), abs=1e-12)


@given(st.integers(0, 999), st.integers(2, 4))
def test_prefix_weights_and_joint_uncertainty(seed, experts):
    logits = random_logits(seed, 3, 1, experts, 5)
    assert prefix_weights(logits)[0].numpy() == pytest.approx(weights_by_loops(logits[0].numpy()))


def test_confident_experts_that_disagree_keep_finite_falling_weights():
    weights = prefix_weights(60 * torch.eye(3)[None] - 30)[0]
    assert weights.isfinite().all()
    assert (weights.diff() <= 0).all()
    assert weights[-1] > 0


@given(st.integers(0, 999))
def test_kl_term_against_torch_distributions(seed):
    logits, labels = random_logits(seed, 4, 3, 5), torch.tensor([0, 4, 2])
    alpha = torch.where(torch.eye(5)[labels] == 1, 1, logits.exp() + 1)
    expected = kl_divergence(Dirichlet(alpha), Dirichlet(torch.ones_like(alpha)))
    torch.testing.assert_close(wrong_evidence(logits, labels), expected.float())


@pytest.mark.parametrize("progress", [0.5, 0.9])
@pytest.mark.parametrize("engagement", [False, True])
def test_objective_against_algorithm_1(progress, engagement):
    threshold = float(prefix_weights(make_tlc(scale=3).eval()(IMAGES).detach())[:, 1].quantile(0.5))
    model = make_tlc(scale=3, engagement=engagement, threshold=threshold, kl_weight=0.2, fusion_temperature=0.5).eval()
    logits, counts, late = model(IMAGES).detach().double(), COUNTS.numpy(), progress >= 0.8
    balanced = 1 / (1 - 0.9999**counts)
    class_weights = balanced / balanced.mean() if late else np.ones(3)
    temperatures = (0.15 * counts / 55 + 0.95) / (0.15 * 40 / 55 + 0.95) if late else np.ones(3)
    total, used = 0, 0
    for z, y in zip(logits.numpy(), LABELS.tolist(), strict=True):
        w = weights_by_loops(z)[:-1]
        taken = [m for m in range(3) if not engagement or w[m] > threshold]
        fused = softmax(softmax(w[taken] / 0.5) @ z[taken] / temperatures)
        for m in taken:
            fit = -math.log(softmax(z[m] - 3 * 0.5 * (3 / counts[y]) ** 0.25 * np.eye(3)[y])[y])
            kl = wrong_evidence(torch.tensor(z[m : m + 1]), torch.tensor([y])).item()
            diversity = (fused * np.log(fused / softmax(z[m] / temperatures))).sum()
            total += class_weights[y] * fit + 0.2 * progress * kl - 0.01 * temperatures.mean() ** 2 * diversity
            used += 1
    assert model.loss(IMAGES, LABELS, torch.tensor(progress)).item() == pytest.approx(total / 12, rel=1e-5)
    assert model.engaged.sum() == used
    assert (12 < used < 36) == engagement


def test_engagement_skips_the_work_and_the_gradient():
    flops = {}
    for threshold in 0, 1:
        model = make_tlc(threshold=threshold)
        with FlopCounterMode(display=False) as counter:
            model.loss(IMAGES, LABELS, torch.tensor(0.5)).backward()
        flops[threshold] = counter.get_total_flops()
        assert (model.experts[1].cosine.weight.grad is None) == bool(threshold)
    assert flops[1] < 0.5 * flops[0]


@pytest.mark.parametrize(("network", "experts"), [("resnet9", 2), ("resnet9", 3), ("resnet32", 4)])
def test_a_prediction_ignores_the_rest_of_its_batch(network, experts):
    model = make_tlc(network, experts=experts).eval()
    probabilities, uncertainty = model.decide(model(IMAGES))
    for index in 0, 7:
        alone = model.decide(model(IMAGES[index : index + 1]))
        torch.testing.assert_close(
            alone, (probabilities[index : index + 1], uncertainty[index : index + 1]), atol=1e-5, rtol=1e-3
        )


def test_fusion_weighs_experts_by_prefix_weight():
    logits = random_logits(0, 2, 1, 3, 3).float()
    z = logits[0].double().numpy()
    probabilities, uncertainty = make_tlc(fusion_temperature=0.2).decide(logits)
    assert probabilities[0].numpy() == pytest.approx(softmax(softmax(weights_by_loops(z)[:-1] / 0.2) @ z), abs=1e-6)
    assert uncertainty.item() == pytest.approx(weights_by_loops(z)[-1])


def test_experts_must_keep_a_block():
    with pytest.raises(AesError, match="resnet9 allows up to 2"):
        make_tlc(shared_blocks=3)
