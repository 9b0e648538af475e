import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aes.config import Split
from aes.data.catalogue import Catalogue
from aes.data.formats import digits
from aes.data.groups import GROUPS, group_of
from aes.data.splits import long_tailed_counts, split
from aes.errors import AesError
from tests.helpers import class_folders, params, write_images


def settings(**changes):
    return Split(**{"seed": 0, "order": "name", "largest": 500, "pool": 100, "image_size": 8} | changes)


def numbered(classes, size):
    train = [list(range(c * size, (c + 1) * size)) for c in range(classes)]
    return Catalogue(
        [str(c) for c in range(classes)], {"train": train, "test": [[-1 - c] for c in range(classes)]}, None
    )


def sizes(part):
    return [len(members) for members in part]


def assert_disjoint(parts):
    numbers = [number for part in parts.values() for members in part for number in members]
    assert len(numbers) == len(set(numbers))


@pytest.mark.parametrize(
    ("ratio", "images", "groups"), [(100, 10_847, [35, 35, 30]), (50, 12_608, [41, 41, 18]), (10, 19_573, [69, 31, 0])]
)
def test_the_standard_cifar100_subsets(ratio, images, groups):
    parts = split(numbered(100, 500), ratio, settings())
    counts = np.array(sizes(parts["train"]))
    assert counts.sum() == images
    assert np.bincount(group_of(counts), minlength=3).tolist() == groups
    assert parts["train"][0][:5] == [90, 254, 283, 445, 461]
    assert [number - 500 for number in parts["train"][1][:5]] == [277, 307, 436, 88, 261]
    assert sizes(parts["val"]) == np.minimum(100, 500 - counts).tolist()


def test_cifar10_sizes():
    assert [sum(long_tailed_counts(10, 5000, ratio)) for ratio in (100, 50)] == [12_406, 13_996]


def test_the_seed_decides_the_subset():
    first, again, other = (split(numbered(100, 500), 100, settings(seed=seed)) for seed in (0, 0, 1))
    assert first == again
    assert first["train"] != other["train"]
    assert sizes(first["train"]) == sizes(other["train"])


@given(st.integers(2, 12), st.floats(1, 49) | st.just(49), st.integers(0, 99))
def test_any_ratio_gives_disjoint_nested_sets_with_no_empty_class(classes, ratio, seed):
    chosen = settings(largest=49, pool=5, seed=seed)
    parts, milder = (split(numbered(classes, 60), r, chosen) for r in (ratio, max(1, ratio / 2)))
    assert_disjoint(parts)
    assert min(sizes(parts["train"])) >= 1
    assert all(set(a) <= set(b) for a, b in zip(parts["train"], milder["train"], strict=True))


def test_groups_do_not_assume_sorted_classes():
    assert [GROUPS[g] for g in group_of(np.array([19, 101, 20, 100]))] == ["tail", "head", "medium", "medium"]


def test_small_folders_are_split_without_starving_the_tail(tmp_path):
    for index, count in enumerate([40, 5, 2, 1]):
        write_images(tmp_path / f"c{index}", count, seed=index)
    parts = split(class_folders(tmp_path, 8), None, settings())
    assert_disjoint(parts)
    assert [sizes(parts[name]) for name in ("train", "val", "test")] == [[27, 3, 2, 1], [5, 1, 0, 0], [8, 1, 0, 0]]


def test_copies_of_an_image_never_straddle_sets(tmp_path):
    write_images(tmp_path / "a", 20)
    write_images(tmp_path / "a" / "copies", 12)
    write_images(tmp_path / "b", 20, seed=1)
    catalogue = class_folders(tmp_path, 8)
    parts = split(catalogue, None, settings())
    train, val, test = (
        {image.tobytes() for m in parts[name] for image in catalogue.read(m)} for name in ("train", "val", "test")
    )
    assert not train & val
    assert not (train | val) & test


def test_a_class_too_small_for_the_ratio_is_named():
    with pytest.raises(AesError, match="needs 500 training images of class '0', which has 60"):
        split(numbered(3, 60), 10, settings())


def test_a_balanced_split_that_leaves_no_validation_is_refused():
    with pytest.raises(AesError, match="No image is left for the val set"):
        split(numbered(3, 500), 1, settings())


def test_the_demo_split():
    parts = split(digits.catalogue(), 50, params().selected.split)
    assert_disjoint(parts)
    assert (max(sizes(parts["train"])), sizes(parts["val"]), sizes(parts["test"])) == (110, [10] * 10, [50] * 10)
