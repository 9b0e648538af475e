"""The jobs that train everything at one imbalance ratio, and where each row's answers will be."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from aes.config import Blend, Choice, Params, Run
from aes.errors import AesError
from aes.heads.runs import fusion_rule
from aes.pipeline.comparison import method_spec
from aes.pipeline.expert import ExpertJobs, batched, images_of
from aes.pipeline.job import External, Job
from aes.pipeline.keys import digest
from aes.pipeline.variants import Resolved, ratio_name
from aes.storage import keyed
from aes.studies import Entry


class RatioJobs:
    """Register every row first; the jobs that cover them are fixed when first asked for.

    An expert is known by a suffix, which is empty for the benchmark's own first one.
    """

    def __init__(self, params: Params, ratio: float | str, store: Path, layout: str, data: External | None) -> None:
        self.params, self.name, benchmark = params, ratio_name(ratio), params.selected
        self.job = partial(Job, store, label=f"ratio {self.name}")
        self.dataset = self.job(
            "dataset",
            spec={"source": benchmark.source, "ratio": None if ratio == "natural" else ratio, "split": benchmark.split},
            inputs={"data": data} if data else {},
            unkeyed={"layout": layout},
        )
        self.main = ExpertJobs(params, self.name, self.dataset, 0)
        self.experts = {"": self.main}
        self.blends: dict[tuple[str, ...], dict[str, Blend]] = {}  # by their experts
        self.models: dict[str, Job] = {}  # of the comparison methods; `compare` trains them in batches

    def expert(self, params: Params, index: int = 0) -> str:
        if index == 0 and params.selected is self.params.selected:
            return ""
        if any(getattr(params.selected, name) != getattr(self.params.selected, name) for name in ("source", "split")):
            raise AesError("A variant in workflow/studies.yaml cannot change source or split. Add a benchmark for it.")
        jobs = ExpertJobs(params, self.name, self.dataset, index)
        suffix = "" if jobs.features.key == self.main.features.key else f".{jobs.features.key}"
        self.experts.setdefault(suffix, jobs)
        return suffix

    def entries(self, row: Resolved, runs: Iterable[Run]) -> Iterator[Entry]:
        """Register what a row needs, given its Stage 2 run for each seed. Equal work gets equal keys."""
        params, b, model = row.params, row.params.selected, row.variant.model
        entry = partial(Entry, ratio=self.name, variant=row.row.name)
        if model == "tlc" and self.tlc:
            yield entry(seed=self.tlc.spec["recipe"].seed, source="tlc", id=self.tlc.key, trained=("tlc.model",))
        elif model == "method" and (job := self._model(row)):
            name, trained = job.key + ".adapted" * row.variant.adapted, (f"model.{job.key}",)
            yield entry(seed=job.spec["recipe"].seed, source=f"compare.{job.key}", id=name, trained=trained)
        elif model in ("heads", "plus", "ce", "logit_adjusted"):
            team = tuple(self.expert(params, index) for index in range(b.experts if model == "plus" else 1))
            backbones = tuple(f"backbone{suffix}" for suffix in team if b.recipe)
            entry = partial(entry, source=f"answers{team[0]}", backbone=team[0], trained=backbones)
            # A backbone whose loss allows for the prior is no cross-entropy baseline.
            if model == "logit_adjusted" or (model == "ce" and not (b.recipe and b.objective.prior)):
                yield entry(seed=b.recipe.seed if b.recipe else 0, id=model)
            for run in runs:
                if model == "heads":
                    name = self.experts[team[0]].evaluate(run, fusion_rule(params, run), b.validation)
                    yield entry(seed=run.seed, id=name, heads=tuple(head.name for head in run.heads))
                else:
                    keys = tuple(self.experts[suffix].add_run(run) for suffix in team)
                    blend = Blend(runs=keys, settings=params.aes_plus, validation=b.validation)
                    name = digest(blend.model_dump(mode="json"))
                    self.blends.setdefault(team, {})[name] = blend
                    yield entry(seed=run.seed, id=name, source=plus_source(team))

    def fuse(self, team: tuple[str, ...], names: Iterable[str], outliers: Job | None = None) -> Job:
        experts, blends = [self.experts[suffix] for suffix in team], {name: self.blends[team][name] for name in names}
        inputs: dict[str, Job | External] = {"runs": self.main.run_folder}
        for index, expert in enumerate(experts):
            queries = expert.features_of(outliers) if outliers else expert.features
            inputs |= {f"features.{index}": expert.features, f"queries.{index}": queries}
        b = experts[0].params.selected
        return self.job(
            "fuse",
            spec={"blends": blends, "experts": len(team), "trained_prior": b.objective.prior if b.recipe else 0},
            inputs=inputs,
            after=tuple(
                {e.stage2[key]: None for blend in blends.values() for e, key in zip(experts, blend.runs, strict=True)}
            ),
        )

    def _method_job(self, spec: dict[str, Any]) -> Job:
        name, recipe = spec["method"].name, spec["recipe"]
        return self.job(
            "method",
            label=f"{name}, ratio {self.name}",
            spec=spec,
            inputs=images_of(self.dataset),
            plugins=(f"aes.methods.{name}", f"aes.backbones.{recipe.network}"),
            processes=recipe.processes,
        )

    @cached_property
    def tlc(self) -> Job | None:
        method = self.params.selected.tlc
        if not method or self.name not in map(ratio_name, method.ratios):
            return None
        choice = Choice(name="tlc", settings=self.params.tlc.model_dump() | method.settings.model_dump())
        return self._method_job({"method": choice, "recipe": method.recipe, "augment": method.augment})

    def _model(self, row: Resolved) -> Job | None:
        params, variant, shared = row.params, row.variant, row.params.selected.comparison
        name, chosen = variant.method or row.row.variant, shared.published if variant.published else shared.methods
        if not (params.compare and name in params.methods and {name, "all"} & {*chosen}):
            return None
        if self.name not in map(ratio_name, shared.ratios):
            return None
        job = self._method_job(method_spec(params, name, variant.published))
        return self.models.setdefault(job.key, job)

    def _answering(self, queries: Job) -> tuple[dict[str, Any], dict[str, Job | External]]:
        b = self.params.selected
        return {"mirror": b.features.mirror, "validation": b.validation}, images_of(self.dataset) | {"queries": queries}

    def predict(self, model: Job, queries: Job) -> Job:
        spec, inputs = self._answering(queries)
        return self.job("predict", spec=spec, inputs=inputs | {"model": model})

    def compare(self, keys: Iterable[str], queries: Job, *after: Job) -> dict[str, Job]:
        """The job that answers for each model, and trains it if need be."""
        (spec, inputs), folder = self._answering(queries), self.dataset.store / "method"
        jobs: dict[str, Job] = {}
        for batch in batched(list(dict.fromkeys(keys)), self.params.selected.comparison.together):
            models = {key: self.models[key].spec for key in batch}
            job = self.job(
                "compare",
                label=f"{', '.join(model['method'].name for model in models.values())}, ratio {self.name}",
                spec=spec | {"models": models},
                inputs=inputs | {"models": External(folder, "")},
                after=after,
                extras=tuple(keyed(folder, key) for key in batch),
            )
            jobs |= dict.fromkeys(batch, job)
        return jobs


def plus_source(team: tuple[str, ...]) -> str:
    return f"plus.{digest(team)}"
