"""Accepting, sets of classes and unknown classes keep their word on new samples."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aes
from aes.fitting.calibration import _lower_quantile, error_curve
from tests.fitting.helpers import fails, metrics, rows, run

COUNTS = np.array([500, 300, 90, 60, 30, *[15] * 7])
CENTRES = 0.45 * np.random.default_rng(0).normal(size=(13, 48))
CENTRES[12] *= 2


def drawn(counts, seed):
    labels = np.repeat(np.arange(len(counts)), counts)
    return CENTRES[labels] + np.random.default_rng(seed).normal(size=(len(labels), 48)), labels


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("decisions")
    for name, (features, labels) in {"train": drawn(COUNTS, 1), "new": drawn([300] * 13, 2)}.items():
        np.savez(home / f"{name}.npz", features=features, labels=np.char.add("c|", labels.astype(str)))
    aes.fit(home / "train.npz", home / "model", independent=True)
    return home


@pytest.mark.parametrize(("prior", "counts"), [("balanced", [400] * 12), ("training", 5 * COUNTS)])
def test_the_error_stays_within_its_bound_and_much_is_accepted(home, prior, counts):
    model, (features, labels) = aes.load_model(home / "model"), drawn(counts, 3)
    decisions = model.decide(features, prior, max_error=0.08)
    wrong = np.array(model.classes)[decisions.probabilities.argmax(1)] != [f"c|{label}" for label in labels]
    assert wrong[decisions.accepted].mean() <= 0.08 < wrong.mean()
    ranked = wrong[np.argsort(-decisions.probabilities.max(1))]
    best_possible = np.flatnonzero(ranked.cumsum() <= 0.08 * np.arange(1, len(wrong) + 1)).max()
    assert decisions.accepted.sum() > 0.7 * best_possible


def test_predict_and_evaluate_agree_and_sets_cover_the_tail(home, tmp_path):
    options = home / "model", home / "new.npz", "--max-error", "10%", "--sets", 0.9, "--out"
    run("predict", *options, tmp_path / "p.csv")
    fails("add --unknown", "evaluate", *options, tmp_path / "report")
    run("evaluate", *options, tmp_path / "report", "--unknown", "--independent")
    found, figures = rows(tmp_path / "p.csv"), metrics(tmp_path / "report")["decisions"]
    assert list(found[0]) == ["path", "label", "confidence", "accepted", "set", "unknown"]
    known, labels = found[:3600], np.load(home / "new.npz")["labels"]
    covered = [f'"{label}"' in row["set"] for row, label in zip(known, labels, strict=False)]
    assert figures["coverage_tail"] == pytest.approx(100 * np.mean(covered[1500:]), abs=0.01)
    assert min(figures[f"coverage_{name}"] for name in ("head", "medium", "tail")) > 86
    assert figures["set_size"] < 3
    assert figures["accepted"] == pytest.approx(sum(row["accepted"] == "true" for row in known) / 36, abs=0.01)
    assert figures["unknown_marked"] == pytest.approx(
        sum(row["unknown"] == "true" for row in found[3600:]) / 3, abs=0.01
    )
    assert figures["known_marked"] < 8 < 20 < figures["unknown_marked"]
    assert ("true", "true") not in {(row["accepted"], row["unknown"]) for row in found}


def test_what_the_data_cannot_support_is_said(home, tmp_path, caplog):
    run("predict", home / "model", home / "new.npz", "--max-error", 1e-4, "--sets", 0.9999, "--out", tmp_path / "p.csv")
    assert {(row["accepted"], row["set"].count('"')) for row in rows(tmp_path / "p.csv")} == {("false", 24)}
    assert "cannot support an error of at most 0.01%" in caplog.text
    assert "each set holds every class" in caplog.text
    fails("between 0 and 1", "predict", home / "model", home / "new.npz", "--max-error", 5)
    (shutil.copytree(home / "model", tmp_path / "m") / "calibration.safetensors").unlink()
    fails("need the calibration.safetensors", "predict", tmp_path / "m", home / "new.npz", "--sets", 0.9)


def test_the_bound_is_exact_for_no_error_and_counts_groups():
    confidence, right, weights = np.ones(100), np.zeros(100, bool), np.full(100, 0.01)
    for groups, size in (np.arange(100), 100), (np.arange(100) // 10, 10):
        assert error_curve(confidence, right, weights, groups).bounds == pytest.approx([1 - 0.05 ** (1 / size)])


@given(st.integers(1, 200), st.floats(0.01, 0.5))
def test_with_equal_weights_the_cut_is_the_conformal_order_statistic(size, share):
    rank = int(share * (size + 1) + 1e-7)
    values = np.random.default_rng(size).permutation(size) + 1.0
    assert _lower_quantile(values, np.ones(size), share) == (rank or -np.inf)
