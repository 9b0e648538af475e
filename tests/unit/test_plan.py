"""Which jobs a change reaches. Planning runs nothing, so these cover the full benchmarks too."""

import csv
import subprocess
import sys
from functools import cache

import pytest

from aes.errors import AesError
from aes.params import checked, merged, read_yaml
from aes.pipeline.inputs import Inputs
from aes.pipeline.job import Keys, ancestry
from aes.pipeline.plan import Plan
from aes.pipeline.project import STUDIES
from aes.pipeline.store import Store
from aes.pipeline.tasks import Tasks
from aes.source import Source
from aes.studies import Studies
from tests.helpers import ROOT, params

LATER = {"stage2", "calibrate", "fuse"}
shipped = cache(lambda: read_yaml(ROOT / STUDIES))


@pytest.fixture(autouse=True)
def _in_the_project(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))


def plan(overrides=None, studies=None):
    settings = params(overrides)
    return Plan(settings, checked(Studies, merged(shipped(), studies or {}), "a test"), Inputs(settings, {}))


def needs(overrides=None, selected=("all",)):
    return [need for sheet in plan(overrides).select(selected) for need in sheet.needs if need.selected]


def jobs(overrides=None, selected=("all",), step=None):
    every = ancestry(need.job for need in needs(overrides, selected))
    return {job.id: job for job in every if job.step == step or (not step and job.module.startswith("aes.steps"))}


@pytest.mark.parametrize(
    ("override", "steps"),
    [
        ({"cores": 7}, set()),
        ({"ars.scale": "3e1", "stage2.heads": ["ars", "los", "bcl"], "this.objective.prior": "0.0"}, set()),
        ({"benchmarks.cifar100.stage1.lr": 1}, set()),
        ({"scaf.margin_weight": 0.1}, {"calibrate"}),
        ({"aes_plus.sharpness": 10}, {"fuse"}),
        ({"methods.glmc.recipe.lr": 0.1}, {"method", "predict"}),
        ({"shike.experts": 2}, {"stage2", "calibrate"}),
        ({"this.validation": 3}, {"classifier", "calibrate", "fuse", "predict"}),
        ({"ars.max_margin": 0.3}, LATER),
        ({"tlc.experts": 2}, {"method", "predict"}),
        ({"this.features.views": 2}, {"features", "classifier", *LATER}),
        ({"this.stage1.lr": 0.1}, {"backbone", "features", "classifier", *LATER}),
        ({"this.split.seed": 1}, {"dataset", "backbone", "features", "classifier", "method", "predict", *LATER}),
    ],
)
def test_a_setting_reaches_only_what_depends_on_it(override, steps):
    before = jobs(selected=["table01"])
    assert {job.step for key, job in jobs(override, ["table01"]).items() if key not in before} == steps


def test_a_loss_s_setting_retrains_only_the_runs_that_have_it():
    before, after = jobs(step="stage2"), jobs({"kps.scale": 20}, step="stage2")
    assert after.keys() - before.keys() == {key for key, job in after.items() if "aes.losses.kps" in job.plugins}


def test_a_loss_s_source_is_that_of_every_job_that_loads_its_head():
    assert all(
        "aes.losses.ars" in need.job.modules for need in needs() if need[1] == "aes" and need.job.step != "training"
    )


def test_identical_runs_are_computed_once():
    def runs(*selected):
        return {key for key, job in jobs(selected=selected, step="stage2").items() if job.ratio == "50"}

    assert runs("table10", "table11") == runs("figure05") < runs("table07")
    assert len(runs("headline") & runs("table07")) == 1  # the first whole run's
    assert len(runs("table07")) == 28 * 2


def test_tuning_runs_are_not_scored_on_the_test_set():
    assert {need.job.step for need in needs() if ".rates." in need.variant} == {"validation"}


def test_a_head_with_no_rate_takes_the_ce_head_s():
    (job, _) = jobs({"plugins.focal.module": "mine", "stage2.heads": ["focal"]}, ["table10"], "stage2").values()
    assert job.spec["run"].rates == (params().selected.stage2.rates["ce"],)


@pytest.mark.parametrize("benchmark", ["cifar100", "cifar100-paper", "cifar10"])
def test_every_study_resolves_in_a_fresh_clone(benchmark):
    planned = plan({"benchmark": benchmark})
    assert [job.ratio for job in planned.backbones()] == ["100", "50", "10"] * (1 if "paper" in benchmark else 3)
    assert all(sheet.needs for sheet in planned.every_sheet())


def test_a_seed_is_a_whole_run_but_in_an_ablation_or_on_a_checkpoint(tmp_path):
    def seeds(overrides, study):
        own = [need.job for need in needs(overrides, [study]) if need[:2] == ("50", "aes")]
        steps = [{each.step: each.spec for each in job.ancestry} for job in own]
        return [(s["dataset"]["split"].seed, s["backbone"]["recipe"].seed, s["stage2"]["run"].seed) for s in steps]

    assert seeds({}, "headline") == [(0, 0, 0), (1, 16, 1)]
    assert seeds({"this.seeds": [2, 5]}, "table03") == [(2, 32, 2), (2, 32, 5)]
    (checkpoint := tmp_path / "own.safetensors").touch()
    for shared in {"this.whole_runs": False}, {"this.checkpoint": str(checkpoint), "this.ratios": [50]}:
        assert seeds(shared, "headline") == seeds({}, "table03") == [(0, 0, 0), (0, 0, 1)]


def test_the_methods_take_as_many_whole_runs_as_asked():
    found = jobs({"this.comparison.runs": 2}, ["table06"], "method").values()
    ride = [(job.spec["recipe"].seed, job.parents["dataset"].spec["split"].seed) for job in found if job.tag == "ride"]
    assert ride == [(0, 0), (1, 1)]


def test_on_equal_terms_every_method_has_stage_1_s_recipe_and_the_same_grid_of_rates():
    equal = {"benchmark": "cifar100"}
    stage1, found = params(equal).selected.stage1, jobs(equal, ["comparison"], "method").values()
    assert [job.spec["recipe"] for job in found] == [stage1] * 21
    later = {job.tag: (own.epochs, own.batch_size) for job in found if (own := job.spec["later"])}
    assert later == {"shike": (20, 128), "los": (20, 128), "ride": (5, 128), "mislas": (10, 128)}
    asked = [job.spec for job in jobs(equal, ["comparison"], "predict").values() if not job.spec["adapted"]]
    assert [spec["strengths"] for spec in asked] == [params(equal).selected.comparison.strengths] * 20
    tried = jobs(equal, ["method_rates"], "method")
    assert len(tried) == 3 * 21
    assert {job.id for job in found} < tried.keys()
    assert {job.spec["recipe"].muon_lr for job in tried.values()} == {0.015, 0.03, 0.06}


def test_a_shared_block_changes_the_heads_and_leaves_the_other_rows():
    before, after = (
        {need.variant: need.job.id for need in needs({"this.stage2.shared_blocks": blocks}, ["headline"])}
        for blocks in (0, 1)
    )
    assert {name for name in before if before[name] != after[name]} == {"aes"}


def networks(overrides, selected):
    return {need.variant: [job.id for job in need.job.networks] for need in needs(overrides, selected)}


def test_experts_differ_in_their_seed_alone_and_only_aes_plus_uses_the_later_ones():
    best = {"benchmark": "cifar100-best"}
    assert [job.spec["recipe"].seed for job in plan(best).backbones()] == [0, 1, 2] * 3
    used = networks(best, ["headline", "experts"])
    assert [len(used[name]) for name in ("aes", "aes_plus", "aes_plus experts=2")] == [1, 3, 2]
    assert "ce" not in used  # its backbones are not trained with cross-entropy


def test_a_pretrained_benchmark_trains_no_backbone_and_its_ratios_share_a_memo(tmp_path):
    tasks = Tasks(Store(tmp_path, Keys(Source(), {})), 1)
    planned = tasks.add(need.job for need in needs({"benchmark": "cifar100-pretrained"}))
    assert not {"backbone", "features", "method"} & {task.rule for task in planned}
    memos = [tasks.description(task)["jobs"][0]["inputs"]["memo"] for task in planned if task.rule == "embed"]
    assert memos == memos[:1] * 3


def test_tasks_hold_each_job_once_and_come_after_those_that_they_read(tmp_path):
    tasks, wanted = Tasks(Store(tmp_path, Keys(Source(), {})), 8), [need.job for need in needs()]
    planned = tasks.add(wanted[:100]) + tasks.add(wanted)
    assert sorted(job.id for task in planned for job in task.jobs) == sorted(job.id for job in ancestry(wanted))
    assert all(planned.index(parent) < planned.index(task) for task in planned for parent in tasks.parents(task))
    assert max(len(task.jobs) for task in planned if task.rule == "method") <= 8


def test_a_variant_with_another_stage1_gets_its_own_backbone():
    used = {name.removeprefix("short_"): ids for name, ids in networks({}, ["ingredients"]).items()}
    assert used["ce"] == used["adjusted"] != used["muon"]
    assert used["experts"][:1] == used["fusion"] == used["mirror"]


def test_the_comparison_can_be_switched_off_or_narrowed():
    def trained(overrides):
        return sorted(job.tag for job in jobs(overrides, step="method").values())

    assert trained({}) == sorted([*params().methods, "tlc"])
    assert trained({"compare": False}) == ["tlc"]
    assert trained({"this.comparison": {"methods": ["ride"], "published": ["ldam_drw"]}}) == ["ldam_drw", "ride", "tlc"]


def test_every_published_value_belongs_to_a_row():
    sheets = {
        sheet.name: {row.name for row in sheet.rows} | {""} for sheet in plan({"benchmark": "cifar100"}).every_sheet()
    }
    with (ROOT / "workflow/published.csv").open() as file:
        assert [row for row in csv.DictReader(file) if row["variant"] not in sheets[row["table"]]] == []


@pytest.mark.parametrize(
    ("override", "selected", "message"),
    [
        ({}, ["table99"], "table99 is not a study"),
        ({"benchmark": "folder"}, ["all"], "Name them with data=DIR"),
        ({"benchmark": "cifar100", "data": "nowhere"}, ["all"], "nowhere does not exist"),
        ({"this.split.image_size": 16}, ["all"], "image_size should be 8 for digits"),
        ({"benchmark": "cifar100-pretrained"}, ["table04"], "needs a backbone that Stage 1 trains"),
        ({"ood": "nowhere"}, ["all"], "no images in"),
        ({"this.checkpoint": "nowhere{ratio}"}, ["all"], "Cannot read .*nowhere50"),
        ({"this.tlc.ratios": []}, ["tlc_table02"], "needs TLC at ratio 50"),
    ],
)
def test_missing_inputs_are_found_while_planning(override, selected, message):
    with pytest.raises(AesError, match=message):
        needs(override, selected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"table": "score"}, "table should be one of scores, "),
        ({"figure": "groups"}, "needs either a table or a figure"),
        ({"measures": ["routes"]}, "should be one of audit, "),
        ({"variants": ["ase"]}, "uses ase, which is not a variant"),
    ],
)
def test_a_faulty_study_is_found_before_any_job(change, message):
    with pytest.raises(AesError, match=message):
        plan(studies={"studies.table03": change})


def test_planning_scoring_and_drawing_import_no_torch():
    modules = "aes.cli, aes.host.run, aes.measures.scores, aes.report.draw, aes.report.figures.accuracy"
    code = f"import sys, {modules}; sys.exit(bool({{'torch', 'snakemake', 'dvc'}} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_run_that_waits_for_a_gpu_can_be_planned():
    for item in read_yaml(ROOT / "workflow/gpu.yaml")["runs"]:
        if "benchmark" in item:
            assert needs(item.get("config", {}) | {"benchmark": item["benchmark"]}, item.get("targets", ["all"]))


def test_only_the_recorded_folder_of_outliers_shares_its_records(tmp_path):
    (folder := tmp_path / "outliers").mkdir()
    (folder / "a.png").write_bytes(b"one")
    own = Inputs(params({"ood": str(folder)}), {}).outliers.id
    settings = params({"ood": str(folder), "this.recorded_ood": "named", "this.recorded_ood_digest": own})
    assert Inputs(settings, {}).outliers.id == "named"
    (folder / "b.png").write_bytes(b"two")
    assert Inputs(settings, {}).outliers.id not in ("named", own)


@pytest.mark.parametrize(("benchmark", "trained"), [("cifar100-tuned", True), ("cifar100-pretrained", False)])
def test_a_pretrained_benchmark_plans_every_study_that_suits_it(benchmark, trained):
    planned = plan({"benchmark": benchmark})
    names = {sheet.name for sheet in planned.every_sheet()}
    assert ("tuned_rates" in names, "blocks" in names, "ingredients" in names) == (trained, False, False)
    with pytest.raises(AesError, match="from scratch"):
        planned.select(["blocks"])
