"""`aes results import`: check a bundle against this project's plan, and add its records."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from aes.errors import AesError
from aes.host.bundle import Contents, add_contents, planned_needs, read_bundle
from aes.params import parse_assignments
from aes.pipeline.job import Keys
from aes.pipeline.project import Project
from aes.results.record import Record
from aes.results.status import changed_modules, changed_settings, opened


def import_bundle(file: Path, config: Sequence[str], stale: bool) -> None:
    """Nothing is added unless every record passes."""
    contents = read_bundle(file)
    if (named := parse_assignments(config).get("benchmark", contents.benchmark)) != contents.benchmark:
        raise AesError(f"{file} is a bundle of {contents.benchmark}, not of {named}.")
    project = opened(config, lock=True, benchmark=contents.benchmark)
    if faults := list(dict.fromkeys(_faults(project, contents, stale))):
        raise AesError("\n  ".join([f"{file} does not fit this project, so nothing was added:", *faults[:10]]))
    before = len(project.ledger.records)
    add_contents(project, contents, file)
    added = len(project.ledger.records) - before
    print(f"Added {added} records to {project.ledger.folder}; {len(contents.records) - added} were there already.")
    print(f"`snakemake --cores 1 draw --config benchmark={contents.benchmark}` shows them.")


def _split(record: Record) -> tuple[tuple[str, int], str]:
    """Its ratio and split's seed, and the digest of the images and labels that it was made from."""
    digest = next(step["digest"] for step in record.steps if step["step"] == "dataset")
    return (record.ratio, record.settings["dataset"]["split"]["seed"]), digest


def _faults(project: Project, contents: Contents, stale: bool) -> Iterator[str]:
    ledger, planned = project.ledger, planned_needs(project)
    by_name = {(*need.run, need.job.step): need.job for need in project.plan.every_need()}
    theirs = {name: Keys(source, ledger.sources.carried) for name, source in contents.sources.items()}
    ours = (record for record in ledger.records if record.id in planned and not record.migrated)
    splits = dict(_split(record) for record in ours if ledger.is_current(record, planned[record.id].job))
    for record in contents.records:
        if record.id not in planned:
            if twin := by_name.get((record.ratio, record.variant, record.seed, record.measure)):
                yield f"Its settings or data differ: {changed_settings(record, twin)}. Give the host's --config."
            else:
                yield f"No study here has {record.variant or record.measure} at ratio {record.ratio} with its seed."
        elif theirs[record.source].of(job := planned[record.id].job) != ledger.keys.of(job):
            if not stale:
                edited = ", ".join(changed_modules(theirs[record.source], ledger.keys, job))
                yield f"Its source differs in {edited}. Add --stale to take it, and then `aes results carry`."
        elif not record.migrated and (split := _split(record))[0] in splits and split not in splits.items():
            yield f"Its images at ratio {record.ratio} are not those of the records here."
