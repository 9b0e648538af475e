"""Finding related samples, dealing them into folds, and the score that results."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import binomtest
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

from aes import storage
from aes.fitting import likeness
from aes.fitting.classifier import default_run
from aes.fitting.crossval import Task, cross_validate
from aes.fitting.folds import NEVER, deal
from aes.fitting.headers import read_headers
from aes.fitting.intervals import accuracy_interval
from aes.fitting.partitions import joined
from aes.fitting.related import find_groups
from tests.fitting.helpers import bursts, metrics, rows, run, samples

SEEDS = st.integers(0, 999)
NUMBERS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 12)), min_size=1, max_size=40).map(np.array)


@given(NUMBERS)
def test_joined_partitions_against_a_closure(pairs):
    together = (pairs[:, None] == pairs).any(-1)
    for _ in range(6):
        together = together @ together
    groups = joined(*pairs.T)
    assert ((groups[:, None] == groups) == together).all()


@given(NUMBERS, SEEDS)
def test_groups_stay_whole_and_a_class_with_two_is_spread(pairs, seed):
    labels, groups = pairs[:, 0], pairs[:, 0] * 100 + pairs[:, 1]
    fold = deal(labels, groups, 5, seed)
    assert all(len(set(fold[groups == group])) == 1 for group in groups)
    for label in labels:
        count = len(set(groups[labels == label]))
        assert set(fold[labels == label]) == {NEVER} if count == 1 else len(set(fold[labels == label])) == min(count, 5)


@given(SEEDS)
def test_rare_classes_are_spread_when_sites_hold_several(seed):
    random = np.random.default_rng(seed)
    sites = np.concatenate([random.integers(12, size=300), *(random.choice(12, 2, False) for _ in range(8))])
    labels = np.repeat(np.arange(9), [300] + [2] * 8)
    fold = deal(labels, sites, 5, seed)
    assert all(len(set(fold[labels == label])) > 1 for label in range(9))


@given(SEEDS, st.sampled_from([3, 16, 128]))
def test_shuffled_bursts_are_found_in_any_dimension(seed, width):
    features, labels, scenes = bursts(seed, width=width, jitter=0.01)
    order = np.random.default_rng(seed).permutation(len(labels))
    assert adjusted_rand_score(scenes[order], find_groups(samples(features[order], labels[order])).groups) > 0.85


@given(SEEDS, st.sampled_from([1, 2, 8, 64]), st.sampled_from([0.3, 30]))
def test_independent_samples_stay_apart(seed, width, signal):
    features, labels, _ = bursts(seed, scenes=60, size=1, width=width, signal=signal)
    groups = find_groups(samples(features, labels, [f"{n % 7}/IMG_{n}.jpg" for n in range(240)])).groups
    assert np.bincount(groups).max() <= 15
    assert len(set(groups)) > (0.9 if width > 2 else 0.5) * 240


def test_blocks_of_distances_give_the_same_groups(monkeypatch):
    data = samples(*bursts(0, jitter=0.5)[:2])
    whole = find_groups(data).groups
    monkeypatch.setattr(likeness, "CELLS", 100)
    assert (find_groups(data).groups == whole).all()


def test_bursts_are_found_in_a_class_too_large_to_compare_in_pairs(monkeypatch):
    monkeypatch.setattr(likeness, "REGION", 100)
    features, labels, scenes = bursts(0, classes=2, scenes=100)
    assert adjusted_rand_score(scenes, likeness.Space(features, labels).near_copies()) > 0.99


@pytest.mark.parametrize("reason", ["folder", "file name", "capture time", "the given groups", "file order"])
def test_loose_groups_are_found_from_what_the_data_offer(reason):
    features, labels, scenes = bursts(0, scenes=10, width=128, jitter=1.3)
    order = np.arange(200) if reason == "file order" else np.random.default_rng(0).permutation(200)
    features, labels, scenes = features[order], labels[order], scenes[order]
    offered = {
        "folder": {"paths": [f"visit{scene}/{n}.jpg" for n, scene in enumerate(scenes)]},
        "file name": {"paths": [f"all/track{scene}_{n}.jpg" for n, scene in enumerate(scenes)]},
        "capture time": {"times": 1000.0 * scenes + order % 5},
        "the given groups": {"groups": list(map(str, scenes))},
    }
    grouping = find_groups(samples(features, labels, **offered.get(reason, {})))
    assert adjusted_rand_score(scenes, grouping.groups) > (0.7 if reason == "file order" else 0.99)
    assert f"by {reason}" in str(grouping)


def test_look_alikes_do_not_merge_given_sites_but_do_join_lone_samples():
    features, labels, scenes = bursts(0)
    sites = np.arange(160) % 4
    for named, expected in (sites, sites), (np.arange(160), scenes):
        groups = find_groups(samples(features, labels, groups=list(map(str, named)))).groups
        assert adjusted_rand_score(expected, groups) == 1


def test_capture_times_are_read(tmp_path):
    for name, text in ("a.jpg", "1970:01:02 00:00:07"), ("b.jpg", "0000:00:00 00:00:00"):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = text
        Image.new("RGB", (8, 8)).save(tmp_path / name, exif=exif)
    data = samples(np.eye(2), np.arange(2), [str(tmp_path / name) for name in ("a.jpg", "b.jpg")])
    assert read_headers(data.files).times == pytest.approx([86407, np.nan], nan_ok=True)


@pytest.mark.parametrize(("hits", "size"), [(0, 900), (700, 900), (900, 900)])
def test_independent_samples_get_wilson_s_interval(hits, size):
    ends = accuracy_interval(np.arange(size) < hits, np.zeros(size, int), np.arange(size))
    assert ends == pytest.approx(100 * np.array(binomtest(hits, size).proportion_ci(method="wilson")), abs=0.02)


def test_the_interval_covers_the_truth_on_grouped_long_tailed_data():
    random, covered, widths = np.random.default_rng(0), [], []
    truth, owners = np.linspace(0.95, 0.45, 8), np.repeat(np.arange(8), [40, 20, 10, 6, 4, 3, 2, 2])
    for _ in range(400):
        groups = np.arange(len(owners)).repeat(random.integers(1, 9, len(owners)))
        right = random.random(len(groups)) < random.beta(truth[owners], 1 - truth[owners])[groups]
        low, high = accuracy_interval(right, owners[groups], groups)
        covered.append(low < 70 < high)
        widths.append(high - low)
    assert 0.9 < np.mean(covered) < 0.99
    assert np.mean(widths) < 30


def test_a_class_at_one_site_is_untested_and_the_site_s_other_classes_are_not():
    features, labels, _ = bursts(0, classes=3, scenes=12, size=1, signal=3)
    sites = np.where(labels == 2, 0, np.arange(36) % 4)
    validated = cross_validate(Task(features[None], labels, sites, default_run(["bs"], 0)))
    found = {
        int(row): int(best)
        for own, fused, *_ in validated.outputs()
        for row, best in zip(own, fused.argmax(1), strict=True)
    }
    assert found == dict(enumerate(labels[:24]))


def fitted(tmp_path, *options, **arrays):
    np.savez(tmp_path / "data.npz", **arrays)
    run("fit", tmp_path / "data.npz", "--out", tmp_path / "m", "--force", "--heads", "bs", *options)
    return metrics(tmp_path / "m")


def test_the_score_on_bursts_is_that_of_new_scenes(tmp_path, capsys):
    (train, labels, _), (test, test_labels, _) = bursts(0, 10, 75, 4, signal=0.4), bursts(1, 10, 200, 1, signal=0.4)
    split = ["train"] * len(train) + ["test"] * len(test)
    data = {"features": np.concatenate([train, test]), "labels": np.concatenate([labels, test_labels]), "split": split}
    found = fitted(tmp_path, **data)
    assert found["aes_plus_without_test"]["balanced"] == pytest.approx(found["aes_plus"]["balanced"], abs=5)
    assert "Grouped 3,000 of 3,000 samples" in (told := capsys.readouterr().out)
    assert "across your split" not in told
    flattered = fitted(tmp_path, "--independent", **data)["aes_plus_without_test"]["balanced"]
    assert flattered > found["aes_plus"]["balanced"] + 5


def test_the_score_on_independent_digits_is_not_pessimistic(tmp_path):
    features, labels = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(labels))
    found = fitted(tmp_path, features=features[order], labels=labels[order], split=["train"] * 600 + ["test"] * 1197)
    assert found["aes_plus_without_test"]["balanced"] == pytest.approx(found["aes_plus"]["balanced"], abs=5)


def test_the_test_set_does_not_reach_the_model_and_its_near_copies_are_named(tmp_path, capsys):
    features, labels, scenes = bursts(0, signal=1)
    split, weights = np.where(np.arange(160) % 5 == 4, "test", "train"), []
    for own in labels, np.where(split == "test", 3 - labels, labels):
        fitted(tmp_path, "--group", "site", features=features, labels=own, split=split, site=scenes)
        weights.append(storage.notes_of(tmp_path / "m/weights.safetensors")["digest"])
    assert weights[0] == weights[1]
    assert "32 of the 32 test samples have near-copies" in (told := capsys.readouterr().out)
    assert {int(a) // 5 - int(b) // 5 for a, b in re.findall(r"row (\d+) and row (\d+)", told)} == {0}
    folds = {(scenes[int(row["path"])], row["fold"]) for row in rows(tmp_path / "m/splits.csv") if row["fold"]}
    assert len(folds) == 32


def test_a_given_validation_set_is_what_is_scored_and_then_trains_too(tmp_path):
    features, labels, _ = bursts(0, scenes=20, size=1, signal=1)
    fitted(tmp_path, features=features, labels=labels, split=np.where(np.arange(80) % 4, "train", "val"))
    assert {(row["Training"], row["Tested"]) for row in rows(tmp_path / "m/classes.csv")} == {("20", "5")}
