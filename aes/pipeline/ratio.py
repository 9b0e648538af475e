"""The jobs that train and calibrate everything at one imbalance ratio."""

from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path

from aes.config import Choice, Evaluation, Params, Run
from aes.pipeline.inputs import find_checkpoint
from aes.pipeline.job import External, Job
from aes.pipeline.keys import code_key, digest
from aes.pipeline.variants import ratio_name, run_plugins

RUNS_PER_JOB = 36


class RatioJobs:
    """Register every run and evaluation first; the jobs that cover them are fixed when first asked for."""

    def __init__(self, params: Params, ratio: float | str, store: Path, layout: str, data: External | None) -> None:
        self.params, self.name, benchmark = params, ratio_name(ratio), params.selected
        self.job = partial(Job, store, label=f"ratio {self.name}")
        self.run_folder = External(store / "runs", "")
        self.runs: dict[str, Run] = {}
        self.evaluations: dict[str, Evaluation] = {}
        self.network = f"aes.backbones.{benchmark.stage1.network}"
        self.dataset = self.job(
            "dataset",
            spec={"source": benchmark.source, "ratio": None if ratio == "natural" else ratio, "split": benchmark.split},
            inputs={"data": data} if data else {},
            unkeyed={"layout": layout},
        )
        checkpoint = find_checkpoint(params, self.name)
        self.backbone = self.job(
            "backbone",
            spec={"recipe": benchmark.stage1, "augment": benchmark.augment},
            inputs={"dataset": self.dataset, **({"checkpoint": checkpoint} if checkpoint else {})},
            plugins=(self.network,),
        )
        self.features = self.features_of(self.dataset)

    def features_of(self, images: Job) -> Job:
        b = self.params.selected
        spec = {"features": b.features, "augment": b.augment, "precision": b.stage1.precision}
        return self.job(
            "features", spec=spec, inputs={"dataset": images, "backbone": self.backbone}, plugins=(self.network,)
        )

    def evaluate(self, run: Run, fusion: Choice, validation: int) -> str:
        """Register a run and its fusion. Returns the name of its answers."""
        key = digest(code_key("aes.steps.stage2", *run_plugins(run)), run.model_dump(mode="json"), self.features.key)
        evaluation = Evaluation(run=key, fusion=fusion, validation=validation)
        name = digest(evaluation.model_dump(mode="json"))
        self.runs[key], self.evaluations[name] = run, evaluation
        return name

    @cached_property
    def stage2(self) -> dict[str, Job]:
        """The job of each run. Runs that can share the most work share a job."""

        def likeness(key: str) -> tuple[object, ...]:
            run = self.runs[key]
            ars = [head.model_dump_json() for head in run.heads if head.name == "ars"]
            return run.epochs, run.batch_size, ars, len(run.heads), [head.name for head in run.heads], key

        ordered = sorted(self.runs, key=likeness)
        jobs: dict[str, Job] = {}
        count = -(-len(ordered) // RUNS_PER_JOB)
        for index in range(count):
            runs = {
                key: self.runs[key]
                for key in ordered[index * len(ordered) // count : (index + 1) * len(ordered) // count]
            }
            job = self.job(
                "stage2",
                label=f"ratio {self.name}, {len(runs)} runs",
                spec={"runs": runs},
                inputs={"features": self.features, "runs": self.run_folder},
                plugins=tuple(module for run in runs.values() for module in run_plugins(run)),
            )
            jobs |= dict.fromkeys(runs, job)
        return jobs

    def over_runs(self, step: str, names: Iterable[str], spec: dict[str, object], *plugins: str, **inputs: Job) -> Job:
        """A job that loads the trained runs of some evaluations."""
        evaluations = {name: self.evaluations[name] for name in names}
        fusions = (f"aes.fusion.{evaluation.fusion.name}" for evaluation in evaluations.values())
        return self.job(
            step,
            spec={"evaluations": evaluations, **spec},
            inputs={"features": self.features, "runs": self.run_folder, **inputs},
            plugins=(*fusions, *plugins),
            # The evaluations name their runs' keys, so how runs are grouped into jobs changes nothing here.
            after=tuple({self.stage2[evaluation.run]: None for evaluation in evaluations.values()}),
        )

    def calibrate(self, names: Iterable[str], queries: Job) -> Job:
        spec = {"strengths": self.params.logit_adjusted.strengths, "validation": self.params.selected.validation}
        return self.over_runs("calibrate", names, dict(spec), queries=queries)

    @cached_property
    def tlc(self) -> Job | None:
        method = self.params.selected.tlc
        if self.name not in map(ratio_name, method.ratios):
            return None
        choice = Choice(name="tlc", settings=self.params.tlc.model_dump() | method.settings.model_dump())
        return self.job(
            "method",
            label=f"tlc, ratio {self.name}",
            spec={"method": choice, "recipe": method.recipe, "augment": method.augment},
            inputs={"dataset": self.dataset},
            plugins=("aes.methods.tlc", f"aes.backbones.{method.recipe.network}"),
        )

    def predict(self, model: Job, queries: Job) -> Job:
        b = self.params.selected
        inputs = {"model": model, "dataset": self.dataset, "queries": queries}
        return self.job("predict", spec={"mirror": b.features.mirror, "validation": b.validation}, inputs=inputs)
