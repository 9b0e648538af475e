"""Rule `time_prediction`: from images to probabilities, backbone included."""

from functools import partial
from pathlib import Path

from aes import storage
from aes.analysis.clock import device_name, median_seconds
from aes.backbones.saved import load_classifier
from aes.config import Evaluation, Precision, Settings
from aes.device import default_device
from aes.fusion.base import Validation, fit
from aes.heads.cache import Cache
from aes.heads.saved import load_run, run_path
from aes.predictor import Predictor

IMAGES = 256
REPEATS = 9


class Spec(Settings):
    evaluations: dict[str, Evaluation]
    mirror: bool
    precision: Precision


def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    device = default_device()
    cache, backbone = Cache.open(inputs["features"], device), load_classifier(inputs["backbone"])
    test = storage.load(inputs["dataset"], "test.images")[0]["test.images"]
    batch, works = test[:IMAGES], {}
    for name, evaluation in spec.evaluations.items():
        _, trained = load_run(run_path(inputs["runs"], evaluation.run), cache)
        pool = Validation(trained.history["predictions"], cache.val_labels.cpu(), cache.counts)
        fusion = fit(evaluation.fusion, pool.first(evaluation.validation))
        predictor = Predictor(backbone, trained.model, fusion, spec.mirror, spec.precision)
        works[name] = partial(lambda predict: list(predict(batch)), predictor)
    rows = {
        name: [
            {
                "images": len(batch),
                "seconds": s,
                "test_seconds": s * len(test) / len(batch),
                "device": device_name(device),
            }
        ]
        for name, s in median_seconds(works, REPEATS).items()
    }
    storage.save(output, {}, rows=rows)
