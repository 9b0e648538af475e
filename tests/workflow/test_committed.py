"""The committed results are what their records draw, and no record is stale."""

import shutil

import pytest

from tests.helpers import ROOT
from tests.workflow.project import Project

BENCHMARKS = sorted({runs.parent.name for runs in ROOT.glob("results/*/runs")} - {"demo"})


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("committed") / "project", None)
    shutil.copytree(ROOT / "results", project.path / "results", ignore=shutil.ignore_patterns("artifacts", "demo"))
    project.commit()
    return project


def changed_text(project):
    """The page holds the pictures, whose bytes may differ with the machine."""
    return [line for line in project.changes() if not line.endswith((".png", ".pdf", ".html"))]


@pytest.mark.parametrize("benchmark", BENCHMARKS)
def test_no_record_is_stale(copy, benchmark):
    """After an edit to the source, run `aes results carry`."""
    assert " 0 stale" in copy.aes("results", "status", "--check", "--config", f"benchmark={benchmark}")


@pytest.mark.parametrize("benchmark", BENCHMARKS)
def test_the_text_files_are_those_that_the_records_draw(copy, benchmark):
    """After an edit to a study or a layout, run `snakemake --cores 1 draw --config benchmark=NAME`."""
    copy.snakemake("draw", "--config", f"benchmark={benchmark}")
    assert changed_text(copy) == []


def test_cifar100_has_nothing_left_to_train_and_no_selection_changes_it(copy):
    assert copy.pending("--config", "benchmark=cifar100") == set()
    copy.snakemake("all", "--config", "benchmark=cifar100", "compare=false", "studies=[headline]")
    assert changed_text(copy) == []


def test_the_readme_s_best_scores_are_the_recorded_ones(copy):
    copy.results = copy.path / "results/cifar100-best"
    cells = [f"{rows['aes_plus']['all']:.1f}" for rows in copy.metrics().values()]
    (line,) = (
        line for line in (ROOT / "README.md").read_text("utf-8").splitlines() if "Three ResNet-9 experts" in line
    )
    assert [cell.strip(" *") for cell in line.split("|")[3:6]] == cells
