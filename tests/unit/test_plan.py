"""Which jobs a change reaches. Planning runs nothing, so these cover the full benchmarks too."""

import csv
import subprocess
import sys
from functools import cache

import pytest

from aes.errors import AesError
from aes.pipeline.plan import Plan, load_studies
from tests.helpers import ROOT, params

STAGE1 = {"dataset", "backbone", "features"}


@pytest.fixture(autouse=True)
def _in_the_project(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))


studies = cache(load_studies)


def plan(overrides=None, selected=("all",)):
    return Plan(params(overrides), studies(), selected)


def new_steps(overrides, selected=("table01",)):
    before = plan(selected=selected).jobs
    return {job.step for key, job in plan(overrides, selected).jobs.items() if key not in before} - {
        "tables",
        "figures",
        "report",
    }


@pytest.mark.parametrize(
    ("override", "steps"),
    [
        ({"cores": 7}, set()),
        ({"ars.scale": "3e1", "stage2.heads": ["ars", "los", "bcl"]}, set()),
        ({"benchmarks.cifar100.stage1.lr": 1}, set()),
        ({"scaf.margin_weight": 0.1}, {"calibrate", "records"}),
        ({"this.validation": 3}, {"calibrate", "predict", "records"}),
        ({"ars.max_margin": 0.3}, {"stage2", "calibrate", "records"}),
        ({"tlc.experts": 2}, {"method", "predict", "records"}),
        ({"this.features.views": 2}, {"features", "stage2", "calibrate", "records"}),
        ({"this.stage1.lr": 0.1}, {"backbone", "features", "stage2", "calibrate", "records"}),
        ({"this.split.seed": 1}, {*STAGE1, "method", "predict", "stage2", "calibrate", "records"}),
    ],
)
def test_a_setting_reaches_only_what_depends_on_it(override, steps):
    assert new_steps(override) == steps


def test_a_loss_s_setting_retrains_only_the_runs_that_have_it():
    before, after = plan().ratios["50"].runs, plan({"kps.scale": 20}).ratios["50"].runs
    assert {key for key in after if key not in before} == {
        k for k, run in after.items() if any(h.name == "kps" for h in run.heads)
    }


def test_identical_runs_are_computed_once():
    headline = plan(selected=["headline"]).ratios["50"].runs.keys()
    assert plan(selected=["table10", "table11", "figure05"]).ratios["50"].runs.keys() == headline
    assert headline < plan(selected=["table07"]).ratios["50"].runs.keys()
    assert len(plan(selected=["table07"]).ratios["50"].runs) == 28 * 2


def test_tuning_runs_are_not_scored_on_the_test_set():
    assert {entry.test for entry in plan().entries.values() if ".rates." in entry.variant} == {False}


@pytest.mark.parametrize("benchmark", ["cifar100", "cifar100-paper", "cifar10"])
def test_every_study_resolves_in_a_fresh_clone(benchmark):
    jobs = plan({"benchmark": benchmark}).jobs.values()
    assert [job.label for job in jobs if job.step == "backbone"] == ["ratio 100", "ratio 50", "ratio 10"]
    assert {job.store.name for job in jobs} == {benchmark}


def test_every_published_value_belongs_to_a_row():
    sheets = {
        sheet.name: {row.name for row in sheet.rows} | {""}
        for sheet in plan({"benchmark": "cifar100"}).results[1].spec["sheets"]
    }
    with (ROOT / "workflow/published.csv").open() as file:
        assert [row for row in csv.DictReader(file) if row["variant"] not in sheets[row["table"]]] == []


@pytest.mark.parametrize(
    ("override", "selected", "message"),
    [
        ({}, ["table99"], "table99 is not a study"),
        ({"benchmark": "folder"}, ["all"], "Name them with data=DIR"),
        ({"benchmark": "cifar100", "data": "nowhere"}, ["all"], "nowhere does not exist"),
        ({"ood": "nowhere"}, ["all"], "no images in"),
        ({"this.checkpoint": "nowhere{ratio}"}, ["all"], "Cannot read .*nowhere50"),
        ({"this.tlc.ratios": []}, ["tlc_table02"], "needs TLC at ratio 50"),
    ],
)
def test_missing_inputs_are_found_while_planning(override, selected, message):
    with pytest.raises(AesError, match=message):
        plan(override, selected)


def test_planning_and_reporting_import_no_torch():
    modules = "aes.cli, aes.pipeline.start, aes.steps.records, aes.steps.tables, aes.steps.figures, aes.steps.report"
    assert (
        subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"]).returncode
        == 0
    )
