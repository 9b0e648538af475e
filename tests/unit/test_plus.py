"""aes_plus: its fusion, and the heads that need no Stage 2."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from sklearn.linear_model import LogisticRegression

from aes.analysis.metrics import calibration_error
from aes.config import AesPlus
from aes.data.batches import stream
from aes.fusion import plus
from aes.fusion.plus import Plus, affordable, cross_fit_plus, fit_plus
from aes.heads import geometry
from aes.heads.geometry import Geometry
from aes.heads.probe import logistic_regression
from tests.helpers import make_cache, softmax

COUNTS = torch.tensor([400, 3, 150, 60, 30, 12, 8, 200])
SETTINGS = AesPlus()


def heads(labels, qualities, seed=0, lean=0.0):
    """Independent heads on unrelated scales, which lean toward the large classes."""
    noise = torch.randn(len(qualities), len(labels), 8, generator=stream("heads", seed, len(labels)))
    signal = torch.tensor(qualities)[:, None, None] * torch.eye(8)[labels]
    return (signal + noise + lean * COUNTS.log()) * torch.tensor([1, 300, 0.01])[: len(qualities), None, None] + 7


def share_right(logits, labels):
    return (logits.argmax(-1) == labels).float().mean(-1)


TEST = torch.arange(8).repeat(1000)


def test_the_rule_against_a_loop():
    torch.manual_seed(0)
    fusion, logits = Plus(2, COUNTS, 0.06).requires_grad_(False), torch.randn(2, 3, 8)
    for value in *fusion.parameters(), fusion.scale, fusion.usual_margin:
        value.uniform_(0.1, 1)
    p, log_counts = {name: value.numpy() for name, value in fusion.free.items()}, np.log(COUNTS.numpy())
    for n in range(3):
        x = [(z - z.mean()) * fusion.scale[t].item() for t, z in enumerate(logits[:, n].numpy())]
        margins = np.array([np.sort(z)[-1] - np.sort(z)[-2] - fusion.usual_margin[t].item() for t, z in enumerate(x)])
        fused = 0.18 * p["bias"] - 0.3 * p["strength"] * (log_counts - log_counts.mean())
        for t in range(2):
            for c, group in enumerate([0, 2, 0, 1, 1, 2, 2, 0]):
                weight = (
                    1.5
                    + 1.5 * p["common"][0]
                    + 0.5 * p["head"][t, 0]
                    + 0.2 * p["group"][t, group]
                    + 0.06 * p["own"][t, c]
                )
                weight += 0.2 * p["margin"][0] * (margins[t] - margins.mean()) + 0.1 * p["margin"][1] * margins.mean()
                fused[c] += weight * x[t][c]
        assert fusion(logits)[n].exp().numpy() == pytest.approx(softmax(fused), abs=1e-5)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([(2.0, 0.0, 0.0), (0.0, 2.5, 0.5), (1.0, 1.0, 1.0)]))
def test_it_is_calibrated_and_no_worse_than_its_best_head(seed, qualities):
    labels = torch.arange(8).repeat(80)
    fusion = fit_plus(heads(labels, qualities, seed), labels, COUNTS, SETTINGS).fusion
    logits = heads(TEST, qualities, seed)
    confidence, predicted = fusion(logits).exp().max(-1)
    assert share_right(fusion(logits), TEST) > share_right(logits, TEST).max() - 0.015
    assert calibration_error(confidence.numpy(), (predicted == TEST).numpy()) < 5


@pytest.mark.parametrize(("qualities", "rule"), [((1.0, 1.0, 1.0), "equal"), ((2.0, 0.0, 0.0), "weighted")])
def test_it_takes_the_simplest_rule_that_does_as_well(qualities, rule):
    labels = torch.arange(8).repeat(40)
    assert fit_plus(heads(labels, qualities), labels, COUNTS, SETTINGS).rule == rule


def test_heads_that_know_different_classes_get_class_wise_weights():
    def specialists(labels):
        tail = (COUNTS < 20)[labels, None]
        return heads(labels, (3.0, 0.0)).where(tail, heads(labels, (0.0, 3.0)))

    labels = torch.arange(8).repeat(80)
    fusion, rule, _ = fit_plus(specialists(labels), labels, COUNTS, SETTINGS)
    assert rule in ("class_wise", "arbitrated")
    assert share_right(fusion(specialists(TEST)), TEST) > 0.85


def test_a_skewed_validation_set_still_gives_a_balanced_prior():
    labels = torch.arange(8).repeat_interleave(COUNTS * (COUNTS > 3))  # one class has no image at all
    fusion = fit_plus(heads(labels, (1.5, 1.5), lean=0.3), labels, COUNTS, SETTINGS).fusion
    shares = fusion(heads(TEST, (1.5, 1.5), lean=0.3)).exp().mean(0)
    assert shares.tolist() == pytest.approx([1 / 8] * 8, abs=0.03)


@pytest.mark.parametrize("labels", [[0], [2, 2, 2], [0, 1], list(range(8))])
def test_almost_no_validation_gives_finite_sensible_answers(labels):
    labels = torch.tensor(labels)
    constant = torch.zeros(1, len(labels), 8)
    fusion = fit_plus(torch.cat([heads(labels, (3.0, 3.0)), constant]), labels, COUNTS, SETTINGS).fusion
    fused = fusion(torch.cat([heads(TEST, (3.0, 3.0)), torch.zeros(1, len(TEST), 8)]))
    assert fused.isfinite().all()
    assert share_right(fused, TEST) > 0.95


def test_a_large_validation_set_is_thinned_evenly(monkeypatch):
    monkeypatch.setattr(plus, "LOGITS", 2 * 3 * 7)
    labels = torch.tensor([0] * 20 + [1] * 20 + [2])
    assert labels[affordable(labels, 2, 3)].bincount().tolist() == [3, 3, 1]


def test_a_fold_s_own_labels_do_not_reach_its_fusion():
    labels = torch.arange(8).repeat(30)
    logits, fold = heads(labels, (1.5, 1.5)), torch.arange(240) // 80
    wrong = labels.where(torch.arange(240) >= 8, (labels + 1) % 8)
    (a, first), (b, second) = (cross_fit_plus(logits, own, fold, COUNTS, SETTINGS) for own in (labels, wrong))
    assert a.rule == b.rule
    assert [first[index](logits).equal(second[index](logits)) for index in range(3)] == [True, False, False]


def test_geometry_against_numpy():
    cache = make_cache(counts=(70, 30, 9, 8), features=6)

    def unit(x):
        return x / np.linalg.norm(x, axis=-1, keepdims=True).clip(1e-9)

    views, y = unit(torch.cat([cache.train, cache.augmented]).double().sqrt().numpy()), cache.train_labels.numpy()
    means = np.stack([views[:, y == c].mean((0, 1)) for c in range(4)])
    within = np.cov((views - means[y]).reshape(-1, 6).T, bias=True)
    whitening = np.linalg.inv(sqrtm(0.9 * within + 0.1 * np.trace(within) / 6 * np.eye(6)))
    queries, centres, exemplars = (
        unit((x - means.mean(0)) @ whitening) for x in (unit(cache.val.sqrt().numpy()).mean(0), means, views.mean(0))
    )
    kernel = np.stack([np.exp(25 * queries @ exemplars[y == c].T).mean(1) for c in range(4)], 1)
    ours = Geometry.fit(cache, SETTINGS)(cache.val).numpy()
    assert ours == pytest.approx(np.stack([queries @ centres.T, np.log(kernel)]), abs=2e-3)


def test_the_largest_classes_give_up_exemplars_first(monkeypatch):
    monkeypatch.setattr(geometry, "EXEMPLARS", 18)
    assert Geometry.fit(make_cache(counts=(7, 30, 3, 8)), SETTINGS).sizes.tolist() == [5, 5, 3, 5]


def test_the_probe_is_scikit_learn_s_logistic_regression():
    cache = make_cache()
    weight, bias = logistic_regression(cache.train[0], cache.train_labels, 4)
    expected = (
        LogisticRegression(tol=1e-8, max_iter=999).fit(cache.train[0], cache.train_labels).predict_proba(cache.val[0])
    )
    assert (cache.val[0] @ weight.T + bias).softmax(1).numpy() == pytest.approx(expected, abs=0.01)
