"""`aes results carry`: keep records current across a source edit, where they still compute the same thing."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from aes.errors import AesError
from aes.params import parse_assignments
from aes.pipeline.job import Job
from aes.pipeline.plan import Need, needs_of
from aes.pipeline.project import RESULTS, Project, load_settings
from aes.results.history import path_of
from aes.results.miniature import Miniatures
from aes.results.status import listing
from aes.results.trial import Trial
from aes.steps.origin import commit, now


@dataclass(frozen=True)
class Case:
    """A benchmark's stale records that one earlier source made."""

    project: Project
    source: str
    needs: list[Need]
    trial: Trial


def _stale(project: Project) -> dict[str, list[Need]]:
    """By the latest source under which each was current.

    A network may have been trained more than once. Each training that some run's latest record comes from
    is kept whole, since a table takes all its rows from one.
    """
    ledger, found = project.ledger, defaultdict(list)
    carried_to = [note["to"] for note in reversed(ledger.sources.carries)]
    shown = needs_of(project.sheets)
    jobs = {need.job for need in shown}
    needs = [*shown, *(need for need in project.plan.every_need() if need.job not in jobs)]
    records = {need: ledger.by_id[need.job.id] for need in needs if ledger.by_id.get(need.job.id)}
    in_use = {training for own in records.values() for training in own[-1].weights.items()}
    for need, own in records.items():
        latest = {frozenset(record.weights.items()): record for record in own}
        for weights, record in latest.items():
            if weights <= in_use and not ledger.current(need.job, record.weights):
                key = ledger.keys_then(record.source).of(need.job)
                sources = [*carried_to, record.source]
                found[next(name for name in sources if ledger.keys_then(name).of(need.job) == key)].append(need)
    return found


def _without_current_record(project: Project, needs: Sequence[Need]) -> list[Need]:
    """The others were trained again since, so it is no fault if their earlier records stay stale."""
    ledger = project.ledger
    return [need for need in needs if not any(ledger.is_current(each, need.job) for each in ledger.by_id[need.job.id])]


def carry(config: Sequence[str], reason: str) -> None:
    overrides = parse_assignments(config)
    known = load_settings(overrides)[0].benchmarks
    names = (
        [overrides["benchmark"]] if "benchmark" in overrides else [n for n in known if (RESULTS / n / "runs").is_dir()]
    )
    cases, refused = [], False
    for name in names:
        project = Project(*load_settings(overrides | {"benchmark": name}), look=False, lock=True)
        ledger = project.ledger
        for source, needs in _stale(project).items():
            try:
                sources = ledger.sources.load(source), ledger.keys.source
                cases.append(
                    Case(project, source, needs, Trial([n.job for n in needs], *sources, ledger.sources.copies))
                )
            except AesError as error:
                if lost := _without_current_record(project, needs):
                    refused = True
                    print(f"{name}: refused. {error}\n{listing(need.run for need in lost)}")
    if not (cases or refused):
        print("No record is stale by a source edit.")
    with TemporaryDirectory() as folder:
        small = Miniatures(Path(folder))
        for number, case in enumerate(cases):
            case.trial.run(small, Path(folder, str(number)))
    trials, untested = [case.trial for case in cases], dict[str, None]()
    for case in cases:
        doubts = {name: found for name in case.trial.edits if (found := _doubts(case.trial, name, trials))}
        # One miniature of a changed loss may round to the same values, where its whole run would not.
        culprits = {
            name for trial in trials for name in trial.culprits() if trial.texts.get(name) == case.trial.texts.get(name)
        }
        refused |= _settle(case, culprits, doubts, reason)
        untested |= dict.fromkeys(line for lines in doubts.values() for line in lines)
    if untested and not reason:
        print("\n  ".join(["If these lines change no result, say why with --reason:", *untested]))
    if refused:
        sys.exit("aes: Some runs stay stale. The target `all` retrains them.")


def _doubts(trial: Trial, name: str, trials: Sequence[Trial]) -> list[str]:
    """The changed lines of a module for which no miniature of any benchmark is evidence."""
    edit, path = trial.edits[name], path_of(name, trial.sources[1])
    alike = [other for other in trials if other.texts.get(name) == trial.texts.get(name)]
    removed, added = edit.never_run(
        {line for other in alike for line in other.ran[0].get(name, ())},
        {line for other in trials for line in other.ran[1].get(name, ())},
    )
    felt = any(job.id in other.differences and name in other.edited(job) for other in alike for job in other.jobs)
    kinds = {
        "never ran": added,
        "of the earlier text are gone, and never ran": removed,
        "changed a number or a comparison, to no effect that they could see": [] if felt else edit.renumbered(),
    }
    return [f"{path}, lines {', '.join(map(str, lines))} {kind}" for kind, lines in kinds.items() if lines]


def _settle(case: Case, culprits: set[str], doubts: Mapping[str, list[str]], reason: str) -> bool:
    """Write down what is equivalent, and say what is not. Returns whether any run was refused."""
    project, trial, ledger = case.project, case.trial, case.project.ledger

    def objection(job: Job) -> str:
        if different := [trial.differences[each.id] for each in job.ancestry if each.id in trial.differences]:
            return different[0]
        if guilty := sorted(culprits & job.modules):
            return f"{path_of(guilty[0], trial.sources[1])} computes something else in other runs"
        doubted = not reason and any(trial.edited(each) & doubts.keys() for each in job.ancestry)
        return "the miniatures cannot vouch for every changed line" if doubted else ""

    objections, then = {job: objection(job) for job in trial.jobs}, ledger.keys_then(case.source)
    codes = {job.id: (then.code(job), ledger.keys.code(job)) for job in trial.jobs if not objections[job]}
    lost = [need for need in _without_current_record(project, case.needs) if objections[need.job]]
    runs = {need.run: "" for need in case.needs if need.variant and not objections[need.job]}
    runs |= {need.run: objections[need.job] for need in lost if need.variant}
    kept = sum(not cause for cause in runs.values())
    if any(old != new for old, new in codes.values()):
        note = {"date": now(), **commit(), "from": case.source, "to": project.source_name(case.needs[0].job)}
        note |= {"edited": " ".join(trial.edits), "runs": kept}
        if reason and doubts:
            note |= {"untested": [line for lines in doubts.values() for line in lines], "reason": reason}
        ledger.sources.carry(codes, note)
    print(f"{project.params.benchmark}: carried {kept} runs, refused {len(runs) - kept}.")
    for cause in dict.fromkeys(filter(None, runs.values())):
        print(f"Refused, since {cause}:\n{listing(run for run, own in runs.items() if own == cause)}")
    return bool(lost)
