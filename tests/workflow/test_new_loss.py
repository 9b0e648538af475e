"""docs/new-loss.md, followed as it is written."""

import re

import pandas as pd
import pytest
from ruamel.yaml import YAML

from aes.params import merged, read_yaml
from tests.helpers import ROOT
from tests.workflow.project import SMALL, Project

FEW = {"seeds": [0, 1], "comparison": {"methods": ["bs"], "epochs": 2}, "tlc": {"ratios": []}}


def test_a_new_loss_gets_intervals_against_the_baselines(tmp_path):
    page = (ROOT / "docs/new-loss.md").read_text("utf-8")
    loss, plugins, studies = re.findall(r"```(?:python|yaml)\n(.*?)```", page, re.DOTALL)
    project = Project.create(tmp_path / "project", SMALL)
    project.set(read_yaml(plugins) | {"benchmarks.demo": FEW})
    (project.path / "focal_loss.py").write_text(loss)
    file = project.path / "workflow/studies.yaml"
    YAML().dump(merged(read_yaml(file), read_yaml(studies)), file)
    project.aes("run", "focal_rate", "focal")
    assert project.table("focal_rate")["Value: accuracy"].item().count(":") == 6

    table = project.table("focal").set_index("Method")
    assert table["Runs"].to_dict() == dict.fromkeys(table.index, "2") | {"BS": "1"}
    means = pd.to_numeric(table["All"].str.split().str[0])
    for name, row in table.drop(index="Focal head").iterrows():
        lead, (low, high) = float(row["Lead of Focal head"]), read_yaml(row["95% interval"])
        assert lead == pytest.approx(means["Focal head"] - means[name], abs=0.16)
        assert low < lead < high
    assert "Not run: CE, CE-DRW, LDAM-DRW, KPS" in (project.results / "tables/focal.md").read_text("utf-8")
