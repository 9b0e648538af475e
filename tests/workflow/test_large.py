"""The large benchmarks' real layouts on small trees, a pretrained backbone, and Stage 1 on two processes."""

import json
import sys

import pytest

from aes import storage
from tests.helpers import tiny_weights, write_images
from tests.workflow.project import Project

COLOURS = (220, 0, 0), (0, 220, 0), (0, 0, 220)
STAGE2 = {"epochs": 2, "projector": [8, 4]}


def tree(root, pattern, counts, seed):
    """The relative path and label of each image."""
    for label, count in enumerate(counts):
        write_images(root / pattern.format(label), count, COLOURS[label], size=40, seed=seed)
    return [(f"{pattern.format(c)}/{index:03}.png", c) for c, count in enumerate(counts) for index in range(count)]


def run(tmp_path, benchmark, settings, *more):
    project = Project.create(tmp_path / "project", {f"benchmarks.{benchmark}": {"seeds": [0]} | settings, "cores": 1})
    config = f"benchmark={benchmark}", f"data={tmp_path / 'data'}", *more
    project.run(sys.executable, "-m", "aes", "run", "--config", "studies=[table02]", *config)
    project.results, project.work = project.path / "results" / benchmark, project.path / "work" / benchmark
    return project


def test_imagenet_lt_streams_through_resnet50_at_224_pixels(tmp_path):
    data = tmp_path / "data"
    train, test = tree(data, "train/n0{}", [3, 2, 2], 0), tree(data, "val/n0{}", [1, 1, 1], 1)
    val = [item for item in train if item[0].endswith("000.png")]
    for part, items in {"train": [item for item in train if item not in val], "val": val, "test": test}.items():
        (data / f"ImageNet_LT_{part}.txt").write_text("".join(f"{path} {label}\n" for path, label in items))
    stage1 = {"epochs": 1, "lr": 0.001, "width": 16}
    project = run(tmp_path, "imagenet-lt", {"stage1": stage1, "features": {"views": 1}, "stage2": STAGE2})
    (dataset,) = project.work.glob("dataset/*.safetensors")
    assert dataset.stat().st_size < 3000
    assert storage.load(dataset)[1]["frame"].items() >= {"size": 224, "centre": 0.875}.items()
    assert storage.load(next(project.work.glob("features/*")))[0]["test"].shape == (2, 3, 2048)
    lines = (project.results / "tables/table02_large.csv").read_text().splitlines()
    assert [("not run" in line) for line in lines if ",AES," in line] == [False, True]


def test_inaturalist_with_two_processes_takes_validation_from_training(tmp_path):
    data = tmp_path / "data"
    for name, counts, seed in ("train", [20, 8, 2], 0), ("val", [3, 3, 3], 1):
        items = list(enumerate(tree(data, f"train_val2018/{name}/{{}}", counts, seed)))
        images = [{"id": i, "file_name": path} for i, (path, _) in items]
        notes = [{"id": i, "image_id": i, "category_id": label} for i, (_, label) in items]
        (data / f"{name}2018.json").write_text(json.dumps({"images": images, "annotations": notes}))
    stage1 = {"network": "resnet9", "width": 8, "epochs": 8, "batch_size": 8, "lr": 0.03, "processes": 2}
    project = run(tmp_path, "inat2018", {"split": {"image_size": 16}, "stage1": stage1, "stage2": STAGE2})
    assert (project.results / "records/classes.csv").read_text().split()[1:] == [
        "natural,0,18,2,3",
        "natural,1,7,1,3",
        "natural,2,2,0,3",
    ]
    (backbone,) = project.work.glob("backbone/*.safetensors")
    assert storage.load(backbone)[1]["device"] == "2 x 1-thread CPU"
    assert project.metrics()["natural"]["aes_plus"]["all"] == pytest.approx(100)


def test_a_label_file_on_a_pretrained_backbone(tmp_path):
    items = tree(tmp_path / "data", "{}", [30, 12, 6], 0)
    (tmp_path / "data/labels.csv").write_text("".join(f"{path},class {label}\n" for path, label in items))
    pretrained = {"model": "test_resnet", "weights": str(tiny_weights(tmp_path)), "size": 32}
    settings = {"pretrained": pretrained, "split": {"stream": True}, "stage2": STAGE2}
    project = run(tmp_path, "folder", settings, f"data={tmp_path / 'data/labels.csv'}")
    assert project.metrics()["natural"]["aes_plus"]["balanced"] > 90
    assert "pretrained test_resnet, frozen" in (page := (project.results / "report.html").read_text())
    assert str(tmp_path) not in page


def test_stage1_tunes_a_pretrained_backbone(tmp_path):
    items = tree(tmp_path / "data", "{}", [30, 12, 6], 0)
    (tmp_path / "data/labels.csv").write_text("".join(f"{path},class {label}\n" for path, label in items))
    settings = {
        "pretrained": {"model": "test_vit", "weights": str(weights := tiny_weights(tmp_path, "test_vit")), "size": 48},
        "stage1": {"network": "tuned", "epochs": 2, "batch_size": 8, "lr": 1e-4, "tuning": {"frozen": 0.5}},
        "objective": {"prior": 1, "balance": 0.5},
    }
    project = run(tmp_path, "folder", settings | {"stage2": STAGE2}, f"data={tmp_path / 'data/labels.csv'}")
    assert project.metrics()["natural"]["aes_plus"]["balanced"] > 90
    assert "pretrained test_vit, tuned, 2 epochs" in (project.results / "report.html").read_text()
    (backbone,) = project.work.glob("backbone/*.safetensors")
    before, after = storage.load(weights)[0], storage.within(storage.load(backbone)[0], "network.0.network.")
    kept = [after[name].equal(before[name]) for name in (f"blocks.{n}.mlp.fc1.weight" for n in range(6))]
    assert kept == [True] * 3 + [False] * 3
