"""Running miniatures with an earlier source and with the working tree, on this one machine, and comparing them."""

import json
import os
import subprocess
import sys
from collections.abc import Hashable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from aes import storage
from aes.digests import digest
from aes.errors import AesError
from aes.pipeline.job import Job, Keys, ancestry
from aes.pipeline.store import Store
from aes.pipeline.tasks import Tasks
from aes.results.edits import Edit
from aes.results.history import earlier_text, path_of
from aes.results.miniature import Miniatures
from aes.source import Source, file_of

PROBE = Path(__file__).with_name("probe.py")
# Notes that say how or where an output was made, as those of seconds do.
NOT_COMPUTED = "origin", "lineage", "checksum", "spec", "run", "frame", "device", "peak_mib"


class _Apart(Tasks):
    """A loss that an edit broke must not take the others of its sweep with it."""

    def _company(self, rule: str, job: Job) -> Hashable:
        return super()._company(rule, job), job.modules


def _computed(notes: Any) -> Any:
    if isinstance(notes, dict):
        return {
            key: _computed(value) for key, value in notes.items() if key not in NOT_COMPUTED and "seconds" not in key
        }
    return [_computed(each) for each in notes] if isinstance(notes, list) else repr(notes)


class Trial:
    """Of some jobs, between the source `then` and the source `now`."""

    def __init__(self, jobs: Sequence[Job], then: Source, now: Source, copies: Path) -> None:
        self.jobs, self.sources = ancestry(jobs), (then, now)
        self.roots, self.copies = frozenset().union(*(job.modules for job in self.jobs)), copies
        before, after = then.closure(self.roots), now.closure(self.roots)
        found = {name: earlier_text(name, then, copies) for name in before}
        if lost := [name for name, text in found.items() if text is None]:
            raise AesError(
                f"{path_of(lost[0], then)} as these runs had it is in neither git nor work/. "
                "In a shallow clone, run `git fetch --unshallow`."
            )
        self.texts = {name: text or b"" for name, text in found.items()}
        self.files = {name: file for name in after if (file := file_of(name))}
        self.edits = {
            name: Edit(self.texts.get(name, b""), self.files[name].read_bytes() if name in after else b"")
            for name in sorted(before | after)
            if before.get(name) != after.get(name)
        }
        self.ran: tuple[dict[str, list[int]], ...] = {}, {}  # before and after: each edited module's lines
        self.edited = cache(self._edited)
        self.differences: dict[str, str] = {}  # by job id

    def _edited(self, job: Job) -> set[str]:
        return {name for source in self.sources for name in source.closure(job.modules)} & self.edits.keys()

    def own_edits(self, job: Job) -> set[str]:
        """The job's losses, method or rules that were edited, beyond their wording."""
        named = (name for name in job.plugins if not name.startswith(("aes.backbones.", "aes.data.")))
        return {name for name in named if name in self.edits and not self.edits[name].only_wording}

    def culprits(self) -> set[str]:
        """The losses, methods and rules whose edit changed a miniature that had the same inputs."""
        different = (job for job in self.jobs if job.id in self.differences)
        first = (job for job in different if not any(each.id in self.differences for each in job.ancestry[:-1]))
        return {name for job in first if len(own := self.own_edits(job)) == 1 for name in own}

    def run(self, small: Miniatures, folder: Path) -> None:
        """The outcome is kept, so that adding a reason does not run it all again."""
        method = Source().closure([__name__, "aes.results.probe"])
        key = digest([job.id for job in self.jobs], [each.closure(self.roots) for each in self.sources], method)
        texts = [digest(text.hex()) for text in (*self.texts.values(), *map(Path.read_bytes, self.files.values()))]
        kept = self.copies / f"trial-{digest(key, texts)}.safetensors"  # a comment moves the lines
        if not storage.intact(kept):
            self._compare(small, folder)
            storage.save(kept, {}, ran=self.ran, differences=self.differences)
        notes = storage.notes_of(kept)
        self.ran, self.differences = notes["ran"], notes["differences"]

    def _compare(self, small: Miniatures, folder: Path) -> None:
        """Jobs in whose source only messages changed need no miniature."""
        reworded = {name for name, edit in self.edits.items() if edit.only_wording}
        tried = [job for job in self.jobs if any(self.edited(each) - reworded for each in job.ancestry)]
        if not tried:
            return
        wanted = list(dict.fromkeys(map(small.of, tried)))
        print(f"Running {len(wanted)} miniature jobs with each source.", file=sys.stderr)
        earlier = {name: folder / "source" / path_of(name, self.sources[0]) for name in self.texts}
        for name, file in earlier.items():
            storage.write_bytes(file, self.texts[name])
        stores = [
            Store(folder / side, Keys(source, {})) for side, source in zip(("then", "now"), self.sources, strict=True)
        ]
        watched = [
            {str(files[name].resolve()): name for name in self.edits if name in files}
            for files in (earlier, self.files)
        ]
        roots = folder / "source", Path.cwd()
        probes = [_start(*each, wanted) for each in zip(stores, roots, watched, strict=True)]
        try:
            replies = [_reply(probe, store) for probe, store in zip(probes, stores, strict=True)]
        finally:
            for probe in probes:
                probe.kill()
        self.ran = tuple(
            {names[file]: lines for file, lines in reply["ran"].items()}
            for reply, names in zip(replies, watched, strict=True)
        )
        for job in tried:
            if found := _difference(small.of(job), stores, [reply["faults"] for reply in replies]):
                self.differences[job.id] = found


def _start(store: Store, root: Path, watched: dict[str, str], wanted: list[Job]) -> subprocess.Popen[bytes]:
    tasks = _Apart(store, together=1, afresh=True)
    request = {"tasks": list(map(tasks.description, tasks.add(wanted))), "files": list(watched)}
    storage.write_text(store.folder / "request.json", json.dumps(request))
    command = sys.executable, "-P", "-B", PROBE, store.folder / "request.json", store.folder / "reply.json"
    # One thread of the CPU, since only that rounds alike every time.
    settings = {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "", "TQDM_DISABLE": "1"}
    with (store.folder / "log").open("wb") as log:
        return subprocess.Popen(command, cwd=root, env=os.environ | settings, stdout=log, stderr=log)


def _reply(probe: subprocess.Popen[bytes], store: Store) -> dict[str, Any]:
    if probe.wait():
        raise AesError(f"The miniatures could not run:\n{(store.folder / 'log').read_text()[-2000:]}")
    return json.loads((store.folder / "reply.json").read_text())


def _difference(job: Job, stores: Sequence[Store], faults: Sequence[dict[str, str]]) -> str:
    for store, own, when in zip(stores, faults, ("with the earlier source", "now"), strict=True):
        if not store.path(job).exists():
            fault = next(own[each.id] for each in job.ancestry if each.id in own and not store.path(each).exists())
            return f"its miniature fails {when} ({fault})"
    before, after = (_computed(storage.notes_of(store.path(job))) for store in stores)
    return "" if before == after else f"`{job.step}` computes something else"
