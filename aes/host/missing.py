"""`aes run --missing`: one benchmark's missing runs, in order, until the time is up."""

import os
import sys
from collections.abc import Iterable, Sequence

from aes.host.bundle import Bundle
from aes.host.local import Machine, run_tasks
from aes.pipeline.job import Job, ancestry
from aes.pipeline.plan import Need, Sheet, needs_of
from aes.pipeline.project import Project
from aes.pipeline.tasks import MEASURING, Task

SHARING_A_GPU = 4


def machine_for(project: Project, jobs: int | None) -> Machine:
    """A GPU is kept busy with several small tasks, and gets every core to feed it."""
    import torch

    if torch.cuda.is_available():
        return Machine(max(project.params.cores, os.cpu_count() or 1), jobs or SHARING_A_GPU, gpu=True)
    return Machine(project.params.cores, jobs)


def _stage2_by_ratio(left: Iterable[tuple[Sheet, list[Need]]]) -> list[list[Job]]:
    """The studies' Stage 2 runs, to be trained together: on a GPU, a small sweep takes nearly as long as a full one.

    Tuning grids keep to themselves, since a rate that diverges fails its whole sweep.
    """
    needed = ancestry(need.job for sheet, needs in left if sheet.study.test for need in needs)
    runs = [job for job in needed if job.step == "stage2"]
    return [[job for job in runs if job.ratio == ratio] for ratio in dict.fromkeys(job.ratio for job in runs)]


def run_missing(
    project: Project, targets: Sequence[str], bundle: Bundle | None, jobs: int | None, deadline: float
) -> bool:
    """Study by study, and in each, ratio by ratio. It draws nothing. Returns whether all is done."""
    sheets = list(dict.fromkeys(sheet for target in targets for sheet in project.selection(target)))
    left = [(sheet, project.remaining(sheet)) for sheet in sheets]
    machine, tasks = machine_for(project, jobs), list[Task]()
    for runs in _stage2_by_ratio(left) if machine.gpu else ():
        tasks += project.schedule(runs)
    for sheet, needs in left:
        for ratio in dict.fromkeys(need.ratio for need in needs):
            if added := project.schedule([need.job for need in needs if need.ratio == ratio]):
                print(f"In order: {sheet.name} at ratio {ratio} ({len(added)} tasks)", file=sys.stderr)
                tasks += added

    def finished(task: Task) -> None:
        if task.rule in MEASURING:
            project.record(task, sheets)
            if bundle:
                bundle.write(sheets)

    before = len(project.ledger.records)
    try:
        unfinished = run_tasks(project.tasks, tasks, machine, finished, deadline) if tasks else []
    finally:
        project.collect(needs_of(sheets))
        if bundle:
            print(f"{bundle.path} holds {bundle.write(sheets, last=True)} records.")
    rest = (
        f"{len(unfinished)} tasks remain: the same command goes on with them." if unfinished else "Nothing is missing."
    )
    print(f"Added {len(project.ledger.records) - before} records. {rest}")
    return not unfinished
