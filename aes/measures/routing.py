"""How many test images of each group each head decided (Table 16)."""

from aes.data.groups import GROUPS, group_of
from aes.measures import Outcome, Rows
from aes.steps import Inputs

NEEDS = "answers", "dataset", "head_names"


def run(inputs: Inputs, head_names: list[str]) -> Rows:
    o = Outcome(inputs)
    for index, group in enumerate(GROUPS):
        deciders = o.answers["head"][group_of(o.counts)[o.labels] == index]
        for number, head in enumerate(("agreed", *head_names), -1):
            yield {"group": group, "head": head, "images": (deciders == number).sum()}
