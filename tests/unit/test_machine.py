"""How tasks share a host."""

from types import SimpleNamespace

import pytest

from aes.host.local import Machine

GPU = Machine(cores=16, jobs=4, gpu=True)


def task(rule, stream=False):
    dataset = SimpleNamespace(step="dataset", spec={"split": SimpleNamespace(stream=stream)})
    return SimpleNamespace(rule=rule, jobs=[SimpleNamespace(ancestry=[dataset], spec={})])


@pytest.mark.parametrize(
    ("machine", "rules", "fits"),
    [
        (GPU, ["backbone"] * 4 + ["calibrate"] * 4, True),
        (GPU, ["backbone"] * 4 + ["stage2"], False),
        (GPU, ["score"] * 5, False),
        (GPU, ["time"], True),
        (GPU, ["time", "score"], False),
        (GPU, ["time", "stage2"], False),
        (Machine(2), ["stage2", "score"], True),
        (Machine(2), ["backbone", "score"], False),
        (Machine(2, jobs=2), ["backbone", "backbone", "score"], False),
    ],
)
def test_what_runs_at_once(machine, rules, fits):
    assert machine.fits(map(task, rules)) == fits


def test_light_tasks_are_kept_off_a_shared_gpu_unless_their_data_are_large(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    tasks = task("calibrate"), task("stage2"), task("calibrate", stream=True)
    assert [GPU.environment(each)["CUDA_VISIBLE_DEVICES"] for each in tasks] == ["", "3", "3"]
    assert [GPU.environment(each)["OMP_NUM_THREADS"] for each in tasks] == ["4", "1", "16"]
