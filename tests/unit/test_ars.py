"""ARS against Eq. 2 to 8, worked class by class in plain Python."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aes.losses.ars import angular_margin
from tests.helpers import make_head, softmax

COUNTS = [20, 200, 5, 50, 9]
CLASSES = range(5)


class Reference:
    def __init__(self, ema=True, margin=True, adaptive_temperature=True):
        self.ema, self.margin, self.adaptive = ema, margin, adaptive_temperature
        self.n = [8 * n / sum(COUNTS) for n in COUNTS]
        self.p, self.a = list(self.n), [0.0] * 5

    def loss(self, cosines, labels, epoch):
        predicted = cosines.argmax(1).tolist()
        for c in CLASSES:
            hits = [p == c for p, y in zip(predicted, labels, strict=True) if y == c]
            slow = 0.99 * self.ema
            self.n[c] = slow * self.n[c] + (1 - slow) * len(hits)
            self.p[c] = slow * self.p[c] + (1 - slow) * predicted.count(c)
            if not self.ema:
                self.a[c] = np.mean(hits) if hits else 0
            elif hits:
                self.a[c] = 0.9 * self.a[c] + 0.1 * np.mean(hits)
        n, a = self.n, self.a
        r = [1 - math.sqrt(n[c] / max(n)) for c in CLASSES]
        precision = [min(1, a[c] * n[c] / (self.p[c] + 1e-8)) for c in CLASSES]
        w = [(2 - a[c]) * min(1 + 2 * r[c], 3) * (1 - 0.5 * precision[c]) / (1 - 0.9999 ** COUNTS[c]) for c in CLASSES]
        ramp = min(1, epoch / 16)
        weight = [1 - ramp + ramp * w[c] / np.mean(w) for c in CLASSES]
        tau = [0.1 * (1 - 0.5 * r[c] * self.adaptive) for c in CLASSES]
        total = 0
        for row, y in zip(cosines, labels, strict=True):
            count = n[y] * sum(COUNTS) / sum(n)
            m = self.margin * min(0.4, 0.4 * r[y] * (1 + 0.9 * (1 - a[y])) * (1 + 0.5 / math.sqrt(count + 1)))
            p = softmax([30 * (math.cos(math.acos(row[j]) + m) if j == y else row[j]) / tau[j] for j in CLASSES])
            smoothing = 0.06 * (1 - COUNTS[y] / sum(COUNTS))
            entropy = -sum(((j == y) * (1 - smoothing) + smoothing / 5) * math.log(p[j]) for j in CLASSES)
            negatives = sum(sorted(p[j] for j in CLASSES if j != y)[-3:])
            total += weight[y] * (1 - p[y]) ** (2 + 2 * (1 - a[y])) * entropy + 0.5 * (1 + 2 * r[y]) * negatives
        return total / sum(weight[y] for y in labels)


@pytest.mark.parametrize("off", [None, "ema", "margin", "adaptive_temperature"])
@pytest.mark.parametrize("spread", [0.01, 0.3])
def test_loss_over_many_batches(off, spread):
    switches = {off: False} if off else {}
    head, reference, random = make_head("ars", COUNTS, **switches), Reference(**switches), np.random.default_rng(0)
    for epoch in range(20):
        labels = random.choice(5, 8, p=np.array(COUNTS) / sum(COUNTS))
        cosines = spread * (random.uniform(-1, 1, (8, 5)) + 0.5 * np.eye(5)[labels])
        head.start_epoch(epoch)
        ours = head.cosine_loss(torch.tensor(cosines).float(), torch.tensor(labels))
        assert ours.item() == pytest.approx(reference.loss(cosines, labels.tolist(), epoch), rel=1e-3, abs=1e-6)
    assert head.accuracy.tolist() == pytest.approx(reference.a, abs=1e-5)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("target", [1.0, -1.0])
@pytest.mark.parametrize("focal", [0, 2])
def test_finite_at_the_poles(dtype, target, focal):
    head = make_head("ars", [50, 5, 2], focal_base=focal, focal_difficulty=0.5)
    cosines = torch.tensor([[target, 0, 0], [0, 0, target]], dtype=dtype, requires_grad=True)
    loss = head.cosine_loss(cosines, torch.tensor([0, 2]))
    loss.backward()
    assert loss.isfinite()
    assert cosines.grad.isfinite().all()


@given(st.floats(0, 1.5) | st.just(0.5))
def test_the_penalised_cosine_never_rises(margin):
    cosines = torch.linspace(1, -1, 2001, dtype=torch.float64)
    penalised = angular_margin(cosines, torch.tensor(margin, dtype=torch.float64))
    assert (penalised.diff() <= 1e-12).all()
    assert (penalised <= cosines + 1e-12).all()


def test_inference_has_no_margin_and_changes_no_statistic():
    x = torch.randn(4, 6, generator=torch.Generator().manual_seed(0))
    heads = {form: make_head("ars", [100, 25], inference=form).eval() for form in ("cosine", "tempered", "linear")}
    weight = heads["cosine"].cosine.weight
    cosines = torch.cosine_similarity(x[:, :, None], weight[None], dim=1)
    torch.testing.assert_close(heads["cosine"](x), 30 * cosines)
    torch.testing.assert_close(heads["tempered"](x), 30 * cosines / torch.tensor([0.1, 0.075]), atol=1e-3, rtol=1e-5)
    torch.testing.assert_close(heads["linear"](x), x @ weight)
    heads["cosine"].loss([x], torch.tensor([0, 1, 1, 1]))
    assert heads["cosine"].seen.tolist() == pytest.approx([6.4, 1.6])
