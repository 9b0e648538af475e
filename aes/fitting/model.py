"""A fitted model, and its folder: model.json and weights.safetensors."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from aes import storage
from aes.data.images import Frame
from aes.digests import digest
from aes.errors import AesError
from aes.fitting.backbone import Backbone
from aes.fitting.classifier import FeatureClassifier
from aes.fitting.embeddings import check_values
from aes.fitting.intensity import ScaledFrame
from aes.fitting.prior import Prior, prior_weights

FORMAT = 2  # format 1 has no checksums, and holds `seen` and the training images' features among its weights
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
SEEN = "seen.safetensors"  # beside the model, for its owner


@dataclass(frozen=True)
class FittedModel:
    classes: list[str]
    classifier: FeatureClassifier
    backbone: Backbone | None  # None if it was fitted on embeddings
    seen: frozenset[bytes] | None  # the fingerprints of the samples that it was fitted on; None in a shared copy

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
            features = self.embeddings(inputs, "The array")
            if len(inputs):
                check_values(features[0].numpy(), "The array")
            return self.classifier.probabilities(features, weights).numpy()
        if isinstance(inputs, str | Path):
            raise AesError("predict_proba takes a list of files. Put the path in a list.")
        parts = [torch.empty(0, len(self.classes))]
        for block in self.needs_backbone().whole_blocks(list(map(str, inputs))):
            parts.append(self.classifier.probabilities(block.features, weights))
        return torch.cat(parts).numpy()

    def save(self, folder: Path) -> None:
        """Each of the two files holds the other's checksum."""
        tensors = {f"classifier.{name}": value for name, value in self.classifier.state_dict().items()}
        manifest: dict[str, Any] = {"format": FORMAT, "aes": version("aes-longtail"), "backbone": None}
        if self.backbone:
            encoder = self.backbone.encoder
            tensors |= {f"encoder.{name}": value for name, value in encoder.state_dict().items()}
            manifest["backbone"] = {
                "name": encoder.name,
                "blueprint": encoder.blueprint._asdict(),
                "frame": asdict(encoder.frame),
                "mirror": self.backbone.mirror,
            }
        manifest |= {"classes": self.classes, "classifier": self.classifier.notes}
        seen = np.frombuffer(b"".join(sorted(self.seen or ())), np.uint8).reshape(-1, 16)
        try:
            storage.save(folder / WEIGHTS, tensors, manifest=_checksum(manifest))
            manifest["weights"] = storage.notes_of(folder / WEIGHTS)["digest"]
            storage.save(folder / SEEN, {"seen": seen}, weights=manifest["weights"])
        except SafetensorError as error:  # a full disk, for one
            raise OSError(str(error)) from error
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", "utf-8")


def _checksum(manifest: dict[str, Any]) -> str:
    """Of its content, so that line endings and layout may change."""
    return digest({key: value for key, value in manifest.items() if key != "weights"})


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
        tensors = _checked_weights(folder / WEIGHTS, manifest)
        classifier = FeatureClassifier.restore(storage.within(tensors, "classifier."), manifest["classifier"])
        if len(manifest["classes"]) != len(classifier.counts):
            raise ValueError(
                f"it lists {len(manifest['classes'])} classes, for {len(classifier.counts)} in the weights"
            )
        backbone = manifest["backbone"] and _backbone(storage.within(tensors, "encoder."), **manifest["backbone"])
        seen = tensors["seen"] if manifest["format"] == 1 else _seen(folder / SEEN, manifest["weights"])
        prints = None if seen is None else frozenset(row.tobytes() for row in seen.numpy())
        return FittedModel(manifest["classes"], classifier, backbone, prints)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, ImportError) as error:
        raise AesError(f"The model in {folder} is damaged ({error!r:.200}). Restore it, or fit it again.") from error


def _checked_weights(file: Path, manifest: dict[str, Any]) -> dict[str, Tensor]:
    if not storage.intact(file):
        raise ValueError(f"{WEIGHTS} is cut short, or does not match its checksum")
    tensors, notes = storage.load(file)
    if manifest["format"] == 1 and "manifest" not in notes:
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some weights are not finite")
    elif (notes.get("manifest"), notes.get("digest")) != (_checksum(manifest), manifest.get("weights")):
        raise ValueError(f"{MANIFEST} was edited, or is from another fit than {WEIGHTS}")
    return tensors


def _seen(file: Path, weights: str) -> Tensor | None:
    """None unless the file is there, whole, and of these weights. Prediction does not need it."""
    if not storage.intact(file):
        return None
    tensors, notes = storage.load(file)
    return tensors["seen"] if notes.get("weights") == weights else None


def _backbone(
    state: dict[str, Tensor], name: str, frame: dict[str, Any], mirror: bool, blueprint: dict[str, Any] | None = None
) -> Backbone:
    from aes.backbones.pretrained import Blueprint, Encoder  # timm takes seconds to import

    encoder = Encoder(name, frame["size"], False, Blueprint(**blueprint) if blueprint else None)
    encoder.frame = ScaledFrame(**frame) if "levels" in frame else Frame(**frame)
    encoder.load_state_dict(state)
    return Backbone(encoder, mirror)
