"""Records are the truth: drawing, selections, damage, other weights, status and verification."""

import json
import shutil

import pytest

from aes import storage
from tests.workflow.project import SMALL, Project, only

WIDER = SMALL | {"studies": ["table14", "comparison", "figure05"], "benchmarks.demo.tlc.ratios": []}
WIDER |= {"benchmarks.demo.comparison": {"methods": ["bs"], "epochs": 2}}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("built") / "project", WIDER)
    project.aes("run")
    project.commit()
    return project


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "copy")


@pytest.fixture
def clone(built, tmp_path):
    return built.clone(tmp_path / "clone")


def record(project, pattern):
    return json.loads(only(project.results / "runs/ratio50", pattern).read_text())


def test_a_record_has_its_settings_scores_and_origin(built):
    aes, first = record(built, "aes-seed0-scores-*"), built.run("git", "rev-parse", "HEAD~1").strip()
    assert aes["format"] == 1
    assert aes["rows"][0]["all"] == built.metrics()["ir50"]["aes"]["all"]
    assert aes["settings"]["stage2"]["run"]["heads"][0]["settings"]["max_margin"] == 0.4
    assert (aes["origin"]["commit"], aes["origin"]["dirty"]) == (first, False)
    assert aes["origin"]["versions"].keys() >= {"python", "torch", "numpy"}
    backbone, notes = aes["steps"][1], storage.notes_of(only(built.work / "backbone"))
    assert [backbone["digest"]] == [*aes["weights"].values()] == [notes["digest"]]
    assert (backbone["threads"], backbone["seconds"]) == (1, pytest.approx(notes["seconds"], rel=1e-5))
    assert not any(str(built.path) in text.decode(errors="replace") for text in built.drawn().values())


def test_a_clone_trains_nothing_and_draws_the_same_bytes_from_the_records_alone(built, clone):
    assert clone.pending() == set()
    for path in set(clone.results.iterdir()) - {clone.results / "runs"}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for file in clone.results.rglob("*.json"):  # as git on Windows checks them out
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    clone.snakemake("draw")
    assert clone.drawn() == built.drawn()
    assert not (clone.work / "dataset").exists()


def test_no_selection_changes_a_result(project):
    project.aes("run", "--config", "compare=false", "studies=[headline]")
    assert project.changes() == []
    project.aes("run", "--config", "benchmarks.demo.comparison.methods=[]")
    assert project.changes() == [" M results/demo/report.html", " M results/demo/settings.yaml"]


def test_a_ratio_that_is_no_longer_listed_is_still_shown(project):
    project.aes("run", "--config", "studies=[headline]", "benchmarks.demo.ratios=[50, 10]")
    both = project.metrics()
    project.aes("run")
    assert [*project.metrics()] == ["ir50", "ir10"]
    assert project.metrics() == both


def test_another_setting_shows_no_old_number_and_loses_nothing(built, project):
    project.aes("run", "--config", "studies=[headline]", "kps.scale=20")
    assert "ts_mof" in built.metrics()["ir50"]
    assert project.metrics()["ir50"] == {name: row for name, row in built.metrics()["ir50"].items() if name != "ts_mof"}
    assert project.table("table14_gradient_rules").to_dict("list") == {"Result": ["not run"]}
    assert [line for line in project.changes() if not line.startswith(" M")] == []
    status = project.aes("results", "status", "--config", "kps.scale=20")
    assert "Stale (4): kps.scale was 15.0, and is 20.0" in status
    assert "The rest would take about" in status
    project.aes("run", "draw")
    assert project.changes() == []


def test_a_table_never_mixes_two_trainings_of_a_backbone(built, clone):
    clone.environment["ATEN_CPU_CAPABILITY"] = "default"  # as on another machine
    clone.aes("run", "--config", "studies=[headline]", "epcg.temperature=0.3")
    first, second = (json.loads(file.read_text()) for file in clone.results.glob("runs/*/ce-seed0-scores-*"))
    if first["weights"] == second["weights"]:
        pytest.skip("this processor rounds alike with every instruction set")
    (new,) = (each for each in (first, second) if each["weights"] != record(built, "ce-seed0-scores-*")["weights"])
    assert clone.metrics()["ir50"]["ce"]["all"] == new["rows"][0]["all"]
    assert list(clone.table("table14_gradient_rules")["Runs"]) == ["1", "1"]  # those without E-PCG stand
    assert clone.drawn().keys() == built.drawn().keys()
    assert clone.drawn()["records/class_weights.csv"].count(b"\n") == 1
    clone.aes("run", "draw")
    assert clone.drawn() == built.drawn()


def test_carry_keeps_both_trainings_of_a_backbone(built, clone):
    clone.edit("aes/storage.py", "Replace or delete it.", "Delete it.")
    clone.commit()
    clone.environment["ATEN_CPU_CAPABILITY"] = "default"
    clone.aes("run", "--missing", "--config", "studies=[headline]", "epcg.temperature=0.3")
    assert "refused 0" in clone.aes("results", "carry")
    assert " 0 stale" in clone.aes("results", "status", "--check")
    clone.aes("run", "draw")
    assert clone.drawn() == built.drawn()


def test_a_damaged_record_is_never_drawn_and_is_redone(built, clone):
    file = only(clone.results / "runs/ratio50", "bs-seed0-scores-*")
    file.write_text(file.read_text().replace('"all": ', '"all": 1', 1))
    assert file.name in clone.snakemake("draw", fails=True)
    assert clone.drawn() == built.drawn()
    assert clone.pending() == {"dataset", "method", "predict", "score"}
    clone.aes("run")
    assert clone.metrics() == built.metrics()
    assert "0 stale, 0 missing" in clone.aes("results", "status", "--check")


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"\1" * 9])
def test_damaged_work_is_noticed_and_redone(built, project, damage):
    for folder in project.work, project.results / "artifacts":
        (file := only(folder / "backbone")).write_bytes(damage(file.read_bytes()))
    only(project.work / "figures").write_bytes(b"")
    assert "is damaged" in project.aes("run")
    kept, good = (only(each.results / "artifacts/backbone") for each in (project, built))
    assert storage.intact(kept)
    assert storage.notes_of(kept)["digest"] == storage.notes_of(good)["digest"]
    assert project.changes() == []


def test_verify_retrains_from_the_images_and_adds_nothing(built, clone):
    score = f"{built.metrics()['ir50']['aes']['all']:.2f}"
    lines = [line.split() for line in clone.aes("results", "verify", "aes").splitlines()]
    assert ["50", "aes", "0", score, score, "+0.00", "same", "weights"] in lines
    clone.edit("aes/steps/classifier.py", "adjusted(logits(chunk)", "adjusted(-logits(chunk)")
    assert "1 of 1 runs differ" in clone.aes("results", "verify", "ce", fails=True)
    assert clone.changes() == [" M aes/steps/classifier.py"]
    assert "neither a study nor a variant" in clone.aes("results", "verify", "ase", fails=True)
