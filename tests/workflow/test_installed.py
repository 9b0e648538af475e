"""The wheel, away from the checkout."""

import shutil
import sys

from tests.helpers import ROOT
from tests.workflow.project import SMALL, Project
from tests.workflow.test_folder import FOCAL


def test_a_study_made_by_the_wheel_runs_under_dvc_with_a_loss_of_its_own(tmp_path):
    source, site = Project.create(tmp_path / "source", {}), tmp_path / "site"
    for file in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / file, source.path)
    pip = sys.executable, "-m", "pip"
    source.run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", "--wheel-dir", tmp_path, ".")
    source.run(*pip, "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl"))
    shutil.rmtree(source.path)

    outside, study = Project(tmp_path), Project(tmp_path / "study")
    for project in outside, study:
        project.environment["PYTHONPATH"] = str(site)
    assert str(site) in outside.run(sys.executable, "-c", "import aes; print(aes.__file__)")
    assert {path.name for path in site.glob("aes/report/*.*")} >= {"model.html", "page.html", "style.css"}
    outside.run(sys.executable, site / "bin/aes", "init", "study")
    assert "not empty" in outside.run(sys.executable, site / "bin/aes", "init", "study", fails=True)
    assert study.run("git", "status", "--porcelain") == ""
    assert (study.path / "workflow/profiles/slurm/config.yaml").is_file()

    (study.path / "focal_loss.py").write_text(FOCAL)
    plugin = {"focal": {"module": "focal_loss", "settings": {"gamma": 2}}}
    study.set(SMALL | {"plugins": plugin, "stage2.heads": ["focal", "los"]})
    study.identify()
    study.run("dvc", "exp", "run", "-S", "plugins.focal.settings.gamma=1")
    assert study.metrics()["ir50"]["aes_plus"]["all"] > 50
    assert "gamma: 1" in (study.results / "settings.yaml").read_text()
