"""Nothing is lost or leaked, and a model that cannot be trusted is refused."""

import errno
import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import SafetensorError

import aes
from aes import storage
from aes.fitting import fit
from aes.fitting.prior import prior_weights
from tests.fitting.helpers import bursts, fails, rows, run


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Two models of the same classes and settings, in `0` and `1`."""
    home = tmp_path_factory.mktemp("models")
    for seed in range(2):
        features, labels, _ = bursts(seed, classes=3, scenes=11, size=1, width=16, signal=2)
        np.savez(home / f"{seed}.npz", features=features, labels=labels, paths=[f"secret/{n}.jpg" for n in range(33)])
        run("fit", home / f"{seed}.npz", "--out", home / str(seed), "--heads", "bs")
    return home


@pytest.fixture
def model(home, tmp_path):
    return shutil.copytree(home / "0", tmp_path / "m")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_predictions_are_replaced_only_if_nobody_has_edited_them(home, tmp_path):
    out = tmp_path / "labels.csv"
    command = "predict", home / "0", home / "1.npz", "--out", out
    run(*command)
    out.chmod(0o600)
    run(*command, "--top-k", 2)
    assert "label_2" in rows(out)[0]
    assert (out.stat().st_mode & 0o777, os.listdir(tmp_path)) == (0o600, ["labels.csv"])
    before = out.stat()
    out.write_text(edited := out.read_text().replace(",0,", ",1,", 1))
    os.utime(out, ns=(before.st_atime_ns, before.st_mtime_ns))  # as some editors do
    fails("may have been edited", *command)
    assert out.read_text() == edited
    run(*command, "--force")
    assert (tmp_path / "labels.csv.1.bak").read_text() == edited != out.read_text()


def test_a_log_behind_a_descriptor_is_appended_to(home, tmp_path):
    with (tmp_path / "log").open("a") as log:
        print("earlier", file=log, flush=True)
        run("predict", home / "0", home / "1.npz", "--out", f"/dev/fd/{log.fileno()}", "--force")
    assert (tmp_path / "log").read_text().startswith("earlier\npath,label,confidence\n")


def test_a_folder_is_filled_in_place_as_a_mount_point_must_be(home, model):
    model.chmod(0o700)
    (model / "model.onnx").touch()
    (model / ".aes-partial-killed").mkdir()
    before = model.stat()
    run("fit", home / "1.npz", "--out", model, "--force", "--heads", "bs")
    assert (model.stat().st_ino, model.stat().st_mode) == (before.st_ino, before.st_mode)
    assert contents(model).keys() == contents(home / "1").keys()
    assert contents(model)["model.json"] == contents(home / "1")["model.json"]


def test_nothing_is_replaced_unasked(home, model):
    fails("add --force", "fit", home / "1.npz", "--out", model)
    fails("holds 0,", "fit", home / "1.npz", "--out", home, "--force")
    fails("holds calibration", "evaluate", model, home / "1.npz", "--out", model, "--force")
    fails("holds no predictions", "predict", model, home / "1.npz", "--out", home / "1.npz")
    assert contents(model) == contents(home / "0")


@pytest.mark.parametrize(
    ("owner", "name", "fault", "message"),
    [
        (fit, "write_report", KeyboardInterrupt(), "Interrupted"),
        (fit, "write_csv", OSError(errno.ENOSPC, "No space left"), "Cannot write .*: No space left"),
        (storage, "save_file", SafetensorError("No space left"), "Cannot write .*: No space left"),
    ],
)
def test_a_fit_that_fails_leaves_the_old_model(home, model, monkeypatch, owner, name, fault, message):
    def fail(*_, **__):
        raise fault

    monkeypatch.setattr(owner, name, fail)
    for out in model, model.with_name("new"):
        fails(message, "fit", home / "1.npz", "--out", out, "--force", "--heads", "bs")
    assert contents(model) == contents(home / "0")
    assert os.listdir(model.parent) == ["m"]


def test_an_interruption_among_the_last_moves_puts_the_old_files_back(home, model, monkeypatch):
    def replace(source, target):
        if target == model / "metrics.json" and source.suffix != ".old":
            raise KeyboardInterrupt
        os.replace(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    fails("Interrupted", "fit", home / "1.npz", "--out", model, "--force", "--heads", "bs")
    assert contents(model) == contents(home / "0")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", lambda own, _: own.replace(b'"format": 3', b'"format": 4'), "Upgrade aes"),
        ("model.json", lambda own, _: own.replace(b'"format": 3', b'"format": 1'), "damaged"),
        ("model.json", lambda own, _: own.replace(b'"plugin": ""', b'"plugin": "mine"'), "does not ship"),
        ("model.json", lambda own, _: own.replace(b'"0"', b'"3"'), "was edited"),
        ("model.json", lambda own, _: own[1:], "damaged"),
        ("model.json", lambda _, other: other, "from another fit"),
        ("weights.safetensors", lambda own, _: own[:-300] + bytes(300), "does not match its checksum"),
        ("weights.safetensors", lambda own, _: own[:-300], "cut short"),
    ],
)
def test_a_damaged_model_is_refused(home, model, name, change, message):
    (model / name).write_bytes(change((model / name).read_bytes(), (home / "1" / name).read_bytes()))
    fails(message, "predict", model, home / "1.npz")


def test_the_two_files_are_the_model_and_hold_nothing_of_any_one_sample(home, tmp_path, capsys):
    shutil.copy(home / "0/weights.safetensors", tmp_path)
    (tmp_path / "model.json").write_text((home / "0/model.json").read_text(), "utf-8-sig", newline="\r\n")
    features = np.load(home / "0.npz")["features"]
    assert (
        aes.load_model(tmp_path).predict_proba(features) == aes.load_model(home / "0").predict_proba(features)
    ).all()
    assert all(33 not in tensor.shape for tensor in storage.load(tmp_path / "weights.safetensors")[0].values())
    private = b"secret", os.fsencode(home), *aes.load_model(home / "0").seen
    assert not any(piece in file for piece in private for file in contents(tmp_path).values())
    run("evaluate", tmp_path, home / "0.npz")
    assert "has no seen.safetensors" in capsys.readouterr().out


def test_models_that_0_3_wrote_predict_what_it_did(tmp_path):
    """The archive holds two models of generated data, and 0.3.0's float32 probabilities for some more."""
    with tarfile.open(Path(__file__).parents[1] / "fixtures/models-0.3.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = np.load(tmp_path / "expected.npz")
    for name, inputs in ("images", sorted(tmp_path.glob("new/*"))), ("embeddings", expected["queries"]):
        assert aes.load_model(tmp_path / name).predict_proba(inputs) == pytest.approx(expected[name], abs=1e-4)
    run("evaluate", tmp_path / "embeddings", tmp_path / "training.npz", "--out", tmp_path / "report")
    assert sum(int(row["Tested"]) for row in rows(tmp_path / "report/classes.csv")) == 6


def test_a_model_of_format_2_predicts_what_it_did(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "fixtures/model-format-2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    model, expected = aes.load_model(tmp_path), np.load(tmp_path / "expected.npz")
    assert model.predict_proba(expected["queries"]) == pytest.approx(expected["probabilities"], abs=1e-5)
    assert len(model.seen) == 35


@pytest.mark.parametrize(
    ("classes", "text"),
    [
        ("ab", "class;weight\na;0,25\nb;1"),
        ("ab", "Shares in 2024\nweight,class\n1,b\n0.25,a"),
        ("ab", "b\t80%\na\t20%"),
        ("1234", "count,label\n1,1\n4,2\n2,3\n3,4"),
        ("12", "1;0,5\n2;2"),
        ("12", "weight,class\n1,1\n4,2"),
    ],
)
def test_a_prior_as_a_spreadsheet_saves_it(tmp_path, classes, text):
    (tmp_path / "prior.csv").write_text(text)
    assert prior_weights(tmp_path / "prior.csv", list(classes), torch.ones(2))[:2].tolist() == [0.25, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a;1,250\nb;80", "may mark thousands"), ("a,0,25\nb,0,75", "line 1 should hold"), ("a,1\na,2", "again")],
)
def test_an_ambiguous_prior_is_explained(tmp_path, text, message):
    (tmp_path / "prior.csv").write_text(text)
    with pytest.raises(aes.AesError, match=message):
        prior_weights(tmp_path / "prior.csv", ["a", "b"], torch.ones(2))
