import hashlib
import json
import pickle
import unicodedata
from dataclasses import replace
from importlib import import_module
from urllib.error import URLError

import numpy as np
import pytest
from PIL import Image
from torchvision.datasets import CIFAR10, CIFAR100

from aes.data.formats import cifar10, cifar100, imagenet_lt, inat2018
from aes.data.images import Frame, read_images
from aes.data.splits import split
from aes.errors import AesError
from tests.helpers import class_folders, list_images, params, write_images
from tests.unit.test_files import relative

NAMES = ["ant", "bee", "cat"]


def cifar(name, *arguments):
    return {"cifar10": cifar10.CIFAR10, "cifar100": cifar100.CIFAR100}[name].from_archive(*arguments)


def write_archive(root, name, monkeypatch):
    """Official-format batches in a shuffled order, and the same images as class folders."""
    dataset = {"cifar10": CIFAR10, "cifar100": CIFAR100}[name]
    folder, random = root / "archive" / dataset.base_folder, np.random.default_rng(0)
    folder.mkdir(parents=True)

    def dump(file, contents):
        (folder / file).write_bytes(pickle.dumps(contents, 2))
        return hashlib.md5((folder / file).read_bytes()).hexdigest()

    for part in "train", "test":
        files = [file for file, _ in getattr(dataset, f"{part}_list")]
        labels, pixels = random.permutation(30) % 3, random.integers(0, 256, (30, 3072), np.uint8)
        names = np.array([f"{NAMES[y]}_s_{n:06}.png" for y, n in zip(labels, random.permutation(30), strict=True)])
        for y, file, image in zip(labels, names, pixels, strict=True):
            (root / "folders" / part / NAMES[y]).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image.reshape(3, 32, 32).transpose(1, 2, 0)).save(root / "folders" / part / NAMES[y] / file)
        key, listed = "labels" if name == "cifar10" else "fine_labels", []
        for file, rows in zip(files, np.array_split(np.arange(30), len(files)), strict=True):
            batch = {"data": pixels[rows], key: labels[rows].tolist(), "filenames": names[rows].tolist()}
            listed.append([file, dump(file, batch)])
        monkeypatch.setattr(dataset, f"{part}_list", listed)
    monkeypatch.setitem(dataset.meta, "md5", dump(dataset.meta["filename"], {dataset.meta["key"]: NAMES}))


def chosen_pixels(catalogue):
    parts = split(catalogue, 4, params().selected.split.model_copy(update={"largest": 8}))
    return {name: [catalogue.read(members).tolist() for members in part] for name, part in parts.items()}


@pytest.mark.parametrize("name", ["cifar10", "cifar100"])
def test_the_archive_and_class_folders_give_the_same_subset(tmp_path, monkeypatch, name):
    write_archive(tmp_path, name, monkeypatch)
    archive, folders = cifar(name, tmp_path / "archive", "name", False), class_folders(tmp_path / "folders", 32)
    assert archive.classes == folders.classes == NAMES
    assert chosen_pixels(archive) == chosen_pixels(folders)
    assert chosen_pixels(cifar(name, tmp_path / "archive", "archive", False)) != chosen_pixels(folders)
    form, settings = import_module(f"aes.data.formats.{name}"), params({"benchmark": name}).selected.split
    found = form.find(tmp_path / "archive", settings)
    assert found.digest == "official"
    assert chosen_pixels(form.catalogue(found.path, settings)) == chosen_pixels(folders)


def test_a_damaged_archive_is_refused(tmp_path, monkeypatch):
    write_archive(tmp_path, "cifar100", monkeypatch)
    (tmp_path / "archive/cifar-100-python/train").write_bytes(b"cut short")
    with pytest.raises(AesError, match="damaged copy of cifar100"):
        cifar("cifar100", tmp_path / "archive", "name", False)


def test_a_failed_download_gives_the_remedy(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise URLError("no route")

    monkeypatch.setattr(CIFAR100, "download", offline)
    with pytest.raises(AesError, match=r"Could not download cifar100 \(.*no route.*\). Set `data`"):
        cifar("cifar100", tmp_path, "name", True)


def test_only_a_copy_with_cifar_s_very_pixels_counts_as_the_archive(tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    monkeypatch.setattr("aes.data.cifar.IMAGES", {"train": 4, "test": 2})
    for seed, folder in enumerate(["train/a", "train/b", "test/a", "test/b"]):
        write_images(tmp_path / "copy" / folder, 2 if "train" in folder else 1, size=32, seed=seed)
    settings, two = params({"benchmark": "cifar100"}).selected.split, replace(cifar100.CIFAR100, classes=2)
    two = replace(two, pixels=two.find(tmp_path / "copy", settings).digest)
    Image.open(file := tmp_path / "copy/test/b/000.png").copy().save(file, compress_level=0)
    assert two.find(tmp_path / "copy", settings).digest == two.find(None, settings).digest == "official"
    Image.open(file).rotate(90).save(file)
    assert two.find(tmp_path / "copy", settings).digest != "official"


def test_other_images_are_not_taken_for_cifar(tmp_path):
    for name in NAMES:
        write_images(tmp_path / "train" / name, 2)
    with pytest.raises(AesError, match=r"has 3 train classes, not 100.*benchmark=folder"):
        cifar100.find(tmp_path, params({"benchmark": "cifar100"}).selected.split)


def test_a_class_only_under_test_is_named(tmp_path):
    for folder in "train/a", "train/b", "test/a", "test/zebra":
        write_images(tmp_path / folder, 1)
    with pytest.raises(AesError, match="No training image for 'zebra'"):
        list_images(tmp_path)


def test_labels_come_from_the_training_classes_and_clutter_is_ignored(tmp_path):
    for folder in "Train/a", "Train/café", f"test/{unicodedata.normalize('NFD', 'café')}", "Train/.ipynb_checkpoints":
        write_images(tmp_path / folder, 2)
    for clutter in "Train/a/._000.png", "Train/a/Thumbs.db", "Train/.DS_Store":
        (tmp_path / clutter).write_bytes(b"x")
    catalogue = class_folders(tmp_path, 8)
    assert catalogue.classes == ["a", "café"]
    assert {part: list(map(len, members)) for part, members in catalogue.parts.items()} == {
        "train": [2, 2],
        "test": [0, 2],
    }


def test_image_modes_and_orientation(tmp_path):
    red, upright = (
        Image.new("RGB", (8, 8), (255, 0, 0)),
        Image.fromarray(np.arange(192, dtype=np.uint8).reshape(8, 8, 3)),
    )
    exif = Image.Exif()
    exif[0x0112] = 6
    red.convert("CMYK").save(tmp_path / "0.tif")
    red.convert("P").save(tmp_path / "1.png")
    red.convert("RGBA").save(tmp_path / "2.JPEG", "PNG")
    Image.new("L", (20, 10), 128).save(tmp_path / "3.png")
    Image.fromarray(np.full((8, 8), 128 * 257, np.uint16)).save(tmp_path / "4.png")
    upright.rotate(90).save(tmp_path / "5.png", exif=exif)
    pixels = read_images(sorted(map(str, tmp_path.iterdir())), Frame(8))
    assert (pixels[:3] == [255, 0, 0]).all()
    assert (pixels[3:5] == 128).all()
    assert (pixels[5] == np.asarray(upright)).all()


def test_every_unreadable_image_is_named(tmp_path):
    write_images(tmp_path, 3)
    (tmp_path / "000.png").write_bytes(b"")
    (tmp_path / "002.png").write_bytes((tmp_path / "002.png").read_bytes()[:60])
    with pytest.raises(AesError, match=r"(?s)Unreadable images \(2\).*000.png.*002.png"):
        read_images(sorted(map(str, tmp_path.iterdir())), Frame(8))


def test_imagenet_s_lists_with_a_flat_validation_folder(tmp_path):
    for folder in "train/n01", "train/n02", "val":
        write_images(tmp_path / folder, 2)
    lists = {
        "train": "train/n01/000.png 0\ntrain/n02/000.png 1\n",
        "val": "train/n01/001.png 0\n",
        "test": "val/n02/001.png 1\n",
    }
    with pytest.raises(AesError, match=r"should hold ImageNet_LT_train\.txt"):
        imagenet_lt.listing(tmp_path)
    for part, text in lists.items():
        (tmp_path / f"ImageNet_LT_{part}.txt").write_text(text)
    assert relative(imagenet_lt.listing(tmp_path), tmp_path)["test"] == {"1": ["val/001.png"]}


def test_inaturalist_s_json_joins_by_id_and_its_val_is_the_test_set(tmp_path):
    root = tmp_path
    write_images(root / "a", 2)
    write_images(root / "b c", 1, seed=1)
    for name, pairs in {"train": [("a/000.png", 7), ("b c/000.png", 3)], "val": [("a/001.png", 7)]}.items():
        images = [{"id": 90 - i, "file_name": file} for i, (file, _) in enumerate(pairs)][::-1]
        notes = [{"id": i, "image_id": 90 - i, "category_id": c} for i, (_, c) in enumerate(pairs)]
        (root / f"{name}2018.json").write_text(json.dumps({"images": images, "annotations": notes}))
    expected = {"train": {"3": ["b c/000.png"], "7": ["a/000.png"]}, "test": {"7": ["a/001.png"]}}
    assert relative(inat2018.listing(root), root) == expected
    (root / "val2018.json").write_text('{"images": [')
    with pytest.raises(AesError, match=r"val2018\.json does not hold"):
        inat2018.listing(root)
