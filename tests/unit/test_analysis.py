import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cosine
from scipy.stats import spearmanr

from aes.analysis.audit import audit
from aes.analysis.blindness import gradient_statistics
from aes.analysis.clock import peak_mib
from aes.analysis.difference import Difference, corrected, difference, verdict
from aes.analysis.metrics import accuracy, calibration_error
from aes.analysis.trust import auroc, fpr_at_95, trust_scores
from aes.data.groups import class_hits
from aes.heads.train import train_runs
from aes.speed import scale
from aes.speed.table import scaled
from tests.helpers import make_cache, make_run, params


def test_overall_and_balanced_accuracy_differ_on_a_skewed_test_set():
    labels = np.repeat([0, 1], [90, 10])
    scores = accuracy(labels == 0, labels, np.array([500, 5]))
    assert scores == {"all": 90, "balanced": 50, "head": 100, "medium": None, "tail": 0}


def test_an_empty_group_is_none_and_an_untested_class_is_left_out():
    scores = accuracy(np.array([True, False, True]), np.array([0, 0, 2]), np.array([60, 30, 5]))
    assert (scores["head"], scores["medium"], scores["tail"], scores["balanced"]) == (None, 50, 100, 75)


@given(st.integers(0, 999))
def test_auroc_is_the_share_of_pairs_in_order(seed):
    random = np.random.default_rng(seed)
    positive, score = np.arange(20) < 7, random.integers(0, 5, 20)
    pairs = [(a > b) + (a == b) / 2 for a in score[:7] for b in score[7:]]
    assert auroc(positive, score) == pytest.approx(100 * np.mean(pairs))


def test_trust_worked_examples():
    assert calibration_error(np.array([0.95, 1, 0.55, 0.55]), np.array([1, 0, 1, 1])) == pytest.approx(
        100 * (0.95 + 0.9) / 4
    )
    # Nine of ten positives rank first; the last ties with one of four negatives. Halfway there, 1/8 are let in.
    assert fpr_at_95(np.arange(14) < 10, np.array([2] * 9 + [1, 1, 0, 0, 0])) == pytest.approx(12.5)
    right, unsure = np.array([True, True, False]), np.array([0.1, 0.2, 0.9])
    scores = trust_scores(right, ~right, unsure, np.array([0.5]))
    assert scores == {"failure_auroc": 100, "failure_fpr95": 0, "tail_auroc": 100, "ood_auroc": pytest.approx(200 / 3)}
    assert trust_scores(right | True, right & False, unsure, unsure)["failure_auroc"] is None


def test_a_difference_over_runs_alone_has_student_s_interval():
    ours, theirs = np.array([48.1, 49.6, 47.2]), np.array([45.0, 47.1, 45.9])
    for paired, test in (True, stats.ttest_rel), (False, stats.ttest_ind):
        for among in 1, 20:
            expected = test(ours, theirs).confidence_interval(1 - 0.05 / among)
            assert difference(ours, theirs, paired, 0, among) == pytest.approx((2.3, *expected))


def test_one_run_leaves_only_the_test_images_and_borrows_the_other_row_s_spread():
    one, other = np.array([50.0]), np.array([48.0])
    assert difference(one, other, True, 0.25, 1) == pytest.approx((2, 2 - 0.98, 2 + 0.98), abs=1e-4)
    assert difference(one, other, True, 0, 1) is None
    reach = 4.3027 * (1 + 1 / 3) ** 0.5
    assert difference(np.array([49.0, 50, 51]), other, False, 0, 1).high == pytest.approx(2 + reach, abs=1e-3)


@pytest.mark.parametrize("of_runs", [0.1, 0.5, 4])
def test_intervals_of_three_runs_cover_the_truth(of_runs):
    random, misses = np.random.default_rng(0), 0
    for _ in range(2000):
        observed = random.normal(0, 0.2) + random.normal(0, of_runs, 3)
        found = difference(observed, np.zeros(3), True, 0.2**2, 1)
        misses += not found.low <= 0 <= found.high
    assert misses < 0.085 * 2000


def test_an_interval_widens_for_being_one_of_ten():
    assert corrected(Difference(1, 0, 3), 10) == pytest.approx((1, 1 - 1.4322, 1 + 2 * 1.4322), abs=1e-3)


def test_verdicts():
    assert [verdict(Difference(0, *ends)) for ends in [(0.1, 2), (-1, 1), (-2, -0.1), (0, 0)]] == [
        "holds",
        "cannot tell",
        "does not hold",
        "does not hold",
    ]
    assert [verdict(Difference(0, *ends), 1) for ends in [(-0.9, 0), (-1.5, 0), (-3, -1.1)]] == [
        "holds",
        "cannot tell",
        "does not hold",
    ]


def test_gradient_statistics_against_scipy():
    means, counts, difficulty = np.random.default_rng(0).uniform(1, 9, (3, 12))
    assert list(gradient_statistics(means, counts, difficulty).values()) == pytest.approx(
        [
            spearmanr(means * counts, counts)[0],
            spearmanr(means, np.log(counts))[0],
            spearmanr(means, difficulty)[0],
            cosine(means * counts, 1 / counts),
            cosine(means, 1 / counts),
        ]
    )


@torch.inference_mode()
def _audit(trained, cache, labels):
    return {way: hits for way, (hits, _) in audit(trained, cache, cache.val, labels, params().scaf, 20, [0, 1]).items()}


def test_the_audit_orders_its_rows_and_leaves_the_last_epoch_loaded():
    cache = make_cache(noise=2, per_class=100)
    ((_, trained),) = train_runs(
        [make_run(["los", "bs", "ars"], epochs=3).model_copy(update={"snapshots": True})], cache
    )
    last = trained.model.predictions(cache.val)
    right = _audit(trained, cache, cache.val_labels)
    assert right["any_head"].equal((last == cache.val_labels).any(0))
    assert any(right["best_head"].equal(head == cache.val_labels) for head in last)
    assert not (right["label_oracle"] & ~right["any_head"]).any()
    assert right["label_oracle"].sum() > max(right["aes"].sum(), right["shuffled_oracle"].sum())
    assert len(right["best_epoch"]) == 80
    assert trained.model.predictions(cache.val).equal(last)


def test_scaling_a_timing_counts_start_up_once():
    assert scaled(first=10 + 2, one=1 + 2, many=1 + 5 * 2, timed=5, steps=100) == 10 + 100 * 2


def test_the_scale_check_in_miniature(tmp_path, monkeypatch):
    for name, value in {"SAMPLES": 600, "FEATURES": 8, "CLASSES": 5, "STEPS": 2, "tune_process": lambda: None}.items():
        monkeypatch.setattr(scale, name, value)
    scale.write_scale(tmp_path / "scale.csv")
    (file,) = tmp_path.iterdir()
    table = pd.read_csv(file, index_col="case")
    assert list(table.index) == ["stage2_2_steps", "scaf", "aes_plus"]
    assert table["peak_mib"].is_monotonic_increasing
    assert table["peak_mib"].iloc[-1] == pytest.approx(peak_mib(), rel=0.2)
    assert set(table["device"]) == {f"{torch.get_num_threads()}-thread CPU"}


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans(), st.booleans()), max_size=30))
def test_hits_are_counted_by_class_for_each_head(images):
    labels, *right = np.array(images, int).reshape(-1, 3).T
    expected = [[sum(image[head] for image in images if image[0] == c) for c in range(4)] for head in (1, 2)]
    assert class_hits(np.array(right, bool), labels, 4).tolist() == expected
