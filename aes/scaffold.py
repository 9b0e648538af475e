"""`aes init`: a new project with the workflow's files, in a git repository of its own."""

import shutil
import subprocess
from pathlib import Path

from aes.errors import AesError
from aes.fitting.output import occupied
from aes.params import TEMPLATE


def init(folder: Path) -> None:
    """DVC's experiments need a first commit, so one is made."""
    if occupied(folder):
        raise AesError(f"{folder} exists and is not empty. Name a new folder.")
    shutil.copytree(
        TEMPLATE,
        folder,
        ignore=shutil.ignore_patterns("__pycache__"),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    for hidden in sorted(folder.rglob("dot.*"), reverse=True):  # packaging tools drop names that start with a dot
        hidden.rename(hidden.with_name(hidden.name.removeprefix("dot")))
    # Under its own name, DVC would take the template for a pipeline.
    (folder / "dvc.yaml.in").rename(folder / "dvc.yaml")

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True)

    print(f"Made {folder}. There, `snakemake --cores 1 all` runs the demo, and params.yaml holds the settings.")
    if not shutil.which("git"):
        print("git is not installed. `dvc exp run` needs it, and a first commit.")
        return
    git("init")
    git("add", "--all")
    known = git("var", "GIT_COMMITTER_IDENT").returncode == 0
    unknown = () if known else ("-c", "user.name=aes init", "-c", "user.email=")
    if (commit := git(*unknown, "commit", "--message", "Start a study")).returncode:
        print(f"git made no first commit, which `dvc exp run` needs: {commit.stderr.strip()}")
    elif not known:
        print("`dvc exp run` also needs git's user.name and user.email, which are not set.")
