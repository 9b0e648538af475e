"""Stage 2 runs on one backbone's features, trained as one sweep."""

from collections.abc import Iterator, Sequence

from aes.config import Run
from aes.heads.saved import run_tensors
from aes.heads.train import train_runs
from aes.steps import Call, Output, opened


def run_all(calls: Sequence[Call]) -> Iterator[tuple[int, Output]]:
    runs = [Run(**call.settings["run"]) for call in calls]
    for index, trained in train_runs(runs, opened.features(calls[0].inputs["features"])):
        yield index, Output(run_tensors(trained), run=runs[index].model_dump(mode="json"))
