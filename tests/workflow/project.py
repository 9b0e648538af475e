"""A throwaway git repository with this project in it, driven through the real tools."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

from aes.params import merged, read_yaml
from tests.helpers import ROOT

FILES = ["Snakefile", "dvc.yaml", "params.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"]
SMALL = {
    "studies": ["headline"],
    "cores": 1,
    "benchmarks.demo": {"ratios": [50], "seeds": [0], "stage1": {"width": 8, "epochs": 4}, "stage2": {"epochs": 3}},
}
DRAWING = {"all", "total", "record", "tables", "figures", "report"}


def only(folder, pattern="*.safetensors"):
    (file,) = folder.glob(pattern)
    return file


class Project:
    def __init__(self, path):
        self.path = path
        self.results, self.work = path / "results/demo", path / "work/demo"
        self.environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "DVC_ROOT")}
        self.environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment["DVC_SITE_CACHE_DIR"] = str(path.parent / "dvc-site")

    @classmethod
    def create(cls, path, settings=SMALL):
        for folder in "aes", "workflow", "profiles":
            shutil.copytree(ROOT / folder, path / folder)
        (path / ".dvc").mkdir()
        for file in FILES:
            shutil.copy(ROOT / file, path / file)
        project = cls(path)
        if settings is not None:  # then the demo's records are committed, as any other benchmark's are
            project.set({"benchmark": "demo"} | settings)
            project.edit(".gitignore", "/results/demo/*\n", "")
        project.start_git()
        return project

    def start_git(self):
        self.run("git", "init", "-b", "main")
        self.identify()
        self.commit()

    def identify(self):
        self.run("git", "config", "user.name", "test")
        self.run("git", "config", "user.email", "test@example.invalid")

    def clone(self, path):
        self.run("git", "clone", ".", path)
        clone = Project(path)
        clone.identify()
        return clone

    def copy(self, path):
        shutil.copytree(self.path, path, symlinks=True)
        return Project(path)

    def commit(self):
        self.run("git", "add", "-A")
        self.run("git", "commit", "-m", "Record")

    def set(self, overrides):
        YAML().dump(merged(read_yaml(self.path / "params.yaml"), overrides), self.path / "params.yaml")

    def edit(self, file, old, new):
        text = (self.path / file).read_text()
        assert old in text
        (self.path / file).write_text(text.replace(old, new, 1))

    def start(self, *command):
        return subprocess.Popen(
            command,
            cwd=self.path,
            env=self.environment,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def run(self, *command, fails=False):
        process = self.start(*command)
        output, _ = process.communicate()
        assert fails is None or (process.returncode != 0) == fails, output[-4000:]
        return output

    def snakemake(self, *arguments, fails=False):
        return self.run("snakemake", "--cores", "1", *arguments, fails=fails)

    def aes(self, *arguments, fails=False):
        return self.run(sys.executable, "-m", "aes", *arguments, fails=fails)

    def pending(self, *arguments):
        """The rules that a dry run would start, beside those that draw."""
        return set(re.findall(r"^(\w+) +\d+$", self.snakemake("all", "-n", *arguments), re.MULTILINE)) - DRAWING

    def changes(self):
        return self.run("git", "status", "--porcelain").splitlines()

    def metrics(self):
        return json.loads((self.results / "metrics.json").read_text())

    def table(self, file):
        return pd.read_csv(self.results / "tables" / f"{file}.csv", dtype=str, keep_default_na=False)

    def drawn(self):
        """The contents of every file that is drawn from the records."""
        files = (file for file in self.results.rglob("*.*") if not {"runs", "artifacts"} & {*file.parts})
        return {file.relative_to(self.results).as_posix(): file.read_bytes() for file in files}

    def stamps(self, step):
        return {file.name: file.stat().st_mtime_ns for file in (self.work / step).glob("*.safetensors")}
