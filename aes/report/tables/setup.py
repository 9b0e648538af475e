"""Tables of data and settings."""

import numpy as np
import pandas as pd

from aes.data.groups import group_of
from aes.report.context import NOT_RUN, Context
from aes.report.tables.accuracy import LARGE


def datasets(context: Context) -> pd.DataFrame:
    params, lines = context.params, []
    for name in dict.fromkeys([params.benchmark, *params.benchmarks, *LARGE]):
        dataset = name if name in LARGE else params.benchmarks[name].source
        paper = {f"Paper {part}": context.paper("", "", part, dataset) for part in ("classes", "train", "test")}
        records = context.record("classes", name)
        for _, classes in records.groupby("ratio", sort=False):
            counts = classes["train"].to_numpy()
            line = {
                "Benchmark": name,
                "Classes": str(len(classes)),
                "Ratio": f"{counts.max() / counts.min():.0f}",
                "Head / medium / tail": " / ".join(map(str, np.bincount(group_of(counts), minlength=3))),
            }
            parts = {"Train": "train", "Validation": "val", "Test": "test"}
            lines.append(line | {title: f"{classes[part].sum():,}" for title, part in parts.items()} | paper)
        if records.empty and name in LARGE:
            lines.append({"Benchmark": name, "Classes": NOT_RUN} | paper)
    return pd.DataFrame(lines).fillna("")


def tlc_settings(context: Context) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Benchmark": name,
            "Learning rate": f"{recipe.lr:g}",
            "Epochs": str(recipe.epochs),
            "Warm-up": f"{recipe.warmup_epochs:g}",
            "eta": f"{settings.fusion_temperature:g}",
            "tau": f"{settings.threshold:g}",
            "Diversity": f"{settings.diversity_weight:g}",
            "Batch": str(recipe.batch_size),
            "Network": recipe.network,
            "Shared blocks": str(settings.shared_blocks),
            "Optimiser": f"{'Muon and SGD' if recipe.muon_lr else 'SGD'}, {recipe.schedule}",
        }
        for name, benchmark in context.params.benchmarks.items()
        if benchmark.tlc
        for recipe, settings in [(benchmark.tlc.recipe, benchmark.tlc.settings)]
    )


def tuning(context: Context) -> pd.DataFrame:
    scores = context.of("scores").groupby(["ratio", "variant"])["validation"].first()
    grids: dict[tuple[str, str, str], list[str]] = {}
    for ratio in context.ratios:
        for row in context.rows:
            score = f"{scores[ratio, row.name]:.1f}" if (ratio, row.name) in scores else NOT_RUN
            cell = f"{row.value}: {score}" + (" (in use)" if row.in_use else "")
            grids.setdefault((ratio, row.label, row.setting), []).append(cell)
    table = pd.DataFrame(
        {"Ratio": ratio, "Run": label, "Setting": setting, "Value: accuracy": "; ".join(cells)}
        for (ratio, label, setting), cells in grids.items()
    )
    return table if len(context.ratios) > 1 else table.drop(columns="Ratio")
