"""Each loss against its formula, worked one sample at a time, and the contract that all heads keep."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from aes.errors import AesError
from aes.losses.bcl import balanced_contrast
from aes.losses.kps import mirror_by_rank
from tests.helpers import HEADS, make_head, softmax

COUNTS = [20, 200, 5, 50]
PRIOR = np.array(COUNTS) / sum(COUNTS)
VIEWS = torch.randn(3, 8, 6, generator=torch.Generator().manual_seed(1))
X, Y = VIEWS[0], torch.tensor([1, 1, 0, 3, 2, 1, 3, 1])


def cosines(head):
    return F.cosine_similarity(X[:, :, None], head.cosine.weight[None], dim=1).detach().double().numpy()


def linear(head):
    return (X @ head.linear.weight + head.linear.bias).detach()


def balanced():
    weights = torch.tensor([(1 - 0.9999) / (1 - 0.9999**n) for n in COUNTS])
    return weights * 4 / weights.sum()


def loss(head, epoch=0):
    head.start_epoch(epoch)
    return head.loss(VIEWS, Y).item()


def test_linear_heads_match_torch():
    ce, drw, bs, los = (make_head(name, COUNTS) for name in ("ce", "ce_drw", "bs", "los"))
    assert loss(ce) == pytest.approx(F.cross_entropy(linear(ce), Y).item())
    assert loss(drw, 7) == pytest.approx(F.cross_entropy(linear(drw), Y).item())
    assert loss(drw, 8) == pytest.approx(F.cross_entropy(linear(drw), Y, balanced()).item())
    assert loss(bs) == pytest.approx(F.cross_entropy(linear(bs) + torch.tensor(COUNTS).log(), Y).item())
    assert loss(los) == pytest.approx(F.cross_entropy(linear(los), Y, label_smoothing=0.98).item())


def test_ldam_worked_example():
    head = make_head("ldam_drw", [16, 1], features=2)
    head.cosine.weight.data = torch.tensor([[0.5, 0.5], [0.75**0.5, -(0.75**0.5)]])
    assert head.margins.tolist() == pytest.approx([0.25, 0.5])
    assert head.loss([torch.tensor([[1.0, 0.0]])], torch.tensor([0])).item() == pytest.approx(7.5006, abs=1e-4)


def test_ldam_is_reweighted_after_the_switch():
    head = make_head("ldam_drw", COUNTS)
    margins = 0.5 * (5 / np.array(COUNTS)) ** 0.25
    logits = torch.tensor(30 * (cosines(head) - np.eye(4)[Y] * margins)).float()
    assert loss(head, 9) == pytest.approx(F.cross_entropy(logits, Y, balanced()).item(), rel=1e-5)


@pytest.mark.parametrize("epoch", [5, 6])
def test_kps(epoch):
    head = make_head("kps", COUNTS)
    radii = [math.log(50 * n / 5, 50) for n in COUNTS]
    mirrored = [radii[3], radii[2], radii[1], radii[0]]  # 20 <-> 50, 200 <-> 5
    total = 0
    for row, y in zip(cosines(head), Y, strict=True):
        gain = 15 if epoch < 6 else min(max(15 * mirrored[y], 15), 50)
        z = [gain * (radii[j] * row[j] - (j == y.item()) * 0.2 * mirrored[y] / max(radii)) for j in range(4)]
        total -= math.log(softmax(z)[y])
    assert loss(head, epoch) == pytest.approx(total / 8, rel=1e-5)


def test_tied_classes_share_a_mirrored_radius():
    assert mirror_by_rank(torch.tensor([1.0, 4, 1, 2])).tolist() == [3, 1, 3, 1]


def contrast_by_loops(embeddings, prototypes, labels, temperature):
    pool = [*zip(embeddings, labels, strict=True), *((p, c) for c, p in enumerate(prototypes))]
    total = 0
    for i, (anchor, label) in enumerate(pool[: len(labels)]):
        members = [[anchor @ v / temperature for k, (v, y) in enumerate(pool) if y == c and k != i] for c in range(4)]
        denominator = sum(np.mean(np.exp(group)) for group in members)
        total -= np.mean(members[label]) - math.log(denominator)
    return total / len(labels)


@given(st.lists(st.integers(0, 3), min_size=2, max_size=9), st.sampled_from([0.02, 0.1, 1]))
def test_balanced_contrast(labels, temperature):
    vectors = F.normalize(torch.randn(len(labels) + 4, 5, generator=torch.Generator().manual_seed(sum(labels))))
    ours = balanced_contrast(vectors[4:], vectors[:4], torch.tensor(labels), temperature)
    exact = vectors.double().numpy()
    assert ours.item() == pytest.approx(
        contrast_by_loops(exact[4:], exact[:4], labels, temperature), rel=1e-4, abs=1e-5
    )


def test_bcl_adds_contrast_on_two_views_to_balanced_softmax():
    head = make_head("bcl", COUNTS)
    with torch.no_grad():
        embeddings = F.normalize(head.embed(VIEWS[1:].flatten(0, 1))).numpy()
        prototypes = F.normalize(head.embed_class(head.linear.weight.T)).numpy()
    fit = F.cross_entropy(linear(head) + torch.tensor(PRIOR).log(), Y).item()
    assert loss(head) == pytest.approx(
        2 * fit + 0.6 * contrast_by_loops(embeddings, prototypes, Y.tolist() * 2, 0.1), rel=1e-5
    )


def test_shike():
    head = make_head("shike", COUNTS)
    early = late = 0

    def kl(a, b):
        return (softmax(a) * np.log(softmax(a) / softmax(b))).sum()

    for z, y in zip(30 * cosines(head).reshape(8, 3, 4), Y.tolist(), strict=True):
        hardest = max((j for j in range(4) if j != y), key=lambda j: z[:, j].mean())
        teacher = [0 if j == y else z[:, j].mean() if j == hardest else z[:, j].max() for j in range(4)]
        for m in range(3):
            student = [-30 if j == y else z[m, j] for j in range(4)]
            early += (
                -math.log(softmax(z[m])[y]) + 10 / 4 * kl(teacher, student) + sum(kl(z[k], z[m]) for k in range(3)) / 4
            )
            late -= math.log(softmax(z[m] + np.log(PRIOR))[y])
    assert loss(head, 8) == pytest.approx(early / 8, rel=1e-5)
    assert loss(head, 9) == pytest.approx(late / 8, rel=1e-5)


@pytest.mark.parametrize("name", HEADS)
def test_a_class_with_no_image_is_refused_by_name(name):
    with pytest.raises(AesError, match="class 2"):
        make_head(name, [50, 5, 0])


@pytest.mark.parametrize("name", HEADS)
@pytest.mark.parametrize("counts", [[1, 1], [100_000, 1]])
@pytest.mark.parametrize("scale", [0, 1e-6, 1e4])
def test_finite_on_awkward_inputs(name, counts, scale):
    head, views = make_head(name, counts), (scale * VIEWS).requires_grad_()
    head.start_epoch(9)
    value = head.loss(views, torch.zeros(8, dtype=torch.long))
    value.backward()
    assert value.isfinite()
    assert all(tensor.grad.isfinite().all() for tensor in (views, *head.parameters()))


@pytest.mark.parametrize("name", HEADS)
@given(order=st.permutations(range(4)), counts=st.lists(st.sampled_from([2, 5, 40, 300]), min_size=4, max_size=4))
def test_permuting_classes_changes_no_loss(name, order, counts):
    order = torch.tensor(order)
    head, permuted = make_head(name, counts), make_head(name, [counts[c] for c in order])
    for key, weight in head.named_parameters():
        if key.startswith(("linear", "cosine")):
            permuted.get_parameter(key).data = weight.data.unflatten(-1, (-1, 4))[..., order].flatten(-2)
    for epoch in 0, 9:
        head.start_epoch(epoch)
        permuted.start_epoch(epoch)
        assert permuted.loss(VIEWS, order.argsort()[Y]).item() == pytest.approx(head.loss(VIEWS, Y).item(), rel=1e-4)


@pytest.mark.parametrize("name", HEADS)
def test_prediction_averages_logits_over_views(name):
    head = make_head(name, COUNTS).eval()
    with torch.no_grad():
        for weight in head.parameters():  # a head that starts at zero would pass whatever it did
            weight.normal_()
    first, second = head(VIEWS[0]), head(VIEWS[1])
    assert (first - second).abs().max() > 0.1
    torch.testing.assert_close(head.predict(VIEWS[:2]), (first + second) / 2, atol=1e-4, rtol=1e-4)
