"""Users' own images and losses, with no edit to existing source."""

import json
import re
import shutil
import sys

from tests.helpers import ROOT, write_images
from tests.workflow.project import Project

(FOCAL,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/new-loss.md").read_text("utf-8"), re.DOTALL)


def test_a_small_skewed_folder_with_a_new_loss(tmp_path):
    data, outliers = tmp_path / "my photos; $(x)", tmp_path / "<i>odd_&"
    for name, count, colour in (
        ("red", 40, (220, 0, 0)),
        ("grün", 15, (0, 220, 0)),
        ("青", 9, (0, 0, 220)),
        ("one", 1, (9, 9, 9)),
    ):
        write_images(data / name, count, colour)
    write_images(outliers, 5, (128, 128, 128))
    folder = {
        "seeds": [0],
        "split": {"image_size": 8},
        "stage1": {"width": 8, "batch_size": 16, "epochs": 10},
        "tlc": {"ratios": []},
    }
    project = Project.create(
        tmp_path / "project", {"benchmarks.folder": folder, "stage2.heads": ["focal", "bs"], "cores": 1}
    )
    (project.path / "aes/losses/focal.py").write_text(FOCAL)
    settings = "benchmark=folder", f"data={data}", f"ood={outliers}", "studies=[tlc_trust, figure02, figure07, table12]"
    project.run(sys.executable, "-m", "aes", "run", "--config", *settings)

    results = project.path / "results/folder"
    scores = json.loads((results / "metrics.json").read_text())["natural"]
    assert scores["aes"]["head"] is None
    assert min(scores[name][kind] for name in ("ce", "aes") for kind in ("all", "balanced")) > 80
    assert "Balanced" in (results / "tables/headline.csv").read_text()
    assert "&lt;i&gt;odd_&amp;" in (results / "report.html").read_text()
    assert r"<i>odd\_\&" in (results / "tables/tlc_trust.tex").read_text()

    project.results = results
    before = project.drawn()
    write_images(data / "one", 1, (7, 7, 7))
    assert "the data was" in project.aes("results", "status", "--check", "--config", *settings, fails=True)
    for folder in data, outliers, project.path / "work", results / "tables":
        shutil.rmtree(folder)
    project.aes("run", "draw", "--config", settings[0], settings[3])
    assert project.drawn() == before
