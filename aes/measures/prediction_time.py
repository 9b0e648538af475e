"""The time from images to probabilities, backbone included. The runs take turns."""

from collections.abc import Callable, Iterator, Sequence

from torch import Tensor

from aes.analysis.answers import first_validation
from aes.analysis.clock import median_seconds
from aes.backbones.saved import load_classifier
from aes.config import Choice
from aes.data.pictures import open_part, pixels
from aes.device import default_device, device_name
from aes.fusion.base import fit
from aes.heads.saved import load_run
from aes.predictor import Predictor
from aes.steps import Call, Output, opened

NEEDS = "heads", "features", "backbone", "images", "fusion", "validation", "mirror", "precision"
RULE = "time"
IMAGES = 256
REPEATS = 9


def run_all(calls: Sequence[Call]) -> Iterator[tuple[int, Output]]:
    test = open_part(calls[0].inputs, "test")
    batch, device = pixels(test[:IMAGES]), device_name(default_device())
    times = median_seconds({str(index): _work(call, batch) for index, call in enumerate(calls)}, REPEATS)
    for index, seconds in enumerate(times.values()):
        row = {"images": len(batch), "seconds": seconds, "test_seconds": seconds * len(test) / len(batch)}
        yield index, Output({}, rows=[row | {"device": device}])


def _work(call: Call, batch: Tensor) -> Callable[[], object]:
    inputs, settings = call
    cache = opened.features(inputs["features"])
    _, trained = load_run(inputs["heads"], cache)
    fusion = fit(Choice(**settings["fusion"]), first_validation(trained, cache, settings["validation"])[0])
    backbone = load_classifier(inputs["backbone"])
    predictor = Predictor(backbone, trained.model, fusion, settings["mirror"], settings["precision"])
    return lambda: list(predictor(batch))
