"""`aes results verify`: retrain runs from the images, and set the new scores beside the recorded ones."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from aes import storage
from aes.errors import AesError
from aes.host.local import run_tasks
from aes.host.missing import machine_for
from aes.params import parse_assignments
from aes.pipeline.job import NETWORKS
from aes.pipeline.plan import Need
from aes.pipeline.project import Project, load_settings
from aes.pipeline.store import Store
from aes.pipeline.tasks import Tasks
from aes.results.record import Record
from aes.steps.origin import lineage

SCORES = {"scores": "all", "validation": "validation"}  # each measure's column


def _chosen(
    project: Project, names: Sequence[str], ratios: Sequence[str], seeds: Sequence[int] | None
) -> dict[Need, Record]:
    """A name that is both a study and a variant is the study."""
    plan, chosen = project.plan, dict[Need, Record]()
    for name in names:
        is_study = name in ("all", *plan.studies.studies)
        if not (is_study or name in plan.studies.variants):
            raise AesError(f"{name} is neither a study nor a variant of workflow/studies.yaml.")
        found: dict[Need, Record] = {}
        for sheet in project.selection(name) if is_study else plan.every_sheet():
            for need, record in project.ledger.shown(sheet.needs).items():
                wanted = (
                    need.ratio in ratios and (not seeds or need.seed in seeds) and (is_study or need.variant == name)
                )
                if wanted and need.job.step in SCORES:
                    found.setdefault(need, record)
        if not found:
            raise AesError(f"{name} has no recorded score at ratio {', '.join(ratios)} with these settings and seeds.")
        chosen = chosen | found
    return chosen


def _trained(steps: Iterable[Mapping[str, Any]]) -> str:
    described = (f"{step['device']}, {step['precision']}" for step in steps if step["step"] in NETWORKS)
    return "; ".join(dict.fromkeys(described))


def verify(
    names: Sequence[str],
    ratios: Sequence[str] | None,
    seeds: Sequence[int] | None,
    tolerance: float,
    config: Sequence[str],
) -> None:
    """It uses no earlier work but its own unfinished, and adds no record."""
    project = Project(*load_settings(parse_assignments(config)), lock=True)
    chosen = _chosen(project, names, ratios or [project.plan.graphs[0].name], seeds)
    store = Store(project.store.folder / "verify", project.ledger.keys)
    tasks = Tasks(store, project.params.selected.comparison.together)
    order = tasks.add(need.job for need in chosen)
    for task in order:
        tasks.prepare(task)
    run_tasks(tasks, order, machine_for(project, None))

    lines, far = [], 0
    for need, record in chosen.items():
        column = SCORES[need.job.step]
        old, new = record.rows[0][column], storage.notes_of(store.path(need.job))["rows"][0][column]
        notes = [] if project.ledger.is_current(record, need.job) else ["stale"]
        notes += ["on validation"] if column == "validation" else []
        notes += ["same weights"] if store.weights(need.job) == record.weights else []
        far += abs(new - old) > tolerance
        lines.append([*need.run, f"{old:.2f}", f"{new:.2f}", f"{new - old:+.2f}", ", ".join(notes)])
    print(tabulate(lines, ["Ratio", "Run", "Seed", "Recorded", "New", "Difference", ""], disable_numparse=True))
    print(f"Recorded on: {_trained(step for record in chosen.values() for step in record.steps)}")
    print(f"Retrained on: {_trained(step for need in chosen for step in lineage(store.path(need.job)).values())}")
    shutil.rmtree(store.folder)
    if far:
        raise AesError(f"{far} of {len(chosen)} runs differ from their records by more than {tolerance:g} points.")
    print(f"All {len(chosen)} runs are within {tolerance:g} points of their records.")
