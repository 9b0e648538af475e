import json
import os
import re
import shutil
import signal
import sys
import time
from itertools import pairwise

import pytest
import torch

from aes import storage
from tests.workflow.project import Project, only

FORMAT = """
from aes.data.catalogue import Catalogue
from aes.data.formats import Found, digits

def find(data, split):
    return Found(None, "upside down", 10, 1297)

def catalogue(path, split):
    plain = digits.catalogue()
    return Catalogue(plain.classes, plain.parts, lambda numbers: plain.read(numbers)[:, ::-1])
"""
MEASURE = """
from aes.measures import Outcome

NEEDS = ("answers",)

def run(inputs):
    yield {"least": Outcome(inputs).answers["confidence"].min()}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("built") / "a project's folder")
    project.snakemake("all")
    return project


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "copy")


def test_each_rule_ran_with_a_log_and_nothing_is_left_to_do(built):
    steps = {"dataset", "backbone", "features", "stage2", "calibrate", "fuse", "score"}
    assert {log.parent.name for log in built.work.glob("logs/*/*.log") if "done" in log.read_text()} == steps
    assert built.pending() == set()
    assert list(built.metrics()["ir50"]) == ["aes", "aes_plus", "aes_plus_one", "ce", "logit_adjusted"]


def test_edits_rerun_only_what_they_affect(project):
    project.edit("aes/backbones/train.py", '"""The Stage 1', '# A comment.\n"""Reworded: the Stage 1')
    project.edit("aes/losses/kps.py", "BASE = 50", "BASE = 40")  # a head that this run does not have
    project.edit("aes/report/figures/style.py", "dpi=130", "dpi=90")
    project.edit("aes/data/columns.py", '"species"', '"taxon"')  # a reader that this data set does not use
    assert project.pending() == set()
    project.edit("aes/losses/ars.py", "EPS = 1e-8", "EPS = 1e-7")
    assert project.pending() == {"stage2", "calibrate", "fuse", "score"}
    project.edit("aes/data/augment.py", "< 0.5", "< 0.4")
    assert project.pending() == {"backbone", "features", "stage2", "calibrate", "fuse", "score"}
    project.edit("aes/runtime.py", "benchmark = True", "benchmark = False")
    assert "dataset" in project.pending()


def test_the_graphs_show_the_paper_s_stages_even_when_they_are_done(built):
    text = built.run("snakemake", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', text))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", text)}
    stages = "dataset", "backbone", "features", "stage2", "calibrate", "score", "record", "tables", "figures", "report"
    assert edges >= set(pairwise(stages))
    assert r"seed: 0" in built.run("snakemake", "--dag")


def test_a_stage2_setting_keeps_the_backbone_and_going_back_runs_nothing(built, project):
    backbones = project.stamps("backbone")
    shutil.rmtree(project.work / "dataset")  # as after `dvc pull`
    project.snakemake("all", "--config", "benchmarks={demo: {stage2: {rates: {ars: 1e-1, bcl: 3e-1}}}}")
    assert project.stamps("backbone") == backbones
    assert project.metrics()["ir50"]["ce"] == built.metrics()["ir50"]["ce"]
    assert project.metrics()["ir50"]["aes"] != built.metrics()["ir50"]["aes"]
    assert project.pending() == set()
    project.snakemake("all")
    assert project.metrics() == built.metrics()


def test_shuffling_the_test_labels_changes_only_the_scores(built, project):
    dataset = only(project.work / "dataset")
    tensors, notes = storage.load(dataset)
    tensors["test.labels"] = tensors["test.labels"][torch.randperm(500, generator=torch.Generator().manual_seed(0))]
    storage.save(dataset, tensors, **notes)
    for folder in [
        *(path for path in project.work.iterdir() if path.is_dir() and path.name != "dataset"),
        project.results,
    ]:
        shutil.rmtree(folder)
    project.run(sys.executable, "-m", "aes", "run")
    for step in "backbone", "features", "stage2", "classifier", "calibrate", "fuse":
        ours, theirs = (
            {f.name: storage.load(f)[0] for f in p.work.glob(f"{step}/*.safetensors")} for p in (project, built)
        )
        assert ours
        torch.testing.assert_close(ours, theirs, atol=0, rtol=0)
    assert project.metrics()["ir50"]["aes"]["all"] < 20 < built.metrics()["ir50"]["aes"]["all"]


def test_a_killed_backbone_resumes_unless_its_settings_changed(project):
    project.set({"benchmarks.demo.stage1.epochs": 30})
    process = project.start("snakemake", "--cores", "1", "stage1")
    while not list(project.work.glob("backbone/*.resume")):
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    key = only(project.work / "backbone", "*.resume").stem

    def resumed():
        return [log.stem for log in project.work.glob("logs/backbone/*") if "resuming after" in log.read_text()]

    project.snakemake("stage1", "--config", "benchmarks={demo: {stage1: {lr: 0.02}}}")
    assert resumed() == []
    project.snakemake("stage1")
    assert resumed() == [key]
    assert len(storage.load(project.work / "backbone" / f"{key}.safetensors")[1]["losses"]) == 30


def test_a_checkpoint_of_one_s_own_replaces_stage1(built, project):
    shutil.copy(only(built.work / "backbone"), project.path / "mine.safetensors")
    project.set({"benchmarks.demo": {"checkpoint": "mine.safetensors", "stage1": {"seed": 5}}})
    project.snakemake("stage1")
    first, second = (storage.load(file)[0] for file in project.work.glob("backbone/*.safetensors"))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    project.set({"benchmarks.demo.stage1.width": 4})
    assert "does not fit stage1.network and stage1.width" in project.snakemake("stage1", fails=True)


def test_faults_are_short_and_keep_the_results(built, project):
    output = project.snakemake("all", "--config", "ars={max_margn: 1}", fails=True)
    assert output.strip().endswith("ars.max_margn is not a setting. Did you mean max_margin?")
    output += project.snakemake("all", "--config", "benchmarks={demo: {stage2: {rates: {los: 1e38}}}}", fails=True)
    assert "diverged in epoch 1, at head los" in output
    assert "Traceback" not in output
    assert project.metrics() == built.metrics()


def test_a_study_is_a_target_and_all_keeps_it(project):
    notes = project.results / "tables/my_notes.md"
    notes.write_text("mine")
    project.snakemake("table05")
    assert "demo,10,55," in (project.results / "tables/table05_datasets.csv").read_text()
    project.snakemake("all")
    assert {file.stem for file in project.results.glob("tables/*")} == {"headline", "table05_datasets", "my_notes"}


def test_a_new_measure_a_new_format_and_a_table_of_variants_and_a_grid(project):
    (project.path / "aes/data/formats/upside_down.py").write_text(FORMAT)
    (project.path / "aes/measures/sureness.py").write_text(MEASURE)
    study = {"file": "mine", "title": "T", "caption": "C", "table": "scores", "measures": ["sureness"]}
    study |= {"variants": ["ce"], "grids": [{"of": ["aes"], "setting": "this.validation", "values": [1]}]}
    with (project.path / "workflow/studies.yaml").open("a") as file:
        file.write(f"  mine: {json.dumps(study)}\n")
    assert project.pending() == set()
    project.aes("run", "--config", "studies=[mine]", "benchmarks.demo.source=upside-down")
    assert project.table("mine")[["Method", "Validation"]].values.tolist() == [["CE (Stage 1)", ""], ["AES", "1"]]
    lines = (project.results / "records/sureness.csv").read_text().splitlines()
    assert lines[0] == "ratio,variant,seed,least"
    assert all(0.1 <= float(line.split(",")[-1]) < 0.9 for line in lines[1:])
