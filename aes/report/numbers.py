"""The files that programs read: records/*.csv, metrics.json and the data of DVC's plots."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from aes.data.groups import GROUPS
from aes.pipeline.plan import HEADLINE, Need
from aes.pipeline.project import Project
from aes.report.context import Context, frame, table_of
from aes.report.differences import claim_rows
from aes.report.pooled import by_class, runs_of
from aes.results.record import Record
from aes.storage import write_text


def _write(table: pd.DataFrame, path: Path) -> None:
    write_text(path, table.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def all_shown(contexts: Sequence[Context]) -> dict[Need, Record]:
    """Each row's records as the first study to show that row has them."""
    owners: dict[tuple[str, str, str], Context] = {}
    return {
        need: record
        for context in contexts
        for need, record in context.shown.items()
        if owners.setdefault((need.ratio, need.variant, table_of(need)), context) is context
    }


def write_numbers(project: Project, contexts: Sequence[Context]) -> None:
    results, shown = project.results, all_shown(contexts)
    tables = {name: frame(shown, name) for name in dict.fromkeys(map(table_of, shown))}
    tables["claims"] = pd.DataFrame(
        [row for context in contexts if project.is_drawn(context.sheet.name) for row in claim_rows(context)]
    )
    for name, table in tables.items():
        if not table.empty:
            _write(table, results / "records" / f"{name}.csv")
    for file in results.glob("records/*.csv"):
        header = file.read_text("utf-8").partition("\n")[0]
        if tables.get(file.stem, pd.DataFrame()).empty and header.startswith(("ratio,", "claim,")):
            write_text(file, f"{header}\n")  # its rows are of other settings, and return with them

    stale = {(need.ratio, need.variant) for context in contexts for need in context.stale if need in shown}
    listed = {name for name, variant in project.plan.studies.variants.items() if variant.metric}
    write_text(results / "metrics.json", json.dumps(_metrics(tables, listed, stale), indent=2) + "\n")

    headline, ratio = Context(project, project.plan.sheet(HEADLINE)), project.plan.graphs[0].name
    accuracy = pd.Series(by_class(headline, runs_of(headline, ratio, "aes")), name="accuracy", dtype=float)
    _write(accuracy.rename_axis("class_rank").dropna().reset_index(), results / "plots/class_accuracy.csv")
    losses = [row for record in runs_of(headline, ratio, "", "stage1") for row in record.rows]
    _write(pd.DataFrame(losses, columns=["epoch", "loss"]), results / "plots/stage1_loss.csv")


def _metrics(tables: Mapping[str, pd.DataFrame], listed: set[str], stale: set[tuple[str, str]]) -> dict[str, Any]:
    """Means over seeds. `balanced` is given where the test set is skewed; elsewhere it equals `all`."""
    metrics: dict[str, dict[str, Any]] = defaultdict(dict)
    scores = tables.get("scores")
    if scores is None or "all" not in scores:
        return metrics
    tested = scores[scores["variant"].isin(listed) & scores["all"].notna()]
    classes = tables.get("classes", pd.DataFrame(columns=["ratio", "test"]))
    for ratio in tested["ratio"].unique():
        skewed = classes[classes["ratio"] == ratio]["test"].nunique() > 1
        names = ["all", "balanced", *GROUPS] if skewed else ["all", *GROUPS]
        for variant, runs in tested[tested["ratio"] == ratio].groupby("variant"):
            means = runs[names].astype(float).mean()
            values = {name: None if pd.isna(means[name]) else round(means[name], 2) for name in names}
            mark = {"stale": True} if (ratio, variant) in stale else {}
            metrics[str(ratio) if ratio == "natural" else f"ir{ratio}"][str(variant)] = values | mark
    return metrics
