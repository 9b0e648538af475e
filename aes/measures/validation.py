"""Validation accuracy alone, for runs that choose a setting."""

from aes.measures import Outcome, Rows
from aes.steps import Inputs

NEEDS = ("answers",)


def run(inputs: Inputs) -> Rows:
    yield {"validation": Outcome(inputs).answers["validation"]}
