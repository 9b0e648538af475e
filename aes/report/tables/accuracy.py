"""Tables of accuracy."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from aes.analysis.difference import Difference
from aes.data.groups import GROUPS
from aes.pipeline.job import NETWORKS
from aes.report.context import DASH, NOT_RUN, Context, NotRun, head_name, spread
from aes.report.differences import leads
from aes.steps.origin import UNKNOWN
from aes.studies import Row

MEASURES = (*GROUPS, "all")
TRAINING = "backbone", "method", "stage2"  # steps
TUNED = {"tuned": ("All, tuned", 1), "tuned_validation": ("Validation, tuned", 1), "tuned_strength": ("Strength", 2)}
LARGE = {"imagenet-lt": "ImageNet-LT", "inat2018": "iNaturalist 2018"}
WAYS = {
    "best_head": ("Best single head", "no"),
    "adjusted_head": ("Best head with logit adjustment", "no"),
    "max_logit": ("Max logit", "no"),
    "aes": ("aes", "no"),
    "best_epoch": ("aes, best epoch, scored on validation", "no, but not a test score"),
    "fitted_on_test": ("aes, weights fitted on the test set", "yes"),
    "label_oracle": ("label_oracle (not a classifier)", "yes"),
    "shuffled_oracle": ("label_oracle given shuffled labels", "shuffled"),
    "any_head": ("Ceiling: any head is right", "yes"),
}


def _runs(scores: pd.DataFrame, ratio: str, variant: str) -> pd.DataFrame:
    return scores[(scores["ratio"] == ratio) & (scores["variant"] == variant)]


def _ours(runs: pd.DataFrame, skewed: bool = False) -> dict[str, str]:
    measures = (*MEASURES, "balanced") if skewed else MEASURES
    if runs.empty:
        return {"Runs": "0"} | {measure.title(): NOT_RUN if measure == "all" else "" for measure in measures}
    return {"Runs": str(len(runs))} | {measure.title(): spread(runs[measure]) for measure in measures}


def _skewed(context: Context) -> bool:
    return len(set(context.record("classes").get("test", ()))) > 1


def _paper(context: Context, ratio: str, row: Row, dataset: str = "") -> dict[str, str]:
    return {f"Paper {measure}": context.paper(ratio, row.name, measure, dataset) for measure in MEASURES}


def _names(row: Row) -> dict[str, str]:
    if row.setting == "stage2.heads":
        return {"Heads": head_name("+".join(row.value)) + row.mark}
    return {"Method": row.label} | ({row.setting.capitalize(): str(row.value)} if row.setting else {})


def scores(context: Context) -> pd.DataFrame:
    """The caption names the rows that have not run."""
    return _scores(context, _cost)


def comparison(context: Context) -> pd.DataFrame:
    return _scores(context, _recorded_time)


def _scores(context: Context, cost: Callable[[Context, str, Row], dict[str, str]]) -> pd.DataFrame:
    records, skewed, lines = context.record("scores"), _skewed(context), []
    versus = next((row for row in context.rows if row.name == context.study.versus), None)
    ahead = leads(context, versus.name) if versus else {}
    for ratio in context.ratios:
        for row in context.rows:
            if not (runs := _runs(records, ratio, row.name)).empty:
                line = ({"Ratio": ratio} if len(context.ratios) > 1 else {}) | _names(row) | _ours(runs, skewed)
                line |= _tuned(runs, ["tuned"]) | (_lead(versus, ahead.get((ratio, row.name))) if versus else {})
                lines.append(line | cost(context, ratio, row) | _paper(context, ratio, row))
    if not lines:
        raise NotRun
    return pd.DataFrame(lines).fillna("")


def _tuned(runs: pd.DataFrame, columns: Iterable[str]) -> dict[str, str]:
    """An end-to-end method's second score, if any row of the table has one."""
    found = {name: runs[name].dropna() for name in columns if name in runs}
    return {TUNED[name][0]: "" if own.empty else spread(own, TUNED[name][1]) for name, own in found.items()}


def _lead(versus: Row, found: Difference | None) -> dict[str, str]:
    cells = (f"{found.mean:+.1f}", f"[{found.low:+.1f}, {found.high:+.1f}]") if found else (DASH, DASH)
    return dict(zip((f"Lead of {versus.label}", "95% interval"), cells, strict=True))


def _cost(context: Context, ratio: str, row: Row) -> dict[str, str]:
    """Of the first run's networks, if the study measures it."""
    if "training" not in context.study.measures:
        return {}
    first = next(iter(_runs(context.record("training"), ratio, row.name).to_dict("records")), None)
    return {
        "Epochs": str(first["epochs"]) if first else "",
        "Training (min)": _minutes(first["seconds"]) if first else "",
        "On": _hardware(_training_steps(context, ratio, row)[:1]) if first else "",
    }


def _training_steps(context: Context, ratio: str, row: Row) -> list[list[dict[str, Any]]]:
    """Of each of the row's runs."""
    return [
        [step for step in record.steps if step["step"] in TRAINING]
        for need, record in context.shown.items()
        if (need.ratio, need.variant, need.job.step) == (ratio, row.name, "scores")
    ]


def _hardware(runs: list[list[dict[str, Any]]]) -> str:
    """Where their networks trained. Processors of one name may differ threefold, by whether they have bfloat16."""
    steps = [step for own in runs for step in own]
    networks = [step for step in steps if step["step"] in NETWORKS] or steps
    names = (", ".join(step[key] for key in ("device", "precision") if step[key] != UNKNOWN) for step in networks)
    return " and ".join(dict.fromkeys(names))


def _recorded_time(context: Context, ratio: str, row: Row) -> dict[str, str]:
    """The mean time that a run's networks and heads trained for, over the runs whose records have it."""
    runs = _training_steps(context, ratio, row)
    known = [steps for steps in runs if steps and all(step["seconds"] != UNKNOWN for step in steps)]
    seconds = sum(step["seconds"] for steps in known for step in steps)
    return {"Training (min)": _minutes(seconds / len(known)) if known else "", "On": _hardware(known)}


def _minutes(seconds: float) -> str:
    return f"{seconds / 60:.{1 if seconds > 60 else 2}f}"


def timed(context: Context) -> pd.DataFrame:
    records, skewed, ratio, lines = context.of("scores"), _skewed(context), context.ratios[0], []
    for row in context.rows:
        if not (runs := _runs(records, ratio, row.name)).empty:
            line = _names(row) | _ours(runs, skewed) | {"Validation": spread(runs["validation"])}
            lines.append(line | _tuned(runs, TUNED) | _cost(context, ratio, row))
    return pd.DataFrame(lines).fillna("")


def fusion(context: Context) -> pd.DataFrame:
    records, members, skewed, lines = context.of("scores"), context.record("members"), _skewed(context), []
    for ratio in context.ratios:
        listed = False
        for row in context.rows:
            runs, own = _runs(records, ratio, row.name), _runs(members, ratio, row.name)
            if not (listed or own.empty):
                listed = True
                for name, alone in own.groupby("member", sort=False):
                    lines.append({"Ratio": ratio, "Method": f"Alone: {name}"} | _ours(alone, skewed))
            if not runs.empty:
                rules = {"Rule": ", ".join(own["rule"].unique())} if not own.empty else {}
                lines.append(
                    {"Ratio": ratio} | _names(row) | _ours(runs, skewed) | {"ECE": spread(runs["ece"])} | rules
                )
    return pd.DataFrame(lines).fillna("")


def large(context: Context) -> pd.DataFrame:
    return pd.DataFrame(
        {"Data set": title, "Method": row.label}
        | _ours(_runs(context.record("scores", name), "natural", row.name))
        | _paper(context, "natural", row, name)
        for name, title in LARGE.items()
        for row in context.rows
    )


def recent(context: Context) -> pd.DataFrame:
    columns = {f"ratio {ratio}": ("", ratio) for ratio in context.ratios} | {
        t: (n, "natural") for n, t in LARGE.items()
    }
    table = {"Method": [row.label for row in context.rows]}
    for title, (name, ratio) in columns.items():
        records = context.record("scores", name)
        table[f"Ours, {title}"] = [_ours(_runs(records, ratio, row.name))["All"] for row in context.rows]
        table[f"Paper, {title}"] = [context.paper(ratio, row.name, "all", name) for row in context.rows]
    return pd.DataFrame(table)


def audit(context: Context) -> pd.DataFrame:
    records, skewed = context.of("audit"), _skewed(context)
    baseline = _runs(context.record("scores"), context.ratios[0], "logit_adjusted")
    lines = [
        {"Stage 2": "None", "Scored by": "Stage 1 with logit adjustment", "Reads test labels": "no"}
        | _ours(baseline, skewed)
    ]
    for row in context.rows:
        for way, (label, reads) in WAYS.items():
            names = {"Stage 2": "Our settings" if row.name == "aes" else row.label, "Scored by": label}
            runs = records[(records["variant"] == row.name) & (records["way"] == way)]
            lines.append(names | {"Reads test labels": reads} | _ours(runs, skewed))
    return pd.DataFrame(lines)
