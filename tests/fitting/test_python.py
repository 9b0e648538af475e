"""The Python interface, and the documented examples."""

import pickle
import re

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import aes
from aes.speed import plain
from tests.helpers import ROOT

X, NUMBERS = make_blobs([60, 20, 6], 5, random_state=0)
Y = np.array(["ant", "bee", "cat"])[NUMBERS]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_documented_example_runs_and_learns(example):
    names = {}
    exec(example, names)
    assert names["accuracy"] > 0.75


def test_the_estimator_works_with_scikit_learn_s_tools():
    pipeline = make_pipeline(StandardScaler(), aes.AesClassifier(heads=["bs"]))
    assert cross_val_score(pipeline, X, Y, cv=2, scoring="balanced_accuracy").min() > 0.9
    fitted = clone(pipeline).fit(X, Y)
    assert fitted.classes_.tolist() == ["ant", "bee", "cat"]
    assert pickle.loads(pickle.dumps(fitted)).predict_proba(X) == pytest.approx(
        clone(pipeline).fit(X, Y).predict_proba(X)
    )


def test_its_own_validation_set_and_a_prior_changed_after_fitting():
    model = aes.AesClassifier().fit(X[::2], Y[::2], X[1::2], Y[1::2])
    assert model.model_.counts.sum() == 43
    assert set(model.set_params(prior={"ant": 0, "bee": 1, "cat": 1}).predict(X)) == {"bee", "cat"}


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        ({"heads": ["focal"]}, (X, Y), "should be one of ars"),
        ({"prior": "flat"}, (X, Y), "should be balanced, training"),
        ({}, (X, ["ant"] * len(X)), "has 1 classes"),
        ({}, (X[:3], [0, 1, 2]), "No sample is left for validation"),
        ({}, (X, Y, X[:1], ["dog"]), "'dog'"),
    ],
)
def test_bad_arguments_are_value_errors(settings, data, message):
    with pytest.raises(ValueError, match=message):
        aes.AesClassifier(**settings).fit(*data)


def test_epcg_backward_equals_the_equations_as_printed():
    torch.manual_seed(0)
    shared = torch.nn.Linear(5, 4)
    heads = [aes.make_head(name, [60, 20, 6], 4, epochs=1, batch_size=86) for name in ("bs", "los", "ce")]
    features = shared(torch.tensor(X).float())
    losses = [head.loss([features], torch.tensor(NUMBERS)) for head in heads]
    parameters = list(torch.nn.ModuleList([shared, *heads]).parameters())
    each = [torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True) for loss in losses]
    gradients = [torch.cat([gradient.flatten() for gradient in own]) for own in each]
    expected = plain.epcg(gradients, [(gradient != 0).float() for gradient in gradients], 2)
    weights = aes.epcg_backward(losses, shared.parameters(), heads, temperature=2)
    torch.testing.assert_close(torch.cat([p.grad.flatten() for p in parameters]), expected, atol=1e-5, rtol=1e-4)
    assert weights.sum().item() == pytest.approx(1)


def test_a_head_s_settings_are_checked():
    assert aes.make_head("ars", [5, 2], 3, epochs=1, batch_size=2, max_margin=0.2).settings.max_margin == 0.2
    with pytest.raises(aes.AesError, match="Did you mean max_margin"):
        aes.make_head("ars", [5, 2], 3, epochs=1, batch_size=2, max_margn=0.2)
