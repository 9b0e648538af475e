"""`aes run`: the workflow without Snakemake or DVC."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

from aes.errors import AesError
from aes.host.agenda import rehearse as rehearse_list
from aes.host.agenda import run_list
from aes.host.bundle import Bundle
from aes.host.local import Machine, run_tasks
from aes.host.missing import run_missing
from aes.params import parse_assignments
from aes.pipeline.project import PARTIAL, Project, load_settings

RESERVED = 3  # seconds of --minutes, for starting Python and for the last bundle


def run(
    targets: Sequence[str],
    config: Sequence[str],
    missing: bool,
    minutes: float | None,
    bundle: Path | None,
    backbones: bool,
    jobs: int | None,
    agenda: Path | None,
    rehearse: bool,
) -> None:
    deadline = time.monotonic() + 60 * minutes - RESERVED if minutes else math.inf
    if rehearse and not agenda:
        raise AesError("--rehearse needs a list. Name one with --list.")
    if agenda:
        if backbones or list(targets) != ["all"]:
            raise AesError("--list names its own targets, and bundles no backbones.")
        if rehearse:
            return rehearse_list(agenda, config, jobs)
        return run_list(agenda, config, bundle, jobs, deadline)
    params, studies = load_settings(parse_assignments(config))
    if unknown := sorted(set(targets) - {"all", "draw", *PARTIAL, *studies.studies}):
        raise AesError(f"{', '.join(unknown)} is not a target. Name all, draw, stage1, heads, or a study.")
    if backbones and not bundle:
        raise AesError("--backbones adds to a bundle. Name one with --bundle.")
    project = Project(params, studies, look=set(targets) != {"draw"}, lock=True)
    if missing or minutes or bundle:
        run_missing(project, targets, Bundle(project, bundle, backbones) if bundle else None, jobs, deadline)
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
