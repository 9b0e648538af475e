"""`aes results status`: which planned runs are current, stale or missing, and why."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from aes.data.listing import some
from aes.params import flattened, parse_assignments
from aes.pipeline.job import Job, Keys
from aes.pipeline.plan import Need, Sheet, needs_of
from aes.pipeline.project import Project, lacks_outliers, load_settings
from aes.results.record import Record, inputs_of, settings_of

CURRENT, STALE, MISSING = "current", "stale", "missing"
Run = tuple[str, str, int]  # ratio, variant and seed


def opened(config: Sequence[str], lock: bool = False, **overrides: str) -> Project:
    """Without `data` or `ood`, a benchmark that has records is taken to have their data."""
    params, studies = load_settings(parse_assignments(config) | overrides)
    return Project(params, studies, look=bool(params.data or params.ood), lock=lock)


def changed_modules(then: Keys, now: Keys, job: Job) -> list[str]:
    """In the jobs that have not been carried."""
    names = frozenset().union(*(each.modules for each in job.ancestry if then.code(each) != now.code(each)))
    edited = (name for name, digest in now.source.closure(names).items() if then.source[name].digest != digest)
    return [f"{name.replace('.', '/')}.py" for name in edited] or ["a module that is gone"]


def _named(value: Any) -> Any:
    """With each choice of a module as its own section, so that a setting has the name that params.yaml gives it."""
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        return {key: own for each in value for key, own in _named(each).items()}
    if isinstance(value, dict) and {"name", "settings"} <= value.keys():
        return {value["name"]: value["settings"] or "chosen"}
    return {key: _named(own) for key, own in value.items()} if isinstance(value, dict) else value


def _differences(record: Record, job: Job) -> list[str]:
    then, now = (
        flattened(_named(settings)) | {f"the {role}": note["digest"] for role, note in inputs.items()}
        for settings, inputs in ((record.settings, record.inputs), (settings_of(job), inputs_of(job)))
    )
    keys = [key for key in then | now if then.get(key) != now.get(key)]
    named = ((key, then.get(key, "unset"), now.get(key, "unset")) for key in keys)
    return list(dict.fromkeys(f"{_short(key)} was {old}, and is {new}" for key, old, new in named))


def _short(key: str) -> str:
    for prefix in "stage2.run.heads.", "stage2.run.gradients.", "calibrate.fusion.", "method.method.", "fuse.":
        key = key.removeprefix(prefix)
    return key.replace("backbone.recipe.", "stage1.").replace("stage2.run.", "stage2.")


def changed_settings(record: Record, job: Job) -> str:
    found = _differences(record, job)
    return "; ".join(found[:3]) + (f"; and {len(found) - 3} more" if len(found) > 3 else "")


def states(project: Project, sheets: Sequence[Sheet]) -> dict[Run, tuple[str, str]]:
    """Each run's state and its cause. A run is as bad as the worst of its records."""
    ledger = project.ledger
    found: dict[Run, tuple[str, str]] = {}
    by_name, names = defaultdict(list), defaultdict(set)
    planned = {need.job.id for need in project.plan.every_need()}
    # A record of the same name that a study still shows, such as a seed on a shared backbone, is no earlier form.
    for record in (record for record in ledger.records if record.id not in planned or not record.seed):
        by_name[record.ratio, record.variant, record.seed, record.measure].append(record)
    for need in needs_of(sheets):
        names[need.job].add((*need.run, need.job.step))

    def state(need: Need, shown: Record | None) -> tuple[str, str]:
        job, records = need.job, ledger.by_id.get(need.job.id, [])
        if shown and ledger.is_current(shown, job):
            return CURRENT, ""
        if any(ledger.is_current(record, job) for record in records):
            return STALE, "made with other weights of its network than the rest of a table"
        if records:
            return STALE, "edited: " + ", ".join(
                changed_modules(ledger.keys_then(records[-1].source), ledger.keys, job)
            )
        if others := [record for name in sorted(names[job]) for record in by_name.get(name, [])]:
            return STALE, changed_settings(min(reversed(others), key=lambda other: len(_differences(other, job))), job)
        return MISSING, "needs its outliers, as ood=DIR" if lacks_outliers(need) else ""

    for sheet in sheets:
        shown = ledger.shown(sheet.needs)
        for need in sheet.needs:
            if need.variant and (need.selected or need in shown):
                own = state(need, shown.get(need))
                if found.get(need.run, ("",))[0] == CURRENT and own == (MISSING, ""):
                    own = MISSING, "they are scored, but lack another measure"
                if found.setdefault(need.run, own)[0] == CURRENT:
                    found[need.run] = own
    return found


def status(studies: Sequence[str], config: Sequence[str], every: bool, check: bool) -> None:
    project = opened(config)
    sheets = list(dict.fromkeys(sheet for target in studies for sheet in project.selection(target)))
    runs = states(project, sheets)
    counts = Counter(state for state, _ in runs.values())
    totals = ", ".join(f"{counts[state]} {state}" for state in (CURRENT, STALE, MISSING))
    print(f"{project.params.benchmark}: {len(runs)} planned runs; {totals}.")
    groups = defaultdict(list)
    for run, state in runs.items():
        groups[state].append(run)
    for (name, cause), members in sorted(groups.items()):
        if name != CURRENT or every:
            print(f"\n{name.capitalize()} ({len(members)})" + (f": {cause}" if cause else ""))
            print(listing(members, every))
    if check:
        sys.exit(1 if counts[STALE] or project.ledger.damaged else 0)
    if tasks := project.tasks.add(need.job for sheet in sheets for need in project.remaining(sheet)):
        from aes.results.cost import estimate  # imports torch

        print(f"\n{estimate(project, tasks)}")


def listing(runs: Iterable[Run], every: bool = False) -> str:
    if every:
        return "\n".join(f"  ratio {ratio}, {variant}, seed {seed}" for ratio, variant, seed in runs)
    by_ratio: dict[str, dict[str, None]] = defaultdict(dict)
    for ratio, variant, _ in runs:
        by_ratio[ratio][variant] = None
    return "\n".join(f"  ratio {ratio}: {some(filter(None, variants), 8)}" for ratio, variants in by_ratio.items())
