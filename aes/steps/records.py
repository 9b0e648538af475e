"""Rule `records`: score the answers against the test labels, and write tidy files and metrics.json."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aes.analysis.claims import claim_rows
from aes.analysis.measures import MEASURES
from aes.analysis.metrics import class_accuracy
from aes.analysis.outcomes import Outcome, RatioFiles
from aes.config import Settings
from aes.data.groups import GROUPS
from aes.storage import atomic
from aes.studies import Claim, Entry


class Spec(Settings):
    ratios: tuple[str, ...]
    entries: tuple[Entry, ...]
    claims: tuple[Claim, ...]


def run(spec: Spec, inputs: dict[str, Path], output: Path) -> None:
    files = {ratio: RatioFiles(inputs, ratio) for ratio in spec.ratios}
    outcomes = [Outcome(entry, files[entry.ratio]) for entry in spec.entries]
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in (*MEASURES, "classes", "stage1")}
    for outcome in outcomes:
        who = outcome.entry.model_dump(include={"ratio", "variant", "seed"})
        for name in "scores", *outcome.entry.measures:
            rows[name] += [who | row for row in MEASURES[name](outcome)]
    for ratio, file in files.items():
        sizes = pd.DataFrame({part: file.sizes(part) for part in ("train", "val", "test")})
        rows["classes"] += [{"ratio": ratio, "class": c, **size} for c, size in sizes.iterrows()]
        losses = file.notes("backbone")["losses"] if file.has("backbone") else []
        rows["stage1"] += [{"ratio": ratio, "epoch": epoch, "loss": loss} for epoch, loss in enumerate(losses, 1)]
    rows["claims"] = list(claim_rows(spec.claims, outcomes, spec.ratios))

    tables = {
        f"records/{name}": pd.DataFrame(values, columns=None if values else ["ratio", "variant"])
        for name, values in rows.items()
    }
    headline = [o for o in outcomes if (o.entry.ratio, o.entry.variant) == (spec.ratios[0], "aes") and o.entry.test]
    if headline:
        curve = [row for row in rows["stage1"] if row["ratio"] == spec.ratios[0]]
        tables["plots/class_accuracy"] = _by_class(headline)
        tables["plots/stage1_loss"] = pd.DataFrame(curve, columns=["epoch", "loss"])
    with atomic(output) as folder:
        for name, table in tables.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            table.to_csv(folder / f"{name}.csv", index=False, float_format="%.6g")
        if headline:
            listed = {entry.variant for entry in spec.entries if entry.metric}
            metrics = _metrics(tables["records/scores"], listed, files)
            (folder / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")


def _metrics(scores: pd.DataFrame, listed: set[str], files: dict[str, RatioFiles]) -> dict[str, Any]:
    """Means over seeds. `balanced` is given where the test set is skewed; elsewhere it equals `all`."""
    metrics: dict[str, dict[str, Any]] = defaultdict(dict)
    tested = scores[scores["variant"].isin(listed) & scores["all"].notna()]
    for ratio, file in files.items():
        names = ["all", *["balanced"] * bool(np.ptp(file.sizes("test"))), *GROUPS]
        for variant, runs in tested[tested["ratio"] == ratio].groupby("variant"):
            means = runs[names].astype(float).mean()
            values = {name: None if np.isnan(means[name]) else round(means[name], 2) for name in names}
            metrics[ratio if ratio == "natural" else f"ir{ratio}"][str(variant)] = values
    return metrics


def _by_class(outcomes: list[Outcome]) -> pd.DataFrame:
    counts = outcomes[0].counts
    mean = np.mean([class_accuracy(o.right, o.labels, len(counts)) for o in outcomes], 0)
    return pd.DataFrame(
        {"class_rank": np.arange(len(counts)), "accuracy": mean[np.argsort(-counts, kind="stable")]}
    ).dropna()
