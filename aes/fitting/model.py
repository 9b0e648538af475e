"""A fitted model, and its folder: model.json and weights.safetensors."""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from torch import Tensor
from torch.overrides import TorchFunctionMode

from aes import storage
from aes.backbones.encoder import Blueprint, Encoder
from aes.data.images import Frame
from aes.digests import digest
from aes.errors import AesError
from aes.fitting.backbone import Backbone, SideBySide
from aes.fitting.calibration import Calibration, Decisions, Policy
from aes.fitting.classifier import FeatureClassifier, Output
from aes.fitting.embeddings import check_values
from aes.fitting.intensity import ScaledFrame
from aes.fitting.pictures import Picture, listed, picture_features
from aes.fitting.prior import Prior, prior_weights
from aes.kernels.transformer import Shape, Transformer
from aes.release import VERSION

log = logging.getLogger(__name__)

# Formats 1 and 2 have one backbone. Format 1 has no checksums, and holds `seen` and the training images' features
# among its weights.
FORMAT = 3
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
SEEN, CALIBRATION = "seen.safetensors", "calibration.safetensors"  # beside the model; it predicts without them
Inputs = Picture | Iterable[Picture]


@dataclass(frozen=True, repr=False)
class FittedModel:
    classes: list[str]
    classifier: FeatureClassifier
    backbone: Backbone | None  # None if it was fitted on embeddings
    seen: frozenset[bytes] | None  # the fingerprints of the samples that it was fitted on; None in a shared copy
    calibration: Calibration | None

    def __repr__(self) -> str:
        return f"FittedModel({len(self.classes):,} classes, on {self.backbone or 'embeddings'})"

    def prior(self, prior: Prior) -> Tensor:
        return prior_weights(prior, self.classes, self.classifier.counts)

    def policy(self, prior: Prior, max_error: float | None = None, sets: float | None = None) -> Policy:
        if not self.calibration and (max_error, sets) != (None, None):
            raise AesError(
                f"--max-error and --sets need the {CALIBRATION} that `aes fit` writes beside the model. "
                "Copy it there, or fit the model again."
            )
        return Policy(self.prior(prior), self.calibration, max_error, sets)

    def needs_backbone(self) -> Backbone:
        if self.backbone is None:
            raise AesError("This model was fitted on embeddings, so it takes an .npz or .npy file and no images.")
        return self.backbone

    def embeddings(self, features: np.ndarray, source: object) -> Tensor:
        if self.backbone or features.shape[1:] != (self.classifier.width,):
            wanted = "images" if self.backbone else f"{self.classifier.width} features a row"
            raise AesError(f"{source} has the shape {features.shape}, but this model takes {wanted}.")
        return torch.tensor(features, dtype=torch.float32)[None]

    def decide(
        self, inputs: Inputs, prior: Prior = "balanced", *, max_error: float | None = None, sets: float | None = None
    ) -> Decisions:
        """What `aes predict` writes, as arrays with a row for each input."""
        policy, empty = self.policy(prior, max_error, sets), torch.empty(0, len(self.classes))
        for caveat in policy.caveats:
            log.warning(caveat)
        parts = [policy(Output(empty[:, 0], empty, empty, empty[:, 0]))]
        parts += [policy(each) for features in self._features(inputs) for each in self.classifier.outputs(features)]
        return Decisions(*(None if own[0] is None else np.concatenate(own) for own in zip(*parts, strict=True)))  # type: ignore[arg-type]

    def predict_proba(self, inputs: Inputs, prior: Prior = "balanced") -> np.ndarray:
        """[N, K], in the order of `classes`, for paths, PIL images or arrays of pixels, or for rows of embeddings."""
        return self.decide(inputs, prior).probabilities

    def predict(self, inputs: Inputs, prior: Prior = "balanced") -> list[str]:
        return [self.classes[best] for best in self.predict_proba(inputs, prior).argmax(1)]

    def _features(self, inputs: Inputs) -> Iterator[Tensor]:
        items = inputs if isinstance(inputs, np.ndarray) and inputs.ndim == 2 else listed(inputs)
        if not len(items):
            return
        if isinstance(items[0], str | os.PathLike | Image.Image) or (self.backbone and isinstance(items, list)):
            yield from picture_features(list(items), self.needs_backbone())
        else:
            features = self.embeddings(np.asarray(inputs), "The array")
            check_values(features[0].numpy(), "The array")
            yield features

    def save(self, folder: Path) -> None:
        """Each of the two files holds the other's checksum."""
        tensors = {f"classifier.{name}": value for name, value in self.classifier.state_dict().items()}
        manifest: dict[str, Any] = {"format": FORMAT, "aes": VERSION, "backbone": None}
        if backbone := self.backbone:
            tensors |= SideBySide(backbone.encoders).state_dict(prefix="encoders.")
            manifest["backbone"] = {
                "name": backbone.encoders[0].name,
                "encoders": [
                    {
                        "size": each.frame.size,
                        "blueprint": each.blueprint._asdict(),
                        "transformer": each.shape and each.shape._asdict(),
                    }
                    for each in backbone.encoders
                ],
                "tuned": backbone.tuned,
                "frame": asdict(backbone.frame),
                "mirror": backbone.mirror,
            }
        manifest |= {"classes": self.classes, "classifier": self.classifier.notes}
        seen = np.frombuffer(b"".join(sorted(self.seen or ())), np.uint8).reshape(-1, 16)
        try:
            storage.save(folder / WEIGHTS, tensors, manifest=_checksum(manifest))
            manifest["weights"] = storage.notes_of(folder / WEIGHTS)["digest"]
            storage.save(folder / SEEN, {"seen": seen}, weights=manifest["weights"])
            if self.calibration:
                storage.save(folder / CALIBRATION, asdict(self.calibration), weights=manifest["weights"])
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
        if manifest["format"] < 3:
            tensors, manifest = _as_format_3(tensors, manifest)
        classifier = FeatureClassifier.restore(storage.within(tensors, "classifier."), manifest["classifier"])
        if len(manifest["classes"]) != len(classifier.counts):
            raise ValueError(
                f"it lists {len(manifest['classes'])} classes, for {len(classifier.counts)} in the weights"
            )
        backbone = manifest["backbone"] and _backbone(storage.within(tensors, "encoders."), **manifest["backbone"])
        seen = tensors.get("seen", _beside(folder / SEEN, manifest).get("seen"))
        prints = None if seen is None else frozenset(row.tobytes() for row in seen.numpy())
        held_out = _beside(folder / CALIBRATION, manifest)
        return FittedModel(
            manifest["classes"], classifier, backbone, prints, Calibration(**held_out) if held_out else None
        )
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


def _as_format_3(tensors: dict[str, Tensor], manifest: dict[str, Any]) -> tuple[dict[str, Tensor], dict[str, Any]]:
    def renamed(name: str) -> str:
        name = re.sub(r"^classifier\.(?=rescale|panel)", "classifier.members.0.", name)
        return re.sub(r"^encoder\.", "encoders.0.", name)

    if backbone := manifest["backbone"]:
        encoder = {"size": backbone["frame"]["size"], "blueprint": backbone.pop("blueprint", None)}
        backbone |= {"encoders": [encoder], "tuned": False}
    return {renamed(name): value for name, value in tensors.items()}, manifest


def _beside(file: Path, manifest: dict[str, Any]) -> dict[str, Tensor]:
    """Nothing, unless the file is there, whole, and of these weights."""
    if not storage.intact(file):
        return {}
    tensors, notes = storage.load(file)
    return tensors if notes.get("weights", "") == manifest.get("weights") else {}


class _Unfilled(TorchFunctionMode):
    """Skips the random weights of a network whose own are about to be loaded, which would take half a second."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "").endswith(("uniform_", "normal_", "erfinv_")):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **kwargs or {})


def _encoder(name: str, size: int, blueprint: Any, transformer: dict[str, Any] | None = None) -> Encoder:
    """Without its weights."""
    blueprint = blueprint and Blueprint(**blueprint)
    if transformer:
        return Encoder(name, blueprint, Transformer(shape := Shape(**transformer)), Frame(size), shape)
    from aes.backbones.pretrained import TimmEncoder  # timm takes seconds to import

    with _Unfilled():
        return TimmEncoder(name, size, False, blueprint)


def _backbone(
    state: dict[str, Tensor], name: str, encoders: list[Any], tuned: bool, frame: dict[str, Any], mirror: bool
) -> Backbone:
    built = [_encoder(name, **own) for own in encoders]
    # Copied, since the state is mapped from a file that may be written over.
    SideBySide(built).load_state_dict({name: value.clone() for name, value in state.items()}, assign=True)
    return Backbone(built, ScaledFrame(**frame) if "levels" in frame else Frame(**frame), mirror, tuned)
