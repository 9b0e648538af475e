"""Every table and figure, from the demo as shipped."""

import json
import re
import shutil
import subprocess

import pandas as pd
import pytest
from PIL import Image

from aes import storage
from aes.params import read_yaml
from tests.helpers import ROOT
from tests.workflow.project import Project

EVERY_STUDY = read_yaml(ROOT / "workflow/studies.yaml")["studies"]
STUDIES = {name: study for name, study in EVERY_STUDY.items() if not study.get("extra") and name != "published"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("demo") / "project", None)
    project.snakemake("all")
    return project


def table(demo, name):
    return demo.table(STUDIES[name]["file"])


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_is_written_in_every_format(demo, name):
    file = STUDIES[name]["file"]
    if "table" in STUDIES[name]:
        assert {path.suffix for path in demo.results.glob(f"tables/{file}.*")} == {".csv", ".md", ".tex"}
        cells = table(demo, name)
        text = (demo.results / "tables" / f"{file}.md").read_text("utf-8")
        rows = [[cell.strip().replace("\\", "") for cell in line.split("|")[1:-1]] for line in text.splitlines()[4:-2]]
        assert rows == cells.values.tolist()
        assert (demo.results / "tables" / f"{file}.tex").read_text("utf-8").count(" \\\\\n") == len(cells) + 2
        assert name == "table02" or re.search(r"\d\.\d|\d,", cells.to_csv(index=False, header=False))
        assert not re.search(r"\bnan\b", table(demo, name).to_csv(), re.IGNORECASE)
    else:
        assert (demo.results / "figures" / f"{file}.pdf").read_bytes().startswith(b"%PDF")
        assert len(Image.open(demo.results / "figures" / f"{file}.png").getcolors(2**24)) > 50


def test_tables_records_and_metrics_agree(demo):
    scores = pd.read_csv(demo.results / "records/scores.csv")
    runs = scores.query("ratio == 50 and variant == 'aes'")["all"]
    cell = f"{runs.mean():.1f} ± {runs.std():.1f}"
    assert demo.metrics()["ir50"]["aes"]["all"] == pytest.approx(runs.mean(), abs=0.005)
    assert table(demo, "table01").query("Ratio == '50' and Method == 'AES'")[["Runs", "All"]].values.tolist() == [
        ["2", cell]
    ]
    shared = table(demo, "table03").query("Method == 'AES'")["All"].item()
    assert table(demo, "table07").query("Ratio == '50' and Heads == 'BCL + LOS + ARS'")["All"].tolist() == [shared]
    assert table(demo, "audit_labels").query("`Scored by` == 'aes'")["All"].iloc[0] == shared
    assert "its own split, backbone and heads" in (demo.results / "tables/headline.md").read_text("utf-8")
    assert "share one split and backbone" in (demo.results / "tables/table03_modules.md").read_text("utf-8")
    assert set(table(demo, "headline")["Runs"]) == {"2"}
    assert len(table(demo, "table07")) == 2 * 28
    without = scores.query("ratio == 50 and variant == 'no_ars'")["all"]
    claim = table(demo, "claims").query("Claim == 'ARS helps'").iloc[0]
    assert float(claim["Difference"]) == pytest.approx(runs.mean() - without.mean(), abs=0.006)


def test_the_scores_are_the_committed_ones_up_to_the_hardware_s_rounding(demo):
    """Another processor or precision moves a single row by a few points, but not the rows as a whole."""
    committed, ours = json.loads((ROOT / "results/demo/metrics.json").read_text()), demo.metrics()
    assert {ratio: [*rows] for ratio, rows in ours.items()} == {ratio: [*rows] for ratio, rows in committed.items()}
    gaps = pd.Series([row["all"] - committed[r][name]["all"] for r, rows in ours.items() for name, row in rows.items()])
    assert gaps.abs().median() < 2
    assert abs(gaps.mean()) < 1.5


def test_git_sees_no_run_and_no_timing_of_the_demo(demo):
    demo.run("git", "add", "-A")
    assert {line[3:] for line in demo.changes()} == {
        *("results/demo/metrics.json", "results/demo/plots/class_accuracy.csv", "results/demo/plots/stage1_loss.csv"),
        *("results/headline.json", "results/dvc.yaml"),
    }


def test_table_4_has_the_time_that_stage_1_took(demo):
    (backbone,) = demo.work.glob("backbone/ratio50-seed0-*.safetensors")
    times = pd.read_csv(demo.results / "records/stage2_time.csv").query("ratio == 50")["stage1_seconds"]
    assert list(times) == pytest.approx([storage.notes_of(backbone)["seconds"]] * 2, rel=1e-5)


def test_the_demo_learns_and_is_not_set_beside_the_paper(demo):
    assert all(demo.metrics()["ir50"][name]["all"] > 65 for name in ("ce", "logit_adjusted", "aes", "ts_mof", "tlc"))
    assert not any(name.startswith("Paper") for name in table(demo, "table01"))
    assert set(table(demo, "table02")["All"]) == {"not run"}
    assert "oracle" not in (demo.results / "metrics.json").read_text()


def test_table_1_has_each_row_s_time_and_the_methods_tuned_scores(demo):
    rows, methods = table(demo, "table01").query("Ratio == '50'").set_index("Method"), table(demo, "comparison")
    times = pd.read_csv(demo.results / "records/training.csv").query("variant == 'ride'")["seconds"]
    assert float(rows.loc["RIDE", "Training (min)"]) == pytest.approx(times.item() / 60, abs=0.006)
    assert float(rows.loc["AES", "Training (min)"]) >= float(rows.loc["CE (Stage 1)", "Training (min)"]) > 0
    tuned = methods[~methods["Method"].str.contains("adapts")].set_index("Method")
    assert rows.loc[tuned.index, "All, tuned"].tolist() == tuned["All, tuned"].tolist()
    assert (tuned["Validation, tuned"].astype(float) >= tuned["Validation"].astype(float)).all()
    assert "different recipes" in (demo.results / "tables/table01_comparison.md").read_text("utf-8")


def test_every_comparison_method_runs_and_is_in_tables_1_and_6(demo):
    methods, variants = (
        read_yaml(ROOT / "params.yaml")["methods"],
        read_yaml(ROOT / "workflow/studies.yaml")["variants"],
    )
    assert len(methods) == 20
    text = (demo.results / "tables/table01_comparison.md").read_text("utf-8")
    assert "Not run at ratio 10: every end-to-end method, TLC." in text
    for name in methods:
        cell, row = f"{demo.metrics()['ir50'][name]['all']:.1f}", f"Method == {variants[name]['label']!r}"
        assert table(demo, "table01").query(row)["All"].tolist() == [cell]
        assert table(demo, "table06").query(row)["Ours, ratio 50"].tolist() == [cell]
        assert float(table(demo, "comparison").query(row)["Epochs"].item()) == 12


def test_routing_accounts_for_every_test_image(demo):
    assert set(pd.read_csv(demo.results / "records/routing.csv").groupby(["variant", "seed"])["images"].sum()) == {500}


def test_the_report_is_self_contained_and_opens_with_the_headline(demo):
    page = (demo.results / "report.html").read_text()
    sections = re.findall(r'<section id="(\w+)"', page)
    assert sections[:2] == ["headline", "claims"]
    assert set(sections) == {*STUDIES, "settings"}
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert str(demo.path) not in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_table_compiles(demo, tmp_path):
    def compiles(file):
        command = ["pdflatex", "-halt-on-error", "-draftmode", file]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0

    assert [file.name for file in demo.results.glob("tables/*.tex") if not compiles(file)] == []
