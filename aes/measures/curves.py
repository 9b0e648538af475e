"""Each head's loss, gradient weight and validation accuracy, and their gradients' cosines, by Stage 2 epoch."""

from itertools import combinations

from aes.measures import Outcome, Rows
from aes.steps import Inputs

NEEDS = "answers", "head_names"


def run(inputs: Inputs, head_names: list[str]) -> Rows:
    history = Outcome(inputs).answers
    for epoch, cosines in enumerate(history["cosine"]):
        for measure in "loss", "weight", "head_accuracy":
            for head, value in zip(head_names, history[measure][epoch], strict=True):
                yield {"epoch": epoch + 1, "measure": measure, "heads": head, "value": value}
        for (i, a), (j, b) in combinations(enumerate(head_names), 2):
            yield {"epoch": epoch + 1, "measure": "cosine", "heads": f"{a}+{b}", "value": cosines[i, j]}
