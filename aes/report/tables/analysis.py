"""Tables of claims and diagnostics."""

import pandas as pd

from aes.data.groups import GROUPS
from aes.report.context import DASH, Context, NotRun, head_name, spread
from aes.report.differences import claim_rows

CORRELATIONS = {
    "sum_count": "G sum vs count",
    "mean_count": "G mean vs count",
    "mean_difficulty": "G mean vs difficulty",
}
TRUST = {
    "all": "Accuracy",
    "failure_auroc": "Failure AUROC",
    "failure_fpr95": "Failure FPR at 95% TPR",
    "tail_auroc": "Tail AUROC",
    "ood_auroc": "OOD AUROC",
    "ece": "ECE",
}


def claims(context: Context) -> pd.DataFrame:
    lines, rows, elsewhere = [], list(claim_rows(context)), _claims_elsewhere(context)
    if all(row["difference"] is None for row in rows) and not context.has_all:
        raise NotRun
    for claim in rows:
        known = pd.notna(claim["difference"])
        lines.append(
            {
                "Claim": claim["claim"],
                "Ratio": claim["ratio"],
                "Difference": f"{claim['difference']:+.2f}" if known else DASH,
                "95% interval": f"[{claim['low']:+.2f}, {claim['high']:+.2f}]" if known else DASH,
                "Bar": f"{0 - claim['tolerance']:g}",
                "Verdict": claim["verdict"],
            }
            | {title: cells.get((claim["claim"], claim["ratio"]), DASH) for title, cells in elsewhere.items()}
        )
    return pd.DataFrame(lines)


def _claims_elsewhere(context: Context) -> dict[str, dict[tuple[str, str], str]]:
    """On the backbones of the other benchmarks that have the same data, as each last drew them."""
    params, columns = context.params, {}
    for name, other in params.benchmarks.items():
        if name != params.benchmark and other.source == params.selected.source != "folder":
            rows = [row for row in context.record("claims", name).to_dict("records") if pd.notna(row["difference"])]
            repeats = "whole runs" if other.has_whole_runs else "one backbone"
            title = f"On {name} ({other.recipe.network if other.recipe else 'pretrained'}, {repeats})"
            columns[title] = {
                (row["claim"], row["ratio"]): f"{row['difference']:+.2f}, {row['verdict']}" for row in rows
            }
    return {title: cells for title, cells in columns.items() if cells}


def gradients(context: Context) -> pd.DataFrame:
    ours = CORRELATIONS | {"blindness_sum": "Blindness of sum", "blindness_mean": "Blindness of mean"}
    theirs = CORRELATIONS | {"blindness": "blindness"}
    return pd.DataFrame(
        {"Method": runs["label"].iloc[0]}
        | {title: spread(runs[name], 2) for name, title in ours.items()}
        | {f"Paper {title}": context.paper(context.ratios[0], str(variant), name) for name, title in theirs.items()}
        for variant, runs in context.of("gradients").groupby("variant", sort=False)
    )


def routing(context: Context) -> pd.DataFrame:
    lines = []
    for variant, runs in context.of("routing").groupby("variant", sort=False):
        for group in GROUPS:
            part = runs[runs["group"] == group]
            ours, theirs = {}, {}
            for head, counts in part.groupby("head", sort=False):
                title = {"agreed": "Agreed", "ars": "To ARS or KPS", "kps": "To ARS or KPS"}.get(str(head))
                title = title or f"To {head_name(str(head))}"
                ours[title] = spread(counts["images"], 0) if part["images"].any() else DASH
                paper = context.paper(context.ratios[0], str(variant), f"{group}.{head}")
                theirs[f"Paper {title[0].lower()}{title[1:]}"] = paper
            lines.append({"Method": runs["label"].iloc[0], "Group": group} | ours | theirs)
    return pd.DataFrame(lines)


def trust(context: Context) -> pd.DataFrame:
    signals = {"doubt": "1 - top probability", "uncertainty": "joint uncertainty"}
    return pd.DataFrame(
        {"Method": runs["label"].iloc[0], "Uncertainty": signals[runs["signal"].iloc[0]]}
        | {title: spread(runs[name]) for name, title in TRUST.items()}
        for _, runs in context.of("trust").groupby(["variant", "signal"], sort=False)
    )
