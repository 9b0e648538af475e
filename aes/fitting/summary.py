"""The account of a model on labelled data, in words and tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tabulate import tabulate

from aes.data.groups import GROUPS
from aes.data.listing import some
from aes.fitting.review import Suspect
from aes.fitting.scores import Scores

TITLES = {"balanced": "Balanced", "all": "Plain", **{group: group.title() for group in GROUPS}, "ece": "ECE"}
NAMED = 200  # classes in a sentence; classes.csv has them all
DASH = "\N{EN DASH}"


@dataclass(frozen=True)
class Account:
    scores: Scores
    how: str  # the samples were tested
    notes: list[str]
    fresh: bool = False  # whether they are other samples than those that the thresholds were set on
    estimate: Scores | None = None  # from the training data alone, if `scores` are of a test set
    suspects: Sequence[Suspect] = ()


def percent(value: float | None) -> str:
    return DASH if value is None or np.isnan(value) else f"{value:.1f}"


def with_interval(values: dict[str, float | None], key: str) -> str:
    value, low, high = (percent(values[key + end]) for end in ("", "_low", "_high"))
    return value if value == DASH else f"{value} ({low} to {high})"


def balanced(scores: Scores) -> str:
    """The main score, with the classes that it covers."""
    covered, classes = np.count_nonzero(scores.tested), len(scores.tested)
    over = f"all {classes:,}" if covered == classes else f"{covered:,} of {classes:,}"
    return f"{with_interval(scores.metrics['aes_plus'], 'balanced')} over {over} classes"


def headline(account: Account) -> str:
    return f"Balanced accuracy, {account.how}: {balanced(account.scores)} and {len(account.scores.samples):,} samples."


def notes(account: Account) -> list[str]:
    scores = account.scores
    if not (untested := [scores.model.classes[c] for c in np.flatnonzero(scores.tested == 0)]):
        return account.notes
    worst = percent(scores.metrics["aes_plus"]["balanced_if_untested_fail"])
    note = f"Not tested, having one group or no sample in the scored set: {some(untested, NAMED)}."
    return [f"{note} If they were always missed, the balanced accuracy would be {worst}.", *account.notes]


def overall(scores: Scores) -> list[list[str]]:
    header = ["Percent (95% interval)", f"aes_plus, {scores.prior} prior", "aes_plus, training prior", "Cross-entropy"]
    rows = [[title, *(with_interval(own, key) for own in scores.metrics.values())] for key, title in TITLES.items()]
    return [header, *rows]


def promises(account: Account) -> list[str]:
    """What --max-error and --sets give. Only fresh samples can show whether they keep their word."""
    if not (figures := account.scores.decisions):
        return []
    policy, shown = account.scores.policy, {name: percent(value) for name, value in figures.items()}
    accepted = f"--max-error {policy.max_error:g} accepts {shown['accepted']}% of such samples"
    sets = f"--sets {policy.coverage:g} gives sets of {shown['set_size']} classes"
    if not account.fresh:
        return policy.caveats or [f"{accepted}, and {sets}."]
    by_size = ", ".join(f"{name} {shown[f'coverage_{name}']}" for name in GROUPS)
    lines = [
        f"{accepted}" + f", of which {shown['error']}% are wrong." * bool(figures["accepted"]),
        f"{sets}, which hold the true one {shown['coverage']}% of the time ({by_size}).",
        f"{shown['known_marked']}% of the samples of known classes are marked as unknown.",
    ]
    if "unknown_marked" in figures:
        lines.append(
            f"Of other classes, {shown['unknown_marked']}% are, and {shown['unknown_accepted']}% are accepted."
        )
    return [*policy.caveats, *(line.rstrip(".") + "." for line in lines)]


def to_review(account: Account) -> list[str]:
    counts = np.unique_counts([suspect.issue for suspect in account.suspects])
    listed = ", ".join(f"{issue} ({count:,})" for issue, count in zip(*counts, strict=True))
    return [f"review.csv lists {len(account.suspects):,} samples to look at: {listed}."] * bool(listed)


def summary(account: Account) -> str:
    table = tabulate(overall(account.scores), "firstrow", disable_numparse=True)
    return "\n".join([table, "", headline(account), *notes(account), *promises(account), *to_review(account)])
