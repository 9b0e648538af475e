import inspect

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aes.analysis.audit import label_oracle
from aes.data.batches import rank_in_class
from aes.errors import AesError
from aes.fusion.base import TOGETHER, Validation, fit
from aes.fusion.prior import strength_scores
from aes.fusion.scaf import arbitrate
from aes.heads.runs import choice
from tests.helpers import make_cache, params, softmax

RULES = ["scaf", "mean", "max_logit", "class_weighted"]
COUNTS = torch.tensor([5, 300, 40, 12])
SETTINGS = params().scaf


def evidence(seed=0):
    generator = torch.Generator().manual_seed(seed)
    labels = torch.arange(4).repeat(6)
    noise = torch.randint(4, (5, 3, 24), generator=generator)
    return Validation(torch.where(torch.rand(5, 3, 24, generator=generator) < 0.5, labels, noise), labels, COUNTS)


@given(st.integers(0, 999))
def test_phase_a_against_eq_16_to_19(seed):
    validation, weights = evidence(seed), np.full((3, 4), 1 / 3)
    labels = validation.labels.numpy()
    for predictions in validation.predictions.numpy():
        for c in range(4):
            accuracy = [(p[labels == c] == c).mean() for p in predictions]
            mean, tail = np.mean(accuracy), bool(COUNTS[c] < 20)
            boost = 1 + 2.2 * (1 - COUNTS[c].item() / 357) * (1 - mean) * tail
            scores = [
                (a + 0.5 * max(0, a - mean) + 0.9 * np.clip((p == c).mean() - 1 / 4, -0.05, 0.2)) * boost
                for a, p in zip(accuracy, predictions, strict=True)
            ]
            momentum, temperature = (0.38, 0.54) if tail else (0.94, 0.9)
            weights[:, c] = momentum * weights[:, c] + (1 - momentum) * softmax(np.array(scores) / temperature)
    assert fit(choice(params(), "scaf"), validation).history[-1].numpy() == pytest.approx(weights, abs=1e-5)


@given(st.integers(0, 999), st.sampled_from([-5, 0, 5]))
def test_phase_b_against_eq_20_and_21(seed, shift):
    generator = torch.Generator().manual_seed(seed)
    logits = 2 * torch.randn(30, 4, generator=generator) + torch.randn(3, 30, 4, generator=generator) + shift
    weights = torch.rand(3, 4, generator=generator).softmax(0)
    decision, w = arbitrate(logits, weights, SETTINGS), weights.numpy()
    for i, z in enumerate(logits.transpose(0, 1).numpy()):
        predicted = z.argmax(1)
        if len(set(predicted)) == 1:
            head, expected = TOGETHER, sum(w[t] * softmax(z[t]) for t in range(3))
        else:
            scores = []
            for t, (*_, second, first) in enumerate(np.sort(z)):
                margin = (first - second) / (abs(first) + abs(second))
                scores.append(softmax(z[t] / 0.45).max() * (1 + 1.05 * w[t, predicted[t]]) + 0.55 * margin)
            head = np.argmax(scores)
            expected = softmax(z[head])
        assert decision.head[i] == head
        assert decision.probabilities[i].numpy() == pytest.approx(expected / expected.sum(), abs=1e-5)


def test_missing_validation_images_are_made_up_from_the_group():
    counts = torch.tensor([500, 400, 300, 50, 3])
    labels = torch.tensor([1, 2, 2, 2, 2, 3, 3, 3, 3])
    predictions = torch.tensor([0, 2, 2, 2, 0, 3, 0, 0, 0])
    head, everyone = 3 / 5, 4 / 9
    expected = [head, 3 * head / 4, 3 / 4, 1 / 4, everyone]
    validation = Validation(predictions[None, None], labels, counts)
    assert validation.class_accuracy()[0, 0].tolist() == pytest.approx(expected)
    assert fit(choice(params(), "scaf"), validation).history.isfinite().all()


def test_the_first_images_of_each_class():
    assert rank_in_class(torch.tensor([2, 0, 2, 2, 0])).tolist() == [0, 0, 1, 2, 1]
    assert make_cache(per_class=3).first_validation(2).tolist() == [True, True, False] * 4


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_takes_logits_alone_and_treats_images_separately(rule):
    fusion = fit(choice(params(), rule), evidence())
    logits = 50 * torch.randn(3, 9, 4, generator=torch.Generator().manual_seed(0))
    assert list(inspect.signature(fusion).parameters) == ["logits"]
    together = fusion(logits).probabilities
    torch.testing.assert_close(together.sum(-1), torch.ones(9))
    torch.testing.assert_close(torch.cat([fusion(one).probabilities for one in logits.split(1, 1)]), together)


def test_simple_rules_worked_example():
    logits = torch.tensor([[[0.6, 0.4]], [[0.1, 0.9]]]).log() + torch.tensor([5.0, 0])[:, None, None]
    validation = Validation(torch.tensor([[[0, 0], [1, 1]]]), torch.tensor([0, 1]), torch.tensor([9, 9]))
    results = {rule: fit(choice(params(), rule), validation)(logits).probabilities[0].tolist() for rule in RULES}
    votes = np.array([0.6 * np.e + 0.1, 0.4 + 0.9 * np.e])
    assert results["mean"] == pytest.approx([0.35, 0.65])
    assert results["max_logit"] == pytest.approx([0.6, 0.4])
    assert results["class_weighted"] == pytest.approx(votes / votes.sum())


def test_logit_adjustment_scores_each_strength():
    logits = torch.tensor([[[7.0, 0], [3, 0]]])  # log(99) = 4.6: strength 1 mends the second, 2 breaks the first
    scores = strength_scores([logits], torch.tensor([0, 1]), torch.tensor([99, 1]), [0, 1, 2])
    assert scores[:, 0].tolist() == [0.5, 1, 0.5]


def test_the_oracle_follows_the_label_it_is_shown_and_cannot_be_chosen():
    logits, weights, label = torch.tensor([[[3.0, 1]], [[1, 3]]]), torch.full((2, 2), 0.5), torch.tensor([1])
    assert label_oracle(logits, label, label, weights, SETTINGS).item()
    assert not label_oracle(logits, 1 - label, label, weights, SETTINGS).item()
    with pytest.raises(AesError, match=r"stage2\.fusion should be one of class_weighted, max_logit, mean, scaf"):
        params({"stage2.fusion": "label_oracle"})
