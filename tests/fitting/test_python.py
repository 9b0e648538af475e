"""The Python interface, and the documented examples."""

import json
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import aes
from aes.speed import plain
from tests.fitting.helpers import bursts
from tests.helpers import ROOT, tiny_weights, write_images

X, NUMBERS = make_blobs([60, 20, 6], 5, random_state=0)
Y = np.array(["ant", "bee", "cat"])[NUMBERS]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_documented_example_runs_and_learns(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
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


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_methods_subset_invariance,
        estimator_checks.check_sample_weight_equivalence_on_dense_data,
        estimator_checks.check_sample_weights_shape,
        estimator_checks.check_fit2d_1sample,
    ],
)
def test_scikit_learn_s_own_checks(check):
    check("AesClassifier", aes.AesClassifier(heads=["bs"]))


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_it_fits_without_gradients_and_with_any_random_state(mode):
    with mode():
        model = aes.AesClassifier(["bs"], np.array([0, 1, 1]), random_state=None).fit(X, Y)
    assert set(model.predict(X)) == {"bee", "cat"}


def test_weights_decide_a_disputed_region():
    twice, swapped = np.concatenate([X, X + 0.01]), np.concatenate([Y, np.where(Y == "ant", "bee", "ant")])
    for weights in (0.9, 0.02), (0.02, 0.9):
        model = aes.AesClassifier(["bs"], "training").fit(twice, swapped, sample_weight=np.repeat(weights, len(X)))
        assert model.score(X, Y) == pytest.approx(round(weights[0]), abs=0.1)


def test_groups_keep_the_confidence_honest():
    features, labels, scenes = bursts(0, classes=2, scenes=12, size=8, width=64, jitter=1.0)
    told = aes.AesClassifier(["bs"]).fit(features, labels, groups=scenes)
    misled = aes.AesClassifier(["bs"]).fit(features, labels, groups=np.arange(len(labels)))
    new = bursts(1, classes=2, scenes=200, size=1, width=64, jitter=1.0)[0]  # on which 50% is the truth
    assert told.predict_proba(new).max(1).mean() < misled.predict_proba(new).max(1).mean() - 0.05


def test_a_pipeline_scales_the_validation_set_or_is_told_how():
    raw, steps = 100 * X + 500, (StandardScaler(), aes.AesClassifier(heads=["bs"]))
    validation = {"aesclassifier__X_val": raw[1::2], "aesclassifier__y_val": Y[1::2]}
    assert make_pipeline(*steps).fit(raw[::2], Y[::2], **validation).score(raw, Y) > 0.95
    with pytest.raises(ValueError, match="transform_input"):
        make_pipeline(*steps, transform_input=None).fit(raw[::2], Y[::2], **validation)
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(*steps)
        assert pipeline.fit(raw[::2], Y[::2], X_val=raw[1::2], y_val=Y[1::2]).score(raw, Y) > 0.95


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


def test_a_plain_transformer_s_model_predicts_without_timm(tmp_path):
    for number, colour in enumerate([(200, 30, 30), (30, 30, 200)]):
        write_images(tmp_path / "photos" / str(number), 12, colour, size=32)
    name, images = "vit_tiny_patch16_224", sorted((tmp_path / "photos").glob("*/00[01].png"))
    options = {"backbone": name, "weights": tiny_weights(tmp_path, name), "size": 32, "independent": True}
    model = aes.fit(tmp_path / "photos", out=tmp_path / "model", frozen=True, **options)
    code = "import sys, aes; sys.modules['timm'] = None\n"
    code += "print(aes.load_model(sys.argv[1]).predict_proba(sys.argv[2:]).tolist())"
    printed = subprocess.run([sys.executable, "-c", code, tmp_path / "model", *images], capture_output=True, check=True)
    with torch.no_grad():
        pixels = torch.from_numpy(np.stack([model.backbone.frame.read(path) for path in images]))
        by_timm = model.backbone.encoders[0](pixels.permute(0, 3, 1, 2) / 255)
    assert "timm" in type(model.backbone.encoders[0].network).__module__
    np.testing.assert_allclose(json.loads(printed.stdout), model.classifier(by_timm[None]).exp(), atol=1e-3)
