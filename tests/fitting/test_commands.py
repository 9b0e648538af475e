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
from aes import device
from aes.fitting import fit
from tests.fitting.helpers import backbone, fails, metrics, rows, run
from tests.helpers import write_images

CLASSES = {"=1+1": (40, (220, 0, 0)), "<b>grün&": (15, (0, 220, 0)), "青": (5, (0, 0, 220)), "lone": (1, (9, 9, 9))}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("own")
    for name, (count, colour) in CLASSES.items():
        write_images(home / "photos" / name, count, colour)
        write_images(home / "new" / name, 2, colour, seed=1)
    write_images(home / "new/青/<i>.d", 1, (220, 0, 0), seed=2)  # a red one, to be confused
    run("fit", home / "photos", "--out", home / "model", *backbone(home), "--mirror")
    return home


def test_fit_reports_against_a_baseline_trains_on_every_image_and_names_the_untested(home):
    scores = metrics(home / "model")
    assert min(scores[name][kind] for name in ("aes_plus", "ce") for kind in ("all", "balanced")) > 90
    assert scores["aes_plus"]["head"] is None
    by_class = {row["Class"]: (row["Training"], row["Tested"]) for row in rows(home / "model/classes.csv")}
    assert by_class == {"'=1+1": ("40", "40"), "<b>grün&": ("15", "15"), "青": ("5", "5"), "lone": ("1", "0")}
    page = (home / "model/report.html").read_text("utf-8")
    assert "&lt;b&gt;grün&amp;" in page
    assert "<b>grün" not in page
    assert "over 3 of 4 classes" in page
    assert "Not tested, having one group or no sample in the scored set: &#39;lone&#39;" in page
    ours = scores["aes_plus"]
    assert ours["balanced_if_untested_fail"] == pytest.approx(0.75 * ours["balanced"], abs=0.01)
    assert ours["balanced_low"] < 90 < ours["balanced_high"]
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


def test_python_takes_paths_pillow_s_images_and_arrays_alike(home):
    model, files = aes.load_model(home / "model"), [home / "new/青/000.png", home / "new/=1+1/000.png"]
    images, expected = [Image.open(file) for file in files], model.predict_proba(files)
    pixels = np.stack(images)
    for inputs in (
        images,
        pixels,
        pixels / 255,
        list(pixels),
        [str(files[0]), images[1]],
        np.array(files, str),
        iter(files),
    ):
        assert model.predict_proba(inputs) == pytest.approx(expected, abs=1e-6)
    assert [model.predict(one) for one in (files[0], images[1], pixels[0], [])] == [["青"], ["=1+1"], ["青"], []]
    for bad, message in (pixels.transpose(0, 3, 1, 2), r"Image 0.*uint8 \[3, 8, 8\]"), ([pixels[0], None], "Image 1"):
        with pytest.raises(aes.AesError, match=message):
            model.predict(bad)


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
    fails("fitted on every sample", "evaluate", home / "model", home / "photos")
    write_images(shutil.copytree(home / "photos", tmp_path / "more") / "青/later", 3, (0, 0, 220), seed=3)
    run("evaluate", home / "model", tmp_path / "more")
    assert "3 samples. Left out: 61 that the model was fitted on." in capsys.readouterr().out
    write_images(tmp_path / "other/zebra", 1)
    fails("'zebra'", "evaluate", home / "model", tmp_path / "other")


def test_export_holds_the_fusion_and_agrees_on_real_files(home, tmp_path):
    run("export", home / "model", "--out", tmp_path / "m.onnx", "--prior", "training")
    session, files = onnxruntime.InferenceSession(tmp_path / "m.onnx"), sorted((home / "new").glob("*/*.png"))
    notes, model = session.get_modelmeta().custom_metadata_map, aes.load_model(home / "model")
    images = np.stack([model.backbone.frame(Image.open(file)) for file in files]).transpose(0, 3, 1, 2) / np.float32(
        255
    )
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
        ({"features": np.eye(3), "labels": [0, 1, 2]}, "No sample is left for validation"),
        ({"features": np.array([[1, 2], [0, 1], [-9999, 0]]), "labels": [0, 1, 1]}, "-9999, which .* is row 2"),
        ({"features": np.array([[1, 2], [0, 1], [1e12, 0]]), "labels": [0, 1, 1]}, "a million times larger"),
        ({"features": 1e25 * np.eye(2), "labels": [0, 1]}, "Rescale"),
        ({"features": 1e-25 * np.eye(2), "labels": [0, 1]}, "Rescale"),
        ({"features": np.eye(3), "labels": ["a", "b", " "]}, "row 2 has no label"),
        ({"features": np.eye(3), "labels": ["a", "nan", "b"]}, "row 1 has the label 'nan'"),
        ({"features": np.eye(3), "labels": ["ant", "Ant", "b"]}, "Spell one class in one way"),
        ({"features": np.eye(4), "labels": [0, 0, 1, 1], "group": [5, 5, 6, 6]}, "by the given groups"),
    ],
)
def test_bad_embeddings_are_explained_and_leave_nothing(tmp_path, arrays, message):
    np.savez(tmp_path / "data.npz", **arrays)
    fails(message, "fit", tmp_path / "data.npz", "--out", tmp_path / "m")
    assert [path.name for path in tmp_path.iterdir()] == ["data.npz"]


def test_a_corrupt_archive_of_embeddings_is_explained(tmp_path):
    np.savez_compressed(file := tmp_path / "data.npz", features=np.arange(4000.0).reshape(-1, 4))
    file.write_bytes(file.read_bytes()[:70] + b"\xff" * 200 + file.read_bytes()[270:])
    fails("Cannot read .* as NumPy arrays", "fit", file, "--out", tmp_path / "m")


def test_copies_count_once_and_conflicts_are_named(home, tmp_path, capsys):
    photos = shutil.copytree(home / "photos", tmp_path / "photos")
    for number in range(12):
        shutil.copy(photos / "青/000.png", photos / f"青/copy{number}.png")
    shutil.copy(photos / "青/001.png", photos / "lone/twin.png")
    run("fit", photos, "--out", tmp_path / "m", *backbone(home), "--heads", "bs")
    told = capsys.readouterr().out.replace(f"{photos}/", "")
    assert "under two classes (1). Keep each in one:\n  青/001.png and lone/twin.png" in told
    assert "(12), which count once:\n  青/copy0.png and 青/000.png" in told
    assert {row["Class"]: row["Training"] for row in rows(tmp_path / "m/classes.csv")}["青"] == "5"
    assert [row["copy_of"] for row in rows(tmp_path / "m/splits.csv")].count("../photos/青/000.png") == 12


def test_names_that_the_terminal_cannot_show_are_spelled_out(home, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(shown := io.BytesIO(), "ascii"))
    write_images(home / "one/lone", 1, seed=5)
    run("evaluate", home / "model", home / "one")
    assert b"'\\u9752'" in shown.getvalue()


def test_predict_takes_a_list_of_images(home, tmp_path, capsys):
    (tmp_path / "list.csv").write_text("id;note\n青/000;x\nlone/001;y\n", "utf-8-sig")
    run("predict", home / "model", tmp_path / "list.csv", "--root", home / "new")
    listed = capsys.readouterr().out
    run("predict", home / "model", home / "new/青/000.png", home / "new/lone/001.png")
    assert listed == capsys.readouterr().out
    assert ",青," in listed
    fails("Unpack it", "predict", home / "model", shutil.make_archive(tmp_path / "new", "zip", home / "new"))


def test_prediction_is_in_float32_on_any_processor(home, monkeypatch):
    files, found = sorted((home / "new").glob("*/*.png")), []
    for native in False, True:
        monkeypatch.setattr(device, "native_bfloat16", lambda _, native=native: native)
        found.append(aes.load_model(home / "model").predict_proba(files))
    assert (found[0] == found[1]).all()


def test_every_unreadable_image_is_named_before_training(home, tmp_path, monkeypatch):
    photos = shutil.copytree(home / "photos", tmp_path / "photos")
    (photos / "青/empty.jpg").touch()
    (photos / "lone/gone.png").symlink_to("nowhere")
    monkeypatch.setattr(fit, "new_backbone", None)
    fails(
        r"(?s)Unreadable images \(2\).*gone.png: No such.*empty.jpg: not an image",
        "fit",
        photos,
        "--out",
        tmp_path / "m",
        *backbone(home),
    )


def test_images_that_are_cut_short_are_all_named(home, tmp_path):
    photos = shutil.copytree(home / "photos", tmp_path / "photos")
    for file in photos / "=1+1/003.png", photos / "青/004.png":
        file.write_bytes(file.read_bytes()[:90])
    fails(r"(?s)Unreadable images \(2\).*003.png.*004.png", "fit", photos, "--out", tmp_path / "m", *backbone(home))


def test_help_imports_nothing_heavy():
    code = "import sys, aes.cli; aes.cli._parser(); sys.exit(bool({'torch', 'numpy', 'pydantic'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
