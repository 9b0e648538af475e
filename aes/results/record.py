"""A record: one measure of one run, with its settings and its origin, as a small JSON file."""

import json
import math
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from aes.digests import digest
from aes.errors import AesError
from aes.pipeline.job import SPEC, Job
from aes.pipeline.plan import Need
from aes.steps.origin import UNKNOWN

FORMAT = 1
DIGITS = 6
POOLED = "pooled"  # the measure, and the id, of the record that keeps the intervals of aes 0.3
SHARED = (
    "commit",
    "dirty",
    "date",
    "migrated_from",
    "versions",
)  # a step lists these only where they differ from the record's


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: int = FORMAT
    ratio: str
    variant: str  # the first row that asked for it
    seed: int
    measure: str
    id: str  # of its job
    source: str = ""  # the name of a file in runs/sources/
    rows: list[dict[str, Any]]
    inputs: dict[str, dict[str, str]]
    weights: dict[str, str]  # the digest of each network, by its job's id
    origin: dict[str, Any]
    steps: list[dict[str, Any]]  # the origin of each job that led to it
    settings: dict[str, Any]

    @cached_property
    def checksum(self) -> str:
        return digest(self.model_dump())

    @property
    def file(self) -> Path:
        """Below runs/. The same run on the same weights and source has the same name."""
        who = [self.variant, f"seed{self.seed}"] if self.variant else []
        parts = [*who, self.measure, digest(self.id, self.source, self.weights)[:8]]
        return Path(_plain(f"ratio{self.ratio}"), _plain("-".join(parts))[-120:] + ".json")

    @property
    def migrated(self) -> bool:
        return "migrated_from" in self.origin

    def text(self) -> str:
        """A line for each field, and for each entry of the long ones."""

        def lines(name: str, value: Any) -> str:
            if name not in ("rows", "steps") or len(value) < 2:
                return json.dumps(value)
            return "[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in value) + "\n ]"

        fields = self.model_dump() | {"checksum": self.checksum}
        return "{\n" + ",\n".join(f' "{name}": {lines(name, value)}' for name, value in fields.items()) + "\n}\n"

    @classmethod
    def parse(cls, text: bytes, where: object) -> Self:
        """Raises ValueError if it is damaged."""
        fields = json.loads(text)
        if not isinstance(fields, dict):
            raise ValueError("it is not a record")
        if isinstance(version := fields.get("format"), int) and version > FORMAT:
            raise AesError(f"{where} has format {version}, and this release reads {FORMAT}. Upgrade aes.")
        if fields.pop("checksum", None) != digest(fields):
            raise ValueError("it does not match its checksum")
        return cls(**fields)


def _plain(name: str) -> str:
    return re.sub(r"[^\w.+=-]", "_", name, flags=re.ASCII).lstrip(".")


def settings_of(job: Job) -> dict[str, Any]:
    """By step. Where a step recurs with other settings, as for a second expert, they are under `<step>.2`."""
    found: dict[str, list[Any]] = {}
    for each in job.ancestry:
        spec = SPEC.dump_python(dict(each.spec), mode="json")
        if spec and spec not in found.setdefault(each.step, []):
            found[each.step].append(spec)
    return {f"{step}.{n}" if n > 1 else step: spec for step, specs in found.items() for n, spec in enumerate(specs, 1)}


def inputs_of(job: Job) -> dict[str, dict[str, str]]:
    given = (source for each in job.ancestry for source in each.inputs.values())
    return {source.role: source.note() for source in given if not isinstance(source, Job)}


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.{DIGITS}g}") if math.isfinite(value) else None
    return value


def made_record(need: Need, rows: list[dict[str, Any]], made: Mapping[str, Mapping[str, Any]]) -> Record:
    """`made` has the origin of each of the need's jobs, by id."""
    job = need.job
    steps = [{name: _rounded(value) for name, value in made[each.id].items() if name != "id"} for each in job.ancestry]
    versions = {name: version for step in reversed(steps) for name, version in step.get("versions", {}).items()}
    origin = {name: value for name, value in steps[-1].items() if name in SHARED}
    origin["versions"] = dict(sorted(versions.items())) or UNKNOWN
    for step in steps:
        step["versions"] = {name: own for name, own in step.get("versions", {}).items() if own != versions[name]}
        for name in SHARED:
            if name in step and step[name] in (origin.get(name), {}):
                del step[name]
    return Record(
        ratio=need.ratio,
        variant=need.variant,
        seed=need.seed,
        measure=job.step,
        id=job.id,
        rows=[{name: _rounded(value) for name, value in row.items()} for row in rows],
        inputs=inputs_of(job),
        weights={each.id: made[each.id]["digest"] for each in job.networks},
        origin=origin,
        steps=steps[:-1],
        settings=settings_of(job),
    )
