"""Source edits make records stale, and `aes results carry` keeps those that still compute the same."""

import json
import re

import pytest

from tests.workflow.project import SMALL, Project

METHOD = """
from aes.methods.parts import WithHead
from aes.losses.ce import HEAD
from my_loss import loss


class Mine(WithHead):
    kind = HEAD

    def objective(self, *views):
        return loss(self(views[0].images), views[0].labels)


METHOD = Mine
"""
LOSS = """
import torch.nn.functional as F


def loss(logits, labels):
    return F.cross_entropy(logits, labels, label_smoothing=0.1)
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A new method is a module and its recipe."""
    recipe = {"network": "resnet9", "width": 8, "epochs": 2, "batch_size": 32, "lr": 0.1, "weight_decay": 0}
    settings = {"studies": ["comparison"], "methods.mine.recipe": recipe, "benchmarks.demo.tlc.ratios": []}
    settings["benchmarks.demo.comparison"] = {"methods": ["mine", "bs"], "epochs": 2}
    project = Project.create(tmp_path_factory.mktemp("built") / "project", SMALL | settings)
    (project.path / "aes/methods/mine.py").write_text(METHOD)
    (project.path / "my_loss.py").write_text(LOSS)
    project.aes("run")
    project.commit()
    return project


def stale(project):
    lines = project.aes("results", "status", "--every", "--check", fails=None).split("\nStale", 1)[1:]
    return {line.split(", ")[1] for text in lines for line in text.splitlines() if line.startswith("  ratio")}


def test_a_reworded_message_is_carried_at_once_and_keeps_the_backbone(built, tmp_path):
    project = built.copy(tmp_path / "copy")
    project.edit("aes/storage.py", "Replace or delete it.", "Delete it.")
    assert "Stale (7): edited: aes/storage.py" in project.aes("results", "status", "--check", fails=True)
    project.aes("run", "draw")
    assert project.metrics()["ir50"]["aes"]["stale"] is True
    assert "AES (stale)" in list(project.table("headline")["Method"])
    output = project.aes("results", "carry")
    assert "carried 7 runs, refused 0" in output
    assert "miniature" not in output
    assert project.pending() == set()
    assert project.pending("--config", "ars={max_margin: 0.3}") == {"stage2", "calibrate", "fuse", "score"}
    project.aes("run", "draw")
    assert project.drawn() == built.drawn()


def test_a_changed_loss_is_refused_for_its_own_runs_alone(built, tmp_path):
    clone = built.clone(tmp_path / "clone")
    clone.edit("my_loss.py", "0.1", "0.2")
    assert stale(clone) == {"mine"}
    clone.edit("aes/losses/ars.py", "EPS = 1e-8", "EPS = 1e-2")
    clone.edit("aes/data/augment.py", ".float().div_(255)", ".float().div(255)")
    clone.commit()
    assert len(stale(clone)) == 7
    assert "carried 3 runs, refused 4" in clone.aes("results", "carry", fails=True)
    assert stale(clone) == {"mine", "aes", "aes_plus", "aes_plus_one"}

    clone.run("git", "checkout", "HEAD~1", "my_loss.py", "aes/losses/ars.py")
    clone.edit("aes/device.py", "side = torch.cuda.Stream()", "side = torch.cuda.Stream(priority=0)")
    output = clone.aes("results", "carry", fails=True)
    assert re.search(r"aes/device.py, lines \d+ never ran", output)
    assert "carried 0 runs" in output
    clone.aes("results", "carry", "--reason", "0 is the default")
    assert json.loads((clone.results / "runs/carried.json").read_text())["carries"][-1]["reason"] == "0 is the default"
    assert clone.pending() == set()


def test_a_module_that_no_import_statement_names_is_refused(built, tmp_path):
    project = built.copy(tmp_path / "copy")
    project.edit("aes/methods/mine.py", "from my_loss import loss", 'loss = __import__("my" + "_loss").loss')
    assert "my_loss.py was loaded in a way that aes cannot follow" in project.aes("run", fails=True)
