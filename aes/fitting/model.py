"""A fitted model, and its folder: model.json and weights.safetensors."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from aes import storage
from aes.backbones.extract import frozen, plain_features
from aes.data.images import Frame, attempts
from aes.device import default_device
from aes.errors import AesError
from aes.fitting.classifier import FeatureClassifier
from aes.fitting.prior import Prior, prior_weights

if TYPE_CHECKING:
    from aes.backbones.pretrained import Encoder

FORMAT = 1
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
BLOCK = {"cpu": 32, "cuda": 512}  # images between results


class Backbone:
    """An encoder, ready to run on files."""

    def __init__(self, encoder: "Encoder", mirror: bool) -> None:
        self.encoder, self.mirror, self.device = encoder, mirror, default_device()
        self.network = frozen(encoder, self.device)

    def features(self, paths: Iterable[str]) -> Iterator[tuple[list[str], list[AesError | None], Tensor]]:
        """Block by block: the paths, the fault of each unreadable one, and the others' features [V, n, D]."""
        waiting = iter(paths)
        while block := list(islice(waiting, BLOCK[self.device.type])):
            results = list(attempts(self.encoder.frame.read, block))
            features = torch.empty(1, 0, 0)
            if images := [result for result in results if isinstance(result, np.ndarray)]:
                pixels = torch.from_numpy(np.stack(images))
                features = plain_features(self.network, pixels, self.mirror, "auto", self.device)
            yield block, [result if isinstance(result, AesError) else None for result in results], features

    def all_features(self, paths: Iterable[str]) -> Iterator[Tensor]:
        """Likewise, but the first unreadable file is an error."""
        for _, faults, features in self.features(paths):
            for fault in filter(None, faults):
                raise fault
            yield features


@dataclass(frozen=True)
class FittedModel:
    classes: list[str]
    classifier: FeatureClassifier
    backbone: Backbone | None  # None if it was fitted on embeddings
    seen: Tensor  # the fingerprints of its training and validation samples, uint8 [N, 16]

    def prior(self, prior: Prior) -> Tensor:
        return prior_weights(prior, self.classes, self.classifier.counts)

    def needs_backbone(self) -> Backbone:
        if self.backbone is None:
            raise AesError("This model was fitted on embeddings, so it takes an .npz or .npy file and no images.")
        return self.backbone

    def embeddings(self, features: np.ndarray, source: object) -> Tensor:
        if self.backbone or features.shape[1:] != (self.classifier.width,):
            wanted = "images" if self.backbone else f"{self.classifier.width} features a row"
            raise AesError(f"{source} has the shape {features.shape}, but this model takes {wanted}.")
        return torch.tensor(features, dtype=torch.float32)[None]

    def predict_proba(self, inputs: Sequence[str | Path] | np.ndarray, prior: Prior = "balanced") -> np.ndarray:
        """[N, K], in the order of `classes`, for image files or for rows of embeddings."""
        weights = self.prior(prior)
        if isinstance(inputs, np.ndarray) and inputs.ndim > 1:
            return self.classifier.probabilities(self.embeddings(inputs, "The array"), weights).numpy()
        if isinstance(inputs, str | Path):
            raise AesError("predict_proba takes a list of files. Put the path in a list.")
        parts = [torch.empty(0, len(self.classes))]
        for features in self.needs_backbone().all_features(map(str, inputs)):
            parts.append(self.classifier.probabilities(features, weights))
        return torch.cat(parts).numpy()

    def save(self, folder: Path) -> None:
        tensors = {f"classifier.{name}": value for name, value in self.classifier.state_dict().items()}
        manifest: dict[str, Any] = {"format": FORMAT, "aes": version("aes-longtail"), "backbone": None}
        if self.backbone:
            encoder = self.backbone.encoder
            tensors |= {f"encoder.{name}": value for name, value in encoder.state_dict().items()}
            manifest["backbone"] = {
                "name": encoder.name,
                "frame": asdict(encoder.frame),
                "mirror": self.backbone.mirror,
            }
        storage.save(folder / WEIGHTS, tensors | {"seen": self.seen})
        manifest |= {"classes": self.classes, "classifier": self.classifier.notes}
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", "utf-8")


def load_model(folder: str | Path) -> FittedModel:
    """It needs no network, and runs nothing that the folder holds."""
    folder = Path(folder)
    if not all((folder / name).is_file() for name in (MANIFEST, WEIGHTS)):
        raise AesError(f"{folder} is not a model: it needs {MANIFEST} and {WEIGHTS}. `aes fit` makes one.")
    try:
        manifest = json.loads((folder / MANIFEST).read_text("utf-8-sig"))
        if manifest["format"] > FORMAT:
            raise AesError(f"{folder} has format {manifest['format']}, and this release reads {FORMAT}. Upgrade aes.")
        if any(head["plugin"] or not head["name"].isidentifier() for head in manifest["classifier"]["run"]["heads"]):
            raise ValueError("it names a loss that aes does not ship")
        tensors, _ = storage.load(folder / WEIGHTS)
        classifier = FeatureClassifier.restore(storage.within(tensors, "classifier."), manifest["classifier"])
        if len(manifest["classes"]) != len(classifier.counts):
            raise ValueError(
                f"it lists {len(manifest['classes'])} classes, for {len(classifier.counts)} in the weights"
            )
        backbone = manifest["backbone"] and _backbone(storage.within(tensors, "encoder."), **manifest["backbone"])
        return FittedModel(manifest["classes"], classifier, backbone, tensors["seen"])
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, ImportError) as error:
        raise AesError(f"The model in {folder} is damaged ({error!r:.200}). Restore it, or fit it again.") from error


def _backbone(state: dict[str, Tensor], name: str, frame: dict[str, Any], mirror: bool) -> Backbone:
    from aes.backbones.pretrained import Encoder  # timm takes seconds to import

    encoder = Encoder(name, frame["size"], weights=False)
    encoder.frame = Frame(**frame)
    encoder.load_state_dict(state)
    return Backbone(encoder, mirror)
