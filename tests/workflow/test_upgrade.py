"""A project that aes 0.3 made, with its plugin, results and checkpoint."""

import json
import zipfile

import pytest

from tests.helpers import ROOT
from tests.workflow.project import Project


@pytest.fixture
def old(tmp_path):
    zipfile.ZipFile(ROOT / "tests/fixtures/project-0.3.zip").extractall(tmp_path / "study")
    project = Project(tmp_path / "study")
    project.environment["PYTHONPATH"] = str(ROOT)
    project.start_git()
    return project


def test_it_keeps_every_number_and_its_backbone(old):
    before = {
        name: text for name, text in old.drawn().items() if name.endswith((".csv", ".json")) and text.count(b"\n") > 1
    }
    assert "Run `aes upgrade`" in old.aes("run", fails=True)
    assert "1 backbones taken over" in old.aes("upgrade")
    assert "get_argument_parser" in (old.path / "before-upgrade/workflow/rules/common.smk.old").read_text()
    assert "No results of 0.3 are left" in old.aes("upgrade")
    assert not (old.results / "records/audit.csv").exists()
    assert old.pending() == set()
    old.snakemake("all")
    assert {name: old.drawn()[name] for name in before} == before
    record = json.loads(next(old.results.glob("runs/*/aes-seed0-scores-*")).read_text())
    assert record["origin"]["commit"] == old.run("git", "rev-parse", "HEAD").strip()
    assert record["origin"]["versions"] == record["steps"][1]["threads"] == "unknown"

    old.commit()
    scores = old.metrics()["ir50"]
    old.run("dvc", "exp", "run", "-S", "studies=[headline]", "-S", "scaf.margin_weight=0.551")
    assert not (old.work / "logs/backbone").exists()
    assert old.metrics()["ir50"]["aes"]["all"] == pytest.approx(scores["aes"]["all"], abs=1)  # as 0.3 trained them


def test_a_plugin_that_was_edited_since_leaves_its_runs_stale(old):
    old.edit("focal_loss.py", "** self.gamma", "** (self.gamma + 1)")
    old.aes("upgrade")
    assert "edited: focal_loss.py" in (status := old.aes("results", "status", "--check", fails=True))
    assert "2 current" in status
