import ast
import os
import shutil

import pytest
from aes.pipeline.keys import canonical, closure, digest, files_key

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


def test_stage1_depends_on_its_own_code_and_on_nothing_later():
    modules = closure(["aes.steps.dataset", "aes.steps.backbone", "aes.backbones.resnet9"])
    assert {"aes.backbones.train", "aes.backbones.blocks", "aes.data.augment", "aes.data.splits", "aes.storage"} <= {
        *modules
    }
    later = ("aes.losses", "aes.heads", "aes.gradients", "aes.fusion", "aes.report", "aes.analysis", "aes.config")
    assert [module for module in modules if module.startswith(later)] == []
    assert not any(module.startswith("aes.fusion") for module in closure(["aes.steps.stage2"]))


def test_files_are_keyed_by_content_wherever_they_are(tmp_path):
    def folder_key(name):
        return files_key(tmp_path / name, sorted(map(str, (tmp_path / name).iterdir())), tmp_path / "memo")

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
