import ast
import os
import shutil

import pytest

from aes.digests import digest, files_digest
from aes.errors import AesError
from aes.pipeline.job import RUNNER
from aes.source import Source, canonical

SOURCE = 'def f(x: int = 1, *rest) -> str:\n    return f"{x:>{x}} é" + str(None) if rest else b""\n'


def key(source):
    return digest(canonical(ast.parse(source)))


def test_the_key_is_the_same_on_every_python_version():
    assert key(SOURCE) == "f5c2864b0776ae50"


def test_comments_docstrings_and_layout_change_no_key():
    edited = '"""Doc."""\n# Note.\n' + SOURCE.replace(":\n", ':\n    """More."""\n\n').replace(", *", ",\n  *")
    assert key(edited) == key(SOURCE)


@pytest.mark.parametrize(
    ("old", "new"), [("= 1", "= 1.0"), ("= 1", "= True"), ("None", "0"), ("é", "e"), ('b""', '""')]
)
def test_any_change_of_meaning_changes_the_key(old, new):
    assert key(SOURCE.replace(old, new)) != key(SOURCE)


def test_stage1_depends_on_all_that_it_can_import_and_on_nothing_later():
    modules = Source().closure([RUNNER, "aes.steps.dataset", "aes.data.formats.cifar100", "aes.steps.backbone"])
    assert modules.keys() >= {"aes.backbones.train", "aes.data.splits", "aes.runtime", "aes.config.stage1", "aes"}
    later = "aes.losses", "aes.heads", "aes.fusion", "aes.report", "aes.results", "aes.pipeline", "aes.data.labels"
    assert [module for module in modules if module.startswith(later)] == []
    assert not any(module.startswith("aes.fusion") for module in Source().closure(["aes.steps.stage2"]))


@pytest.mark.parametrize(
    "line",
    [
        "import lib.deep.helper",
        "from lib.deep import helper",
        "from lib.deep.helper import GAMMA",
        "def late():\n    from lib.deep.helper import *",
        "import importlib; importlib.import_module('lib.deep.helper')",
    ],
)
def test_a_module_of_the_project_is_followed_however_it_is_imported(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lib/deep").mkdir(parents=True)
    files = {"mine": line, "lib/__init__": "", "lib/deep/helper": "from .more import x", "lib/deep/more": ""}
    for name, text in files.items():
        (tmp_path / f"{name}.py").write_text(text)
    assert [*Source().closure(["mine"])] == ["lib", "lib.deep.helper", "lib.deep.more", "mine"]


def test_a_missing_plugin_is_named():
    with pytest.raises(AesError, match=r"There is no absent\.py"):
        Source().closure(["absent"])


def test_files_are_keyed_by_content_wherever_they_are(tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))

    def folder_key(name):
        return files_digest(tmp_path / name, sorted(map(str, (tmp_path / name).iterdir())))

    (tmp_path / "a").mkdir()
    (file := tmp_path / "a/x.png").write_bytes(b"one")
    shutil.copytree(tmp_path / "a", tmp_path / "copy", copy_function=shutil.copyfile)
    before, stamp = folder_key("a"), file.stat()
    assert folder_key("copy") == before
    (tmp_path / "new").write_bytes(b"two")
    os.utime(
        tmp_path / "new", ns=(stamp.st_atime_ns, stamp.st_mtime_ns)
    )  # the same size and time, as `cp -p` leaves it
    (tmp_path / "new").replace(file)
    assert folder_key("a") != before
