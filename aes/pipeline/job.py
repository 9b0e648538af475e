"""A unit of work. Its id stands for its settings and data, and its key for those and its source."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from aes.digests import digest
from aes.source import Source

if TYPE_CHECKING:
    from aes.pipeline.inputs import External

RUNNER = "aes.steps.__main__"
NETWORKS = "backbone", "embed", "method"  # steps whose weights a record names
SPEC = TypeAdapter(dict[str, Any])


@dataclass(frozen=True, eq=False)
class Job:
    module: str  # in aes.steps or aes.measures
    ratio: str
    spec: Mapping[str, Any]
    inputs: Mapping[str, "Job | External"] = field(default_factory=dict)
    plugins: tuple[str, ...] = ()  # modules that it, and the jobs after it, import by name
    tag: str = ""  # for its file's name

    @property
    def step(self) -> str:
        return self.module.rpartition(".")[2]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Defaults are left out, so that a new setting changes no id. They count as source."""
        return SPEC.dump_python(dict(self.spec), mode="json", exclude_defaults=True)

    @cached_property
    def id(self) -> str:
        numbers_alike = json.loads(json.dumps(self.settings), parse_int=float)
        return digest(self.module, numbers_alike, {name: source.id for name, source in self.inputs.items()})

    @cached_property
    def parents(self) -> dict[str, "Job"]:
        return {name: source for name, source in self.inputs.items() if isinstance(source, Job)}

    @cached_property
    def ancestry(self) -> list["Job"]:
        """All that it is made from, each after its own inputs, and then itself."""
        return [*ancestry(self.parents.values()), self]

    @cached_property
    def networks(self) -> list["Job"]:
        return [job for job in self.ancestry if job.step in NETWORKS]

    @cached_property
    def modules(self) -> frozenset[str]:
        """Its source is these and all that they import."""
        later = (name for job in self.ancestry if job is self or job.step != "dataset" for name in job.plugins)
        return frozenset({RUNNER, self.module, *later})


def ancestry(jobs: Iterable[Job]) -> list[Job]:
    return list({each.id: each for job in jobs for each in job.ancestry}.values())


class Keys:
    """Jobs' keys under one source. `carried` maps a job's id and code to an earlier code that computes the same."""

    def __init__(self, source: Source, carried: Mapping[tuple[str, str], str]) -> None:
        self.source, self.carried = source, carried
        self.of = cache(self._key)

    def code(self, job: Job) -> str:
        code = self.source.code(job.modules)
        return self.carried.get((job.id, code), code)

    def _key(self, job: Job) -> str:
        return digest(job.id, self.code(job), {name: self.of(parent) for name, parent in job.parents.items()})
