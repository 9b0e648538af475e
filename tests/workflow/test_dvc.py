import csv
import json

import pytest

from tests.workflow.project import Project

METRICS, HEADLINE = "results/demo/metrics.json", "results/headline.json"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A repository with no remote, in which one run has been committed."""
    project = Project.create(tmp_path_factory.mktemp("recorded") / "project")
    project.run("dvc", "exp", "run")
    project.commit()
    return project


def dvc_json(project, *arguments):
    output = project.run("dvc", *arguments, "--json")
    return json.loads(output[min(output.index(c) for c in "[{" if c in output) :])


def test_an_experiment_and_its_diffs(recorded, tmp_path):
    project = recorded.copy(tmp_path / "copy")
    backbones = project.stamps("backbone")
    project.run("dvc", "exp", "run", "-S", "ars.max_margin=0.3", "-S", "benchmarks.demo.stage2.rates.ars=1e-5")
    assert project.stamps("backbone") == backbones
    assert project.pending() == set()
    columns = next(csv.reader(project.run("dvc", "exp", "show", "--csv").splitlines()))
    assert columns[5:] == [
        *("demo.ir50.aes", "demo.ir50.aes_plus"),
        *("benchmark", "ars.max_margin", "benchmarks.demo.stage2.rates.ars"),
    ]
    project.commit()
    assert dvc_json(project, "params", "diff", "HEAD~1")["params.yaml"]["ars.max_margin"]["new"] == 0.3
    score = project.metrics()["ir50"]["aes"]["all"]
    assert dvc_json(project, "metrics", "diff", "HEAD~1")[HEADLINE]["demo.ir50.aes"]["new"] == score
    changed = dvc_json(project, "metrics", "diff", "HEAD~1", "--targets", METRICS)[METRICS]
    assert {name.split(".")[1] for name in changed} - {"aes_plus", "aes_plus_one"} == {"aes"}
    project.run("dvc", "plots", "diff", "HEAD~1")
    assert "class_rank" in (project.path / "dvc_plots/index.html").read_text()


def test_a_failed_experiment_deletes_nothing(recorded, tmp_path):
    project = recorded.copy(tmp_path / "copy")
    project.run("dvc", "exp", "run", "-S", "ars.max_margin=-1", fails=True)
    assert project.changes() == [" M params.yaml"]


def test_a_queued_grid_shares_the_backbone_and_apply_brings_its_records(recorded, tmp_path):
    project = recorded.copy(tmp_path / "copy")
    backbones = project.stamps("backbone")
    project.run("dvc", "exp", "run", "--queue", "-S", "ars.max_margin=0.1,0.7")
    project.run("dvc", "exp", "run", "--run-all")
    experiments = [e["revs"][0] for row in dvc_json(project, "exp", "show") for e in row["experiments"] or []]
    by_margin = {e["data"]["params"]["params.yaml"]["data"]["ars"]["max_margin"]: e for e in experiments}
    assert sorted(by_margin) == [0.1, 0.7]
    assert project.stamps("backbone") == backbones
    assert len(project.stamps("stage2")) == 3
    project.run("dvc", "exp", "apply", by_margin[0.7]["name"])
    assert len(list(project.results.glob("runs/*/aes-seed0-scores-*"))) == 2
    score = by_margin[0.7]["data"]["metrics"][HEADLINE]["data"]["demo"]["ir50"]["aes"]
    assert project.metrics()["ir50"]["aes"]["all"] == score > 20
    project.commit()
    assert project.clone(tmp_path / "clone").pending() == set()


def test_pulled_checkpoints_need_no_retraining(recorded, tmp_path):
    project = recorded.copy(tmp_path / "copy")
    project.run("dvc", "remote", "add", "--default", "local", tmp_path / "remote")
    project.run("dvc", "push")
    project.commit()
    clone, change = project.clone(tmp_path / "clone"), ("--config", "scaf={margin_weight: 0.1}")
    clone.run("dvc", "repro")
    assert [line for line in clone.changes() if "dvc.lock" not in line] == []
    assert "`dvc pull` avoids that" in clone.snakemake("all", "-n", *change)
    clone.run("dvc", "pull")
    assert clone.pending(*change) == {"dataset", "features", "calibrate", "score"}
