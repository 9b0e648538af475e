"""What some tasks would take on this machine, scaled up from a few steps of each kind on random inputs."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from functools import cache, partial
from io import StringIO
from statistics import fmean

import torch

from aes.analysis.clock import seconds
from aes.backbones.extract import frozen, plain_features
from aes.backbones.model import Model, build_network
from aes.backbones.objective import build_backbone
from aes.backbones.train import train
from aes.data.splits import long_tailed_counts
from aes.device import default_device, device_name
from aes.errors import AesError
from aes.heads.cache import Cache
from aes.heads.train import train_runs
from aes.methods.base import build_method
from aes.pipeline.job import Job
from aes.pipeline.project import Project
from aes.pipeline.tasks import Task
from aes.runtime import tune_process

START = 2  # seconds, for a task's process
FORWARD = 0.25  # of the time of a training step
PIXELS = 2**17  # in a timed batch, at most
HEAD_STEPS = 12


class Costs:
    def __init__(self, project: Project) -> None:
        self.found, self.cores, self.device = project.inputs.found, project.params.cores, default_device()
        self.split = project.params.selected.split
        self._timed: dict[str, tuple[float, int]] = {}
        self.head_step = cache(self._head_step)

    def sizes(self, job: Job) -> tuple[int, int]:
        """Training images, and validation and test ones."""
        ratio, classes = next(each for each in job.ancestry if each.step == "dataset").spec["ratio"], self.found.classes
        images = sum(long_tailed_counts(classes, self.split.largest, ratio)) if ratio else self.found.images
        return images, self.found.images // 5 + min(classes * self.split.pool, self.found.images // 5)

    def network(self, job: Job) -> tuple[float, int]:
        """Seconds for each image, and the number of features. A trained network's is a training step."""
        kind = repr(job.settings | {"recipe": job.settings.get("recipe", {}) | {"seed": 0}})
        if kind not in self._timed:
            self._timed[kind] = self._pretrained(job) if job.step == "embed" else self._trained(job)
        return self._timed[kind]

    def _trained(self, job: Job) -> tuple[float, int]:
        recipe, size, counts = job.spec["recipe"], self.split.image_size, torch.full((self.found.classes,), 2)
        batch = max(2, min(recipe.batch_size, PIXELS // size**2))
        brief = recipe.model_copy(update={"epochs": 1, "warmup_epochs": 0, "scales": (1,), "batch_size": batch})
        images, labels = (
            torch.randint(256, (batch, size, size, 3), dtype=torch.uint8),
            torch.arange(batch) % len(counts),
        )
        build: Callable[[], Model]
        named = job.spec.get("pretrained")
        form = {"name": named.model, "size": named.size, "weights": False} if named else {}
        if job.step == "method":
            build = partial(build_method, job.spec["method"], brief, torch.arange(len(counts)).repeat(2))
        else:
            build = partial(build_backbone, brief, job.spec["objective"], counts, **form)
        times = [
            train(build, images, labels, brief, job.spec["augment"], self.device).notes["seconds"] for _ in range(2)
        ]
        return min(times) / batch, build_network(recipe.network, recipe.width, **form)[1]

    def _pretrained(self, job: Job) -> tuple[float, int]:
        from aes.backbones.pretrained import TimmEncoder

        encoder = frozen(TimmEncoder(job.spec["model"], job.spec["size"], weights=False), self.device)
        images = torch.zeros(8, encoder.frame.size, encoder.frame.size, 3, dtype=torch.uint8)
        extract = partial(plain_features, encoder, images, False, job.spec["precision"], self.device)
        width = extract().shape[-1]
        return seconds(extract) / len(images), width

    def _head_step(self, task: Task) -> float:
        """Seconds for each image of an epoch of a sweep."""
        runs = [job.spec["run"].model_copy(update={"epochs": 1, "snapshots": False}) for job in task.jobs]
        width, classes = self.network(task.jobs[0].networks[0])[1], self.found.classes
        labels = torch.arange(max(classes, HEAD_STEPS * runs[0].batch_size)) % classes
        x = torch.rand(1, len(labels), width)
        tensors = x, x, labels, x[:, :classes], labels[:classes], torch.zeros(classes, width), torch.zeros(classes)
        torch.set_num_threads(1)
        taken = seconds(lambda: list(train_runs(runs, Cache(*(each.to(self.device) for each in tensors)))))
        torch.set_num_threads(self.cores)
        return taken / len(labels) / len(runs)

    def of(self, job: Job, sweep: Task | None) -> float:
        if not job.networks:
            return 0
        (images, others), spec = self.sizes(job), job.spec
        each = self.network(job.networks[0])[0]
        if "recipe" in spec and "checkpoint" not in job.inputs:
            epochs = spec["recipe"].epochs + (spec["later"].epochs if spec.get("later") else 0)
            return each * images * epochs * fmean(scale**2 for scale in spec["recipe"].scales)
        if job.step == "embed":
            return each * (images + others) * (2 if spec["mirror"] else 1)
        if job.step in ("features", "predict"):
            return each * FORWARD * (2 * others + (images * (1 + spec["features"].views) if "features" in spec else 0))
        if job.step == "stage2" and sweep:
            return self.head_step(sweep) * images * spec["run"].epochs / self.cores
        return 0


def _duration(time: float) -> str:
    return f"{time:.0f} s" if time < 90 else f"{time / 60:.0f} min" if time < 5400 else f"{time / 3600:.1f} h"


def estimate(project: Project, tasks: Sequence[Task]) -> str:
    counts = Counter(task.rule for task in tasks for _ in task.jobs)
    try:
        costs = Costs(project)
    except AesError as error:
        return f"The cost of the rest is unknown without the data. {error}"
    tune_process()
    torch.set_num_threads(costs.cores)
    sweeps = [task for task in tasks if task.rule == "stage2"]
    typical, times = sweeps[len(sweeps) // 2] if sweeps else None, dict.fromkeys(counts, 0.0)
    with redirect_stderr(StringIO()):  # the progress bars
        for task in tasks:
            times[task.rule] += START + sum(costs.of(job, typical) for job in task.jobs)
    lines = [f"  {rule:<10}{counts[rule]:>5} jobs {_duration(time):>8}" for rule, time in times.items()]
    total = f"The rest would take about {_duration(sum(times.values()))} here ({device_name(costs.device)}):"
    return "\n".join([total, *lines])
