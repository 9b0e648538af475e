"""The jobs behind each row of a table, at one imbalance ratio."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from aes.config import Params, Pretrained, Recipe, Run, Split
from aes.config.params import MOST_EXPERTS
from aes.data.formats import module_of
from aes.errors import AesError
from aes.heads.runs import fusion_rule, run_plugins
from aes.pipeline.inputs import External, Inputs
from aes.pipeline.job import Job
from aes.pipeline.methods import is_selected, method_spec
from aes.pipeline.variants import Resolved, ratio_name
from aes.source import declared

Files = dict[str, Job | External]


@dataclass(frozen=True)
class Entry:
    """One row at one seed, and what a measure may ask of it.

    Beside `files` and `settings`, that is `dataset`, `images`, `networks`, `answers` and `outlier_answers`.
    """

    seed: int
    answer: Callable[[Job], Job]  # the job that answers for a set of images
    files: Mapping[str, Job] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    selected: bool = True


def _reseeded[S: (Split, Recipe)](settings: S, by: int) -> S:
    return settings.model_copy(update={"seed": (settings.seed + by) % 2**32})


class Graph:
    """Of one whole run: its `seed` moves those of the split and of every network."""

    def __init__(self, params: Params, inputs: Inputs, ratio: float | str, seed: int = 0) -> None:
        self.params, self.inputs, self.ratio, self.name, b = params, inputs, ratio, ratio_name(ratio), params.selected
        self.seed, self._jobs = seed, dict[str, Job]()
        spec = {"source": b.source, "ratio": None if ratio == "natural" else ratio, "split": _reseeded(b.split, seed)}
        self.dataset = self.job("dataset", spec, {"data": inputs.data}, module_of(b.source))
        # A streamed data set holds only its images' names.
        self.images: Files = {"dataset": self.dataset} | ({"data": inputs.data} if b.split.stream else {})

    def job(
        self, step: str, spec: dict[str, Any], inputs: Mapping[str, Job | External], *plugins: str, tag: str = ""
    ) -> Job:
        """Equal work is one object."""
        job = Job(step if "." in step else f"aes.steps.{step}", self.name, spec, inputs, plugins, tag)
        return self._jobs.setdefault(job.id, job)

    def outliers(self) -> Job:
        folder, b = self.inputs.outliers, self.params.selected
        source = "folder" if folder else "photographs" if b.source == "digits" else "digits"
        spec = {"source": source, "size": b.split.image_size, "centre": b.split.centre}
        return Job("aes.steps.outliers", "", spec, {"ood": folder} if folder else {})

    def backbone(self, params: Params, expert: int = 0) -> Job | None:
        if not (recipe := (b := params.selected).recipe):
            return None
        recipe, inputs = _reseeded(recipe, MOST_EXPERTS * self.seed + expert), dict(self.images)
        if path := b.checkpoint.replace("{ratio}", self.name):
            inputs["checkpoint"] = self.inputs.weights(path, f"checkpoint {Path(path).name} at ratio {self.name}")
        spec = {"recipe": recipe, "objective": b.objective, "augment": b.augment}
        if b.tuned:
            spec["pretrained"] = Pretrained(model=b.pretrained.model, size=b.pretrained.size)
            inputs |= self._weights(b.pretrained)
        return self.job("backbone", spec, inputs, f"aes.backbones.{recipe.network}", tag=f"seed{recipe.seed}")

    def _weights(self, pretrained: Pretrained) -> Files:
        file = pretrained.weights
        return {"weights": self.inputs.weights(file, f"weights {Path(file).name}")} if file else {}

    def features(self, params: Params, expert: int, images: Job, blocks: int = 0) -> Job:
        b = params.selected
        if b.recipe and (backbone := self.backbone(params, expert)):
            views = b.augment.model_copy(update={"policy": "none", "cutout": 0})
            spec: dict[str, Any] = {"features": b.features, "augment": views, "precision": b.recipe.precision}
            spec |= {"blocks": blocks} if blocks else {}
            return self.job("features", spec, self.images | {"dataset": images, "backbone": backbone}, tag=backbone.tag)
        inputs = self.images | {"queries": images} | self._weights(b.pretrained)
        return self.job("embed", b.pretrained.model_dump(exclude={"weights"}) | {"mirror": b.features.mirror}, inputs)

    def entries(self, row: Resolved, runs: list[Run]) -> Iterator[Entry]:
        """`runs` has the row's Stage 2 run for each seed."""
        params, b, model = row.params, row.params.selected, row.variant.model
        if (b.source, b.split) != (self.params.selected.source, self.params.selected.split):
            raise AesError("A variant in workflow/studies.yaml cannot change source or split. Add a benchmark for it.")
        if model in ("heads", "plus"):
            yield from (self._heads(params, run) if model == "heads" else self._plus(params, run) for run in runs)
        # A backbone whose loss allows for the prior is no cross-entropy baseline.
        elif model == "logit_adjusted" or (model == "ce" and not (b.recipe and b.objective.prior)):
            yield self._classifier(params, params.logit_adjusted.strengths if model == "logit_adjusted" else ())
        elif (model == "method" and row.method in params.methods) or (model == "tlc" and b.tlc):
            yield from self._method(row)

    def _on_backbone(self, params: Params) -> dict[str, Job]:
        backbone = self.backbone(params)
        return {"features": self.features(params, 0, self.dataset)} | ({"backbone": backbone} if backbone else {})

    def _trained(self, features: Job, run: Run) -> Job:
        tag = "+".join(head.name for head in run.heads) + f"-seed{run.seed}"
        return self.job("stage2", {"run": run}, {"features": features}, *run_plugins(run), tag=tag)

    def _seed_of(self, recipe: Recipe | None) -> int:
        """Of a row that has no Stage 2."""
        return self.seed if self.params.selected.has_whole_runs or not recipe else recipe.seed

    def _classifier(self, params: Params, strengths: tuple[float, ...]) -> Entry:
        b, files = params.selected, self._on_backbone(params)

        def answer(images: Job) -> Job:
            inputs = {"features": files["features"], "queries": self.features(params, 0, images)}
            return self.job("classifier", {"validation": b.validation, "strengths": strengths}, inputs)

        return Entry(self._seed_of(b.recipe), answer, files)

    def _heads(self, params: Params, run: Run) -> Entry:
        b, rule = params.selected, fusion_rule(params, run)
        features = partial(self.features, params, 0, blocks=b.stage2.shared_blocks)
        inputs = {"features": features(self.dataset), "heads": self._trained(features(self.dataset), run)}
        # The measures that load a run take a frozen backbone's features.
        files = {} if b.stage2.shared_blocks else self._on_backbone(params) | inputs
        spec = {"fusion": rule, "validation": b.validation}

        def answer(images: Job) -> Job:
            return self.job("calibrate", spec, inputs | {"queries": features(images)}, f"aes.fusion.{rule.name}")

        settings = spec | {
            "run": run,
            "head_names": [head.name for head in run.heads],
            "scaf": params.scaf,
            "strengths": params.logit_adjusted.strengths,
            "mirror": b.features.mirror,
            "precision": (b.recipe or b.pretrained).precision,
        }
        return Entry(run.seed, answer, files, settings)

    def _plus(self, params: Params, run: Run) -> Entry:
        b = params.selected
        spec = {"aes_plus": params.aes_plus, "validation": b.validation, "experts": b.experts}

        def answer(images: Job) -> Job:
            inputs = {}
            for expert in range(b.experts):
                inputs[f"features.{expert}"] = features = self.features(params, expert, self.dataset)
                inputs[f"heads.{expert}"] = self._trained(features, run)
                inputs[f"queries.{expert}"] = self.features(params, expert, images)
            return self.job("fuse", spec | {"trained_prior": b.objective.prior if b.recipe else 0}, inputs)

        return Entry(run.seed, answer, {"blend": answer(self.dataset)})

    def _method(self, row: Resolved) -> Iterator[Entry]:
        b, name, variant = row.params.selected, row.method, row.variant
        selected = is_selected(row.params, name, variant.published, self.ratio)
        try:
            spec = method_spec(row.params, name, variant.published)
        except AesError:
            if selected:
                raise
            return
        seed, spec["recipe"] = self._seed_of(spec["recipe"]), _reseeded(spec["recipe"], self.seed)
        plugins = f"aes.methods.{name}", f"aes.backbones.{spec['recipe'].network}"
        model = self.job("method", spec, self.images, *plugins, tag=name)
        asking: dict[str, Any] = {"mirror": b.features.mirror, "validation": b.validation, "adapted": variant.adapted}
        if b.comparison.strengths and not (variant.adapted or variant.published):
            asking["strengths"] = b.comparison.strengths
        predict = partial(self.job, "predict", asking)
        yield Entry(
            seed,
            lambda images: predict(self.images | {"model": model, "queries": images}),
            {"model": model},
            selected=selected,
        )

    def measure(self, name: str, entry: Entry) -> Job | None:
        """None if the row lacks something that the measure needs."""
        module, answers = f"aes.measures.{name}", entry.answer(self.dataset)
        trained = {f"network.{n}": job for n, job in enumerate(answers.networks) if job.step != "embed"}
        groups: dict[str, Mapping[str, Job | External]] = {"images": self.images, "networks": trained}
        groups |= {key: {key: job} for key, job in {"dataset": self.dataset, "answers": answers, **entry.files}.items()}
        inputs: Files = {}
        spec = {}
        for need in declared(module, "NEEDS"):
            if need == "outlier_answers":
                inputs[need] = entry.answer(self.outliers())
            elif groups.get(need):
                inputs |= groups[need]
            elif need in entry.settings:
                spec[need] = entry.settings[need]
            else:
                return None
        plugins = *(answers.plugins if "fusion" in spec else ()), *(run_plugins(spec["run"]) if "run" in spec else ())
        return self.job(module, spec, inputs, *plugins)
