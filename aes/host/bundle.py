"""A bundle: one zip file of the records that a host made, and perhaps their networks."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile
from zlib import error as ZlibError

from aes import storage
from aes.digests import digest
from aes.errors import AesError
from aes.params import parse_assignments
from aes.pipeline.job import Job, Keys
from aes.pipeline.plan import Need, Sheet
from aes.pipeline.project import Project
from aes.pipeline.store import copy
from aes.results.record import Record
from aes.results.sources import parse_source, source_text
from aes.results.status import changed_modules, changed_settings, opened
from aes.source import Source

FORMAT = 1
INDEX = "bundle.json"
LIMIT = 16 * 2**20  # bytes, without backbones
LARGEST = 2**24  # bytes of one record, unpacked


@dataclass(frozen=True)
class Contents:
    benchmark: str
    records: list[Record]
    sources: dict[str, Source]


def read_bundle(path: Path) -> Contents:
    try:
        with ZipFile(path) as archive:
            if any(entry.file_size > LARGEST for entry in archive.infolist() if entry.filename.endswith(".json")):
                raise ValueError(f"it holds a record of over {LARGEST >> 20} MiB")
            index = json.loads(archive.read(INDEX))
            if index["format"] > FORMAT:
                raise AesError(f"{path} has format {index['format']}, and this release reads {FORMAT}. Upgrade aes.")
            records = [Record.parse(archive.read(name), path) for name in index["records"]]
            sources = {
                name: parse_source(archive.read(f"sources/{name}.json"), name) for name in {r.source for r in records}
            }
            return Contents(index["benchmark"], records, sources)
    except (BadZipFile, ZlibError, EOFError, KeyError, TypeError, ValueError) as error:
        raise AesError(
            f"{path} is not a whole bundle ({error!s:.200}). Copy it again, or name another file."
        ) from error


class Bundle:
    """It holds what the file held before, and every selected record that was computed on this host."""

    def __init__(self, project: Project, path: Path, backbones: bool) -> None:
        self.project, self.path, self.backbones = project, path, backbones
        self.records: dict[Path, Record] = {}
        if path.exists():
            contents = read_bundle(path)
            if contents.benchmark != project.params.benchmark:
                raise AesError(f"{path} is a bundle of {contents.benchmark}. Name another file.")
            if _networks_in(path) and not backbones:
                raise AesError(f"{path} holds backbones, which would be lost. Add --backbones, or name another file.")
            _add(project, contents, path, _planned(project))  # so that a fresh host does not make them again
            self.records = {record.file: record for record in contents.records}
        else:
            self.write([])  # a path that cannot be written is found now, and not after the work

    def write(self, sheets: Iterable[Sheet], last: bool = False) -> int:
        ledger, store = self.project.ledger, self.project.store
        made = {need.job for sheet in sheets for need in sheet.needs if storage.intact(store.path(need.job))}
        self.records |= {record.file: record for job in made for record in ledger.current(job, store.weights(job))}
        names = {f"runs/{file.as_posix()}": record for file, record in sorted(self.records.items())}
        with storage.atomic(self.path) as partial:
            with ZipFile(partial, "w", ZIP_DEFLATED) as archive:
                index = {"format": FORMAT, "benchmark": self.project.params.benchmark, "records": list(names)}
                archive.writestr(INDEX, json.dumps(index))
                for name, record in names.items():
                    archive.writestr(name, record.text())
                for source in {record.source for record in names.values()}:
                    archive.writestr(f"sources/{source}.json", source_text(ledger.sources.load(source).modules))
            if partial.stat().st_size >= LIMIT:
                raise AesError(f"The records would pass {LIMIT >> 20} MiB. Name fewer studies and another file.")
            if self.backbones and last:
                with ZipFile(partial, "a") as archive:
                    store.has.cache_clear()
                    for job in filter(store.has, _backbones(_planned(self.project), names.values())):
                        archive.write(store.path(job), f"backbones/{job.id}.safetensors")
        return len(names)


def _planned(project: Project) -> dict[str, Need]:
    """By id, every record that a study could show."""
    return {need.job.id: need for need in project.plan.every_need()}


def _backbones(planned: dict[str, Need], records: Iterable[Record]) -> set[Job]:
    jobs = (planned[record.id].job for record in records if record.id in planned)
    return {network for job in jobs for network in job.networks if network.step == "backbone"}


def _networks_in(path: Path) -> list[str]:
    with ZipFile(path) as archive:
        return [name for name in archive.namelist() if name.startswith("backbones/")]


def _add(project: Project, contents: Contents, path: Path, planned: dict[str, Need]) -> None:
    for source in contents.sources.values():
        project.ledger.sources.put(source.modules)
    for record in contents.records:
        project.ledger.add(record)
    with ZipFile(path) as archive, TemporaryDirectory() as folder:
        for job in _backbones(planned, contents.records):
            if (name := f"backbones/{job.id}.safetensors") in archive.namelist() and not project.store.has(job):
                file = Path(archive.extract(name, folder))
                used = (
                    r for r in contents.records if r.id in planned and project.ledger.is_current(r, planned[r.id].job)
                )
                if storage.intact(file) and storage.notes_of(file)["digest"] in (r.weights.get(job.id) for r in used):
                    copy(file, project.store.path(job))
    project.store.has.cache_clear()


def import_bundle(file: Path, config: Sequence[str], stale: bool) -> None:
    """Nothing is added unless every record passes."""
    contents = read_bundle(file)
    if (named := parse_assignments(config).get("benchmark", contents.benchmark)) != contents.benchmark:
        raise AesError(f"{file} is a bundle of {contents.benchmark}, not of {named}.")
    project = opened(config, lock=True, benchmark=contents.benchmark)
    planned = _planned(project)
    faults = dict.fromkeys(_fault(project, planned, record, contents, stale) for record in contents.records)
    if listed := [fault for fault in faults if fault]:
        raise AesError("\n  ".join([f"{file} does not fit this project, so nothing was added:", *listed[:10]]))
    before = len(project.ledger.records)
    _add(project, contents, file, planned)
    added = len(project.ledger.records) - before
    print(f"Added {added} records to {project.ledger.folder}; {len(contents.records) - added} were there already.")
    print(f"`snakemake --cores 1 draw --config benchmark={contents.benchmark}` shows them.", file=sys.stderr)


def _fault(project: Project, planned: dict[str, Need], record: Record, contents: Contents, stale: bool) -> str:
    if record.id not in planned:
        who = record.ratio, record.variant, record.seed, record.measure
        needs = project.plan.every_need()
        if twin := next((need for need in needs if (*need[:3], need.job.step) == who), None):
            return f"Its settings or data differ: {changed_settings(record, twin.job)}. Give the host's --config."
        return f"No study here has {record.variant or record.measure} at ratio {record.ratio}, seed {record.seed}."
    job, ledger = planned[record.id].job, project.ledger
    then = Keys(contents.sources[record.source], ledger.sources.carried)
    if then.of(job) != ledger.keys.of(job):
        edited = ", ".join(changed_modules(then, ledger.keys, job))
        return "" if stale else f"Its source differs in {edited}. Add --stale to take it, and then `aes results carry`."
    known = (each for each in ledger.by_id.get(_classes_id(planned, record), []) if not each.migrated)
    here = {_split(each) for each in known if ledger.is_current(each, planned[each.id].job)}
    if here and _split(record) not in here:
        return f"Its images at ratio {record.ratio} are not those of the records here."
    return ""


def _classes_id(planned: dict[str, Need], record: Record) -> str:
    return next(key for key, need in planned.items() if (need.ratio, need.job.step) == (record.ratio, "classes"))


def _split(record: Record) -> Any:
    return digest([step["digest"] for step in record.steps if step["step"] == "dataset"])
