"""`aes init`: a new project with the workflow's files, in a git repository of its own."""

import shutil
import subprocess
from pathlib import Path

from aes.errors import AesError
from aes.fitting.output import occupied
from aes.results.experiments import ALWAYS, SETTINGS, settings_file
from aes.storage import write_bytes, write_text
from aes.template import shipped_files


def init(folder: Path) -> None:
    """DVC's experiments need a first commit, so one is made."""
    if occupied(folder):
        raise AesError(f"{folder} exists and is not empty. Name a new folder.")
    for name, file in shipped_files().items():
        write_bytes(folder / name, file.read_bytes())
    write_text(folder / SETTINGS, settings_file(list(ALWAYS)))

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
