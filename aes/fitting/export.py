"""`aes export`: the backbone, every head and the fusion as one ONNX file."""

import json
import logging
import warnings
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.data.batches import stream
from aes.errors import AesError
from aes.fitting.backbone import SideBySide
from aes.fitting.model import FittedModel, load_model
from aes.fitting.output import is_stream, new_file
from aes.fitting.prior import Prior

log = logging.getLogger(__name__)

TOLERANCE = 2e-3  # in any probability
MAX_BYTES = 2**31 - 2**26  # ONNX's limit for one file, less room for the graph


class Whole(nn.Module):
    """Images [N, 3, S, S] in [0, 1], or embeddings [N, D], to probabilities [N, K]."""

    log_prior: Tensor

    def __init__(self, model: FittedModel, prior: Tensor) -> None:
        super().__init__()
        self.classifier = model.classifier
        self.encoder = SideBySide(model.backbone.encoders) if model.backbone else nn.Identity()
        self.mirror = bool(model.backbone and model.backbone.mirror)
        self.register_buffer("log_prior", prior.log())

    def forward(self, inputs: Tensor) -> Tensor:
        views = [inputs, inputs.flip(-1)] if self.mirror else [inputs]
        return (self.classifier(torch.stack([self.encoder(view) for view in views])) + self.log_prior).softmax(-1)


def _examples(model: FittedModel, count: int) -> Tensor:
    """Smooth random images, or embeddings spread like the training set's."""
    generator, rescale = stream("export", count), model.classifier.members[0].rescale
    if model.backbone:
        return F.interpolate(
            torch.rand(count, 3, 6, 6, generator=generator), model.backbone.frame.size, mode="bilinear"
        )
    return rescale.centre + torch.randn(count, model.classifier.width, generator=generator) / rescale.factor


def export(folder: Path, *, out: Path | None, prior: Prior = "balanced", force: bool = False) -> None:
    """The file is kept only if onnxruntime agrees with PyTorch, at two other batch sizes than it was traced at."""
    out = out or folder / "model.onnx"
    if is_stream(out):
        raise AesError(f"{out} is not a file. Name one with --out.")
    if out.exists() and not (force and out.is_file()):
        raise AesError(f"{out} exists. Name another file with --out, or add --force to replace it.")
    model = load_model(folder)
    if "neighbours" in model.classifier.members[0].panel.names:
        log.warning("A model of format 1 holds each training sample's features. Fit it again before you share it.")
    whole, name = Whole(model, model.prior(prior)).cpu().eval(), "images" if model.backbone else "features"
    if (size := sum(value.nbytes for value in whole.state_dict().values())) > MAX_BYTES:
        raise AesError(f"The model has {size / 2**30:.1f} GiB of weights, and one ONNX file holds under 2.")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        try:
            program = torch.onnx.export(
                whole,
                (_examples(model, 2),),
                input_names=[name],
                output_names=["probabilities"],
                dynamic_shapes=({0: "batch"},),
                dynamo=True,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise AesError(
                f"PyTorch cannot export this backbone ({error.__cause__!r:.300}). Fit with another."
            ) from error
        assert program is not None
        program.model.metadata_props["classes"] = json.dumps(model.classes)
        if model.backbone:
            program.model.metadata_props["frame"] = json.dumps(asdict(model.backbone.frame))
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # stack traces, with the paths of this installation
        with new_file(out) as partial:
            partial.write_bytes(program.model_proto.SerializeToString())
            session = onnxruntime.InferenceSession(partial, providers=["CPUExecutionProvider"])
            checks = _examples(model, 1), _examples(model, 5)
            gap = np.max([abs(session.run(None, {name: x.numpy()})[0] - whole(x).numpy()).max() for x in checks])
            if not gap <= TOLERANCE:
                raise AesError(
                    f"onnxruntime differs from PyTorch by {gap:.2g} in a probability, so nothing was written."
                )
    print(f"Wrote {out}. In onnxruntime, its probabilities are within {gap:.1g} of PyTorch's.")
