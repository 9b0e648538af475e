"""A bundle: one zip file of the records that a host made, and perhaps their networks."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile
from zlib import error as ZlibError

from aes import storage
from aes.errors import AesError
from aes.pipeline.job import Job
from aes.pipeline.plan import Need, Sheet, needs_of
from aes.pipeline.project import Project
from aes.pipeline.store import copy
from aes.results.record import Record
from aes.results.sources import parse_source, source_text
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
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} is damaged")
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
            add_contents(project, contents, path)  # so that a fresh host does not make them again
            self.records = {record.file: record for record in contents.records}
        else:
            self.write([])  # a path that cannot be written is found now, and not after the work

    def write(self, sheets: Iterable[Sheet], last: bool = False) -> int:
        ledger, store = self.project.ledger, self.project.store
        made = {need.job for need in needs_of(sheets) if storage.intact(store.path(need.job))}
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
                    for job in filter(store.has, _backbones(planned_needs(self.project), names.values())):
                        archive.write(store.path(job), f"backbones/{job.id}.safetensors")
        return len(names)


def planned_needs(project: Project) -> dict[str, Need]:
    """By id, every record that a study could show."""
    return {need.job.id: need for need in project.plan.every_need()}


def _backbones(planned: dict[str, Need], records: Iterable[Record]) -> set[Job]:
    jobs = (planned[record.id].job for record in records if record.id in planned)
    return {network for job in jobs for network in job.networks if network.step == "backbone"}


def _networks_in(path: Path) -> list[str]:
    with ZipFile(path) as archive:
        return [name for name in archive.namelist() if name.startswith("backbones/")]


def add_contents(project: Project, contents: Contents, path: Path) -> None:
    """A backbone is taken only if a current record was made with it, and there is none here."""
    ledger, store, planned = project.ledger, project.store, planned_needs(project)
    for source in contents.sources.values():
        ledger.sources.put(source.modules)
    for record in contents.records:
        ledger.add(record)
    current = [
        each for each in contents.records if each.id in planned and ledger.is_current(each, planned[each.id].job)
    ]
    with ZipFile(path) as archive, TemporaryDirectory() as folder:
        for job in _backbones(planned, current):
            if (name := f"backbones/{job.id}.safetensors") in archive.namelist() and not store.has(job):
                file = Path(archive.extract(name, folder))
                if storage.intact(file) and storage.notes_of(file)["digest"] in (
                    r.weights.get(job.id) for r in current
                ):
                    copy(file, store.path(job))
    store.has.cache_clear()
