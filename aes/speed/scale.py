"""Stage 2, SCAF and `aes_plus` on generated features of iNaturalist 2018's size, for their time and memory."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from aes import storage
from aes.analysis.answers import answers
from aes.analysis.clock import peak_mib, seconds
from aes.config import Params
from aes.data.batches import stream
from aes.device import GraphedStep, default_device, device_name
from aes.fusion.base import Validation, fit, together
from aes.fusion.panels import fit_panels, panel_logits
from aes.heads.cache import Cache
from aes.heads.geometry import Geometry
from aes.heads.model import Heads
from aes.heads.panel import Panel
from aes.heads.runs import fusion_rule, stage2_run
from aes.heads.sweep import Sweep
from aes.heads.train import epoch_batches, epoch_draws
from aes.params import load_params
from aes.runtime import tune_process
from aes.template import shipped_files

SAMPLES, FEATURES, CLASSES, TEST, STEPS = 437_513, 2048, 8142, 3, 200  # TEST is images a class
ROWS = 2**14


def _features(folder: Path, params: Params) -> tuple[Cache, Tensor]:
    """The cache, with its training features in a file as the workflow's are, and the test features."""
    generator, device, classes = stream("scale"), default_device(), torch.arange(CLASSES)
    centres = torch.rand(CLASSES, FEATURES, generator=generator)

    def around(labels: Tensor) -> Tensor:
        return torch.rand(1, len(labels), FEATURES, generator=generator).add_(centres[labels])

    extra = torch.multinomial((classes + 20.0) ** -0.8, SAMPLES - 2 * CLASSES, True, generator=generator)
    labels, val_labels = torch.cat([classes.repeat(2), extra]), classes.repeat(params.selected.validation)
    train = torch.from_numpy(np.memmap(folder / "train", np.float32, "w+", shape=(1, SAMPLES, FEATURES)))
    for block, own in zip(train.split(ROWS, 1), labels.split(ROWS), strict=True):
        block.copy_(around(own))
    train = train.to(device)
    rest = labels, around(val_labels), val_labels, (centres - 0.5) / 10, torch.zeros(CLASSES)
    return Cache(train, train, *(tensor.to(device) for tensor in rest)), around(classes.repeat(TEST)).to(device)


def write_scale(path: Path) -> None:
    tune_process()
    params, device = load_params(shipped_files()["params.yaml"], {"benchmark": "inat2018"}), default_device()
    run, rows = stage2_run(params, seed=0), []
    assert run is not None
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:  # the system's own may be in memory
        cache, test = _features(Path(folder), params)
        model = Heads(run, cache.task(run))

        def stage2() -> None:
            sweep = Sweep([run], [model], cache.augmented.flatten(0, 1), cache.train_labels)
            batches, step = epoch_batches(cache, run, 0, sweep.views)[:STEPS].to(device), GraphedStep(sweep.step)
            for batch, draw in zip(batches, epoch_draws(run, 0, len(batches), len(run.heads)).to(device), strict=True):
                step(batch, draw[None], torch.ones((), device=device))

        @torch.no_grad()
        def scaf() -> None:
            validation = Validation(model.predictions(cache.val).cpu()[None], cache.val_labels.cpu(), cache.counts)
            fusion = fit(fusion_rule(params, run), validation)
            answers(fusion(model(chunk)) for chunk in model.chunks(test))

        @torch.no_grad()
        def aes_plus() -> None:
            panels = [Panel(model, Geometry.fit(cache, params.aes_plus)).to(device)]
            fusion = fit_panels(panels, [cache], params.selected.validation, params.aes_plus).fusion
            answers(together(fusion(chunk).exp()) for chunk in panel_logits(panels, [test]))

        works: dict[str, Callable[[], None]] = {f"stage2_{STEPS}_steps": stage2, "scaf": scaf, "aes_plus": aes_plus}
        for name, work in works.items():
            rows.append({"case": name, "seconds": seconds(work), "peak_mib": peak_mib(), "device": device_name(device)})
            print(
                f"{name}: {rows[-1]['seconds']:.0f} s, and {rows[-1]['peak_mib']:.0f} MiB at the peak so far",
                flush=True,
            )
    with storage.atomic(path) as partial:
        pd.DataFrame(rows).to_csv(partial, index=False, float_format="%.0f")
