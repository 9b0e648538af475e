"""One benchmark of the project in this folder: its plan, its records and the work that remains."""

import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock, Timeout

from aes import storage
from aes.config import Params
from aes.digests import home
from aes.params import checked, load_params, read_yaml
from aes.pipeline.inputs import External, Inputs
from aes.pipeline.job import Job, ancestry
from aes.pipeline.plan import HEADLINE, Need, Plan, Sheet, needs_of
from aes.pipeline.store import Store
from aes.pipeline.tasks import Task, Tasks
from aes.results.ledger import Ledger
from aes.results.record import made_record
from aes.steps.origin import lineage
from aes.studies import Studies

log = logging.getLogger(__name__)

PARAMS, STUDIES, RESULTS = Path("params.yaml"), Path("workflow/studies.yaml"), Path("results")
PARTIAL = "stage1", "heads"  # targets that stop before any record


def load_settings(overrides: Mapping[str, Any]) -> tuple[Params, Studies]:
    return load_params(PARAMS, overrides), checked(Studies, read_yaml(STUDIES), str(STUDIES))


def work_folder(params: Params) -> Path:
    return home() / "work" / params.benchmark


class Project:
    def __init__(
        self, params: Params, studies: Studies, *, look: bool = True, lock: bool = False, inputs: Inputs | None = None
    ) -> None:
        """Unless it is to `look` at the data, it takes them to be the last drawing's. An upgrade gives `inputs`."""
        self.params, self.results, work = params, RESULTS / params.benchmark, work_folder(params)
        self.locked, self._adding = lock and _take_turn(work), Lock()
        self._read_whole = False
        self.ledger = Ledger(self.results, work, upgrading=inputs is not None)
        self.inputs = inputs or Inputs(params, {} if look else self.ledger.noted_inputs())
        self.plan = Plan(params, studies, self.inputs, self.ledger.ratios())
        self.store = Store(work, self.ledger.keys, self.results / "artifacts")
        self.tasks = Tasks(self.store, params.selected.comparison.together)
        if lock:
            shutil.rmtree(work / "drawn", ignore_errors=True)
            self.collect(needs_of(self.sheets))

    def selection(self, target: str) -> list[Sheet]:
        return self.plan.select([HEADLINE, *self.params.studies] if target in ("all", "draw", *PARTIAL) else [target])

    def is_drawn(self, name: str) -> bool:
        study = self.plan.studies.studies[name]
        return (self.results / (f"tables/{study.file}.csv" if study.table else f"figures/{study.file}.png")).exists()

    @cached_property
    def sheets(self) -> list[Sheet]:
        """The selected studies and those that were drawn before. A narrower selection removes nothing."""
        selected = {sheet.name for sheet in self.selection("all")}
        return [self.plan.sheet(name) for name in self.plan.studies.studies if name in selected or self.is_drawn(name)]

    def collect(self, needs: Iterable[Need]) -> None:
        """Add a record for each of these that is finished in work/, and has none."""
        first = {need.job: need for need in reversed(list(needs)) if (self.store.folder / need.job.step).is_dir()}
        with self._adding:
            for job, need in first.items():
                if storage.intact(path := self.store.path(job)) and not self.ledger.current(
                    job, self.store.weights(job)
                ):
                    record = made_record(need, storage.notes_of(path)["rows"], lineage(path))
                    self.ledger.add(record, self.source_name(job))

    def source_name(self, job: Job) -> str:
        """Of the working tree, as far as this job and the benchmark's studies reach into it."""
        if not self._read_whole:
            for each in (need.job for need in needs_of(self.sheets)):
                self.ledger.keys.of(each)
            self._read_whole = True
        self.ledger.keys.of(job)
        return self.ledger.sources.save(self.ledger.keys.source)

    def record(self, task: Task, sheets: Iterable[Sheet]) -> None:
        self.collect(need for need in needs_of(sheets) if need.job in task.jobs)

    def remaining(self, sheet: Sheet) -> list[Need]:
        """What to compute, so that all of a study's rows on one network have the same weights of it."""
        needs = [need for need in sheet.needs if need.selected and not lacks_outliers(need)]
        if self.tasks.afresh:
            return needs
        shown = self.ledger.shown(needs)
        left = {need for need in needs if need not in shown or not self.ledger.is_current(shown[need], need.job)}
        while True:
            networks = {job for need in left for job in need.job.networks}
            if not (more := {need for need in needs if networks.intersection(need.job.networks)} - left):
                return [need for need in needs if need in left and not self._recorded_here(need.job)]
            left |= more

    def _recorded_here(self, job: Job) -> bool:
        if not all(map(self.store.has, job.networks)):
            return False
        return bool(self.ledger.current(job, {each.id: self.store.weights(each)[each.id] for each in job.networks}))

    def wanted(self, target: str) -> list[Job]:
        if target == "draw":
            return []
        if target == "stage1":
            return self.plan.backbones()
        sheets = self.selection(target)
        if target == "heads":
            jobs = ancestry(need.job for need in needs_of(sheets) if need.selected)
            return [job for job in jobs if job.step == "stage2"]
        damaged = self.store.damaged(ancestry(need.job for need in needs_of(sheets) if need.selected))
        return damaged + [need.job for sheet in sheets for need in self.remaining(sheet)]

    def schedule(self, jobs: Sequence[Job]) -> list[Task]:
        """The new tasks that the jobs need. They are ready to start if this run holds the lock."""
        tasks = self.tasks.add(jobs)
        artifacts = self.results / "artifacts"
        unpulled = artifacts.with_suffix(".dvc").exists() and not artifacts.exists()
        if unpulled and any(task.rule == "backbone" for task in tasks):
            log.warning("%s has not been pulled, so Stage 1 will train. `dvc pull` avoids that.", artifacts)
        for task in tasks if self.locked else ():
            self.tasks.prepare(task)
        return tasks


def lacks_outliers(need: Need) -> bool:
    """Whether it is measured against a folder that is known by its name alone."""
    folders = (job.inputs.get("ood") for job in need.job.ancestry)
    return any(isinstance(folder, External) and folder.path is None for folder in folders)


def _take_turn(work: Path) -> FileLock:
    """Runs of one benchmark take turns. The lock dies with its process."""
    lock = FileLock(work / ".lock", thread_local=False, is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning("Waiting for another run of the %s benchmark to end.", work.name)
        lock.acquire()
    return lock
