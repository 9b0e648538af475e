"""The jobs on one backbone: Stage 1 or a pretrained model, its features, and its Stage 2 runs."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TypeVar

from aes.config import Choice, Evaluation, Params, Run
from aes.heads.runs import run_plugins
from aes.pipeline.inputs import find_weights
from aes.pipeline.job import External, Job
from aes.pipeline.keys import code_key, digest
from aes.storage import keyed

T = TypeVar("T")
RUNS_PER_JOB = 36


def batched(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """In as few batches as `most` allows, of nearly equal sizes."""
    count = -(-len(items) // most)
    return [items[index * len(items) // count : (index + 1) * len(items) // count] for index in range(count)]


def images_of(dataset: Job) -> dict[str, Job | External]:
    """The inputs of a job that reads images. A streamed data set holds only their names."""
    return {"dataset": dataset} | ({"data": dataset.inputs["data"]} if dataset.spec["split"].stream else {})


class ExpertJobs:
    """Register every run and evaluation first; the jobs that cover them are fixed when first asked for."""

    def __init__(self, params: Params, ratio: str, dataset: Job, index: int) -> None:
        self.params, self.dataset, b = params, dataset, params.selected
        self.job = partial(Job, dataset.store, label=dataset.label + f", expert {index + 1}" * (index > 0))
        self.run_folder = External(dataset.store / "runs", "")
        self.runs: dict[str, Run] = {}
        self.evaluations: dict[str, Evaluation] = {}
        self.backbone = None
        if b.recipe:
            own = {"checkpoint": find_weights(b.checkpoint.replace("{ratio}", ratio))} if b.checkpoint else {}
            recipe = b.recipe.model_copy(update={"seed": (b.recipe.seed + index) % 2**32})
            self.backbone = self.job(
                "backbone",
                spec={"recipe": recipe, "objective": b.objective, "augment": b.augment},
                inputs=images_of(dataset) | own,
                plugins=(f"aes.backbones.{recipe.network}",),
                processes=1 if own else recipe.processes,
            )
        self.features = self.features_of(dataset)

    def features_of(self, images: Job) -> Job:
        b, inputs = self.params.selected, images_of(self.dataset)
        if b.recipe and self.backbone:
            views = b.augment.model_copy(update={"policy": "none", "cutout": 0})
            return self.job(
                "features",
                spec={"features": b.features, "augment": views, "precision": b.recipe.precision},
                inputs=inputs | {"dataset": images, "backbone": self.backbone},
                plugins=self.backbone.plugins,
            )
        weights = {"weights": find_weights(b.pretrained.weights)} if b.pretrained.weights else {}
        spec = b.pretrained.model_dump(exclude={"weights"})
        extraction = code_key("aes.backbones.pretrained", "aes.backbones.extract", "aes.backbones.memo")
        memo = digest(extraction, spec, [file.key for file in weights.values()])
        inputs |= weights | {"queries": images, "memo": External(self.dataset.store / "memo" / memo, "")}
        return self.job("embed", spec=spec | {"mirror": b.features.mirror}, inputs=inputs)

    def add_run(self, run: Run) -> str:
        key = digest(code_key("aes.steps.stage2", *run_plugins(run)), run.model_dump(mode="json"), self.features.key)
        self.runs[key] = run
        return key

    def evaluate(self, run: Run, fusion: Choice, validation: int) -> str:
        """Register a run and its fusion. Returns the name of its answers."""
        evaluation = Evaluation(run=self.add_run(run), fusion=fusion, validation=validation)
        name = digest(evaluation.model_dump(mode="json"))
        self.evaluations[name] = evaluation
        return name

    @cached_property
    def stage2(self) -> dict[str, Job]:
        """The job of each run. Runs that can share the most work share a job."""

        def likeness(key: str) -> tuple[object, ...]:
            run = self.runs[key]
            ars = [head.model_dump_json() for head in run.heads if head.name == "ars"]
            return run.epochs, run.batch_size, ars, len(run.heads), [head.name for head in run.heads], key

        jobs: dict[str, Job] = {}
        for keys in batched(sorted(self.runs, key=likeness), RUNS_PER_JOB):
            job = self.job(
                "stage2",
                label=f"{self.features.label}, {len(keys)} runs",
                spec={"runs": {key: self.runs[key] for key in keys}},
                inputs={"features": self.features, "runs": self.run_folder},
                plugins=tuple(module for key in keys for module in run_plugins(self.runs[key])),
                extras=tuple(keyed(self.run_folder.output, key) for key in keys),
            )
            jobs |= dict.fromkeys(keys, job)
        return jobs

    def over_runs(self, step: str, names: Iterable[str], spec: dict[str, object], **inputs: Job | External) -> Job:
        """A job that loads the trained runs of some evaluations."""
        evaluations = {name: self.evaluations[name] for name in names}
        return self.job(
            step,
            spec={"evaluations": evaluations, **spec},
            inputs={"features": self.features, "runs": self.run_folder, **inputs},
            plugins=tuple(f"aes.fusion.{evaluation.fusion.name}" for evaluation in evaluations.values()),
            # The evaluations name their runs' keys, so how runs are grouped into jobs changes nothing here.
            after=tuple({self.stage2[evaluation.run]: None for evaluation in evaluations.values()}),
        )

    def calibrate(self, names: Iterable[str], queries: Job) -> Job:
        spec = {"strengths": self.params.logit_adjusted.strengths, "validation": self.params.selected.validation}
        return self.over_runs("calibrate", names, dict(spec), queries=queries)
