"""The sources that records were made with, and which of them `aes results carry` found to be equivalent."""

import json
import shutil
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aes.digests import digest
from aes.errors import AesError
from aes.source import Module, Source, file_of
from aes.storage import atomic, write_text

FORMAT = 1


def source_text(modules: Mapping[str, Module]) -> str:
    return "{\n" + ",\n".join(f" {json.dumps(name)}: {json.dumps(modules[name])}" for name in sorted(modules)) + "\n}\n"


def parse_source(text: bytes, name: str) -> Source:
    """Raises ValueError unless the text is that of the source with this name."""
    modules = json.loads(text)
    if digest(modules) != name:
        raise ValueError("it does not match its name")
    return Source({module: Module(*values) for module, values in modules.items()})


class Sources:
    """`runs/sources/<name>.json` lists a source's modules. `runs/carried.json` lists codes that compute the same."""

    def __init__(self, runs: Path, work: Path) -> None:
        self.folder, self.file, self.copies = runs / "sources", runs / "carried.json", work.parent / "sources"
        self._saved: dict[int, str] = {}
        try:
            stored = json.loads(self.file.read_bytes()) if self.file.exists() else {"carries": [], "equal": []}
            if stored.get("format", FORMAT) > FORMAT:
                raise AesError(f"{self.file} has format {stored['format']}. Upgrade aes.")
            self.carries: list[dict[str, Any]] = stored["carries"]
            self.carried = {
                (job, code): line["codes"][0]
                for line in stored["equal"]
                for job in line["jobs"].split()
                for code in line["codes"][1:]
            }
        except (ValueError, KeyError, AttributeError) as error:
            raise AesError(f"{self.file} is damaged ({error!r}). Restore it with git, or delete it.") from error

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def load(self, name: str) -> Source:
        """One that is lost or damaged has no modules, so its records count as stale."""
        try:
            return parse_source(self.path(name).read_bytes(), name)
        except (FileNotFoundError, ValueError):
            return Source({})

    def put(self, modules: Mapping[str, Module]) -> str:
        write_text(self.path(name := digest(modules)), source_text(modules))
        return name

    def save(self, source: Source) -> str:
        """Name the working tree's source. work/ keeps its text, since git may never see this version."""
        if len(source.modules) not in self._saved:
            self._saved[len(source.modules)] = self.put(source.modules)
            for name, module in source.modules.items():
                if not (copy := self.copies / f"{module.digest}.py").exists() and (file := file_of(name)):
                    with atomic(copy) as partial:
                        shutil.copyfile(file, partial)
        return self._saved[len(source.modules)]

    def carry(self, codes: Mapping[str, tuple[str, str]], note: dict[str, Any]) -> None:
        """`codes` has each job's earlier code and its present one, as `Keys.code` gives them."""
        for (job, code), first in list(self.carried.items()):
            if job in codes and first == codes[job][1]:
                self.carried[job, code] = codes[job][0]
        self.carried.update({(job, new): old for job, (old, new) in codes.items() if old != new})
        self.carries.append(note)
        chains, lines = defaultdict(list), defaultdict(list)
        for (job, code), first in self.carried.items():
            chains[job, first].append(code)
        for (job, first), later in sorted(chains.items()):
            lines[first, *later].append(job)
        equal = [{"codes": chain, "jobs": " ".join(jobs)} for chain, jobs in sorted(lines.items())]
        write_text(self.file, json.dumps({"format": FORMAT, "carries": self.carries, "equal": equal}, indent=1) + "\n")
