"""`aes run`: the workflow without Snakemake or DVC."""

import math
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from aes.errors import AesError
from aes.host.bundle import Bundle
from aes.host.local import Machine, run_tasks
from aes.params import parse_assignments
from aes.pipeline.plan import needs_of
from aes.pipeline.project import PARTIAL, Project, load_settings
from aes.pipeline.tasks import MEASURING, Task

SHARING_A_GPU = 4
RESERVED = 3  # seconds of --minutes, for starting Python and for the last bundle


def run(
    targets: Sequence[str],
    config: Sequence[str],
    missing: bool,
    minutes: float | None,
    bundle: Path | None,
    backbones: bool,
    jobs: int | None,
) -> None:
    deadline = time.monotonic() + 60 * minutes - RESERVED if minutes else math.inf
    params, studies = load_settings(parse_assignments(config))
    if unknown := sorted(set(targets) - {"all", "draw", *PARTIAL, *studies.studies}):
        raise AesError(f"{', '.join(unknown)} is not a target. Name all, draw, stage1, heads, or a study.")
    if backbones and not bundle:
        raise AesError("--backbones adds to a bundle. Name one with --bundle.")
    project = Project(params, studies, look=set(targets) != {"draw"}, lock=True)
    if missing or minutes or bundle:
        _run_missing(project, targets, Bundle(project, bundle, backbones) if bundle else None, jobs, deadline)
        return
    from aes.report.draw import Drawing

    tasks = project.schedule([job for target in targets for job in project.wanted(target)])
    sheets = [sheet for target in targets for sheet in project.selection(target)]
    run_tasks(project.tasks, tasks, Machine(params.cores, jobs), lambda task: project.record(task, sheets))
    for drawing in (Drawing(project, target) for target in targets if target not in PARTIAL):
        if drawing.target == "draw":
            drawing.check()
        drawing.tables()
        drawing.figures()
        drawing.report()


def machine_for(project: Project, jobs: int | None) -> Machine:
    """A GPU is kept busy with several small tasks, and gets every core to feed it."""
    import torch

    if torch.cuda.is_available():
        return Machine(max(project.params.cores, os.cpu_count() or 1), jobs or SHARING_A_GPU)
    return Machine(project.params.cores, jobs)


def _run_missing(
    project: Project, targets: Sequence[str], bundle: Bundle | None, jobs: int | None, deadline: float
) -> None:
    """Study by study, and in each, ratio by ratio. It draws nothing."""
    sheets = list(dict.fromkeys(sheet for target in targets for sheet in project.selection(target)))
    left = [(sheet, project.remaining(sheet)) for sheet in sheets]
    tasks: list[Task] = []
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
        unfinished = run_tasks(project.tasks, tasks, machine_for(project, jobs), finished, deadline) if tasks else []
    finally:
        project.collect(needs_of(sheets))
        if bundle:
            print(f"{bundle.path} holds {bundle.write(sheets, last=True)} records.")
    rest = (
        f"{len(unfinished)} tasks remain: the same command goes on with them." if unfinished else "Nothing is missing."
    )
    print(f"Added {len(project.ledger.records) - before} records. {rest}")
