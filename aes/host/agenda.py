"""`aes run --list`: the runs of several benchmarks and some commands, in one order, for a host that is lent briefly."""

import math
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from pydantic import Field

from aes.config import Settings
from aes.errors import AesError
from aes.host.bundle import Bundle
from aes.host.local import run_tasks
from aes.host.missing import machine_for, run_missing
from aes.params import checked, merged, parse_assignments, read_yaml
from aes.pipeline.project import Project, load_settings
from aes.pipeline.store import Store
from aes.pipeline.tasks import Tasks


class Item(Settings):
    benchmark: str = ""
    targets: tuple[str, ...] = ("all",)
    config: dict[str, Any] = Field(default_factory=dict)
    python: tuple[str, ...] = ()  # or else a command's arguments, in which {data} and {out} are filled in
    out: Annotated[str, Field(pattern=r"^[\w.-]*$")] = ""  # the file that it writes; if that exists, it is done

    def __str__(self) -> str:
        return self.out if self.python else f"{self.benchmark}: {', '.join(self.targets)}"


class Agenda(Settings):
    runs: tuple[Item, ...]


def _items(file: Path) -> tuple[Item, ...]:
    items = checked(Agenda, read_yaml(file), str(file)).runs
    if any(bool(item.benchmark) == bool(item.python) or bool(item.python) != bool(item.out) for item in items):
        raise AesError(f"Each of the runs in {file} needs either `benchmark`, or `python` and `out`.")
    return items


def _project(item: Item, config: Sequence[str], look: bool) -> Project:
    overrides = merged(merged({}, item.config), parse_assignments(config) | {"benchmark": item.benchmark})
    return Project(*load_settings(overrides), look=look, lock=look)


def run_list(file: Path, config: Sequence[str], folder: Path | None, jobs: int | None, deadline: float) -> None:
    """`folder` gets a bundle for each benchmark, and the commands' files. An item that fails does not stop the rest."""
    faults = []
    for item in _items(file):
        print(f"Next: {item}", file=sys.stderr)
        try:
            if item.python:
                data = parse_assignments(config).get("data", "")
                done = _run_command(item, data, (folder or Path("work")) / item.out, deadline)
            else:
                project = _project(item, config, look=True)
                bundle = Bundle(project, folder / f"{item.benchmark}.zip", backbones=False) if folder else None
                done = run_missing(project, item.targets, bundle, jobs, deadline)
        except AesError as error:
            faults.append(f"{item}: {error}")
            continue
        if not done:
            print(f"Time ran out at {item}. The same command goes on from there.")
            break
    if faults:
        raise AesError("\n  ".join(["Some of the list failed:", *faults]))


def _run_command(item: Item, data: str, out: Path, deadline: float) -> bool:
    if out.exists():
        return True
    out.parent.mkdir(parents=True, exist_ok=True)
    arguments = [text.replace("{data}", data).replace("{out}", str(out)) for text in item.python]
    left = deadline - time.monotonic() if deadline < math.inf else None
    done = False
    try:
        with suppress(subprocess.TimeoutExpired):
            if subprocess.run([sys.executable, *arguments], timeout=left).returncode:
                raise AesError("its command failed.")
            done = True
    finally:
        if not done:
            out.unlink(missing_ok=True)  # a part of it would count as done
    return done


def rehearse(file: Path, config: Sequence[str], jobs: int | None) -> None:
    """Every benchmark's missing runs in miniature, with no data. It adds no record."""
    from aes.results.miniature import Miniatures

    with TemporaryDirectory() as folder:
        small = Miniatures(Path(folder))
        for item in (item for item in _items(file) if item.benchmark):
            project = _project(item, config, look=False)
            sheets = (sheet for target in item.targets for sheet in project.selection(target))
            wanted = dict.fromkeys(need.job for sheet in sheets for need in project.remaining(sheet))
            tasks = Tasks(Store(Path(folder, "work"), project.ledger.keys), together=len(wanted) + 1)
            order = tasks.add(map(small.of, wanted))
            for task in order:
                tasks.prepare(task)
            run_tasks(tasks, order, machine_for(project, jobs))
            print(f"{item}: {len(wanted)} records are missing, and their miniatures ran.")
