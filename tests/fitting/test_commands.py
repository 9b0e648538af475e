"""fit, predict, evaluate and export, through the command line's own entry."""

import csv
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import aes
from aes import cli, runtime
from aes.fitting import fit
from tests.helpers import tiny_weights, write_images

CLASSES = {"=1+1": (40, (220, 0, 0)), "<b>grün&": (15, (0, 220, 0)), "青": (5, (0, 0, 220)), "lone": (1, (9, 9, 9))}


def run(*arguments):
    with pytest.MonkeyPatch.context() as patch:  # these would outlast the command
        patch.setattr(runtime, "tune_process", lambda: None)
        patch.setattr(cli.signal, "signal", lambda *_: None)
        cli.main(list(map(str, arguments)))


def fails(message, *arguments):
    with pytest.raises(SystemExit, match=message):
        run(*arguments)


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8"))))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("own")
    for name, (count, colour) in CLASSES.items():
        write_images(home / "photos" / name, count, colour)
        write_images(home / "new" / name, 2, colour, seed=1)
    write_images(home / "new/青/<i>.d", 1, (220, 0, 0), seed=2)  # a red one, to be confused
    run("fit", home / "photos", "--out", home / "model", *backbone(home), "--mirror")
    return home


def backbone(home):
    return "--backbone", "test_resnet", "--weights", tiny_weights(home), "--size", 32


@pytest.fixture
def embeddings(tmp_path):
    random, labels = np.random.default_rng(0), np.repeat([7, 30, 100], [60, 30, 5])
    features = 1000 * (np.eye(101)[labels][:, [7, 30, 100, 0]] + 0.1 * random.normal(size=(95, 4))) + 5000
    np.savez(tmp_path / "data.npz", features=features, labels=labels)
    return tmp_path / "data.npz"


def test_fit_reports_against_a_baseline_and_keeps_the_tail_in_training(home):
    scores = json.loads((home / "model/metrics.json").read_text())
    assert min(scores[name][kind] for name in ("aes_plus", "ce") for kind in ("all", "balanced")) > 90
    assert scores["aes_plus"]["head"] is None
    by_class = {row["Class"]: (row["Training"], row["Tested"]) for row in rows(home / "model/classes.csv")}
    assert by_class == {"'=1+1": ("27", "8"), "<b>grün&": ("10", "3"), "青": ("3", "1"), "lone": ("1", "0")}
    page = (home / "model/report.html").read_text("utf-8")
    assert "&lt;b&gt;grün&amp;" in page
    assert "<b>grün" not in page
    assert [path.name for path in home.glob(".*")] == []


def test_the_recorded_split_is_a_label_file_that_gives_the_same_model(home):
    run("fit", home / "model/splits.csv", "--out", home / "again", *backbone(home), "--mirror")
    assert {tuple(row.values()) for row in rows(home / "again/splits.csv")} == {
        tuple(row.values()) for row in rows(home / "model/splits.csv")
    }
    assert rows(home / "again/classes.csv") == rows(home / "model/classes.csv")


def test_predict_from_a_moved_model_keeps_every_readable_row(home, tmp_path):
    model, new = shutil.copytree(home / "model", tmp_path / "moved"), shutil.copytree(home / "new", tmp_path / "new")
    (new / "broken.jpg").write_bytes(b"\xff\xd8")
    fails(
        r"(?s)Unreadable images \(1\).*broken.jpg.*other 9 are",
        "predict",
        model,
        new,
        "--out",
        tmp_path / "p.csv",
        "--top-k",
        2,
    )
    found = {row["path"].removeprefix(f"{new}/"): row for row in rows(tmp_path / "p.csv")}
    assert list(found["青/000.png"]) == ["path", "label", "confidence", "label_2", "confidence_2"]
    assert [found[name]["label"] for name in ("青/000.png", "=1+1/001.png", "broken.jpg")] == ["青", "'=1+1", ""]
    expected = aes.load_model(model).predict_proba([new / "青/000.png"])
    assert float(found["青/000.png"]["confidence"]) == pytest.approx(expected.max(), abs=1e-3)


def test_a_prior_reweighs_the_probabilities(home, tmp_path):
    model, files = aes.load_model(home / "model"), [home / "new/青/000.png", home / "new/lone/000.png"]
    (tmp_path / "prior.csv").write_text("class;share\n'=1+1;50%\n<b>grün&;0\n青;10%\nlone;40%\n", "utf-8-sig")
    expected = model.predict_proba(files) * [{"=1+1": 5, "<b>grün&": 0, "青": 1, "lone": 4}[c] for c in model.classes]
    assert model.predict_proba(files, tmp_path / "prior.csv") == pytest.approx(
        expected / expected.sum(1)[:, None], abs=1e-5
    )
    with pytest.raises(aes.AesError, match="gives no weight to '<b>grün&', '=1\\+1', 'lone'"):
        model.predict_proba(files, {"青": 1})


def test_evaluate_pictures_its_confusions_and_skips_what_it_was_fitted_on(home, tmp_path, capsys):
    run("evaluate", home / "model", home / "new", "--out", tmp_path / "report")
    page = (tmp_path / "report/report.html").read_text("utf-8")
    assert "<bdi>青</bdi></b> taken for <b><bdi>=1+1</bdi></b>: 1 of 3" in page
    assert "data:image/jpeg;base64," in page
    run("evaluate", home / "model", home / "photos")
    assert "12 samples. Left out: 49 that the model was fitted on." in capsys.readouterr().out
    write_images(tmp_path / "other/zebra", 1)
    fails("'zebra'", "evaluate", home / "model", tmp_path / "other")


def test_export_holds_the_fusion_and_agrees_on_real_files(home, tmp_path):
    run("export", home / "model", "--out", tmp_path / "m.onnx", "--prior", "training")
    session, files = onnxruntime.InferenceSession(tmp_path / "m.onnx"), sorted((home / "new").glob("*/*.png"))
    notes, model = session.get_modelmeta().custom_metadata_map, aes.load_model(home / "model")
    images = np.stack([model.backbone.encoder.frame(Image.open(file)) for file in files]).transpose(
        0, 3, 1, 2
    ) / np.float32(255)
    assert session.run(None, {"images": images})[0] == pytest.approx(model.predict_proba(files, "training"), abs=5e-3)
    assert (json.loads(notes["classes"]), json.loads(notes["frame"])["size"]) == (model.classes, 32)
    assert b"site-packages" not in (tmp_path / "m.onnx").read_bytes()
    fails("add --force", "export", home / "model", "--out", tmp_path / "m.onnx")


def test_embeddings_on_any_scale(embeddings, tmp_path, capsys, home):
    run("fit", embeddings, "--out", tmp_path / "m")
    capsys.readouterr()
    run("predict", tmp_path / "m", embeddings)
    predicted = [row["label"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out))]
    assert predicted == list(map(str, np.load(embeddings)["labels"]))
    fails("fitted on embeddings", "predict", tmp_path / "m", home / "new")
    fails("takes images", "predict", home / "model", embeddings)
    np.save(tmp_path / "narrow.npy", np.ones((2, 3)))
    fails("takes 4 features a row", "predict", tmp_path / "m", tmp_path / "narrow.npy")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.ones((2, 2))}, r"should hold `features`.*X float64\[2, 2\]"),
        ({"features": np.array([[1, 2], [np.nan, 0]]), "labels": [0, 1]}, "The first is row 1"),
        ({"features": np.ones((3, 2)), "labels": [0, 1]}, "`labels` has the shape"),
        ({"features": np.ones((2, 2)), "labels": np.array(["a", None])}, "needs no pickle"),
        (
            {"features": np.eye(3), "labels": [0, 1, 2], "split": ["train", "train", "test"]},
            "No training image for '2'",
        ),
        ({"features": np.eye(3), "labels": [0, 1, 2]}, "No image is left for the val set"),
    ],
)
def test_bad_embeddings_are_explained_and_leave_nothing(tmp_path, arrays, message):
    np.savez(tmp_path / "data.npz", **arrays)
    fails(message, "fit", tmp_path / "data.npz", "--out", tmp_path / "m")
    assert [path.name for path in tmp_path.iterdir()] == ["data.npz"]


def test_nothing_is_replaced_unasked_or_by_a_run_that_fails(embeddings, tmp_path, monkeypatch):
    out = tmp_path / "m"
    run("fit", embeddings, "--out", out)
    before = {file.name: file.read_bytes() for file in out.iterdir()}
    fails("add --force", "fit", embeddings, "--out", out)
    fails("holds data.npz", "fit", embeddings, "--out", tmp_path, "--force")
    fails("holds model.json", "evaluate", out, embeddings, "--out", out, "--force")
    fails("holds no predictions", "predict", out, embeddings, "--out", embeddings)
    with monkeypatch.context() as patch:
        patch.setattr(fit, "write_report", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        fails("Interrupted", "fit", embeddings, "--out", out, "--force", "--seed", 1)
    assert {file.name: file.read_bytes() for file in out.iterdir()} == before
    run("fit", embeddings, "--out", out, "--force", "--seed", 1)
    assert (out / "splits.csv").read_bytes() != before["splits.csv"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.npz", "m"]


def test_every_unreadable_image_is_named_before_training(home, tmp_path, monkeypatch):
    photos = shutil.copytree(home / "photos", tmp_path / "photos")
    (photos / "青/empty.jpg").touch()
    (photos / "lone/gone.png").symlink_to("nowhere")
    monkeypatch.setattr(fit, "features_of", None)
    fails(
        r"(?s)Unreadable images \(2\).*gone.png: No such.*empty.jpg: not an image",
        "fit",
        photos,
        "--out",
        tmp_path / "m",
        *backbone(home),
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "Upgrade aes"),
        ('"plugin": ""', '"plugin": "mine"', "does not ship"),
        ("{", "", "damaged"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(home, tmp_path, old, new, message):
    manifest = shutil.copytree(home / "model", tmp_path / "m") / "model.json"
    manifest.write_text(manifest.read_text("utf-8").replace(old, new, 1), "utf-8")
    fails(message, "predict", tmp_path / "m", home / "new")


def test_help_imports_nothing_heavy():
    code = "import sys, aes.cli; aes.cli._parser(); sys.exit(bool({'torch', 'numpy', 'pydantic'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
