"""The jobs' files: in work/, and the trained ones in the folder that DVC tracks too."""

import logging
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from aes import storage
from aes.pipeline.job import NETWORKS, Job, Keys
from aes.steps.origin import lineage

log = logging.getLogger(__name__)

TRACKED = *NETWORKS, "stage2", "classifier", "calibrate", "fuse", "predict"  # the rest are quick to make again


def copy(source: Path, target: Path) -> None:
    with storage.atomic(target) as partial:
        shutil.copyfile(source, partial)


class Store:
    def __init__(self, folder: Path, keys: Keys, artifacts: Path | None = None) -> None:
        self.folder, self.keys, self.artifacts = folder, keys, artifacts
        self.has = cache(self._has)

    def path(self, job: Job) -> Path:
        name = "-".join(filter(None, [job.ratio and f"ratio{job.ratio}", job.tag, self.keys.of(job)]))
        return self.folder / job.step / f"{name}.safetensors"

    def weights(self, job: Job) -> dict[str, str]:
        """The digests of the networks that a job's output was made with, by their ids."""
        made = lineage(self.path(job))
        return {network.id: made[network.id]["digest"] for network in job.networks}

    def _has(self, job: Job) -> bool:
        """Whether the output is whole, and was made with the very networks that are here."""
        if not self._restored(job):
            return False
        weights = self.weights(job).items()
        return all(self.has(each) and self.weights(each).items() <= weights for each in job.networks if each is not job)

    def _restored(self, job: Job) -> bool:
        """A damaged file is set aside. A missing one is taken from what `dvc pull` or `dvc checkout` brought."""
        path = self.path(job)
        if storage.intact(path):
            return True
        artifact = self.artifacts / path.relative_to(self.folder) if self.artifacts else path
        for damaged in path, artifact:
            if damaged.exists() and not storage.intact(damaged):
                log.warning("%s is damaged, and will not be used.", damaged)
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(damaged, path.with_suffix(".damaged"))
        if artifact.exists():
            copy(artifact, path)
        return path.exists()

    def damaged(self, jobs: Iterable[Job]) -> list[Job]:
        """Those of the tracked jobs whose output was lost to damage."""
        lost = (job for job in jobs if job.step in TRACKED and not self.has(job))
        return [job for job in lost if self.path(job).with_suffix(".damaged").exists()]

    def track(self, jobs: Iterable[Job]) -> None:
        """Make the artifacts those of these jobs. Any other goes back to work/, since it may be the only copy."""
        assert self.artifacts
        self.has.cache_clear()
        paths = (self.path(job) for job in jobs if job.step in TRACKED and self.has(job))
        kept = {self.artifacts / path.relative_to(self.folder): path for path in paths}
        for other in set(self.artifacts.glob("*/*.safetensors")) - kept.keys():
            if not (back := self.folder / other.relative_to(self.artifacts)).exists():
                copy(other, back)
            other.unlink()
        for artifact, path in kept.items():
            path.with_suffix(".damaged").unlink(missing_ok=True)
            if not (
                storage.intact(artifact) and storage.notes_of(artifact)["digest"] == storage.notes_of(path)["digest"]
            ):
                copy(path, artifact)
