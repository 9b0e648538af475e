"""Records from the results of aes 0.3, which were settings.yaml and records/*.csv.

This release computes what 0.3 did, so the records count as made by its source. 0.3 kept no digest of a user's files
and modules, so they are taken to be the present ones, unless they have changed since the results were written.
"""

import io
import json
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aes import storage
from aes.config import Params
from aes.data.cifar import OFFICIAL
from aes.data.folders import images_under
from aes.errors import AesError
from aes.params import checked, read_yaml
from aes.pipeline.inputs import External, Inputs
from aes.pipeline.job import NETWORKS, Job
from aes.pipeline.plan import HEADLINE, Need, needs_of
from aes.pipeline.project import Project, load_settings
from aes.report.context import Context, table_of
from aes.report.differences import compared
from aes.report.pooled import pool_key, runs_of
from aes.results.history import at_commit, digest_of, path_of
from aes.results.record import POOLED, Record, made_record
from aes.source import Module
from aes.steps.origin import UNKNOWN, git

CROPS = "aes.data.loading"  # the one thing that 0.3 computed otherwise: the resized crops of streamed files
WHO = ["ratio", "variant", "seed"]
NO_ORIGIN = dict.fromkeys(("digest", "seconds", "commit", "dirty", "device", "threads", "precision", "date"), UNKNOWN)


def _older(path: Path, results: Path) -> bool:
    """A label file's images are beside it, and removing a file changes its folder's time."""
    holds_images = path.is_dir() or path.suffix.lower() in (".csv", ".tsv", ".txt")
    images = [*map(Path, images_under(str(path if path.is_dir() else path.parent)))] if holds_images else []
    written = (results / "records/scores.csv").stat().st_mtime
    return all(each.stat().st_mtime <= written for each in {path, *images, *(image.parent for image in images)})


class _Earlier(Inputs):
    def __init__(self, params: Params, results: Path) -> None:
        super().__init__(params, {})
        self.results = results

    def _once(self, role: str, name: str, find: Callable[[], tuple[Path | None, str]]) -> External:
        def vouched() -> tuple[Path | None, str]:
            try:
                path, digest = find()
            except AesError:
                return None, UNKNOWN
            return path, digest if not path or digest == OFFICIAL or _older(path, self.results) else UNKNOWN

        return super()._once(role, name, vouched)


def _params(results: Path, now: Params) -> Params:
    """As the results had them, with their files where the settings now say."""
    then = {
        name: value
        for name, value in read_yaml(results / "settings.yaml").items()
        if name not in ("versions", "hardware")
    }
    b, here = then["benchmarks"][results.name], now.benchmarks.get(results.name)
    rates = b["stage2"]["rates"]  # a head with no rate took the adapter's
    b["stage2"]["rates"] = dict.fromkeys([*then["stage2"]["heads"], *then.get("plugins", ())], rates["adapter"]) | rates
    b["recorded_ood"] = then["ood"]
    if here and Path(here.checkpoint).name == b["checkpoint"]:
        b["checkpoint"] = here.checkpoint
    if here and "pretrained" in b and Path(here.pretrained.weights).name == b["pretrained"]["weights"]:
        b["pretrained"]["weights"] = here.pretrained.weights
    files = {
        "data": now.data if now.benchmark == results.name else "",
        "ood": now.ood if Path(now.ood).name == then["ood"] else "",
    }
    return checked(Params, then | files | {"cores": 1, "studies": [HEADLINE]}, str(results / "settings.yaml"))


class Migration:
    def __init__(self, results: Path, overrides: Mapping[str, Any], trained_on: str) -> None:
        now, studies = load_settings(overrides)
        params, self.results, self.trained_on = _params(results, now), results, trained_on or UNKNOWN
        self.project = Project(params, studies, inputs=_Earlier(params, results))
        self.tables = {file.stem: pd.read_csv(file, dtype={"ratio": str}) for file in results.glob("records/*.csv")}
        self.needs = needs_of(self.project.sheets)

    def run(self) -> str:
        """The pooled record is written last, so an upgrade that was cut short starts again."""
        networks, adopted = self._devices(), self._adopt_backbones()
        for job, digest in adopted.items():
            networks[job] = networks.get(job, {}) | {"digest": digest}
        records: dict[Job, Record] = {}
        for need in self.needs:
            if need.job not in records and (rows := self._rows(need)) is not None:
                origin = NO_ORIGIN | self._published(need) | {"migrated_from": "aes 0.3"}
                made = {job.id: self._step(job) | origin | self._known(job, networks) for job in need.job.ancestry}
                records[need.job] = made_record(need, rows, made)
        source = self._source(list(records))
        for record in records.values():
            self.project.ledger.add(record, source)
        for name in (name for name, table in self.tables.items() if table.empty):  # measures that were never made
            (self.results / "records" / f"{name}.csv").unlink()
        self._keep_pooled(source)
        return f"{len(records)} records, and {len(adopted)} backbones taken over.{self._left_over()}"

    @staticmethod
    def _step(job: Job) -> dict[str, str]:
        return {"step": job.step}

    def _known(self, job: Job, networks: Mapping[Job, dict[str, str]]) -> dict[str, str]:
        return ({"device": self.trained_on} if job.step in (*NETWORKS, "stage2") else {}) | networks.get(job, {})

    def _matching(self, need: Need, name: str) -> pd.DataFrame:
        table = self.tables.get(name, pd.DataFrame())
        who = dict(zip(WHO, need.run, strict=True)) if need.variant else {"ratio": need.ratio}
        return table[(table[list(who)] == pd.Series(who)).all(axis=1)].drop(columns=list(who)) if len(table) else table

    def _rows(self, need: Need) -> list[dict[str, Any]] | None:
        """None if it was not measured."""
        step, found = need.job.step, self._matching(need, table_of(need))
        if step == "training" and len(self.tables.get(step, ())) and len(self._matching(need, "scores")):
            return json.loads(found.to_json(orient="records", double_precision=15))  # some had no time
        if found.empty or (step == "scores" and found.get("all", pd.Series()).isna().all()):
            return None
        found = found[["validation"]] if step == "validation" else found
        found = found.assign(stage1_seconds_scaled=True) if step == "stage2_time" else found
        return found.astype(object).where(found.notna(), None).to_dict("records")

    def _left_over(self) -> str:
        planned = {need.run for need in self.needs}
        lost = {row for row in self.tables["scores"][WHO].itertuples(index=False, name=None) if row not in planned}
        if not lost:
            return ""
        storage.write_bytes(kept := self.results / "scores-0.3.csv", (self.results / "records/scores.csv").read_bytes())
        return f" No study has {len(lost)} of the rows any more, so {kept} keeps them."

    def _devices(self) -> dict[Job, dict[str, str]]:
        timed = (need for need in self.needs if need.job.step == "training")
        return {
            job: {"device": row["device"]}
            for need in timed
            for row in self._rows(need) or ()
            for job in need.job.networks
        }

    def _adopt_backbones(self) -> dict[Job, str]:
        """A ratio's checkpoint among the artifacts is the one that has its recorded losses."""
        adopted = {}
        for need in (need for need in self.needs if need.job.step == "stage1"):
            job, losses = need.job.networks[0], [row["loss"] for row in self._rows(need) or ()]
            for file in filter(storage.intact, sorted(self.results.glob("artifacts/backbone/*.safetensors"))):
                tensors, notes = storage.load(file, framework="np")
                if losses and len(notes["losses"]) == len(losses) and np.allclose(notes["losses"], losses, 1e-5, 0):
                    lineage = {each.id: NO_ORIGIN | self._step(each) for each in job.ancestry[:-1]}
                    origin = (
                        NO_ORIGIN | self._step(job) | {"id": job.id, "device": notes.get("device", self.trained_on)}
                    )
                    storage.save(
                        self.project.store.path(job), tensors, **notes | {"lineage": lineage, "origin": origin}
                    )
                    adopted[job] = self.project.store.weights(job)[job.id]
        return adopted

    @cached_property
    def _history(self) -> list[tuple[str, str, dict[Any, Any]]]:
        """Each commit that changed the scores, from the first: its name, its date and its scores."""
        path, found = self.results / "records/scores.csv", []
        for line in (git("log", "--reverse", "--format=%H %cI", "--", path) or "").splitlines():
            commit, date = line.split()
            if text := at_commit(commit, path):
                found.append((commit, date, _scores(pd.read_csv(io.BytesIO(text), dtype={"ratio": str}))))
        return found

    @cached_property
    def _present(self) -> dict[Any, Any]:
        return _scores(self.tables["scores"])

    def _published(self, need: Need) -> dict[str, str]:
        """The first commit that has the run's score, or for other records, the first that has all of them."""
        run = need.run if need.job.step in ("scores", "validation") else None
        for commit, date, scores in self._history:
            if scores.get(run) == self._present[run] if run else scores == self._present:
                return {"commit": commit, "date": date}
        return {}

    def _source(self, jobs: list[Job]) -> str:
        ledger = self.project.ledger
        commit = self._published(next(need for need in self.needs if not need.variant)).get("commit")
        for job in jobs:
            self.project.source_name(job)
        modules = dict(ledger.keys.source.modules)
        for name in (name for name in modules if name.partition(".")[0] != "aes"):
            path = path_of(name, ledger.keys.source)
            if commit and (text := at_commit(commit, path)) is not None:
                modules[name] = Module(digest_of(text), modules[name].imports)
            elif not _older(path, self.results):
                modules[name] = Module(UNKNOWN, modules[name].imports)
        if self.project.params.selected.split.stream and self.project.params.selected.augment.min_area < 1:
            modules[CROPS] = Module(UNKNOWN, modules[CROPS].imports)
        return ledger.sources.put(modules)

    def _pooled(self) -> Iterator[tuple[str, Any]]:
        claims = self.tables.get("claims", pd.DataFrame())
        for sheet in self.project.sheets:
            context = Context(self.project, sheet)
            for claim, ratio, ours, theirs in compared(context) if len(claims) else ():
                found = claims[(claims["claim"] == claim.text) & (claims["ratio"] == ratio)]
                for values in found[["difference", "low", "high"]].dropna().to_numpy().tolist():
                    yield pool_key(claim.on, ours, theirs), values
            if sheet.name == HEADLINE and (plot := self.results / "plots/class_accuracy.csv").exists():
                accuracy = pd.read_csv(plot).set_index("class_rank")["accuracy"].astype(float).to_dict()
                values = [accuracy.get(rank) for rank in range(max(accuracy) + 1)]
                yield pool_key("by_class", runs_of(context, sheet.ratios[0], "aes")), values

    def _keep_pooled(self, source: str) -> None:
        rows = [{"key": key, "value": value} for key, value in dict(self._pooled()).items()]
        empty: dict[str, Any] = {"inputs": {}, "weights": {}, "steps": [], "settings": {}}
        origin = {"date": UNKNOWN, "migrated_from": "aes 0.3"}
        ratio = self.project.plan.graphs[0].name
        record = Record(ratio=ratio, variant="", seed=0, measure=POOLED, id=POOLED, rows=rows, origin=origin, **empty)
        self.project.ledger.add(record, source)


def _scores(table: pd.DataFrame) -> dict[Any, Any]:
    return table.set_index(WHO).reindex(columns=["all", "validation"]).fillna(-1).apply(tuple, axis=1).to_dict()
