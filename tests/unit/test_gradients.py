import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchjd.aggregation import PCGrad

from aes.gradients import epcg, pcgrad, rd_pcgrad, summed
from aes.gradients.base import Gradients, moments
from tests.helpers import softmax

FULL = {"temperature": 0.5, "entropy": True, "magnitude": True, "softmax": True}


def describe(shared, own=None, draws=None):
    total = moments(shared) + (0 if own is None else moments(own))
    return Gradients(shared @ shared.mT, total, draws)


def random(seed, *shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


@pytest.mark.parametrize("off", [None, "entropy", "magnitude", "softmax"])
@given(seed=st.integers(0, 999), tasks=st.integers(2, 5))
def test_epcg_against_the_printed_equations(off, seed, tasks):
    shared, own = random(seed, tasks, 7), random(seed + 1, tasks, 3)
    full = torch.cat([shared, torch.block_diag(*own)], 1).numpy()
    importance = []
    for t, g in enumerate(full):
        p = np.abs(g[g != 0]) / np.abs(g).sum()
        cosines = [g @ other / np.linalg.norm(g) / np.linalg.norm(other) for j, other in enumerate(full) if j != t]
        entropy = 1 if off == "entropy" else -(p * np.log(p)).sum()
        size = 1 if off == "magnitude" else np.linalg.norm(g) ** -0.5
        importance.append(entropy * math.sqrt(1 + np.mean([max(0, -c) for c in cosines])) * size)
    expected = np.eye(tasks)[np.argmax(importance)] if off == "softmax" else softmax(np.array(importance) / 0.5)
    settings = FULL | ({off: False} if off else {})
    assert epcg.weigh(describe(shared, own), **settings).numpy() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("scale", [0, 1e-20, 1e-6, 1e12])
def test_epcg_stays_a_distribution_at_any_scale(scale):
    shared = random(0, 3, 50).float() * torch.tensor([[scale], [1], [1]])
    weights = epcg.weigh(describe(shared), **FULL)
    assert weights.isfinite().all()
    assert weights.sum().item() == pytest.approx(1)


def test_a_head_without_gradient_does_not_take_the_adapter():
    shared = random(0, 3, 50).float() * torch.tensor([[0], [1], [1]])
    assert epcg.weigh(describe(shared), **FULL)[0] < 0.05


@given(seed=st.integers(0, 999), tasks=st.integers(2, 6))
def test_pcgrad_against_torchjd(seed, tasks):
    shared = random(seed, tasks, 4)
    torch.manual_seed(seed)
    expected = PCGrad()(shared)
    torch.manual_seed(seed)
    ranks = torch.stack([torch.randperm(tasks) for _ in range(tasks)]).argsort(-1)  # the orders that TorchJD drew
    ours = pcgrad.weigh(describe(shared, draws=ranks / tasks)) @ shared
    torch.testing.assert_close(ours * tasks, expected)  # TorchJD sums where we average


def test_rd_pcgrad_worked_example():
    shared = torch.tensor([[1.0, 0], [-1, 1]])  # projections: (1/2, 1/2) and (0, 1)
    assert (rd_pcgrad.weigh(describe(shared)) @ shared).tolist() == pytest.approx([0.25, 0.75])
    assert (summed.weigh(describe(shared)) @ shared).tolist() == [0, 1]


@pytest.mark.parametrize("weigh", [lambda g: epcg.weigh(g, **FULL), pcgrad.weigh, rd_pcgrad.weigh, summed.weigh])
def test_runs_in_a_batch_do_not_mix(weigh):
    shared, draws = random(0, 5, 3, 6), random(1, 5, 3, 3)
    alone = torch.stack([weigh(describe(g, draws=d)) for g, d in zip(shared, draws, strict=True)])
    torch.testing.assert_close(weigh(describe(shared, draws=draws)), alone)
