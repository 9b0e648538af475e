"""A benchmark's records, in results/<benchmark>/runs/. A whole record is never changed or removed."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from aes.errors import AesError
from aes.params import read_yaml
from aes.pipeline.job import Job, Keys
from aes.pipeline.plan import Need
from aes.results.record import POOLED, Record
from aes.results.sources import Sources
from aes.source import Source
from aes.storage import write_bytes, write_text

log = logging.getLogger(__name__)


def is_of_0_3(results: Path) -> bool:
    """Whether the folder holds results that have no records."""
    settings = results / "settings.yaml"
    old = settings.exists() and "\nhardware:" in settings.read_text("utf-8")
    return old and not any(results.glob(f"runs/*/{POOLED}-*.json"))


class Ledger:
    def __init__(self, results: Path, work: Path, upgrading: bool = False) -> None:
        if is_of_0_3(results) and not upgrading:
            raise AesError(f"{results} holds results of aes 0.3, which have no records yet. Run `aes upgrade`.")
        self.results, self.folder, self.work = results, results / "runs", work
        self.sources = Sources(self.folder, work)
        self.keys = Keys(Source(), self.sources.carried)
        self.keys_then = cache(lambda name: Keys(self.sources.load(name), self.sources.carried))
        self.by_id: dict[str, list[Record]] = defaultdict(list)
        self.damaged: dict[Path, str] = {}
        for file in sorted(self.folder.glob("ratio*/[!.]*.json")):
            try:
                self._enter(Record.parse(file.read_bytes(), file))
            except ValueError as error:
                self.damaged[file] = str(error).splitlines()[0]
                log.warning("%s is damaged (%s), and will not be used.", file, self.damaged[file])

    def _enter(self, record: Record) -> None:
        self.by_id[record.id].append(record)
        self.by_id[record.id].sort(key=_age)

    @property
    def records(self) -> list[Record]:
        return sorted((record for records in self.by_id.values() for record in records), key=_age)

    def add(self, record: Record, source: str = "") -> None:
        """It takes the place of a damaged record of its run, which moves to work/."""
        record = Record.model_validate(record.model_dump() | {"source": source or record.source})
        file = self.folder / record.file
        for damaged in [path for path in self.damaged if str(path).rpartition("-")[0] == str(file).rpartition("-")[0]]:
            write_bytes(self.work / "damaged" / damaged.name, damaged.read_bytes())
            damaged.unlink()
            del self.damaged[damaged]
        if not file.exists():
            write_text(file, record.text())
            self._enter(record)

    def is_current(self, record: Record, job: Job) -> bool:
        return self.keys_then(record.source).of(job) == self.keys.of(job)

    def current(self, job: Job, weights: Mapping[str, str]) -> list[Record]:
        return [each for each in self.by_id.get(job.id, []) if each.weights == weights and self.is_current(each, job)]

    def shown(self, needs: Iterable[Need]) -> dict[Need, Record]:
        """The records for one table. A current one comes before a stale one, and an earlier before a later.

        Where a network was trained more than once, the table keeps to the weights that give it the most rows.
        """
        options = {need: self._ranked(need.job) for need in needs if need.job.id in self.by_id}
        reach: dict[str, dict[str, tuple[set[Need], set[Need]]]] = defaultdict(dict)
        for record, need in sorted(((r, n) for n, found in options.items() for r in found), key=lambda x: _age(x[0])):
            for network, weights in record.weights.items():
                current, at_all = reach[network].setdefault(weights, (set(), set()))
                current.update([need] if self.is_current(record, need.job) else [])
                at_all.add(need)
        best = {network: max(by, key=lambda weights: [*map(len, by[weights])]) for network, by in reach.items()}
        fitting = {need: [r for r in found if r.weights.items() <= best.items()] for need, found in options.items()}
        return {need: found[0] for need, found in fitting.items() if found}

    def _ranked(self, job: Job) -> list[Record]:
        records = self.by_id[job.id]
        return [record for record in records if self.is_current(record, job)] + records[::-1]

    def ratios(self) -> list[float | str]:
        """Those with a score, from the steepest."""
        names = {record.ratio for record in self.records if record.measure == "scores"}
        return [*sorted(map(float, names - {"natural"}), reverse=True), *names & {"natural"}]

    def noted_inputs(self) -> dict[str, Any]:
        """The digests of the data that the last drawing, or else the latest records, were of."""
        drawn = read_yaml(file) if (file := self.results / "settings.yaml").exists() else None
        if isinstance(drawn, dict) and "inputs" in drawn:
            return drawn["inputs"]
        return {role: note for record in self.records for role, note in record.inputs.items()}


def _age(record: Record) -> tuple[bool, str, str]:
    return not record.migrated, record.origin["date"], record.checksum
