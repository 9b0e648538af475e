"""Missing jobs, gathered into tasks. A task is one process, and one job of a Snakemake rule."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aes.digests import digest
from aes.pipeline.job import Job
from aes.pipeline.store import Store
from aes.source import declared
from aes.storage import atomic

SINGLE = "dataset", "outliers", "backbone", "embed", "features"  # the others' output is a list of the files they made
MEASURING = "score", "diagnose", "time"
RULES = *SINGLE, "method", "stage2", "calibrate", "fuse", "predict", *MEASURING  # each after those that it reads
RUNS_PER_SWEEP = 36


def rule_of(job: Job) -> str:
    if job.module.startswith("aes.measures."):
        return declared(job.module, "RULE") or "score"
    return "calibrate" if job.step == "classifier" else job.step


def processes(job: Job) -> int:
    return job.spec["recipe"].processes if "recipe" in job.spec and "checkpoint" not in job.inputs else 1


@dataclass(frozen=True, eq=False)
class Task:
    rule: str
    jobs: Sequence[Job]
    key: str
    output: Path
    log: Path


class Tasks:
    """`together` is how many end-to-end methods share a task. With `afresh`, no output counts as made."""

    def __init__(self, store: Store, together: int, afresh: bool = False) -> None:
        self.store, self.together, self.afresh = store, together, afresh
        self.by_key: dict[str, Task] = {}
        self.by_job: dict[str, Task] = {}

    def add(self, wanted: Iterable[Job]) -> list[Task]:
        """The new tasks that these jobs need, each after those that it reads."""
        missing: dict[str, Job] = {}

        def visit(job: Job) -> None:
            if job.id not in missing and job.id not in self.by_job and (self.afresh or not self.store.has(job)):
                missing[job.id] = job
                for parent in job.parents.values():
                    visit(parent)

        for job in wanted:
            visit(job)
        added = []
        for rule in RULES:
            groups: dict[Hashable, list[Job]] = defaultdict(list)
            for job in missing.values():
                if rule_of(job) == rule:
                    groups[self._company(rule, job)].append(job)
            most = {"stage2": RUNS_PER_SWEEP, "method": self.together}.get(rule, len(missing))
            for jobs in groups.values():
                jobs.sort(key=_likeness)
                count = -(-len(jobs) // most)  # of nearly equal sizes
                added += [
                    self._task(rule, jobs[n * len(jobs) // count : (n + 1) * len(jobs) // count]) for n in range(count)
                ]
        return added

    def _company(self, rule: str, job: Job) -> Hashable:
        """Jobs for which this is equal may share a task."""
        if rule in SINGLE or processes(job) > 1 or declared(job.module, "OWN_PROCESS"):
            return job
        if rule in ("stage2", "time"):
            return job.step, job.inputs.get("features") if rule == "stage2" else job.ratio
        # A method is scored as soon as it is trained.
        return job.ratio, frozenset(self.by_job.get(each.id) for each in job.networks if each.step == "method")

    def _task(self, rule: str, jobs: list[Job]) -> Task:
        store, first = self.store, jobs[0]
        if rule in SINGLE:
            key, output = store.keys.of(first), store.path(first)
        else:
            key = digest([store.keys.of(job) for job in jobs])
            methods = f"{first.tag}+{len(jobs) - 1}" if len(jobs) > 1 else first.tag
            tag = {"method": f"{methods}-", "stage2": "sweep-"}.get(rule, "")
            output = store.folder / rule / f"ratio{first.ratio}-{tag}{key}.txt"
            for earlier in () if self.afresh else (output, output.with_suffix(".recorded")):
                earlier.unlink(missing_ok=True)  # the files that it listed are gone
        task = self.by_key[key] = Task(rule, jobs, key, output, store.folder / "logs" / rule / f"{output.stem}.log")
        self.by_job |= {job.id: task for job in jobs}
        return task

    def parents(self, task: Task) -> list[Task]:
        needed = (self.by_job.get(parent.id) for job in task.jobs for parent in job.parents.values())
        return list(dict.fromkeys(filter(None, needed)))

    def file(self, task: Task) -> Path:
        return self.store.folder / "tasks" / f"{task.key}.json"

    def prepare(self, task: Task) -> None:
        """Leave its description for `python -m aes.steps`, and clear what other networks left under its names."""
        for job in task.jobs:
            self.store.path(job).unlink(missing_ok=True)
        with atomic(self.file(task)) as partial:
            partial.write_text(json.dumps(self.description(task)))

    def description(self, task: Task) -> dict[str, Any]:
        return {
            "jobs": [self._described(job) for job in task.jobs],
            "source": self.store.keys.source.closure(frozenset().union(*(job.modules for job in task.jobs))),
            "processes": processes(task.jobs[0]),
            "receipt": "" if task.rule in SINGLE else str(task.output),
        }

    def _described(self, job: Job) -> dict[str, Any]:
        output = self.store.path(job)
        paths = {
            name: self.store.path(each) if isinstance(each, Job) else each.path for name, each in job.inputs.items()
        }
        if "recipe" in job.spec:
            paths["resume"] = output.with_suffix(".resume")
        if job.step == "embed":  # the ratios share what it extracts
            weights = job.inputs["weights"].id if "weights" in job.inputs else ""
            network = {name: value for name, value in job.settings.items() if name != "mirror"}
            paths["memo"] = self.store.folder / "memo" / digest(self.store.keys.code(job), network, weights)
        trained = job.parents.get("model", job).spec
        return {
            "id": job.id,
            "step": job.module,
            "settings": job.settings,
            "inputs": {name: str(path) for name, path in paths.items() if path},
            "parents": list(job.parents),
            "output": str(output),
            "precision": trained["recipe"].precision if "recipe" in trained else trained.get("precision", "float32"),
        }


def _likeness(job: Job) -> tuple[object, ...]:
    """Stage 2 runs that can share the most work sort together."""
    if job.step != "stage2":
        return (job.step,)
    run = job.spec["run"]
    ars = [head.model_dump_json() for head in run.heads if head.name == "ars"]
    return run.epochs, run.batch_size, ars, len(run.heads), [head.name for head in run.heads], job.id
